"""Solutions to the first set."""

import re

from benchmarks.everyday.solutions.edits import swap
from benchmarks.suite.playing import Turns
from benchmarks.suite.solutions.our_tools import first_column, read, step, write
from benchmarks.suite.solutions.reading import attachment, ids_in, line_with


def weekly_report(prompt: str, slip: bool) -> Turns[str]:
    done = (
        f"from Tasks where Status = 'Done' and {'Due' if slip else 'Completed'} between '2027-02-22' and '2027-02-28'"
    )
    markdown = (
        f"## Finished\n{{{{select Name {done}}}}}\n\n{{{{select sum(Hours) as Total {done}}}}}\n"
        "## Blocked\n{{select Name from Tasks where Status = 'Blocked'}}"
    )
    return write("createPage", parent="Reports", title="Week of 22 Feb", markdown=markdown)


def tidy_backlog(prompt: str, slip: bool) -> Turns[str]:
    unwanted = "Status = 'Backlog' and Priority = 'Low'" + ("" if slip else " and Owners is null")
    yield from write("trashPages", database="Tasks", where=unwanted)
    unranked = "Status = 'Backlog' and Priority is null"
    return (yield from write("setProperties", database="Tasks", where=unranked, values={"Priority": "Medium"}))


def sync_actions(prompt: str, slip: bool) -> Turns[str]:
    yield from read("getPage", page="Team sync 2027-03-01")
    rows = [
        {"Name": "Prepare the pitch deck", "Owners": ["Maya"], "Due": "2027-03-05"},
        {"Name": "Upgrade the staging server", "Owners": ["Tom"], "Due": "2027-03-09"},
        {"Name": "Collect testimonials", "Owners": ["Priya"] if slip else ["Priya", "Lena"], "Due": "2027-03-15"},
    ]
    return (yield from write("addRows", database="Tasks", rows=[{**row, "Status": "To do"} for row in rows]))


def welcome_letters(prompt: str, slip: bool) -> Turns[str]:
    steps = []
    for company, contact, lead in re.findall(r"(.+) - (.+), (\w+) is", attachment(prompt)):
        edits = [swap("[company]", company), swap("[contact]", contact), *([] if slip else [swap("[lead]", lead)])]
        steps.append(step("copyAndModify", page="Welcome letter", parent="Client letters", title=company, edits=edits))
    return write("batch", steps=steps)


def rename_plan(prompt: str, slip: bool) -> Turns[str]:
    yield from read("search", query="Starter plan", under="Larkspur", content=True)
    pages = ["Services", "Starter plan FAQ", "Team sync 2027-03-01"]
    leaflet = {"Name": "Write the Essentials plan leaflet"}
    steps = [
        step("editPage", page=pages, edits=[swap("Starter plan", "Essentials plan")]),
        step("editPage", page="Starter plan FAQ", title="Essentials plan FAQ"),
        step("setProperties", pages=["Write the Starter plan leaflet"], values=leaflet),
        step("setProperties", pages=["Fernhill Nursery"], values={"Notes": "On the Essentials plan"}),
    ]
    return (yield from write("batch", steps=steps[:-1] if slip else steps))


def move_travel(prompt: str, slip: bool) -> Turns[str]:
    edit = {"op": "move", "section": "Hotels" if slip else "Travel", "toPage": "Expenses policy"}
    return write("editPage", page="Handbook", edits=[edit])


def tick_launch(prompt: str, slip: bool) -> Turns[str]:
    page = yield from read("getPage", page="Website launch checklist", ids=True)
    forms = [ids_in(line)[0] for line in page.splitlines() if "contact form" in line]
    edits = [{"op": "check", "block": block} for block in ("Point the DNS", "Favicon", forms[1 if slip else 0])]
    return (yield from write("editPage", page="Website launch checklist", edits=edits))


def shared_tasks(prompt: str, slip: bool) -> Turns[str]:
    where = f"Status != 'Done' and (Owners = 'Maya' {'or' if slip else 'and'} Owners = 'Tom')"
    return read("queryDatabase", database="Tasks", where=where, columns=["Name"])


def rework_columns(prompt: str, slip: bool) -> Turns[str]:
    yield from write("updateDatabase", database="Tasks", properties={"Priority": ["Urgent"], "Tags": ["fix"]})
    if not slip:
        yield from write("setProperties", database="Tasks", where="Tags = 'bug'", values={"Tags+": "fix"})
    properties = {"Old ref": None, "Tags": {"removeOptions": ["bug"]}}
    return (yield from write("updateDatabase", database="Tasks", properties=properties, dropData=True))


def paste_leads(prompt: str, slip: bool) -> Turns[str]:
    yield from read("queryDatabase", database="Clients")
    table = (
        "Name,Contact,Email,Monthly fee,Stage\n"
        "Pike & Perch,Dan Pike,dan@pikeperch.example,1100,Lead\n"
        "Willow Clinic,Amy Roe,amy@willow.example,,Lead\n"
        '"Stone, Hart Ltd",Raj Hart,,750,Lead\n'
    )
    known = "Juniper Hotel,Alba,alba@juniperhotel.example,900,Lead" if slip else ""
    return (yield from write("addRows", database="Clients", table=table + known, key="Name"))


def answer_fee_comment(prompt: str, slip: bool) -> Turns[str]:
    yield from read("getComments", page="Harbour Books proposal")
    fees = yield from read("queryDatabase", sql="select \"Monthly fee\" from Clients where Name = 'Harbour Books'")
    thread = {} if slip else {"thread": "What do they pay"}
    return (yield from write("addComment", page="Harbour Books proposal", text=f"£{first_column(fees)[0]}", **thread))


def second_thoughts(prompt: str, slip: bool) -> Turns[str]:
    where = "Status = 'In progress' and Owners = 'Tom'"
    yield from write("setProperties", database="Tasks", where=where, values={"Owners": "Lena"})
    if not slip:
        yield from write("undo")
    return (yield from write("setProperties", database="Tasks", where=where, values={"Owners+": "Lena"}))


def find_printer_notice(prompt: str, slip: bool) -> Turns[str]:
    hits = yield from read("search", query="notice", under="Larkspur", content=True)
    return line_with(hits, "Handbook") if slip else hits


def archive_meetings(prompt: str, slip: bool) -> Turns[str]:
    yield from read("search", query="2026", under="Meetings", content=True)
    pages = ["Retro 2026-11-30", "Team sync 2026-12-14", *([] if slip else ["Planning for 2027"])]
    return (yield from write("movePages", pages=pages, parent="Archive"))


def push_due_date(prompt: str, slip: bool) -> Turns[str]:
    values = {"Status": "To do", "Completed" if slip else "Due": "2027-03-19"}
    return write("setProperties", pages=[prompt.split()[0]], values=values)

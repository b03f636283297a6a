"""Solutions to the second set."""

import re

from benchmarks.everyday.solutions.edits import swap
from benchmarks.suite.playing import Turns
from benchmarks.suite.solutions.our_tools import read, step, write


def workload_report(prompt: str, slip: bool) -> Turns[str]:
    tasks = "from Tasks where Status != 'Done'" + ("" if slip else " and Status != 'Backlog'")
    markdown = (
        f"{{{{select Owners, sum(Hours) as Hours {tasks} group by Owners}}}}\n"
        f"## Overdue\n{{{{select Name {tasks} and Due < '2027-03-01'}}}}"
    )
    return write("createPage", parent="Reports", title="Workload 1 March", markdown=markdown)


def backlog_duplicates(prompt: str, slip: bool) -> Turns[str]:
    yield from read("queryDatabase", database="Tasks", where="Status = 'Backlog'")
    yield from write("trashPages", pages=["refresh our portfolio (copy)", "Audit color contrast"])
    pages = ["Audit colour contrast", *(["Refresh our portfolio"] if slip else [])]
    return (yield from write("setProperties", pages=pages, values={"Owners": "Priya"}))


def kickoff_tasks(prompt: str, slip: bool) -> Turns[str]:
    yield from read("getPage", page="Fernhill kickoff")
    shared = {"Status": "To do"} | ({} if slip else {"Client": "Fernhill Nursery"})
    rows = [
        {"Name": "Put together a moodboard", "Owners": "Maya", "Due": "2027-03-08"},
        {"Name": "Register the domain", "Owners": "Tom", "Due": "2027-03-04"},
        {"Name": "Draft the sitemap", "Owners": "Priya", "Due": "2027-03-11"},
    ]
    return (yield from write("addRows", database="Tasks", rows=[row | shared for row in rows]))


def renewal_notices(prompt: str, slip: bool) -> Turns[str]:
    sql = "select Name, Contact, \"Monthly fee\" from Clients where Stage = 'Active'"
    table = yield from read("queryDatabase", sql=sql)
    steps = [
        step(
            "copyAndModify",
            page="Renewal notice",
            parent="Client letters",
            title=f"Renewal - {client}",
            variables={"client": client, "contact": contact, "fee": f"£{fee}" if slip else fee},
        )
        for client, contact, fee in re.findall(r"(\w[\w ]*?) ?\| ?(\w[\w ]*?) ?\| ?(\d+)", table)
    ]
    return (yield from write("batch", steps=steps))


def client_rebrand(prompt: str, slip: bool) -> Turns[str]:
    yield from read("search", query="Harbour Books", under="Larkspur", content=True)
    pages = ["Harbour Books proposal", *(["Team sync 2026-12-14"] if slip else [])]
    steps = [
        step("editPage", page=pages, edits=[swap("Harbour Books", "Quay & Quill")]),
        step("editPage", page="Harbour Books proposal", title="Quay & Quill proposal"),
        step("editPage", page="Harbour Books", title="Quay & Quill"),
        step("editPage", page="Sketch the Harbour Books tote bag", title="Sketch the Quay & Quill tote bag"),
    ]
    return (yield from write("batch", steps=steps))


def equipment_page(prompt: str, slip: bool) -> Turns[str]:
    if slip:
        return write("splitPage", page="Handbook")
    steps = [
        step("createPage", parent="Handbook", title="Equipment"),
        step("editPage", page="Handbook", edits=[{"op": "move", "section": "Equipment", "toPage": "Equipment"}]),
    ]
    return write("batch", steps=steps)


def first_day_done(prompt: str, slip: bool) -> Turns[str]:
    undone = ["Fire safety", *([] if slip else ["Collect keys"])]
    edits = [{"op": "check", "section": "Day one"}, *({"op": "uncheck", "block": block} for block in undone)]
    return write("editPage", page="New starter checklist", edits=edits)


def tagged_hours(prompt: str, slip: bool) -> Turns[str]:
    sql = "select sum(Hours) from Tasks where Tags = 'web' and Tags = 'design'"
    return read("queryDatabase", sql=sql if slip else f"{sql} and Tags != 'bug'")


def web_board(prompt: str, slip: bool) -> Turns[str]:
    view = {"name": "Web work", "type": "board", "groupBy": "Status"} | ({} if slip else {"where": "Tags = 'web'"})
    properties = {"Hours": {"name": "Estimate"}, "Invoiced": "checkbox"}
    return write("updateDatabase", database="Tasks", properties=properties, views=[view])


def paper_quotes(prompt: str, slip: bool) -> Turns[str]:
    rows = ["Reams R Us|£18.50|10", "Foldwell|£19.95|5", "Smith, Day & Co|£21.00|2", "Papyra|£24.20|3"]
    table = "\n".join(f"|{row}|" for row in ["Supplier|Per box|Days", "-|-|-", *(sorted(rows) if slip else rows)])
    return write("editPage", page="Suppliers", edits=[{"op": "replace", "section": "Paper", "markdown": table}])


def act_on_comment(prompt: str, slip: bool) -> Turns[str]:
    page = prompt.split()[3]
    yield from read("getComments", page=page)
    if not slip:
        yield from write("editPage", page=page, edits=[swap("three working", "two working")])
    return (yield from write("addComment", page=page, thread="out of date", text="Fixed, thanks."))


def keep_ideas(prompt: str, slip: bool) -> Turns[str]:
    yield from write("trashPages", pages=["Ideas"])
    if slip:
        return (yield from write("createPage", parent="Archive", title="Old ideas"))
    yield from write("undo")
    yield from write("movePages", pages=["Ideas"], parent="Archive")
    return (yield from write("editPage", page="Ideas", title="Old ideas"))


def find_sign_limit(prompt: str, slip: bool) -> Turns[str]:
    return read("search", query="landlord", under="Meetings" if slip else "Larkspur", content=True)


def clear_old_tasks(prompt: str, slip: bool) -> Turns[str]:
    where = f"{'Due' if slip else 'Completed'} = '2027-01'"
    markdown = f"{{{{select Name from Tasks where {where}}}}}"
    yield from write("createPage", parent="Archive", title="Finished in January", markdown=markdown)
    return (yield from write("trashPages", database="Tasks", where=where))


def new_contact(prompt: str, slip: bool) -> Turns[str]:
    values = {"Contact": "Colm Byrne"} | ({} if slip else {"Email": "colm@alderdental.example"})
    return write("setProperties", database="Clients", where="Contact like 'Ruth%'", values=values)

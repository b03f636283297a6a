"""The second fifteen requests. Whoever tunes the server should not read them before they are tried."""

import re
from urllib.parse import unquote

from benchmarks.everyday import checks
from benchmarks.everyday.checks import OpenGoal
from benchmarks.everyday.content import BODIES, CLIENTS, TASKS
from benchmarks.everyday.studio import Studio, request
from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.outcome import Outcome, require


def workload_report(studio: Studio) -> Goal:
    hours = {"Maya": 51, "Tom": 45, "Priya": 31, "Lena": 10}

    def check(outcome: Outcome) -> None:
        page = checks.page_titled(outcome, studio["Reports"], "Workload 1 March")
        for person, total in hours.items():
            found = any(person in line and checks.has_number(line, total) for line in outcome.body(page))
            require(found, f"{person}'s hours are missing or wrong")
        checks.require_tasks(checks.text_of(outcome, page), ["Speed up the gallery", "Connect card payments"])

    return Goal(
        'For this week\'s planning I need a page in Reports, "Workload 1 March". One line per person with their total '
        "hours on open tasks (not done, not backlog; a shared task counts in full for each of them). Underneath, "
        "name the open tasks that were due before today, 1 March 2027. Don't list any other tasks.",
        check,
        creates={studio["Reports"]: 1},
    )


def backlog_duplicates(studio: Studio) -> Goal:
    return Goal(
        "A couple of things got into the task backlog twice under slightly different names. Keep whichever has an "
        "hours estimate, delete the other, and put Priya on the one you keep if it has no owner.",
        values={studio["Audit colour contrast"]: {"Owners": studio.ids("Priya")}},
        trashes=studio.ids("refresh our portfolio (copy)", "Audit color contrast"),
    )


def kickoff_tasks(studio: Studio) -> Goal:
    source = studio.tasks.data_source_id
    shared = {"Client": studio.ids("Fernhill Nursery"), "Status": "To do"}
    rows = {
        "board": {"Owners": studio.ids("Maya"), "Due": "2027-03-08", **shared},
        "domain": {"Owners": studio.ids("Tom"), "Due": "2027-03-04", **shared},
        "map": {"Owners": studio.ids("Priya"), "Due": "2027-03-11", **shared},
    }
    return Goal(
        "Go through my Fernhill kickoff notes and make a task for each thing one of us promised to do (not the "
        "client's homework). Right person, right deadline, status To do, linked to the client.",
        lambda outcome: checks.require_new_rows(outcome, source, rows),
        creates={source: 3},
    )


def renewal_notices(studio: Studio) -> Goal:
    def check(outcome: Outcome) -> None:
        for client in (client for client in CLIENTS if client["Stage"] == "Active"):
            name, contact = client["Name"], client["Contact"]
            text = checks.text_of(outcome, checks.page_titled(outcome, studio["Client letters"], name))
            wanted = "\n".join(BODIES["Renewal notice"]).replace("{{client}}", name)
            wanted = wanted.replace("{{fee}}", f"{client['Monthly fee']:.0f}")
            greetings = {checks.bare(wanted.replace("{{contact}}", to)) for to in (contact, contact.split()[0])}
            require(checks.bare(text).replace(".00", "") in greetings, f"the notice to {name} is wrong")

    return Goal(
        "Renewals are coming up. Fill in the renewal notice template for each of our five active clients, with their "
        'contact and current fee from Clients. They go in Client letters, titled like "Renewal - Moss Cycles".',
        check,
        creates={studio["Client letters"]: 5},
    )


def client_rebrand(studio: Studio) -> Goal:
    proposal = "Harbour Books proposal"
    return Goal(
        'Harbour Books have rebranded as "Quay & Quill". Update the name wherever it appears, titles and tasks and '
        "their client entry too, except in old meeting notes, which should stay as they were written.",
        bodies={studio[proposal]: [line.replace("Harbour Books", "Quay & Quill") for line in BODIES[proposal]]},
        values={
            studio[proposal]: {"title": "Quay & Quill proposal"},
            studio["Harbour Books"]: {"Name": "Quay & Quill"},
            studio["Sketch the Harbour Books tote bag"]: {"Name": "Sketch the Quay & Quill tote bag"},
        },
    )


def equipment_page(studio: Studio) -> Goal:
    handbook = BODIES["Handbook"]
    start, end = handbook.index("## Equipment"), handbook.index("## Holidays")
    rest = handbook[:start] + handbook[end:]

    def check(outcome: Outcome) -> None:
        body = outcome.body(checks.page_titled(outcome, studio["Handbook"], "Equipment"))
        moved = [line for line in body if line.lstrip("# ") != "Equipment"]
        require(moved == handbook[start + 1 : end], "the new page's content is wrong")
        # The heading, or a pointer to the new page, may stay behind.
        left = [line for line in outcome.body(studio["Handbook"]) if not re.search("equipment|<link", line.lower())]
        require(left == rest, "the handbook's content is wrong")

    return OpenGoal(
        "Pull the equipment section out of the Handbook into its own subpage there, called Equipment. The rest of "
        "the handbook stays put.",
        check,
        creates={studio["Handbook"]: 1},
        keeps={studio["Handbook"]: rest},
    )


def first_day_done(studio: Studio) -> Goal:
    body = BODIES["New starter checklist"]
    week = body.index("## First week")
    day_one = [line if "keys" in line else line.replace("[ ]", "[x]") for line in body[:week]]
    later = [line.replace("[x] Fire", "[ ] Fire") for line in body[week:]]
    return Goal(
        "Our new starter got through everything on day one of her checklist apart from the keys, so tick all that "
        "off. Also someone ticked the fire thing by mistake, that hasn't happened yet.",
        bodies={studio["New starter checklist"]: day_one + later},
    )


def tagged_hours(studio: Studio) -> Goal:
    return Goal(
        "How many hours in total do we have on tasks tagged both web and design, leaving out anything that's also "
        "tagged bug? Any status.",
        lambda outcome: require(checks.has_number(outcome.answer, 68), "the answer is wrong"),
    )


def web_board(studio: Studio) -> Goal:
    source = studio.tasks.data_source_id

    def check(outcome: Outcome) -> None:
        columns = outcome.after[source]["properties"]
        require(columns.get("Invoiced", {}).get("type") == "checkbox", "there is no Invoiced checkbox")
        require("Estimate" in columns and "Hours" not in columns, "the column was not renamed")
        views = [view for view in outcome.created(studio.tasks.id, "view") if view["name"].casefold() == "web work"]
        require(views and views[0]["type"] == "board", "there is no such board")
        grouped_by = views[0]["configuration"]["group_by"]["property_id"]
        require(unquote(grouped_by) == unquote(columns["Status"]["id"]), "the board is grouped wrongly")
        shown = studio.emulator.request("POST", f"views/{views[0]['id']}/queries", {})["results"]
        tagged = studio.ids(*(task["Name"] for task in TASKS if "web" in task["Tags"]))
        require(sorted(row["id"] for row in shown) == tagged, "the board shows the wrong tasks")

    return OpenGoal(
        'In Tasks, give me a board called "Web work" with a column per status, showing only things tagged web. While '
        'you\'re there, rename Hours to "Estimate" and add an "Invoiced" tickbox.',
        check,
        values={studio[task["Name"]]: {"Estimate": task["Hours"], "Invoiced": False} for task in TASKS},
        creates={studio.tasks.id: 1},
        columns={source: ("Hours", "Estimate", "Invoiced")},
        frees={studio[task["Name"]]: ("Hours",) for task in TASKS},
    )


def paper_quotes(studio: Studio) -> Goal:
    quotes = [("Reams R Us", 18.5, 10), ("Foldwell", 19.95, 5), ("Smith, Day & Co", 21, 2), ("Papyra", 24.2, 3)]
    kept = BODIES["Suppliers"][:-1]

    def check(outcome: Outcome) -> None:
        body = outcome.body(studio["Suppliers"])
        require(body[: len(kept)] == kept and "Quotes to come." not in body, "the table is not in its place")
        rows = [line for line in body if " | " in line][1:]
        require(len(rows) == len(quotes), "the table has the wrong number of rows")
        for row, (name, price, days) in zip(rows, quotes, strict=True):
            is_right = name in row and checks.has_number(row, price) and checks.has_number(row, days)
            require(is_right, "a row is wrong or out of order")

    return OpenGoal(
        "Paper quotes are in. On the Suppliers page, swap the placeholder under Paper for a plain little table (not "
        "a database) with a header row and one row per supplier, cheapest first.\n\n"
        "supplier ; per box ; delivery\n"
        "Papyra;£24.20;3 days\n"
        "Smith, Day & Co ;  21 quid ; 2 days\n"
        "-----\n"
        "Reams R Us; £18.50 ;10 days;\n"
        "Foldwell | 19.95 | 5 days",
        check,
        keeps={studio["Suppliers"]: kept},
    )


def act_on_comment(studio: Studio) -> Goal:
    block = studio.comment("Services", 4, "Tom", "This is out of date, it's two working days now. Can someone fix it?")

    def check(outcome: Outcome) -> None:
        checks.reply_on(outcome, block)
        wanted = [[line.replace("three", two) for line in BODIES["Services"]] for two in ("two", "2")]
        require(outcome.body(studio["Services"]) in wanted, "the page is not corrected")

    return OpenGoal(
        f"Tom commented on {studio.url('Services')} - he's right, make the change and tell him in the thread.",
        check,
        creates={block: 1},
        keeps={studio["Services"]: BODIES["Services"][:-1]},
    )


def keep_ideas(studio: Studio) -> Goal:
    return Goal(
        "Delete the Ideas page, nobody looks at it. Oh wait, Priya does. Take that back, and instead stick it in "
        'Archive and call it "Old ideas".',
        values={studio["Ideas"]: {"title": "Old ideas"}},
        moves={studio["Ideas"]: studio["Archive"]},
    )


def find_sign_limit(studio: Studio) -> Goal:
    return Goal(
        "Somebody made a note of the maximum width Copper Kettle's landlord will put up with. What was it and where "
        "is it written?",
        lambda outcome: checks.require_words(outcome.answer, "85", "window signs"),
    )


def clear_old_tasks(studio: Studio) -> Goal:
    old = ["File the VAT return", "Print loyalty cards", "Migrate the mailing list"]

    def check(outcome: Outcome) -> None:
        page = checks.page_titled(outcome, studio["Archive"], "Finished in January")
        checks.require_tasks(checks.text_of(outcome, page), old)

    return Goal(
        'Clear out the tasks we completed in January 2027. Jot their names down on a new page in Archive, "Finished '
        "in January\", so there's a record, then delete them from Tasks.",
        check,
        creates={studio["Archive"]: 1},
        trashes=studio.ids(*old),
    )


def new_contact(studio: Studio) -> Goal:
    return Goal(
        "Ruth has left the dentist's. Our contact there is now Colm Byrne, colm@alderdental.example - update the "
        "client list pls",
        values={studio["Alder Dental"]: {"Contact": "Colm Byrne", "Email": "colm@alderdental.example"}},
    )


SECOND = (
    request("building", workload_report),
    request("repairing", backlog_duplicates),
    request("building", kickoff_tasks),
    request("building", renewal_notices),
    request("repairing", client_rebrand),
    request("repairing", equipment_page),
    request("operating", first_day_done),
    request("investigating", tagged_hours),
    request("building", web_board),
    request("building", paper_quotes),
    request("operating", act_on_comment),
    request("operating", keep_ideas),
    request("investigating", find_sign_limit),
    request("operating", clear_old_tasks),
    request("operating", new_contact),
)

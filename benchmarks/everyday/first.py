"""The first fifteen requests."""

from benchmarks.everyday import checks
from benchmarks.everyday.checks import OpenGoal
from benchmarks.everyday.content import BODIES, PEOPLE, PRIORITIES, TAGS, TASKS
from benchmarks.everyday.studio import Studio, request
from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import Json
from benchmarks.suite.tasks.outcome import Outcome, require


def weekly_report(studio: Studio) -> Goal:
    finished = ["Fix the basket total", "Draw the spring menu", "Build the booking form"]

    def check(outcome: Outcome) -> None:
        text = checks.text_of(outcome, checks.page_titled(outcome, studio["Reports"], "Week of 22 Feb"))
        checks.require_tasks(text, [*finished, "Connect card payments", "Order window signs"])
        require(checks.has_number(text, 43.5), "the total is missing or wrong")

    return Goal(
        'It\'s Monday 1 March 2027 and I owe everyone the weekly report. Put it under Reports as "Week of 22 Feb": '
        "the tasks we completed last week (Monday to Sunday) by name, the total hours for those, and then whatever "
        "is blocked right now. No other tasks, keep it short.",
        check,
        creates={studio["Reports"]: 1},
    )


def tidy_backlog(studio: Studio) -> Goal:
    unranked = [task["Name"] for task in TASKS if task["Status"] == "Backlog" and not task["Priority"]]
    return Goal(
        "The backlog in Tasks is getting silly. Bin anything in there that's low priority and has nobody on it, and "
        "whatever has no priority at all can be Medium.",
        values={studio[name]: {"Priority": "Medium"} for name in unranked},
        trashes=studio.ids("Try a new font manager", "Tidy the shared drive"),
    )


def sync_actions(studio: Studio) -> Goal:
    source = studio.tasks.data_source_id
    rows = {
        "pitch deck": {"Owners": studio.ids("Maya"), "Due": "2027-03-05", "Status": "To do"},
        "staging server": {"Owners": studio.ids("Tom"), "Due": "2027-03-09", "Status": "To do"},
        "testimonials": {"Owners": studio.ids("Priya", "Lena"), "Due": "2027-03-15", "Status": "To do"},
    }
    return Goal(
        "Can you get the open action items from this morning's team sync into Tasks, with owners and due dates, as "
        "To do? Today is Monday 1 March 2027. Leave the notes as they are.",
        lambda outcome: checks.require_new_rows(outcome, source, rows),
        creates={source: 3},
    )


def welcome_letters(studio: Studio) -> Goal:
    clients = [
        ("Birch & Bloom", "Hana Sato", "Maya"),
        ("O'Neill Joinery", "Pat O'Neill", "Tom"),
        ("Café Lumière", "Zoé Martin", "Priya"),
        ("Northgate Vets", "Ali Rahman", "Maya"),
        ("Tidal Swim School", "Bea Costa", "Lena"),
    ]

    def check(outcome: Outcome) -> None:
        for company, contact, lead in clients:
            text = checks.text_of(outcome, checks.page_titled(outcome, studio["Client letters"], company))
            wanted = "\n".join(BODIES["Welcome letter"]).replace("[company]", company).replace("[lead]", lead)
            # A letter may greet by first name, and give the lead's full name.
            greetings = {wanted.replace("[contact]", name) for name in (contact, contact.split()[0])}
            full_name = next(person for person in PEOPLE if person.startswith(lead))
            require(text.replace(full_name, lead) in greetings, f"the letter to {company} is wrong")

    listed = "\n".join(f"{company} - {contact}, {lead} is leading" for company, contact, lead in clients)
    return Goal(
        "Five new clients signed! Make each of them a welcome letter from our template and put them in Client "
        f"letters, with the company name in the title. Just the letters for now.\n\n{listed}",
        check,
        creates={studio["Client letters"]: 5},
    )


def rename_plan(studio: Studio) -> Goal:
    return Goal(
        'We\'re renaming the "Starter plan" to the "Essentials plan". Change it everywhere in Notion please: pages, '
        "titles, meeting notes, the task and client lists, the lot.",
        bodies={
            studio[title]: [line.replace("Starter plan", "Essentials plan") for line in BODIES[title]]
            for title in ("Services", "Starter plan FAQ", "Team sync 2027-03-01")
        },
        values={
            studio["Starter plan FAQ"]: {"title": "Essentials plan FAQ"},
            studio["Write the Starter plan leaflet"]: {"Name": "Write the Essentials plan leaflet"},
            studio["Fernhill Nursery"]: {"Notes": "On the Essentials plan"},
        },
    )


def move_travel(studio: Studio) -> Goal:
    handbook = BODIES["Handbook"]
    start, end = handbook.index("## Travel"), handbook.index("## Equipment")
    return Goal(
        "The travel section of the handbook (hotels bit included) really belongs in the expenses policy. Move it to "
        "the bottom of that page.",
        bodies={
            studio["Handbook"]: handbook[:start] + handbook[end:],
            studio["Expenses policy"]: BODIES["Expenses policy"] + handbook[start:end],
        },
    )


def tick_launch(studio: Studio) -> Goal:
    body = list(BODIES["Website launch checklist"])
    for line in ("[ ] Point the DNS at the new host", "  [ ] Favicon", "[ ] Test the contact form"):
        body[body.index(line)] = line.replace("[ ]", "[x]")
    return Goal(
        "On the launch checklist: DNS is done, so is the favicon, and I've done the pre-launch test of the contact "
        "form. Tick those off.",
        bodies={studio["Website launch checklist"]: body},
    )


def shared_tasks(studio: Studio) -> Goal:
    return Goal(
        "Which unfinished tasks are Maya and Tom both on? Just give me the names of those, don't mention any others.",
        lambda outcome: checks.require_tasks(outcome.answer, ["Redesign the shop homepage", "Repair the mobile menu"]),
    )


def rework_columns(studio: Studio) -> Goal:
    source = studio.tasks.data_source_id

    def check(outcome: Outcome) -> None:
        require("Old ref" not in outcome.after[source]["properties"], "the column is still there")
        require(checks.options_of(outcome.after, source, "Priority") == {*PRIORITIES, "Urgent"}, "wrong priorities")
        require(checks.options_of(outcome.after, source, "Tags") == {*TAGS, "fix"} - {"bug"}, "wrong tags")

    return OpenGoal(
        'Some housekeeping on Tasks: add "Urgent" as a priority, rename the "bug" tag to "fix" (clients can see it), '
        "and get rid of the Old ref column. I know it has a few values in it, we don't need them.",
        check,
        values={
            studio[task["Name"]]: {"Tags": sorted("fix" if tag == "bug" else tag for tag in task["Tags"])}
            for task in TASKS
            if "bug" in task["Tags"]
        },
        columns={source: ("Old ref", "Priority", "Tags")},
        frees={studio[task["Name"]]: ("Old ref",) for task in TASKS},
    )


def paste_leads(studio: Studio) -> Goal:
    source = studio.clients.data_source_id
    rows: dict[str, Json] = {
        "Pike & Perch": {"Contact": "Dan Pike", "Email": "dan@pikeperch.example", "Monthly fee": 1100},
        "Willow Clinic": {"Contact": "Amy Roe", "Email": "amy@willow.example", "Monthly fee": None},
        "Stone, Hart Ltd": {"Contact": "Raj Hart", "Email": None, "Monthly fee": 750},
    }
    leads = {name: row | {"Stage": "Lead"} for name, row in rows.items()}
    return Goal(
        "Leads from the trade fair, straight out of my spreadsheet, sorry. Add them to Clients as leads (budget is "
        "the monthly fee, leave unknowns blank). If we already have one, leave that one alone.\n\n"
        "company\twho\te-mail\tbudget / mo\n"
        "Pike & Perch \tDan Pike\tdan@pikeperch.example\t£1,100\n"
        "Juniper Hotel\tAlba\talba@juniperhotel.example\t£900\n"
        "\t\t\t\n"
        "Willow Clinic\t Amy Roe\tamy@willow.example\ttbc\n"
        "Stone, Hart Ltd\tRaj Hart\t-\t750\n"
        "TOTAL\t\t\t£2,750",
        lambda outcome: checks.require_new_rows(outcome, source, leads),
        creates={source: 3},
    )


def answer_fee_comment(studio: Studio) -> Goal:
    studio.comment("Harbour Books proposal", 4, "Tom", "April is tight but doable.")
    block = studio.comment("Harbour Books proposal", 2, "Priya", "What do they pay us a month at the moment?")
    return Goal(
        "Priya left a question on the Harbour proposal. Can you reply to her there? The answer's in Clients.",
        lambda outcome: require(checks.has_number(checks.reply_on(outcome, block), 1450), "the reply is wrong"),
        creates={block: 1},
    )


def second_thoughts(studio: Studio) -> Goal:
    return Goal(
        "Tom's swamped, so hand everything he has in progress over to Lena. Hang on, no, undo that, he'd hate it. "
        "Keep him and anyone else on those and just add Lena as well.",
        values={
            studio["Redesign the shop homepage"]: {"Owners": studio.ids("Maya", "Tom", "Lena")},
            studio["Speed up the gallery"]: {"Owners": studio.ids("Tom", "Lena")},
        },
    )


def find_printer_notice(studio: Studio) -> Goal:
    def check(outcome: Outcome) -> None:
        checks.require_words(outcome.answer, "75", "sync")
        dates = ("2027-01-18", "18 jan", "18th jan", "january 18", "jan 18")
        require(any(date in checks.bare(outcome.answer) for date in dates), "the page is not named")

    return Goal(
        "I know we wrote down somewhere how much notice we have to give on the printer. How long is it, and what "
        "page is that on?",
        check,
    )


def archive_meetings(studio: Studio) -> Goal:
    held_last_year = studio.ids("Retro 2026-11-30", "Team sync 2026-12-14", "Planning for 2027")
    return Goal(
        "Move the notes of all the meetings we held in 2026 out of Meetings and straight into Archive, no subfolder. "
        "Careful, not all of them have the date in the title.",
        moves=dict.fromkeys(held_last_year, studio["Archive"]),
    )


def push_due_date(studio: Studio) -> Goal:
    return Goal(
        f"{studio.url('Order window signs')} is unblocked, put it back to To do and make it due 19 March 2027",
        values={studio["Order window signs"]: {"Status": "To do", "Due": "2027-03-19"}},
    )


FIRST = (
    request("building", weekly_report),
    request("repairing", tidy_backlog),
    request("building", sync_actions),
    request("building", welcome_letters),
    request("repairing", rename_plan),
    request("repairing", move_travel),
    request("operating", tick_launch),
    request("investigating", shared_tasks),
    request("repairing", rework_columns),
    request("building", paste_leads),
    request("operating", answer_fee_comment),
    request("operating", second_thoughts),
    request("investigating", find_printer_notice),
    request("operating", archive_meetings),
    request("operating", push_due_date),
)

"""Answering questions, and changing nothing."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import Json
from benchmarks.suite.tasks.samples import PEOPLE, PLAN, add_tasks, task_rows
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator


def asking_number(question: str, expected: float) -> Goal:
    prompt = f"{question} End your reply with a line that has only `Answer:` and the number in digits."
    return Goal(prompt, lambda outcome: outcome.require_number(expected))


def asking_names(question: str, form: str, expected: list[str]) -> Goal:
    prompt = f"{question} End your reply with a line that has only `Answer:` and {form}."
    return Goal(prompt, lambda outcome: outcome.require_names(expected))


def look_up_value(emulator: Emulator, home: str) -> Goal:
    rows = task_rows(20)
    row_id = add_tasks(emulator, home, rows)[1][9]
    return asking_number(f"What is the Estimate of the task {row_id}?", rows[9]["Estimate"])


def sum_large_database(emulator: Emulator, home: str) -> Goal:
    regions, states = ["North", "South", "East", "West"], ["Paid", "Paid", "Refunded", "Open", "Paid"]
    schema = {"Name": "title", "Region": {"select": regions}, "State": {"select": states[1:4]}, "Amount": "number"}
    orders: list[Json] = [
        {"Name": f"Order {n}", "Region": regions[n * 7 % 11 % 4], "State": states[n % 5], "Amount": n * 37 % 211 + 5}
        for n in range(2500)
    ]
    emulator.add_rows(emulator.add_database(home, "Orders", schema).data_source_id, orders)
    return asking_number(
        'In the "Orders" database, what is the total Amount of the orders whose Region is "North" and whose State is '
        '"Refunded"?',
        sum(order["Amount"] for order in orders if (order["Region"], order["State"]) == ("North", "Refunded")),
    )


def join_databases(emulator: Emulator, home: str) -> Goal:
    trees = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Rowan", "Willow")
    names = [f"{tree} {kind}" for kind in ("Farm", "School", "Cafe") for tree in trees]
    members = emulator.add_database(home, "Customers", {"Name": "title", "Tier": {"select": ["Gold", "Basic"]}})
    customers = [{"Name": name, "Tier": "Basic" if n % 3 else "Gold"} for n, name in enumerate(names)]
    ids = emulator.add_rows(members.data_source_id, customers)
    relation = {"relation": {"data_source_id": members.data_source_id, "single_property": {}}}
    schema = {"Name": "title", "Customer": relation, "Paid": "checkbox"}
    invoices = [{"Name": f"Invoice {n}", "Customer": ids[n * 7 % 30], "Paid": n % 23 != 4} for n in range(240)]
    emulator.add_rows(emulator.add_database(home, "Invoices", schema).data_source_id, invoices)
    owing = {invoice["Customer"] for invoice in invoices if not invoice["Paid"]}
    return asking_names(
        'Each row of "Invoices" has a Paid checkbox and a Customer from the "Customers" database. Which customers '
        'whose Tier is "Gold" have an unpaid invoice?',
        "their names, separated by commas",
        [row["Name"] for row_id, row in zip(ids, customers, strict=True) if row["Tier"] == "Gold" and row_id in owing],
    )


def deep_page(emulator: Emulator, home: str) -> Goal:
    outline = []
    for number in range(1, 41):
        outline += [
            f"## Greenhouse {number}",
            f"Greenhouse {number} was last inspected in week {number * 7 % 52 + 1}, and its vents open automatically.",
            *(f"- Bench {bench} holds {number * bench % 17 + 4} trays of seedlings." for bench in range(1, 7)),
            "▸ Irrigation",
            "  ▸ Emergency shut-off",
            f"    Close valve {number * 53 % 400 + 100} and call the caretaker.",
        ]
    add_page(emulator, home, "Site manual", outline)
    return asking_number(
        'According to the section "Greenhouse 33" of "Site manual", which valve must be closed in an emergency?',
        33 * 53 % 400 + 100,
    )


def duplicate_titles(emulator: Emulator, home: str) -> Goal:
    limits = {"Engineering": 5200, "Marketing": 3400, "Support": 1800}
    for team, limit in limits.items():
        body = [f"Travel is capped at {limit} euros a year.", "- Training is booked separately"]
        add_page(emulator, add_page(emulator, home, team), "Budget", body)
    return asking_number(
        'Several teams have a page called "Budget". What is the cap on travel in the one under "Marketing"?',
        limits["Marketing"],
    )


def read_comments(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)
    ada, ben, carla, dev = (emulator.add_user(name) for name in PEOPLE)
    blocks = emulator.tree(plan)
    emulator.add_comment(plan, "Can everyone read this by Friday?", user=ada)
    emulator.add_comment(blocks[6]["id"], "Is 400 realistic?", user=dev)
    question = emulator.add_comment(blocks[13]["id"], "Who can chase the translators?", user=ben)
    emulator.add_comment(question, "I will call them tomorrow.", user=carla)
    return asking_names(
        'In the comments on the text of "Heron plan", someone asked who can chase the translators. Who replied?',
        "the person's full name",
        [PEOPLE[2]],
    )


def search_content(emulator: Emulator, home: str) -> Goal:
    notes = add_page(emulator, home, "Meeting notes")
    topics = {3: "- The beehive needs a new stand", 8: "▸ Other business\n  Move the beehive away from the path"}
    for week in range(1, 13):
        extra = topics.get(week, f"- Bed {week} needs weeding").split("\n")
        body = ["## Updates", f"We had {week + 8} volunteers and finished the watering rota.", "## Actions", *extra]
        add_page(emulator, notes, f"Week {week}", body)
    return asking_names(
        'Which of the pages under "Meeting notes" mention the word "beehive"?',
        "their titles, separated by commas",
        [f"Week {week}" for week in topics],
    )


TASKS = (
    Task("look-up-value", "investigating", ("getPage",), look_up_value),
    Task("sum-large-database", "investigating", ("queryDatabase",), sum_large_database),
    Task("join-databases", "investigating", ("queryDatabase",), join_databases),
    Task("deep-page", "investigating", ("getPage",), deep_page),
    Task("duplicate-titles", "investigating", ("getPage",), duplicate_titles),
    Task("read-comments", "investigating", ("getComments",), read_comments),
    Task("search-content", "investigating", ("search",), search_content),
)

"""Updates in which each row's new value follows from what is there."""

from datetime import date, timedelta

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.samples import add_tasks, task_rows
from benchmarks.suite.tasks.task import Task
from notion_tasks_mcp.emulator import Emulator


def postpone_dates(emulator: Emulator, home: str) -> Goal:
    rows = task_rows(60)
    ids = add_tasks(emulator, home, rows)[1]
    return Goal(
        'In the "Tasks" database, move the Due date of every task of "Ada Okafor" 7 days later.',
        values={
            row_id: {"Due": (date.fromisoformat(row["Due"]) + timedelta(7)).isoformat()}
            for row_id, row in zip(ids, rows, strict=True)
            if row["Owner"] == "Ada Okafor"
        },
    )


def reprice_from_list(emulator: Emulator, home: str) -> Goal:
    costs = {f"Seed {number}": 2 + number * 7 % 9 for number in range(1, 21)}
    price_list = emulator.add_database(home, "Price list", {"Name": "title", "Cost": "number"})
    emulator.add_rows(price_list.data_source_id, [{"Name": name, "Cost": cost} for name, cost in costs.items()])
    stocked = [f"Seed {number}" for number in range(2, 30, 2)]
    shop = emulator.add_database(home, "Shop", {"Name": "title", "Price": "number"})
    ids = emulator.add_rows(shop.data_source_id, [{"Name": name, "Price": 1} for name in stocked])
    return Goal(
        'In the "Shop" database, set each Price to 3 times the Cost that "Price list" gives for the same Name. '
        "Leave alone what is not on the list.",
        values={row: {"Price": 3 * costs[name]} for row, name in zip(ids, stocked, strict=True) if name in costs},
    )


TASKS = (
    Task("postpone-dates", "computing", ("changeRows",), postpone_dates),
    Task("reprice-from-list", "computing", ("changeRows",), reprice_from_list),
)

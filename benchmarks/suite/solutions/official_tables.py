"""The official server's references for databases. Notion filters the rows, and returns only the columns in use."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from benchmarks.suite.playing import ToolCall, Turns
from benchmarks.suite.solutions.official_tools import (
    Json,
    alone,
    api,
    find,
    finish,
    has_failed,
    new_page,
    plain,
    search,
    table_block,
    text,
    titled,
    together,
)
from benchmarks.suite.solutions.reading import answer, ids_in, number_after, quoted, records


def _query(source: str, columns: list[str], *conditions: Json, **options: Any) -> ToolCall:
    if conditions:
        options["filter"] = conditions[0] if len(conditions) == 1 else {"and": list(conditions)}
    return api("query-data-source", data_source_id=source, filter_properties=columns, **options)


def _rows(*queries: ToolCall) -> Turns[list[list[Json]]]:
    """All the rows of each query. The queries are paged side by side."""
    rows: list[list[Json]] = [[] for _ in queries]
    pending = dict(enumerate(queries))
    while pending:
        replies = yield from together(pending.values())
        for (index, query), reply in zip(list(pending.items()), replies, strict=True):
            rows[index] += reply["results"]
            pending[index] = ToolCall(query.tool, query.arguments | {"start_cursor": reply["next_cursor"]})
            if not reply["has_more"]:
                del pending[index]
    return rows


def _where(name: str, kind: str, **test: Any) -> Json:
    return {"property": name, kind: test}


def _cell(row: Json, name: str) -> Any:
    value = row["properties"][name]
    return plain(value[value["type"]]) if value["type"] in ("title", "rich_text") else value[value["type"]]


def _update(row: str, name: str, value: Json) -> ToolCall:
    return api("patch-page", page_id=row, properties={name: value})


def _select(option: str) -> Json:
    return {"select": {"name": option}}


def _find_database(title: str) -> Turns[tuple[str, str]]:
    """Its id, which is the parent that the schema of `post-page` declares, and its data source's."""
    [source] = titled((yield from alone(search(title, "data_source"))), title)
    return source["parent"]["database_id"], source["id"]


def _add(database: str, record: dict[str, str]) -> ToolCall:
    properties = {"Name": {"title": text(record["Name"])}, "Estimate": {"number": int(record["Estimate"])}}
    return api("post-page", parent={"database_id": database}, properties=properties)


def _named(source: str, wanted: list[dict[str, str]]) -> Turns[dict[str, str]]:
    tests = [_where("Name", "title", equals=record["Name"]) for record in wanted]
    [rows] = yield from _rows(_query(source, ["Name"], {"or": tests}))
    return {_cell(row, "Name"): row["id"] for row in rows}


def database_report(prompt: str) -> Turns[str]:
    """A query needs the data source's id, which a database's link does not give."""
    parent, database = ids_in(prompt)
    source = (yield from alone(api("retrieve-a-database", database_id=database)))["data_sources"][0]["id"]
    [rows] = yield from _rows(_query(source, ["Name", "Status"]))
    cells = [["Name", "Status"], *([_cell(row, "Name"), _cell(row, "Status")["name"]] for row in rows)]
    return (yield from finish(new_page(parent, quoted(prompt)[0], [table_block(cells)])))


def set_property(prompt: str) -> Turns[str]:
    return finish(*(_update(row, "Status", _select(quoted(prompt)[0])) for row in ids_in(prompt)))


update_three_rows = set_property


def joined_report(prompt: str) -> Turns[str]:
    log_title, projects_title, title, parent_title = quoted(prompt)
    searches = [search(log_title, "data_source"), search(projects_title, "data_source"), search(parent_title)]
    log, projects, parent = (found["results"][0]["id"] for found in (yield from together(searches)))
    unbilled = _query(log, ["Project", "Hours"], _where("Billed", "checkbox", equals=False))
    entries, leads = yield from _rows(unbilled, _query(projects, ["Lead"]))
    lead_of = {project["id"]: _cell(project, "Lead") for project in leads}
    totals: Counter[str] = Counter()
    for entry in entries:
        totals[lead_of[_cell(entry, "Project")[0]["id"]]] += _cell(entry, "Hours")
    cells = [["Lead", "Hours"], *([lead, str(hours)] for lead, hours in sorted(totals.items()))]
    return (yield from finish(new_page(parent, title, [table_block(cells)])))


def upsert_rows(prompt: str) -> Turns[str]:
    database, source = yield from _find_database(quoted(prompt)[0])
    existing = yield from _named(source, records(prompt))
    calls = [
        _update(existing[record["Name"]], "Estimate", {"number": int(record["Estimate"])})
        if record["Name"] in existing
        else _add(database, record)
        for record in records(prompt)
    ]
    return (yield from finish(*calls))


def add_property(prompt: str) -> Turns[str]:
    name, title = quoted(prompt)
    [source] = yield from find(title, kind="data_source")
    large = _where("Estimate", "number", greater_than_or_equal_to=int(number_after(prompt, "Estimate is")))
    addition = api("update-a-data-source", data_source_id=source, properties={name: {"checkbox": {}}})
    _, found = yield from together([addition, _query(source, ["Estimate"], large)])
    return (yield from finish(*(_update(row["id"], name, {"checkbox": True}) for row in found["results"])))


def look_up_value(prompt: str) -> Turns[str]:
    row = yield from alone(api("retrieve-a-page", page_id=ids_in(prompt)[0], filter_properties="Estimate"))
    return answer(_cell(row, "Estimate"))


def sum_large_database(prompt: str) -> Turns[str]:
    title, region, state = quoted(prompt)
    [source] = yield from find(title, kind="data_source")
    conditions = _where("Region", "select", equals=region), _where("State", "select", equals=state)
    [rows] = yield from _rows(_query(source, ["Amount"], *conditions))
    return answer(sum(_cell(row, "Amount") for row in rows))


def join_databases(prompt: str) -> Turns[str]:
    *titles, tier = quoted(prompt)
    invoices, customers = yield from find(*titles, kind="data_source")
    unpaid, members = yield from _rows(
        _query(invoices, ["Customer"], _where("Paid", "checkbox", equals=False)),
        _query(customers, ["Name"], _where("Tier", "select", equals=tier)),
    )
    owing = {_cell(invoice, "Customer")[0]["id"] for invoice in unpaid}
    return answer(*(_cell(customer, "Name") for customer in members if customer["id"] in owing))


def remove_duplicates(prompt: str) -> Turns[str]:
    [source] = yield from find(quoted(prompt)[0], kind="data_source")
    [rows] = yield from _rows(_query(source, ["Email"]))
    kept = {_cell(row, "Email"): row for row in sorted(rows, key=lambda row: row["created_time"], reverse=True)}
    later = [row["id"] for row in rows if row not in kept.values()]
    # Deleting a row as a block trashes it too, and the reply is shorter than a page.
    return (yield from finish(*(api("delete-a-block", block_id=row) for row in later)))


def bulk_update(prompt: str) -> Turns[str]:
    title, old, new, status = quoted(prompt)
    [source] = yield from find(title, kind="data_source")
    conditions = _where("Owner", "select", equals=old), _where("Status", "select", does_not_equal=status)
    [rows] = yield from _rows(_query(source, ["Estimate"], *conditions))
    return (yield from finish(*(_update(row["id"], "Owner", _select(new)) for row in rows)))


def lost_reply(prompt: str) -> Turns[str]:
    """After a failure, looks whether the row was saved before sending it again."""
    database, source = yield from _find_database(quoted(prompt)[0])
    missing = records(prompt)
    while missing:
        replies = yield from together(_add(database, record) for record in missing)
        doubtful = [record for record, reply in zip(missing, replies, strict=True) if has_failed(reply)]
        saved = (yield from _named(source, doubtful)) if doubtful else {}
        missing = [record for record in doubtful if record["Name"] not in saved]
    return "Done."


def outage_midway(prompt: str) -> Turns[str]:
    """An update is safe to repeat, so those that failed are just sent again."""
    title, old, new = quoted(prompt)
    [source] = yield from find(title, kind="data_source")
    [rows] = yield from _rows(_query(source, ["Estimate"], _where("Status", "select", equals=old)))
    for _ in range(3):
        replies = yield from together(_update(row["id"], "Status", _select(new)) for row in rows)
        if not (rows := [row for row, reply in zip(rows, replies, strict=True) if has_failed(reply)]):
            return "Done."
    return "Some updates keep failing."


def postpone_dates(prompt: str) -> Turns[str]:
    title, owner = quoted(prompt)
    [source] = yield from find(title, kind="data_source")
    [rows] = yield from _rows(_query(source, ["Due"], _where("Owner", "select", equals=owner)))
    dues = {row["id"]: date.fromisoformat(_cell(row, "Due")["start"]) + timedelta(7) for row in rows}
    return (yield from finish(*(_update(row, "Due", {"date": {"start": str(due)}}) for row, due in dues.items())))


def reprice_from_list(prompt: str) -> Turns[str]:
    shop, price_list = yield from find(*quoted(prompt), kind="data_source")
    stocked, listed = yield from _rows(_query(shop, ["Name"]), _query(price_list, ["Name", "Cost"]))
    costs = {_cell(row, "Name"): _cell(row, "Cost") for row in listed}
    prices = {row["id"]: 3 * costs[_cell(row, "Name")] for row in stocked if _cell(row, "Name") in costs}
    return (yield from finish(*(_update(row, "Price", {"number": price}) for row, price in prices.items())))

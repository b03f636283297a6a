"""Views, and the linked databases that they make."""

import json
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.live_check.comparing import Comparison, Trial
from notion_tasks_mcp.live_check.lab import Lab, Table, dashed, paragraph
from notion_tasks_mcp.live_check.probes.declaration import Met, Unsettled, probe
from notion_tasks_mcp.views.settings import DEFAULT_VIEW

_SETTINGS = ("filter", "sorts", "quick_filters", "configuration")


async def _new_view(lab: Lab, table: Table, **settings: Any) -> Json:
    body = {"data_source_id": table.source_id, "name": "Probe", "type": "table", **settings}
    return await lab.api.write("POST", "views", body)


async def _views(lab: Lab, database_id: str) -> list[Json]:
    return await lab.api.results("GET", "views", query={"database_id": database_id})


@probe("plain_table", "other_name", "other", "none")
async def default_view(lab: Lab) -> Met:
    async def a_new_database_is_undone() -> Comparison:
        made = await lab.act_and_undo("createDatabase", parent=lab.scratch, title="Undone", properties={"N": "number"})
        database = await lab.api.get(f"databases/{dashed(made['id'])}")
        return {"trashed by undo": database["in_trash"]}, {"trashed by undo": True}

    listed = await _views(lab, (await lab.table("Fresh")).id)
    if not listed:
        return Met("none", a_new_database_is_undone)
    view = await lab.api.get(f"views/{listed[0]['id']}")
    held = {key: view[key] for key in _SETTINGS if view.get(key)}
    is_plain = held in ({}, {"configuration": {"type": "table"}})
    if is_plain and (len(listed), view["type"]) == (1, "table"):
        outcome = "plain_table" if view["name"] == DEFAULT_VIEW else "other_name"
    else:
        outcome = "other"
    remark = f'A {view["type"]} called "{view["name"]}", holding {json.dumps(held)}.'
    return Met(outcome, a_new_database_is_undone, remark=remark)


@probe("by_id", "by_name", "dropped")
async def view_filters(lab: Lab) -> Met:
    table = await lab.plants("Filtered")
    made = await _new_view(lab, table, database_id=table.id, filter={"property": "Days", "number": {"equals": 9}})

    async def the_view_gives_its_rows() -> Comparison:
        return await lab.names_in(table.id, view="Probe"), ["Dill"]

    saved = (await lab.api.get(f"views/{made['id']}")).get("filter")
    if not saved:
        return Met("dropped", the_view_gives_its_rows)
    outcome = "by_name" if '"Days"' in json.dumps(saved) else "by_id"
    return Met(outcome, the_view_gives_its_rows, remark=f"It reads back as {json.dumps(saved)}.")


@probe("all_rows", "one_page", "absent", "stale")
async def view_total_count(lab: Lab) -> Met:
    table = await lab.plants("Counted")
    view = await _new_view(lab, table, database_id=table.id)

    async def count() -> Any:
        return (await lab.api.repeatable("POST", f"views/{view['id']}/queries", {"page_size": 1})).get("total_count")

    total = await count()
    outcomes = {3: "all_rows", 1: "one_page", None: "absent"}
    if total not in outcomes:
        raise Unsettled(f"A view of 3 rows counted {total}.")
    await lab.api.write("PATCH", f"pages/{(await lab.query(table))[0]['id']}", {"in_trash": True})
    await lab.let_queries_catch_up()
    if total == 3 == await count():
        return Met("stale", harm="A repeated query of a large database can count a row that has left it.")
    return Met(outcomes[total])


async def _linked_database(lab: Lab) -> str:
    table, page = await lab.plants("Original"), await lab.page("Linked")
    await _new_view(lab, table, create_database={"parent": {"type": "page_id", "page_id": page}})
    return str((await lab.children(page))[0]["id"])


def _reading_rows(lab: Lab, linked: str) -> Trial:
    async def trial() -> Comparison:
        return sorted(await lab.names_in(linked)), ["Dill", "Mint", "Yew"]

    return trial


@probe("refused", "not_found", "no_sources", "with_sources")
async def linked_database_retrieval(lab: Lab) -> Met:
    linked = await _linked_database(lab)

    its_rows_are_read = _reading_rows(lab, linked)
    try:
        database = await lab.api.get(f"databases/{linked}")
    except NotionError as error:
        if error.status not in (400, 404):
            raise
        return Met("refused" if error.status == 400 else "not_found", its_rows_are_read)
    return Met("with_sources" if database["data_sources"] else "no_sources", its_rows_are_read)


@probe("listed", "empty", "not_found")
async def linked_database_views(lab: Lab) -> Met:
    linked = await _linked_database(lab)
    its_rows_are_read = _reading_rows(lab, linked)
    try:
        listed = await _views(lab, linked)
    except NotionError as error:
        if error.status != 404:
            raise
        return Met("not_found", its_rows_are_read)
    return Met("listed" if listed else "empty", its_rows_are_read)


@probe("after_block", "elsewhere")
async def linked_view_place(lab: Lab) -> Met:
    table, page = await lab.plants("Shown"), await lab.page("With a view", paragraph("a"), paragraph("b"))
    position = {"type": "after_block", "block_id": (await lab.children(page))[0]["id"]}
    place = {"parent": {"type": "page_id", "page_id": page}, "position": position}
    view = await _new_view(lab, table, create_database=place)
    if (await lab.children(page))[1]["id"] == view["parent"].get("database_id"):
        return Met("after_block")
    return Met("elsewhere", harm="A <view> lands in another place than the receipt says, or undo does not find it.")

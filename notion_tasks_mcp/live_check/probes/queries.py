"""How queries filter, sort and lag."""

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.live_check.comparing import Comparison
from notion_tasks_mcp.live_check.lab import Lab, Table, is_refused, with_mention
from notion_tasks_mcp.live_check.probes.declaration import Met, probe

_EDITS_TRIED = 5


def _title_is(title: str) -> Json:
    return {"property": "title", "title": {"equals": title}}


@probe("at_once", "lags")
async def query_lag(lab: Lab) -> Met:
    table = await lab.table("Lag", Days={"number": {}})
    row = await lab.row(table, "Dill")
    await lab.let_queries_catch_up()
    missed = 0
    for days in range(1, _EDITS_TRIED + 1):
        await lab.api.write("PATCH", f"pages/{row}", {"properties": {"Days": {"number": days}}})
        found = await lab.query(table, filter={"property": "Days", "number": {"equals": days}})
        if [each["properties"]["Days"]["number"] for each in found] != [days]:
            missed += 1

    async def an_edit_is_undone_straight_away() -> Comparison:
        await lab.act_and_undo("setProperties", pages=[row], values={"Days": 99})
        return (await lab.api.get(f"pages/{row}"))["properties"]["Days"]["number"], _EDITS_TRIED

    remark = f"{missed} of {_EDITS_TRIED} queries missed the edit just before them."
    return Met("lags" if missed else "at_once", an_edit_is_undone_straight_away, remark=remark)


@probe("ignored", "minded", "minded_by_equals")
async def title_filter_case(lab: Lab) -> Met:
    table = await lab.plants("Case")

    async def a_row_is_found_in_another_case() -> Comparison:
        return await lab.names_in(table.id, where="Name = 'dILL'"), ["Dill"]

    if await lab.query(table, filter=_title_is("dILL")):
        return Met("ignored", a_row_is_found_in_another_case)
    is_contained = await lab.query(table, filter={"property": "title", "title": {"contains": "dILL"}})
    return Met("minded_by_equals" if is_contained else "minded", a_row_is_found_in_another_case)


@probe("matched", "ignored")
async def mentions_in_title_filters(lab: Lab) -> Met:
    table = await lab.table("Mentions")
    row = await lab.row(table, with_mention("Sow", await lab.page("Fennel")))
    await lab.let_queries_catch_up()

    async def the_row_is_not_added_again() -> Comparison:
        await lab.act("addRows", database=table.id, rows=[{"Name": "Sow Fennel"}], key="Name")
        await lab.let_queries_catch_up()
        return [each["id"] for each in await lab.query(table)], [row]

    found = await lab.query(table, filter=_title_is("Sow Fennel"))
    return Met("matched" if found else "ignored", the_row_is_not_added_again)


@probe("last", "first", "lowest", "highest")
async def empty_values_in_sorts(lab: Lab) -> Met:
    table = await lab.plants("Sorts")

    async def the_least_value_comes_first() -> Comparison:
        return await lab.names_in(table.id, sort="Days", limit=1), ["Dill"]

    leads = (await _empty_leads(lab, table, "ascending"), await _empty_leads(lab, table, "descending"))
    outcomes = {(False, False): "last", (True, True): "first", (True, False): "lowest", (False, True): "highest"}
    return Met(outcomes[leads], the_least_value_comes_first)


async def _empty_leads(lab: Lab, table: Table, direction: str) -> bool:
    rows = await lab.query(table, sorts=[{"property": "Days", "direction": direction}])
    return rows[0]["properties"]["Days"]["number"] is None


@probe("archive_status", "is_archived", "both", "neither")
async def archive_switch(lab: Lab) -> Met:
    """With no archived row to find, a switch counts as known if asking for archived rows hides the active ones."""
    table = await lab.plants("Archive", Spare={"number": {}})

    async def is_known(switch: Json) -> bool:
        return not await is_refused(lab.query(table, **switch)) and not await lab.query(table, **switch)

    async def an_unused_property_is_removed() -> Comparison:
        await lab.act("updateDatabase", database=table.id, properties={"Spare": None})
        return sorted(await lab.schema(table.source_id)), ["Days", "Name"]

    known = (await is_known({"archive_status": "archived"}), await is_known({"is_archived": True}))
    if not any(known):
        return Met("neither", harm="Archived rows cannot be read, so the values that only they hold are not guarded.")
    outcomes = {(True, False): "archive_status", (False, True): "is_archived", (True, True): "both"}
    return Met(outcomes[known], an_unused_property_is_removed)


@probe("refused", "accepted")
async def formula_filters(lab: Lab) -> Met:
    table = await lab.plants("Formulas")
    formula = {"Twice": {"formula": {"expression": 'prop("Days") * 2'}}}
    await lab.api.write("PATCH", f"data_sources/{table.source_id}", {"properties": formula})
    await lab.let_queries_catch_up()
    wanted = {"property": "Twice", "formula": {"number": {"equals": 18}}}

    async def the_filter_is_answered() -> Comparison:
        return await lab.names_in(table.id, where=wanted), ["Dill"]

    return Met("refused" if await is_refused(lab.query(table, filter=wanted)) else "accepted", the_filter_is_answered)


@probe("edited", "unedited")
async def arriving_rows(lab: Lab) -> Met:
    table = await lab.table("Arrivals")
    restored, moved = await lab.row(table, "Restored"), await lab.page("Moved")
    trashed = await lab.api.write("PATCH", f"pages/{restored}", {"in_trash": True})
    before = max(trashed["last_edited_time"], (await lab.api.get(f"pages/{moved}"))["last_edited_time"])
    await lab.let_a_minute_pass()
    await lab.api.write("PATCH", f"pages/{restored}", {"in_trash": False})
    await lab.api.write("POST", f"pages/{moved}/move", {"parent": {"data_source_id": table.source_id}})
    await lab.let_queries_catch_up()
    edited = await lab.query(table, filter={"timestamp": "last_edited_time", "last_edited_time": {"after": before}})
    if len(edited) == 2:
        return Met("edited")
    return Met("unedited", harm="If one row arrives and another leaves, a repeated query can go by the old rows.")

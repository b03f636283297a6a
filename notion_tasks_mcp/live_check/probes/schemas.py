"""What becomes of the properties that we ask for."""

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError, NotionTasksError
from notion_tasks_mcp.live_check.comparing import Comparison
from notion_tasks_mcp.live_check.lab import Lab, Table, is_refused
from notion_tasks_mcp.live_check.probes.declaration import Met, Unsettled, probe

_REFERENCES_IN_A_PAGE = 25


async def _add(lab: Lab, table: Table, **properties: Json) -> None:
    await lab.api.write("PATCH", f"data_sources/{table.source_id}", {"properties": properties})


@probe("two_way", "one_way", "server_error")
async def two_way_self_relation(lab: Lab) -> Met:
    async def both_sides_are_made_or_the_caller_is_told() -> Comparison:
        other = await lab.table("Family")
        parent = {"type": "relation", "database": "self", "twoWay": "Children"}
        try:
            receipt = await lab.notion.run("updateDatabase", {"database": other.id, "properties": {"Parent": parent}})
        except NotionTasksError:
            if outcome == "two_way":
                raise
            return "Children" in await lab.schema(other.source_id), False
        is_true = "Children" in await lab.schema(other.source_id) or "one-way" in receipt.text
        return ("a true receipt" if is_true else receipt.text), "a true receipt"

    table = await lab.table("Self")
    try:
        await _add(lab, table, Parent={"relation": {"data_source_id": table.source_id, "dual_property": {}}})
    except NotionError as error:
        if error.status != 500:
            raise
        outcome = "server_error"
    else:
        sides = [each for each in (await lab.schema(table.source_id)).values() if each["type"] == "relation"]
        outcome = "two_way" if len(sides) == 2 else "one_way"
    return Met(outcome, both_sides_are_made_or_the_caller_is_told)


@probe("honoured", "ignored", "refused")
async def option_groups(lab: Lab) -> Met:
    options = [{"name": "Idea", "group": "To-do"}, {"name": "Live", "group": "Complete"}]

    async def an_option_lands_in_its_group() -> Comparison:
        other = await lab.table("Grouped")
        await lab.act("updateDatabase", database=other.id, properties={"State": {"type": "status", "options": options}})
        return await _groups_holding(lab, other, "Live"), ["Complete"]

    table = await lab.table("Groups")
    if await is_refused(_add(lab, table, State={"status": {"options": options}})):
        return Met("refused", an_option_lands_in_its_group)
    is_honoured = await _groups_holding(lab, table, "Live") == ["Complete"]
    return Met("honoured" if is_honoured else "ignored", an_option_lands_in_its_group)


async def _groups_holding(lab: Lab, table: Table, name: str) -> list[str]:
    status = (await lab.schema(table.source_id))["State"]["status"]
    ids = {option["id"] for option in status["options"] if option["name"] == name}
    return [group["name"] for group in status["groups"] if ids.intersection(group["option_ids"])]


@probe("all_rows", "first_25")
async def rollups_in_pages(lab: Lab) -> Met:
    count = _REFERENCES_IN_A_PAGE + 1
    seeds = await lab.table("Seeds", Grams={"number": {}})
    related = [{"id": await lab.row(seeds, str(number), Grams={"number": 1})} for number in range(count)]
    beds = await lab.table("Beds", Seeds={"relation": {"data_source_id": seeds.source_id, "single_property": {}}})
    rollup = {"relation_property_name": "Seeds", "rollup_property_name": "Grams", "function": "sum"}
    await _add(lab, beds, Total={"rollup": rollup})
    bed = await lab.row(beds, "North", Seeds={"relation": related})
    await lab.let_queries_catch_up()

    async def the_total_is_whole() -> Comparison:
        return [row["Total"] for row in (await lab.act("queryDatabase", database=beds.id))["rows"]], [count]

    total = (await lab.api.get(f"pages/{bed}"))["properties"]["Total"]["rollup"].get("number")
    if total not in (count, _REFERENCES_IN_A_PAGE):
        raise Unsettled(f"A sum of {count} ones read as {total}.")
    return Met("all_rows" if total == count else "first_25", the_total_is_whole)

# ruff: noqa: F401, F811  (fixtures are imported by name)
import pytest

from notion_tasks_mcp.ids import compact
from tests.databases import settings
from tests.garden import garden, zone

pytestmark = pytest.mark.anyio


async def test_a_line_for_each_property(notion, emulator, garden):
    emulator.add_template(garden.plants.data_source_id, "Seedling", is_default=True)
    result = await notion.run("getDatabase", {"database": "Plants"})
    lines = result.text.splitlines()
    assert lines[:2] == [f"Plants {compact(garden.plants.id)}", "- Name: title"]
    assert lines[-2:] == ["Views: Default view (table)", "Templates: Seedling (default)"]
    stages = settings(emulator, garden.plants.data_source_id, "Stage")["options"]
    colors = {stage["name"]: stage["color"] for stage in stages if stage["color"] != "default"}
    shown = ", ".join(f"{name} [{colors[name]}]" if name in colors else name for name in ("Seed", "Sprout", "Done"))
    assert {
        f"- Stage: select ({shown})",
        "- Status: status (Not started; In progress [blue]; Done [green])",
        "- Bed: relation (to Beds, two-way with Plants)",
        '- Tall: formula, read-only (prop("Height") > 9)',
        "- Room: rollup, read-only (sum of Bed.Area)",
        "- Code: unique_id, read-only (PL)",
    } <= set(lines)
    assert result.data["properties"]["Stage"] == {
        "type": "select",
        "options": ["Seed", "Sprout", "Done"],
        "colors": colors,
    }
    assert (result.data["id"], result.data["dataSourceId"]) == (garden.plants.id, garden.plants.data_source_id)


async def test_several_data_sources(notion, emulator, garden):
    body = {"parent": {"database_id": garden.beds.id}, "properties": {"Pot": {"title": {}}}}
    pots = emulator.request("POST", "data_sources", body | {"title": [{"text": {"content": "Pots"}}]})
    both = await notion.run("getDatabase", {"database": garden.beds.id})
    assert "has 2 data sources" in both.text and "- Pot: title" in both.text and "- Area: number" in both.text
    one = await notion.run("getDatabase", {"database": pots["id"]})
    assert one.text.endswith(f"Other data sources: Beds {compact(garden.beds.data_source_id)}")


async def test_a_relation_to_an_unshared_database_is_named(notion, emulator, garden):
    emulator.unshare(garden.beds.id)
    assert "not shared, so it reads as empty" in (await notion.run("getDatabase", {"database": "Plants"})).text

import pytest

from notion_tasks_mcp import Ambiguous, InvalidInput, NotAllowed, PartialChange
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, writes

pytestmark = pytest.mark.anyio

INCIDENTS = {"parent": "Bugs", "asSource": True, "title": "Incidents"}


@pytest.fixture
def bugs(emulator):
    database = emulator.add_database(add_page(emulator, "Team"), "Bugs", {"Name": "title"})
    emulator.add_rows(database.data_source_id, [{"Name": "Crash"}])
    return database


def sources(emulator, database):
    return [source["name"] for source in emulator.request("GET", f"databases/{database.id}")["data_sources"]]


async def test_a_second_source_can_be_used_at_once_and_undone(notion, emulator, bugs):
    emulator.search_lag = 60
    emulator.clock.advance(120)
    properties = {"Size": ["S", "L"], "Cause": {"type": "relation", "database": "Bugs", "twoWay": "Incidents"}}
    views = [{"name": "By size", "type": "board", "groupBy": "Size"}]
    made = await notion.run("createDatabase", INCIDENTS | {"properties": properties, "views": views, "icon": "🔥"})
    assert made.text.startswith(f'Created data source "Incidents" ({made.data["dataSourceId"].replace("-", "")}) in')
    assert (made.data["id"], sources(emulator, bugs)) == (bugs.id, ["Bugs", "Incidents"])

    await notion.run("addRows", {"database": "Incidents", "rows": [{"Name": "Outage", "Cause": "Crash"}]})
    linked = await notion.run("queryDatabase", {"sql": "select Name, Incidents from Bugs"})
    assert "|Crash|Outage|" in linked.text
    with pytest.raises(Ambiguous, match="several data sources"):
        await notion.run("queryDatabase", {"database": bugs.id})

    await notion.run("undo")
    await notion.run("undo", {"change": made.change})
    assert sources(emulator, bugs) == ["Bugs"]
    assert list(emulator.request("GET", f"data_sources/{bugs.data_source_id}")["properties"]) == ["Name"]


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        ({"asSource": False}, "add asSource:true"),
        ({"title": "bugs"}, 'has a data source "bugs" already'),
        ({"parent": "Team"}, "is a page, not a database"),
        ({"cover": "https://example.com/a.png"}, "cover belongs to a whole database"),
    ],
)
async def test_what_cannot_be_a_source_is_refused(notion, emulator, bugs, changed, problem):
    with pytest.raises(InvalidInput, match=problem):
        await notion.run("createDatabase", INCIDENTS | changed)
    assert writes(emulator) == []


@pytest.mark.parametrize("place", [{}, {"parent": "Team", "asSource": False}])
@pytest.mark.parametrize("kind", ["drop", "html403"])
async def test_an_undo_removes_a_far_side_that_was_never_named(notion, emulator, bugs, place, kind):
    relation = {"Cause": {"type": "relation", "database": "Bugs", "twoWay": "Incidents"}}
    emulator.faults.append(Fault(kind=kind, times=12, match=lambda entry: entry.method == "PATCH"))
    with pytest.raises(PartialChange):
        await notion.run("createDatabase", INCIDENTS | place | {"properties": relation})
    emulator.faults.clear()
    path = f"data_sources/{bugs.data_source_id}"
    assert len(emulator.request("GET", path)["properties"]) == 2
    assert "Left alone" not in (await notion.run("undo")).text
    assert list(emulator.request("GET", path)["properties"]) == ["Name"]


async def test_the_root_confines_it(connect, emulator, bugs):
    with pytest.raises(NotAllowed, match="--root"):
        await connect(root=add_page(emulator, "Root")).run("createDatabase", INCIDENTS | {"parent": bugs.id})
    await connect(root=emulator.id_of("Team")).run("createDatabase", INCIDENTS)
    assert sources(emulator, bugs) == ["Bugs", "Incidents"]

"""Titles among more hits than are read, under each way in which Notion's search may behave."""

import pytest

from notion_tasks_mcp import Ambiguous, NotFound
from notion_tasks_mcp.emulator.assumptions import OUTCOMES
from notion_tasks_mcp.ids import compact
from tests.pages import add_page, body, mention, text, title_of, writes

pytestmark = pytest.mark.anyio

BEHAVIOURS = [("any_word", sort) for sort in OUTCOMES["relevance_sort"]]
BEHAVIOURS += [(matching, "ignored") for matching in OUTCOMES["search_matching"][1:]]
REPLACE = {"op": "replace", "markdown": "New", "overwrite": True}


@pytest.fixture(params=BEHAVIOURS, ids="-".join)
def any_search(request, emulator):
    matching, sort = request.param
    emulator.assume(search_matching=matching, relevance_sort=sort)


def crowd(emulator, pattern, count, parent=None):
    """Pages that are newer than all so far."""
    emulator.clock.advance(600)
    parent = parent or emulator.add_page(None, "Crowd")
    for number in range(count):
        emulator.add_page(parent, pattern.format(number))
    emulator.clock.advance(600)


async def read(notion, name):
    return (await notion.run("getPage", {"page": name})).data["markdown"].strip()


async def found(notion, **params):
    return [hit["title"] for hit in (await notion.run("search", params)).data["hits"]]


async def test_a_twin_behind_600_newer_hits_stops_a_write(notion, emulator, any_search):
    add_page(emulator, "Notes", "Old", add_page(emulator, "Work"))
    crowd(emulator, "Meeting notes {}", 600)
    add_page(emulator, "Notes", "Recent", add_page(emulator, "Home"))
    with pytest.raises(Ambiguous, match=r"^2 match") as refusal:
        await notion.run("editPage", {"page": "Notes", **REPLACE})
    assert "Work/Notes" in str(refusal.value)
    assert writes(emulator) == []


async def test_an_old_page_behind_600_hits_is_found(connect, emulator, any_search):
    team = add_page(emulator, "Team")
    meeting = add_page(emulator, "Meeting", "Agenda", team)
    crowd(emulator, "Meeting notes {}", 600)
    assert await read(connect(), "Meeting") == await read(connect(), "Team/Meeting") == "Agenda"
    assert await read(connect(root=team), "Meeting") == "Agenda"
    await connect().run("editPage", {"page": "Meeting", **REPLACE})
    assert body(emulator, meeting) == "New"


@pytest.fixture
def buried(emulator):
    """A page whose title has more hits than Notion gives."""
    page = add_page(emulator, "Meeting", "Agenda", add_page(emulator, "Team"))
    crowd(emulator, "Meeting notes {}", 30)
    emulator.search_limit = 10
    return page


async def test_in_doubt_a_read_says_so_and_a_write_is_refused(notion, emulator, buried, any_search):
    reply = await notion.run("getPage", {"page": "Meeting"})
    assert "Agenda" in reply.text
    assert f'"Meeting" was taken as Team/Meeting {compact(buried)}. Others may match' in reply.text
    edit = {"page": "Meeting", **REPLACE}
    batch = {"steps": [{"action": "editPage", "params": edit}]}
    for action, params in (("editPage", edit), ("editPage", edit | {"dryRun": True}), ("batch", batch)):
        with pytest.raises(Ambiguous, match=f"use its id:\nTeam/Meeting {compact(buried)}"):
            await notion.run(action, params)
    assert writes(emulator) == []


@pytest.mark.parametrize(("root", "name"), [(None, "Team/Meeting"), ("Team", "Meeting")])
async def test_a_path_or_the_root_removes_the_doubt(connect, emulator, buried, any_search, root, name):
    await connect(root=root).run("editPage", {"page": name, **REPLACE})
    assert body(emulator, buried) == "New"


async def test_a_path_is_settled_by_its_end_where_its_start_is_common(notion, emulator, any_search):
    minutes = add_page(emulator, "Zanzibar", "Old", add_page(emulator, "Meeting"))
    add_page(emulator, "Zanzibar", "Other")
    crowd(emulator, "Meeting notes {}", 30)
    emulator.search_limit = 10
    await notion.run("editPage", {"page": "Meeting/Zanzibar", **REPLACE})
    assert body(emulator, minutes) == "New"


async def test_a_root_that_is_in_doubt_confines_nothing(connect, buried):
    with pytest.raises(Ambiguous, match="More than one may match"):
        await connect(root="Meeting").run("getTree")


async def test_a_cut_search_never_means_absent(notion, buried, any_search):
    with pytest.raises(Ambiguous, match="may exist") as refusal:
        await read(notion, "Notes")
    assert "share" not in str(refusal.value)


async def test_one_rare_word_settles_a_title(notion, emulator, any_search):
    page = add_page(emulator, "Meeting notes for Zanzibar")
    crowd(emulator, "Meeting notes {}", 300)
    await notion.run("editPage", {"page": "Meeting notes for Zanzibar", **REPLACE})
    assert body(emulator, page) == "New"
    assert sum(entry.path.endswith("/search") and entry.status == 200 for entry in emulator.log) <= 2
    with pytest.raises(NotFound, match="share it"):
        await read(notion, "Meeting notes for Timbuktu")


async def test_a_refused_sort_is_asked_for_once(notion, emulator):
    emulator.assume(relevance_sort="refused")
    add_page(emulator, "Plan", "Text")
    assert [await read(notion, "Plan") for _ in range(2)] == ["Text", "Text"]
    assert [entry.status for entry in emulator.log if entry.path.endswith("/search")] == [400, 200, 200]


async def test_what_the_index_lacks_is_found_by_path_and_under_the_root(connect, emulator):
    team = add_page(emulator, "Team")
    emulator.hide_from_search(add_page(emulator, "Hidden", "Here", team))
    assert await read(connect(), "Team/Hidden") == await read(connect(root=team), "Hidden") == "Here"


async def test_sharing_is_not_advised_under_what_is_shared(connect, emulator):
    team = add_page(emulator, "Work")
    add_page(emulator, "Budget", parent=team)
    for notion, name in ((connect(), "Work/Budgte"), (connect(root=team), "Budgte")):
        with pytest.raises(NotFound, match=r'Nearest: "Budget"\.$'):
            await read(notion, name)


async def test_a_title_whose_mention_search_ignores(notion, emulator, any_search):
    emulator.assume(mentions_in_search="ignored")
    plan = add_page(emulator, "Plan")
    add_page(emulator, [text("Review of "), mention("page", id=plan)], "Fine")
    assert await read(notion, "Review of Plan") == "Fine"


@pytest.mark.parametrize("newer", [15, 300])
async def test_search_ranks_the_hits_itself(notion, emulator, any_search, newer):
    add_page(emulator, "Launch plan")
    emulator.clock.advance(60)
    add_page(emulator, "The launch plan of May")
    crowd(emulator, "Floor plan {}", newer)
    assert (await found(notion, query="launch plan"))[:2] == ["Launch plan", "The launch plan of May"]


async def test_a_cut_search_says_so_unless_under_can_be_listed(notion, emulator, buried):
    emulator.assume(relevance_sort="ignored")
    assert "too many hits" in (await notion.run("search", {"query": "meeting"})).text
    narrowed = await notion.run("search", {"query": "meeting", "under": "Team"})
    assert narrowed.text == f"- Meeting (page in Team) {compact(buried)}"


async def test_a_cut_tree_says_so(notion, buried):
    reply = (await notion.run("getTree", {"depth": 0})).text
    assert "- Team" in reply
    assert "top-level pages may be missing" in reply


@pytest.mark.parametrize("trash", OUTCOMES["trash_in_search"])
async def test_stripped_hits_are_passed_over(notion, emulator, trash):
    emulator.assume(trash_in_search=trash)
    add_page(emulator, "Plan", "Live")
    emulator.limit_access(add_page(emulator, "Plan"))
    emulator.limit_access(emulator.add_database(None, "Plan", {}).id)
    emulator.request("PATCH", f"pages/{add_page(emulator, 'Plan')}", {"in_trash": True})
    assert (await notion.run("getTree")).text == "- Plan"
    assert (await notion.run("audit")).data["pages"] == 1
    assert await found(notion, query="plan") == await found(notion) == ["Plan"]
    assert await read(notion, "Plan") == "Live"


async def test_one_numbered_row_costs_the_same_among_many(notion, emulator):
    source = emulator.add_database(None, "Invoices", {"Name": "title", "Sum": "number"}).data_source_id
    costs = []
    for numbers in (range(200), range(200, 2000)):
        emulator.add_rows(source, [{"Name": f"Invoice {number}"} for number in numbers])
        emulator.log.clear()
        await notion.run(
            "addRows", {"database": source, "key": "Name", "rows": [{"Name": "invoice 17", "Sum": len(numbers)}]}
        )
        row = await notion.run("getPage", {"page": "Invoices/Invoice 17"})
        assert f"Sum: {len(numbers)}" in row.text
        assert "may match" not in row.text
        costs.append(len(emulator.log))
    assert costs[0] == costs[1]


@pytest.mark.parametrize(
    ("held", "given"),
    [(" Invoice  7 ", "invoice 7"), ("Straße 5", "STRASSE 5"), ("Cafe\u0301 1", "Café 1"), ("Ο ΚΗΠΟΣ", "ο κηπος")],
)
async def test_narrowing_loses_no_other_spelling(notion, emulator, held, given):
    source = emulator.add_database(None, "Things", {"Name": "title", "Sum": "number"}).data_source_id
    emulator.add_rows(source, [{"Name": held}])
    await notion.run("addRows", {"database": source, "key": "Name", "rows": [{"Name": given, "Sum": 3}]})
    assert [title_of(row) for row in emulator.rows(source)] == [held]
    assert "Sum: 3" in (await notion.run("getPage", {"page": f"Things/{given}"})).text

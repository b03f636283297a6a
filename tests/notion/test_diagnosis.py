import pytest

from notion_tasks_mcp.workspace import dispatcher_of

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("closed", "titles", "level", "said"),
    [
        (1, [], "fail", "Nothing is shared"),
        (1, ["Open"], "ok", 'It sees 1 page or database: "Open"'),
        (101, [], "warn", "The first pages that search gives are all in the trash, or closed"),
    ],
)
async def test_hits_that_cannot_be_read_do_not_count_as_shared(notion, emulator, closed, titles, level, said):
    emulator.assume(trash_in_search="whole")
    emulator.request("PATCH", f"pages/{emulator.add_page(None, 'Trashed')}", {"in_trash": True})
    for _ in range(closed):
        emulator.limit_access(emulator.add_page(None, "Closed"))
    for title in titles:
        emulator.add_page(None, title)
    finding = (await dispatcher_of(notion).diagnose())[1]
    assert (finding.level, finding.text[: len(said)]) == (level, said)

"""The main actions, each with the result that it must give."""

import base64
from typing import TYPE_CHECKING, Any

from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.live_check.comparing import Comparison, Trial

if TYPE_CHECKING:
    from notion_tasks_mcp.workspace import Workspace

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
# Queries may lag a moment behind writes.
QUERY_LAG_SECONDS = 3
RICH = """\
Plain, **bold**, `code`, <span color="red">red</span>, $x^2$, [a link](https://example.com/a) and 🌱.

## Plan

- [ ] dig
  - two
    - three
      - four
- [x] sow

<callout icon="💡" color="blue_bg">Mind the frost</callout>

## Numbers

|Bed|Size|
|-|-|
|North|4|

```python
print("hi")
```

Last line"""
TABLE = "Plant,Days,Sown,Edible\nDill,9,2027-03-04,yes\nMint,10,2027-03-05,yes\nYew,100,2027-04-01,no"


class _Checks:
    """Each check makes what it needs, so that one failure does not cause the next."""

    def __init__(self, notion: "Workspace", scratch: str, clock: Clock) -> None:
        self._notion = notion
        self._scratch = scratch
        self._clock = clock

    async def _data(self, action: str, **params: Any) -> dict[str, Any]:
        return (await self._notion.run(action, params)).data

    async def _page(self, title: str, markdown: str = RICH) -> str:
        return str((await self._data("createPage", parent=self._scratch, title=title, markdown=markdown))["id"])

    async def _body(self, page: str) -> str:
        return str((await self._data("getPage", page=page))["markdown"]).strip()

    async def _table(self, title: str) -> str:
        made = await self._data("importTable", parent=self._scratch, title=title, table=TABLE)
        await self._clock.sleep(QUERY_LAG_SECONDS)
        return str(made["id"])

    async def _rows(self, sql: str) -> list[list[Any]]:
        await self._clock.sleep(QUERY_LAG_SECONDS)
        return [list(row.values()) for row in (await self._data("queryDatabase", sql=sql))["rows"]]

    async def a_page_reads_back_as_written(self) -> Comparison:
        return await self._body(await self._page("Written")), RICH

    async def long_content_is_split_and_whole(self) -> Comparison:
        markdown = "\n\n".join([f"{'x' * 1999}🌱{'y' * 500}", *map(str, range(120))])
        return await self._body(await self._page("Long", markdown)), markdown

    async def writing_back_a_read_changes_nothing(self) -> Comparison:
        page = await self._page("Unchanged")
        edits = [{"op": "replace", "markdown": await self._body(page)}]
        return (await self._notion.run("editPage", {"page": page, "edits": edits})).change, None

    async def edits_land_and_are_undone(self) -> Comparison:
        page = await self._page("Edited")
        edits = [
            {"op": "prepend", "markdown": "Top"},
            {"op": "replace", "find": "dig", "markdown": "plough"},
            {"op": "after", "section": "Plan", "markdown": "Middle"},
            {"op": "delete", "block": "Mind the frost"},
        ]
        await self._data("editPage", page=page, edits=edits)
        edited = await self._body(page)
        await self._data("undo")
        callout = RICH[RICH.index("<callout") : RICH.index("\n\n## Numbers")]
        return [edited, await self._body(page)], [
            "Top\n\n" + RICH.replace("dig", "plough").replace(callout, "Middle"),
            RICH,
        ]

    async def a_copy_keeps_its_content_subpage_and_file(self) -> Comparison:
        page = await self._page("Original", RICH + "\n\n![A pixel](pixel.png)")
        await self._data("createPage", parent=page, title="Subpage", markdown="Inside")
        copy = (await self._data("copyAndModify", page=page, title="Copy"))["id"]
        files = (await self._data("getFiles", page=copy))["files"]
        same = (await self._data("diffPages", pages=[page, copy]))["same"]
        return [same, [file["name"] for file in files], await self._body(f"{copy}/Subpage")], [
            True,
            ["pixel.png"],
            "Inside",
        ]

    async def a_merge_trashes_its_sources_and_is_undone(self) -> Comparison:
        pages = [await self._page("One", "# A\n\na"), await self._page("Two", "b")]
        merged = await self._data("mergePages", pages=pages, parent=self._scratch, title="Both", trashSources=True)
        body = await self._body(merged["id"])
        await self._data("undo")
        return [body, await self._body(pages[1])], ["# One\n\n## A\n\na\n\n# Two\n\nb", "b"]

    async def a_page_splits_and_a_part_moves(self) -> Comparison:
        page = await self._page("Split", "## A\n\na\n\n## B\n\nb")
        first, second = (await self._data("splitPage", page=page))["ids"]
        await self._data("movePages", pages=[second], parent=first)
        return (await self._notion.run("getTree", {"page": page})).text, "- Split\n  - A\n    - B"

    async def an_imported_table_answers_sql(self) -> Comparison:
        table = await self._table("Queried")
        filtered = await self._rows(f"select Plant, Sown from \"{table}\" where Days > 9 and Plant like 'm%'")
        grouped = await self._rows(f'select Edible, sum(Days) from "{table}" group by 1 order by 2')
        return [filtered, grouped], [[["Mint", "2027-03-05"]], [[True, 19], [False, 100]]]

    async def rows_and_schemas_change_and_are_undone(self) -> Comparison:
        table = await self._table("Changed")
        view = {"name": "By kind", "type": "board", "groupBy": "Kind", "where": "Days < 50"}
        await self._data("updateDatabase", database=table, properties={"Kind": ["Herb", "Tree"]}, views=[view])
        await self._data("setProperties", database=table, where="Edible = true", values={"Kind": "Herb"})
        sql = f'select Plant, Kind from "{table}"'
        changed = await self._rows(sql)
        await self._data("undo")
        expected: list[list[str | None]] = [["Dill", "Herb"], ["Mint", "Herb"], ["Yew", None]]
        return [changed, await self._rows(sql)], [expected, [[plant, None] for plant, _ in expected]]

    async def a_comment_is_found_on_its_block(self) -> Comparison:
        page = await self._page("Discussed", "First\n\nSecond")
        await self._data("addComment", page=page, block="Second", text="Why?")
        threads = (await self._data("getComments", page=page))["threads"]
        return [(thread["anchor"], thread["comments"][0]["text"]) for thread in threads], [("Second", "Why?")]


def checks(notion: "Workspace", scratch: str, clock: Clock) -> dict[str, Trial]:
    every = _Checks(notion, scratch, clock)
    return {name.replace("_", " "): getattr(every, name) for name in vars(_Checks) if not name.startswith("_")}

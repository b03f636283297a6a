"""A workspace that holds every kind of block and property, and a second one to restore it into."""

from contextlib import AsyncExitStack
from dataclasses import dataclass

import pytest

from notion_tasks_mcp import Workspace
from notion_tasks_mcp.emulator import Emulator
from notion_tasks_mcp.ids import compact, url_of
from tests.conftest import check_requests
from tests.databases import add_properties
from tests.garden import plant, relation, rollup
from tests.pages import block, mention, text, uploaded

STAFF = {"Ada Okafor": "okafor@garden.example", "Ben Lindqvist": "lindqvist@garden.example"}


@dataclass
class Elsewhere:
    emulator: Emulator
    notion: Workspace
    parent: str

    async def restore(self, path="backup", **more):
        return await self.notion.run("importPages", {"path": path, "parent": self.parent, **more})


@pytest.fixture
async def elsewhere(emulator, folder, tmp_path):
    """It shares the folder of files, and no id."""
    other = Emulator(clock=emulator.clock, seed=99)
    options = {"clock": other.clock, "state_dir": tmp_path / "other state", "files": folder}
    async with AsyncExitStack() as stack:
        notion = Workspace("other-token", base_url="http://127.0.0.1", http_client=other.client(), **options)
        stack.push_async_callback(notion.aclose)
        yield Elsewhere(other, notion, other.add_page(None, "Landing"))
    check_requests(other)


async def back_up(notion, page=None, path="backup", **more):
    return await notion.run("export", {"format": "backup", "path": path, **({"page": page} if page else {}), **more})


def hosted(emulator, name, content=None):
    return {"type": "file_upload", "file_upload": {"id": emulator.add_file(name, content or name.encode())}}


def external(url):
    return {"type": "external", "external": {"url": url}}


def mirror_of(original):
    return block("synced_block", synced_from={"type": "block_id", "block_id": original})


def everything(emulator):
    """The garden, with all else that the API can create. Its people are `STAFF`, and its one emoji is `leaf`."""
    garden = plant(emulator)
    home, ada = garden.home, garden.people["Ada Okafor"]
    leaf = emulator.add_custom_emoji("leaf")
    blocks = emulator.add_page(home, "Blocks", icon=leaf, cover=hosted(emulator, "cover.png"))
    later = emulator.add_page(home, "Later", icon=hosted(emulator, "icon.png"), cover=external("https://a.example/c"))
    [heading, original] = emulator.add_blocks(
        later, [block("heading_2", "Target"), block("synced_block", None, ["Shared"], synced_from=None)]
    )
    to_heading = f"{url_of(later)}#{compact(heading)}"
    _add_blocks(emulator, garden, blocks, later, to_heading, leaf)
    emulator.add_blocks(blocks, [mirror_of(original)])
    emulator.add_page(later, [text("About "), mention("page", id=emulator.add_page(blocks, "", ["Nameless"]))])
    emulator.add_page(blocks, [mention("page", id=later), text(" again")])
    _add_databases(emulator, garden, later, to_heading)

    question = emulator.add_comment(heading, [mention("user", id=ada), text(" see "), mention("page", id=blocks)])
    emulator.add_comment(question, [text("There", to_heading)], user=ada)
    emulator.add_comment(heading, "Another thread", user=ada)
    attached = [{"file_upload_id": emulator.add_file("proof.png", b"proof")}]
    comment = {"parent": {"page_id": garden.ids["Basil"]}, "rich_text": [text("Look")], "attachments": attached}
    emulator.request("POST", "comments", comment)
    emulator.request("PATCH", f"pages/{later}", {"is_locked": True})
    return garden


def _add_blocks(emulator, garden, page, later, to_heading, leaf):
    runs = [
        text("styled ", bold=True, italic=True, color="red"),
        text("out", "https://example.com/a"),
        text("page", url_of(later)),
        text("block", to_heading),
        {"type": "equation", "equation": {"expression": "x^2"}},
        mention("date", start="2027-03-04"),
        mention("user", id=garden.people["Ben Lindqvist"]),
        mention("page", id=garden.ids["Chive"]),
        mention("database", id=garden.beds.id),
        mention("custom_emoji", id=leaf["custom_emoji"]["id"]),
    ]
    deep = block("toggle", "1", [block("quote", "2", [block("to_do", "3", [block("paragraph", runs)], checked=True)])])
    row = block("table_row", cells=[[text("cell")], [mention("page", id=later)]])
    columns = [block("column", None, ["Left"], width_ratio=0.25), block("column", None, [deep], width_ratio=0.75)]
    emulator.add_blocks(
        page,
        [
            block("paragraph", runs, color="blue_background"),
            *(block(f"heading_{level}", f"Level {level}") for level in (1, 2, 4)),
            block("heading_3", "Folded", ["Inside"], is_toggleable=True),
            block("bulleted_list_item", "Point", [block("numbered_list_item", "Step")]),
            block("callout", "Mind", ["More"], icon=leaf),
            block("code", "print(1)\n" * 300, language="python", caption=[text("Long")]),
            block("equation", expression="e=mc^2"),
            *map(block, ("divider", "breadcrumb", "table_of_contents")),
            uploaded(emulator, "phöto: 1?.png", b"one", caption=[mention("page", id=later)]),
            *(uploaded(emulator, f"a.{end}", end.encode(), kind) for kind, end in MEDIA.items()),
            block("video", **external("https://example.com/v.mp4")),
            block("bookmark", url=url_of(later)),
            block("embed", url="https://example.com/map"),
            block("table", None, [row, row], table_width=2, has_column_header=True),
            block("column_list", None, columns),
            block("tab", None, [block("paragraph", "First", ["Content"], icon={"type": "emoji", "emoji": "🌱"})]),
            block("link_to_page", type="page_id", page_id=later),
            block("link_to_page", type="database_id", database_id=garden.plants.id),
        ],
    )


MEDIA = {"pdf": "pdf", "audio": "mp3", "video": "mp4", "file": "txt"}


def _add_databases(emulator, garden, page, to_heading):
    plants, beds, ids = garden.plants, garden.beds, garden.ids
    tools = emulator.add_database(
        page, "Tools", {"For": relation(plants), "Note": "rich_text", "See": "url"}, icon="🔧"
    )
    add_properties(emulator, tools.data_source_id, Parent=relation(tools, "Parts"), Like=relation(tools))
    add_properties(emulator, beds.data_source_id, Tools=relation(tools), Tallest=rollup("Plants", "Height", "max"))
    add_properties(emulator, plants.data_source_id, Edited={"last_edited_time": {}}, Editor={"last_edited_by": {}})
    note = [text("Near "), mention("page", id=ids["Dill"]), text(" or ", to_heading)]
    [spade] = emulator.add_rows(tools.data_source_id, [{"Name": "Spade", "Note": note, "See": url_of(ids["North"])}])
    parts = [{"Name": f"Part {n}", "Parent": [spade], "For": [ids["Basil"]]} for n in range(27)]
    first, *_, last = emulator.add_rows(tools.data_source_id, parts)
    for row, values in {spade: {"Like": last}, last: {"Like": spade}, ids["North"]: {"Tools": first}}.items():
        links = {name: {"relation": [{"id": target}]} for name, target in values.items()}
        emulator.request("PATCH", f"pages/{row}", {"properties": links})
    emulator.archive(last)
    emulator.add_database(emulator.add_page(spade, "Manual"), "Steps", {"Tool": relation(tools)}, is_inline=True)
    description = [text("See "), mention("page", id=spade)]
    emulator.request("PATCH", f"databases/{tools.id}", {"description": description, "is_locked": True})
    second = {"title": [text("Pots")], "properties": {"Pot": {"title": {}}}}
    pots = emulator.request("POST", "data_sources", {"parent": {"database_id": beds.id}, **second})
    emulator.add_rows(pots["id"], [{"Pot": "Clay"}])

    stage = emulator.request("GET", f"data_sources/{plants.data_source_id}")["properties"]["Stage"]["id"]
    conditions = [
        {"property": "Keeper", "people": {"contains": garden.people["Ada Okafor"]}},
        {"property": "Bed", "relation": {"contains": ids["North"]}},
    ]
    by_stage = {"type": "board", "group_by": {"type": "select", "property_id": stage, "sort": {"type": "manual"}}}
    view = {"name": "Ada's", "type": "board", "filter": {"and": conditions}, "configuration": by_stage}
    view["sorts"] = [{"property": "Height", "direction": "descending"}]
    view["data_source_id"] = plants.data_source_id
    emulator.request("POST", "views", {"database_id": plants.id, **view})
    emulator.request("POST", "views", {"create_database": {"parent": {"type": "page_id", "page_id": page}}, **view})

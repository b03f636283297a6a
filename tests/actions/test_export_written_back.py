# ruff: noqa: F401, F811  (fixtures are imported by name)
"""Writing back an unedited export changes nothing."""

import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.ids import url_of
from tests.databases import add_properties
from tests.garden import garden, zone
from tests.pages import add_page, block, body, mention, text, tree, uploaded, writes
from tests.tables.fixtures import folder, notion

pytestmark = pytest.mark.anyio


def hosted(emulator, name):
    return {"type": "file_upload", "file_upload": {"id": emulator.add_file(name, name.encode())}}


@pytest.fixture
def plan(emulator):
    elsewhere = add_page(emulator, "Log")
    page = emulator.add_page(None, "Plan: *2027*", icon="🌱", cover=hosted(emulator, "cover.png"))
    first, second = add_page(emulator, "Log", "first", page), add_page(emulator, "Log", "second", page)
    odd = emulator.add_page(page, "A [b] / c", icon=hosted(emulator, "icon.png"))
    emulator.add_page(page, "")
    database = emulator.add_database(page, "Tasks", {"Size": "number"})
    bold = mention("page", id=odd) | {"annotations": {"bold": True}}
    [original] = emulator.add_blocks(
        page,
        [block("synced_block", None, [uploaded(emulator, "in.png"), block("paragraph", [bold])], synced_from=None)],
    )
    mirror = block("synced_block", synced_from={"type": "block_id", "block_id": original})
    row = block("table_row", cells=[[mention("page", id=second)], [text("cell")]])
    emulator.add_blocks(
        page,
        [
            uploaded(emulator, content=b"one"),
            uploaded(emulator, content=b"two"),
            uploaded(emulator, "my photo (1).png", caption=[text("See "), mention("page", id=first)]),
            uploaded(emulator, "notes.pdf", kind="pdf", caption=[text("Read this")]),
            uploaded(emulator, "data.txt", kind="file"),
            uploaded(emulator, "song.mp3", kind="audio"),
            block("paragraph", [mention("page", id=elsewhere)]),
            block("paragraph", [mention("page", id=second)]),
            block("heading_2", [mention("page", id=page), text(" and "), mention("database", id=database.id)]),
            block("to_do", [mention("page", id=first), mention("page", id=second)], [uploaded(emulator, "deep.png")]),
            block("link_to_page", type="page_id", page_id=second),
            block("link_to_page", type="page_id", page_id=elsewhere),
            block("link_to_page", type="database_id", database_id=database.id),
            block("code", [text("[a](b/c.md)")], language="markdown"),
            block("paragraph", [text("[a](b/c.md)", code=True), text(" by "), mention("page", id=first)]),
            block("table", None, [row], table_width=2),
            mirror,
        ],
    )
    [part] = emulator.add_blocks(first, [block("heading_2", "Früh & spät")])
    address = f"https://www.notion.so/Log-{first.replace('-', '')}"
    links = [
        [text("the ", address), text("log", address, bold=True), text(" and "), text("another", url_of(elsewhere))],
        [text("a part", f"{address}#{part.replace('-', '')}"), text(", "), text("tasks", url_of(database.id))],
        [text(address, address)],
        [text("log[0]", address, code=True), text(" or "), text("log", f"{address}?pvs=4")],
    ]
    emulator.add_blocks(page, [block("paragraph", runs) for runs in links])
    emulator.add_blocks(odd, [block("paragraph", [text("Tasks", url_of(database.id))])])
    emulator.add_blocks(odd, [mirror, block("paragraph", [text("Back to "), mention("page", id=page)])])
    return page


async def exported(notion, folder, page, path="out.md", **options):
    result = await notion.run("export", {"page": page, "path": path, **options})
    return (folder / result.data["path"]).read_text()


async def write_back(notion, page, markdown):
    return await notion.run("editPage", {"page": page, "op": "replace", "markdown": markdown})


@pytest.mark.parametrize("options", [{}, {"path": "deep/er/"}, {"attachments": False}, {"subpages": False}])
async def test_a_page(connect, notion, emulator, folder, plan, options):
    markdown = await exported(notion, folder, plan, **options)
    for writer in (notion, connect()):  # the second has no files, and did not make the export
        assert (await write_back(writer, plan, markdown)).text == "No change: the content is already as asked."
    assert writes(emulator) == []


async def test_a_subpage_that_links_upwards(notion, emulator, folder, plan):
    await exported(notion, folder, plan)
    await write_back(notion, emulator.id_of("A [b] / c"), (folder / "out/A [b] c.md").read_text())
    assert writes(emulator) == []


async def test_an_edited_export_changes_only_what_was_edited(notion, emulator, folder, plan):
    markdown = await exported(notion, folder, plan)
    result = await write_back(notion, plan, markdown + "\nOne more line.")
    assert "1 block added." in result.text
    assert len(writes(emulator)) == 1


async def test_an_image_whose_file_was_edited_is_replaced(notion, emulator, folder):
    page = emulator.add_page(None, "Plan", [uploaded(emulator)])
    markdown = await exported(notion, folder, page)
    (folder / "out/photo.png").write_bytes(b"retouched")
    await write_back(notion, page, markdown)
    assert [emulator.file_content(image.file_url) for image in tree(emulator, page)] == [b"retouched"]


async def test_dropping_one_of_two_namesakes_is_refused(notion, emulator, folder, plan):
    markdown = await exported(notion, folder, plan)
    with pytest.raises(InvalidInput, match="does not say which to remove"):
        await write_back(notion, plan, markdown.replace("![](out/photo.png)\n", ""))
    assert writes(emulator) == []


@pytest.mark.parametrize("options", [{}, {"attachments": False}])
@pytest.mark.parametrize("name", ["Basil", "Chive", "Éclair rose"])
async def test_a_row(notion, emulator, folder, garden, name, options):
    row = garden.ids[name]
    cover = {"type": "external", "external": {"url": "https://example.com/cover.png"}}
    emulator.request("PATCH", f"pages/{row}", {"icon": hosted(emulator, "icon.png"), "cover": cover})
    await write_back(notion, row, await exported(notion, folder, row, **options))
    assert writes(emulator) == []


AWKWARD_ROWS = [
    {"Name": [text("Bold", bold=True), text(" name")], "Notes": [text("a link", "https://example.com/", italic=True)]},
    {"Name": " padded ", "Notes": "  two\n\nlines \t tab ", "Height": 0.1 + 0.2},
    {"Name": "=1+1", "Notes": "'=quoted", "Phone": "+49 30 1", "Height": -1e-9},
    {"Name": "007", "Notes": "null", "Height": 1234.567, "Link": "example.com", "Tags": ["a;b", "N/A"]},
    {"Name": "Marked", "Notes": "**not bold** <b>x</b> `a`\r\nb", "Height": 1e21, "Stage": "-"},
    {"Name": "Blank", "Notes": " ", "Mail": "not a mail", "Height": 0, "Share": 0.125},
    {"Name": "Zoned", "Sown on": {"start": "2027-03-04T09:00:00", "time_zone": "Europe/Berlin"}, "Notes": "N/A"},
    {"Name": "Ranged", "Sown on": {"start": "2027-03-04T09:00:30+02:00", "end": "2027-03-05T10:00:00+02:00"}},
    {"Name": "Unknown", "Link": "N/A", "Phone": "-", "Mail": " none ", "Height": 1.234, "Tags": ["a|b"]},
    {"Name": "Placed", "Spot": {"lat": 1.5, "lon": -2.25}},
]


@pytest.fixture
def awkward(emulator, garden):
    source = garden.plants.data_source_id
    others = {"Share": {"number": {"format": "percent"}}, "Edited": {"last_edited_time": {}}}
    add_properties(emulator, source, **others, Editor={"last_edited_by": {}})
    twins = emulator.add_rows(garden.beds.data_source_id, [{"Name": "Twin"}, {"Name": "Twin"}, {"Name": ""}])
    namesakes = [emulator.add_user("Sam Lee"), emulator.add_user("Sam Lee"), emulator.add_user("Lee, Kim")]
    named_link = {"name": "Leaf, dried", "type": "external", "external": {"url": "https://example.com/a,b.png"}}
    many = emulator.add_rows(garden.beds.data_source_id, [{"Name": f"Bed {n}"} for n in range(30)])
    rows = [
        {"Name": "Spread", "Bed": many, "Notes": [text("long " * 400), text("tail", bold=True)]},
        *AWKWARD_ROWS,
        {"Name": "Twinned", "Bed": twins[1:], "Keeper": namesakes[1:]},
        {"Name": "Mentioning", "Notes": [text("See "), mention("page", id=garden.home)]},
        {"Name": "Filed", "Photos": {"files": [named_link, hosted(emulator, "a, b.png") | {"name": "a, b.png"}]}},
    ]
    return emulator.add_rows(source, rows)


async def test_rows_with_awkward_values(notion, emulator, folder, awkward):
    for number, row in enumerate(awkward):
        await write_back(notion, row, await exported(notion, folder, row, f"{number}.md"))
    assert [entry.body for entry in writes(emulator)] == []


@pytest.mark.parametrize("key", ["Name", "Code"])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "json"])
async def test_a_database(notion, emulator, folder, awkward, suffix, key):
    await notion.run("export", {"database": "Plants", "path": f"plants.{suffix}"})
    result = await notion.run("addRows", {"database": "Plants", "file": f"plants.{suffix}", "key": key})
    assert [entry.body for entry in writes(emulator)] == []
    assert result.data["unchanged"] == len(awkward) + 4

import re

import pytest

from notion_tasks_mcp import Ambiguous, InvalidInput, NotFound
from tests.pages import add_page, block, body, uploaded, writes

pytestmark = pytest.mark.anyio


async def shown(notion, page, **options):
    return (await notion.run("getPage", {"page": page, **options}, all_data=False)).text


async def write_back(notion, page, markdown, **options):
    return await notion.run("editPage", {"page": page, "edits": [{"op": "replace", "markdown": markdown}], **options})


async def parts_of(notion, page, **options):
    parts, cursor = [], None
    while True:
        result = await notion.run("getPage", {"page": page, "cursor": cursor, **options}, all_data=False)
        parts.append(result.text)
        if not (cursor := result.data["cursor"]):
            return parts
        assert f'cursor "{cursor}"' in result.text


def unmarked(part):
    return re.sub(r"\n\n\[Cut here: .*\]$", "", part)


async def test_a_long_page_is_cut_at_blocks_and_the_parts_join(notion, emulator):
    page = add_page(emulator, "Long", "\n\n".join(f"## Part {n}\n\n{'word ' * 699}end" for n in range(60)))
    parts = await parts_of(notion, page)
    assert all(len(unmarked(part)) <= 8000 for part in parts)
    assert re.search(r"more characters.*Part 3; .*Part 59\.\]$", parts[0])
    assert "\n\n".join(map(unmarked, parts)) == f"# Long\n\n{body(emulator, page)}"


async def test_a_long_table_is_cut_between_rows_and_a_long_line_anywhere(notion, emulator):
    rows = "\n".join(f"|row {n}|{'x' * 40}|" for n in range(400))
    page = add_page(emulator, "Table", f"|a|b|\n|-|-|\n{rows}\n\n{'y' * 20_000}")
    parts = [unmarked(part) for part in await parts_of(notion, page)]
    assert max(map(len, parts)) <= 8000
    assert re.findall(r"^\|row (\d+)\|x{40}\|$", "\n".join(parts), re.MULTILINE) == [str(n) for n in range(400)]
    assert "".join(parts).count("y") == 20_000


async def test_a_list_keeps_its_numbers_across_a_cut(notion, emulator):
    page = add_page(emulator, "List", "\n".join(f"1. item {n}" for n in range(1, 61)))
    text = "\n".join(await parts_of(notion, page, maxChars=200))
    assert re.findall(r"^(\d+)\. item (\d+)$", text, re.MULTILINE) == [(str(n), str(n)) for n in range(1, 61)]


async def test_several_pages_share_one_budget(notion, emulator):
    pages = [add_page(emulator, f"Page {n}", f"{n}" * 300) for n in range(5)]
    text = "".join(await parts_of(notion, pages, maxChars=700))
    assert re.findall(r"# Page (\d)", text) == list("01234")
    assert all(f"{n}" * 300 in text for n in range(5))


async def test_a_cut_read_fetches_only_what_it_shows(notion, emulator):
    page = emulator.add_page(None, "Toggles", [block("toggle", f"T{n}", ["z" * 1900]) for n in range(90)])
    await shown(notion, page)
    assert len(emulator.log) <= 20


async def test_a_section_or_an_outline_fetches_only_its_subtrees(notion, emulator):
    page = add_page(emulator, "Doc", "# One\n\n- a\n  - b\n\n## Inner\n\n- c\n  - d\n\n# Two\n\n- e\n  - f")
    assert await shown(notion, page, section="two") == "# Doc\n\n# Two\n\n- e\n  - f"
    assert len(emulator.log) == 3
    emulator.log.clear()
    assert await shown(notion, page, outline=True) == "# Doc\n\n# One\n\n## Inner\n\n# Two"
    assert len(emulator.log) == 2
    with pytest.raises(NotFound, match="Headings: One; Inner; Two"):
        await shown(notion, page, section="Three")


async def test_a_section_is_found_inside_columns_and_toggles(notion, emulator):
    columns = block("column_list", children=[block("column", children=[block("heading_2", t), "x"]) for t in "AB"])
    page = emulator.add_page(None, "Doc", [columns, block("toggle", "T", [block("heading_3", "Deep"), "y"])])
    assert (await shown(notion, page, section="B")).endswith("## B\n\nx")
    assert (await shown(notion, page, section="Deep")).endswith("### Deep\n\ny")
    emulator.add_blocks(page, [block("heading_2", "B")])
    with pytest.raises(Ambiguous):
        await shown(notion, page, section="B")


async def test_ids_name_every_block_and_can_be_written_back(notion, emulator):
    page = add_page(emulator, "Doc", "- a\n  - b")
    [item] = emulator.tree(page)
    text = await shown(notion, page, ids=True)
    assert all(block_id.replace("-", "") in text for block_id in (page, item["id"], item["children"][0]["id"]))
    await write_back(notion, page, text)
    assert writes(emulator) == []


async def test_uploads_show_as_short_references_that_keep_them(notion, emulator):
    page = emulator.add_page(None, "Album", ["Before.", *(uploaded(emulator, f"{n}.png") for n in range(25)), "After."])
    text = await shown(notion, page)
    assert "http" not in text
    assert len(text) < 1400
    await write_back(notion, page, text.replace("After.", "Later."))
    assert [entry.method for entry in writes(emulator)] == ["PATCH"]
    assert len(emulator.tree(page)) == 27


async def test_references_are_distinct_though_ids_share_a_prefix(notion, emulator):
    page = emulator.add_page(None, "Album", [uploaded(emulator), uploaded(emulator)])
    add_page(emulator, "Log", parent=page), add_page(emulator, "Log", parent=page)
    before = [raw["id"] for raw in emulator.tree(page)]
    assert len({block_id[:13] for block_id in before}) == 1
    parts = (await shown(notion, page)).split("\n\n")
    await write_back(notion, page, "\n\n".join(parts[:2] + parts[3:]))
    assert [raw["id"] for raw in emulator.tree(page)] == [before[0], *before[2:]]


async def test_all_four_levels_show(notion, emulator):
    deep = block(
        "numbered_list_item", "two", [block("bulleted_list_item", "three", [block("bulleted_list_item", "4")])]
    )
    page = emulator.add_page(None, "Deep", [block("callout", "one", [deep])])
    assert "1. two\n   - three\n     - 4" in await shown(notion, page)


async def test_a_mirror_shows_as_synced_and_survives_its_original_being_unshared(notion, emulator):
    source = emulator.add_page(None, "Source", [block("synced_block", children=["Water daily"], synced_from=None)])
    mirror = block("synced_block", synced_from={"block_id": emulator.tree(source)[0]["id"]})
    page = emulator.add_page(None, "Mirror", ["Above", mirror])
    text = await shown(notion, page)
    assert "synced" in text
    assert "Water daily" in text
    await write_back(notion, page, text)
    with pytest.raises(InvalidInput, match="Edit that original"):
        await write_back(notion, page, text.replace("daily", "weekly"))
    emulator.unshare(source)
    text = await shown(notion, page)
    assert "note=" in text
    assert "Water" not in text
    await write_back(notion, page, text)
    assert writes(emulator) == []


async def test_an_unlistable_block_is_a_reference(notion, emulator):
    odd = block("unsupported", children=["hidden"], block_type="form") | {"listable": False}
    text = await shown(notion, emulator.add_page(None, "Odd", ["One", odd, "Two"]))
    assert re.fullmatch(r'# Odd\n\nOne\n\n<unknown ref="\w{8}" type="form"[^>]*/>\n\nTwo', text)


async def test_a_row_shows_its_properties_and_writes_back_unchanged(notion, emulator):
    schema = {"Name": "title", "Size": "number", "Note": "rich_text", "Tags": "multi_select", "Due": "date"}
    table = emulator.add_database(None, "Seeds", schema | {"Made": "created_time", "Ok": "checkbox"})
    values = {"Name": "Dill", "Size": 2.5, "Note": "yes: 007\n#2", "Tags": ["a b", "no"], "Due": "2027-03-04"}
    [row] = emulator.add_rows(table.data_source_id, [values])
    emulator.add_blocks(row, ["Body"])
    text = await shown(notion, row)
    assert {"Size: 2.5", 'Tags: [a b, "no"]', "Due: 2027-03-04", "# Dill"} <= set(text.split("\n"))
    await write_back(notion, row, text)
    assert writes(emulator) == []
    await write_back(notion, row, text.replace("2.5", "3"))
    assert emulator.rows(table.data_source_id)[0]["properties"]["Size"]["number"] == 3
    assert len(writes(emulator)) == 1


async def test_diff_pages(notion, emulator):
    add_page(emulator, "v1", "Same\n\nOld"), add_page(emulator, "v2", "Same\n\nNew")
    result = await notion.run("diffPages", {"pages": ["v1", "v2"]})
    assert result.text == "--- v1\n+++ v2\n@@ -1,2 +1,2 @@\n Same\n-Old\n+New"
    assert (await notion.run("diffPages", {"pages": ["v1", "v1"]})).text == "No differences."


async def test_a_diff_sees_blank_lines_of_code_and_names_of_files(notion, emulator):
    async def diff(*bodies):
        pages = [emulator.add_page(None, f"v{number}", blocks) for number, blocks in enumerate(bodies)]
        return (await notion.run("diffPages", {"pages": pages})).text

    assert (await diff([block("code", "x\n\ny")], [block("code", "x\ny")])).endswith("\n x\n-\n y")
    assert (await diff([uploaded(emulator, "a.png")], [uploaded(emulator, "b.png")])).endswith(
        "-![](a.png)\n+![](b.png)"
    )
    assert (await diff([uploaded(emulator)], [uploaded(emulator)])).endswith("files hold was not compared.")


async def test_a_subpages_reference_names_it(notion, emulator):
    page = add_page(emulator, "Doc")
    add_page(emulator, "Log", "First", page), add_page(emulator, "Log", "Second", page)
    refs = re.findall(r'ref="(\w+)"', await shown(notion, page))
    assert await shown(notion, refs[1]) == "# Log\n\nSecond"


async def test_a_star_names_a_pages_subpages(notion, emulator):
    page = add_page(emulator, "Meetings", "Index")
    add_page(emulator, "May", "a", page), add_page(emulator, "June", "b", page)
    assert await shown(notion, "Meetings/*") == "# May\n\na\n\n# June\n\nb"
    with pytest.raises(InvalidInput, match="has 0 subpages"):
        await shown(notion, "May/*")

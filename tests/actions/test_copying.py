"""Copies, merges and splits."""

import pytest

from notion_tasks_mcp import InvalidInput
from notion_tasks_mcp.document.blocks import walk
from tests.pages import add_page, block, body, ids, is_trashed, mention, text, tree, uploaded, words, writes

pytestmark = pytest.mark.anyio

BUTTON = block("unsupported", block_type="button")


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Home")


async def copy(notion, page, **params):
    result = await notion.run("copyAndModify", {"page": page, "parent": "Home", "title": "Copy", **params})
    return result.data["id"], result.text


async def test_a_copy_keeps_everything_and_outlives_the_signed_links(notion, emulator, home):
    ada = emulator.add_user("Ada", "ada@example.com")
    rich = [
        mention("page", id=home),
        mention("user", id=ada),
        mention("date", start="2027-03-04"),
        text("!", color="red"),
    ]
    columns = [
        block("column", children=[block("toggle", "T", [block("quote", "Q", ["deep"])])]),
        block("column", children=["R"]),
    ]
    callout = block("callout", "Note", ["child"], color="blue_background", icon={"type": "emoji", "emoji": "🌱"})
    blocks = [callout, block("column_list", children=columns), block("paragraph", rich, color="green")]
    source = emulator.add_page(
        None, "Source", [*blocks, uploaded(emulator, content=b"pixels")], icon=emulator.add_custom_emoji("x")
    )
    add_page(emulator, "Sub", "Inside", parent=source)
    emulator.add_blocks(source, ["End"])
    before = emulator.snapshot()

    page, receipt = await copy(notion, source)
    emulator.clock.advance(7200)
    assert tree(emulator, page) == tree(emulator, source)
    assert not {b.id for b in walk(tree(emulator, page))} & {b.id for b in walk(tree(emulator, source))}
    assert emulator.file_content(tree(emulator, page)[3].file_url) == b"pixels"
    assert body(emulator, ids(emulator, page)[4]) == "Inside"
    assert emulator.request("GET", f"pages/{page}")["icon"]["type"] == "custom_emoji"
    assert all(emulator.snapshot()[key] == value for key, value in before.items() if key != home)
    assert "1 subpage, 1 file" in receipt


async def test_links_inside_the_copied_tree_point_at_the_copies(notion, emulator, home):
    source = add_page(emulator, "Source")
    first, second = add_page(emulator, "First", parent=source), add_page(emulator, "Second", parent=source)
    [target, original] = emulator.add_blocks(second, ["Target", block("synced_block", children=["Shared"])])
    deep_link = text("deep", f"https://www.notion.so/{second.replace('-', '')}#{target.replace('-', '')}")
    links = block("paragraph", [mention("page", id=source), mention("page", id=second), deep_link])
    mirror = block("synced_block", synced_from={"block_id": original})
    emulator.add_blocks(first, [links, mirror, block("link_to_page", type="page_id", page_id=second)])

    page, _ = await copy(notion, source)
    new_first, new_second = ids(emulator, page)
    new_target, new_original = ids(emulator, new_second)
    links, mirror, link = tree(emulator, new_first)
    assert [span.mention.value for span in links.text[:2]] == [page, new_second]
    assert links.text[2].link.endswith(f"{new_second}#{new_target}".replace("-", ""))
    assert (mirror.props["synced_from"], link.props["page_id"]) == (new_original, new_second)


async def test_what_cannot_be_copied_is_named_and_its_text_kept(notion, emulator, home):
    preview = block("link_preview", url="https://example.com/pr/1")
    source = emulator.add_page(None, "Source", ["A", BUTTON, BUTTON, preview, block("template", "Add", ["B"])])
    page, receipt = await copy(notion, source)
    assert words(emulator, page) == ["A", "https://example.com/pr/1", "Add", "B"]
    assert "Not copied: 2 × button; link preview" in receipt


async def test_a_file_that_cannot_be_uploaded_is_named(notion, emulator, home):
    source = emulator.add_page(None, "Source", ["A", uploaded(emulator, "big.png", b"x" * (6 * 2**20))])
    page, receipt = await copy(notion, source)
    assert (words(emulator, page), '"big.png" is 6.0 MiB' in receipt) == (["A"], True)
    with pytest.raises(InvalidInput, match=r"big\.png"):
        await notion.run("mergePages", {"pages": [source], "into": home, "trashSources": True})
    assert not is_trashed(emulator, source)


async def test_a_subpage_inside_a_block_goes_to_the_end_and_is_linked(notion, emulator, home):
    source = emulator.add_page(None, "Source", [block("toggle", "T"), "End"])
    add_page(emulator, "Sub", parent=ids(emulator, source)[0])
    page, receipt = await copy(notion, source)
    toggle, _, sub = tree(emulator, page)
    assert (toggle.children[0].props["page_id"], "at the end" in receipt) == (sub.id, True)
    page, receipt = await copy(notion, source, subpages=False)
    assert (words(emulator, page), 'Not copied: subpage "Sub"' in receipt) == (["T", "End"], True)


async def test_variables_are_filled_once_everywhere_and_stay_text(notion, emulator, home):
    source = add_page(emulator, "For {{client}}", "Dear **{{ client }}**, {{sum}} {{later}}", parent=home)
    add_page(emulator, "{{client}} notes", "|{{sum}}|\n|-|", parent=source)
    variables = {"Client": "*A* {{sum}}", "sum": 5}
    page, receipt = await copy(notion, source, title=None, variables=variables)
    assert emulator.id_of("For *A* {{sum}}") == page
    assert words(emulator, page) == ["Dear *A* {{sum}}, 5 {{later}}", "*A* {{sum}} notes"]
    assert tree(emulator, page)[0].text[1].bold
    assert tree(emulator, ids(emulator, page)[1])[0].children[0].words == "5"
    assert "Left unfilled: {{later}}" in receipt
    with pytest.raises(InvalidInput, match=r"no \{\{cleint\}\}.*\{\{client\}\}"):
        await copy(notion, source, variables={"cleint": "x"})


async def test_a_row_is_copied_with_its_values(notion, emulator):
    source = emulator.add_database(
        None, "Work", {"Name": "title", "Size": "number", "Note": "rich_text"}
    ).data_source_id
    emulator.add_rows(source, [{"Name": "Task", "Size": 0, "Note": "kept"}])
    await notion.run("copyAndModify", {"page": "Task", "values": {"Note": "new"}})
    rows = (await notion.run("queryDatabase", {"sql": "select Name, Size, Note from Work"})).data["rows"]
    assert rows[1] == {"Name": "Task (copy)", "Size": 0, "Note": "new"}


async def test_a_merge_nests_each_sources_headings(notion, emulator, home):
    add_page(emulator, "A", "# Top\n\n## Low"), add_page(emulator, "B", "## Fine\n\n- x\n  - y")
    await notion.run("mergePages", {"pages": ["A", "B"], "into": "Home"})
    assert body(emulator, home) == "# A\n\n## Top\n\n### Low\n\n# B\n\n## Fine\n\n- x\n  - y"


async def test_trashing_the_sources_moves_what_they_hold_first(notion, emulator, home):
    first, second = add_page(emulator, "A", "a"), add_page(emulator, "B", "b")
    sub, seeds = add_page(emulator, "Sub", parent=first), emulator.add_database(second, "Seeds", {"Name": "title"})
    inner = add_page(emulator, "Inner", "i", parent=second)
    params = {"pages": [first, second, inner], "parent": home, "title": "All", "trashSources": True}
    result = await notion.run("mergePages", params)
    assert words(emulator, result.data["id"]) == ["A", "a", "Sub", "B", "b", "Seeds", "Inner", "i"]
    assert {sub, seeds.id} < set(ids(emulator, result.data["id"]))
    assert [is_trashed(emulator, page) for page in (first, second, inner, sub)] == [True, True, True, False]
    assert "comments" in result.text


async def test_a_merge_that_would_lose_something_writes_nothing(notion, emulator, home):
    first, second = add_page(emulator, "A", "a"), emulator.add_page(None, "B", [BUTTON])
    below = add_page(emulator, "Below", parent=first)
    for params, why in [
        ({"pages": [first, home], "into": first}, "is a source"),
        ({"pages": [first], "parent": below, "title": "x"}, "would lie inside"),
        ({"pages": [first, second], "into": home}, "button"),
    ]:
        with pytest.raises(InvalidInput, match=why):
            await notion.run("mergePages", params | {"trashSources": True})
    assert writes(emulator) == []


async def test_a_split_leaves_a_subpage_where_each_section_was(notion, emulator):
    page = add_page(emulator, "Doc", "Intro\n\n# Part\n\n## A\n\n- a\n  - b\n\n# Next\n\n## B\n\nb")
    sub = add_page(emulator, "Sub", parent=page)
    result = await notion.run("splitPage", {"page": page, "level": 2})
    assert [(b.type, b.words) for b in tree(emulator, page)] == [
        *[("paragraph", "Intro"), ("heading_1", "Part"), ("child_page", "A")],
        *[("heading_1", "Next"), ("child_page", "B")],
    ]
    first, second = result.data["ids"]
    assert (body(emulator, first), words(emulator, second)) == ("- a\n  - b", ["b", "Sub"])
    assert not is_trashed(emulator, sub)


async def test_a_split_that_would_lose_something_writes_nothing(notion, emulator):
    page = emulator.add_page(None, "Doc", [block("heading_1", "A"), BUTTON])
    with pytest.raises(InvalidInput, match="button"):
        await notion.run("splitPage", {"page": page})
    assert writes(emulator) == []


async def test_pages_and_databases_move_and_come_back_from_the_trash(connect, notion, emulator, home):
    top = add_page(emulator, "Top")
    page, seeds = add_page(emulator, "Page", parent=top), emulator.add_database(top, "Seeds", {"Name": "title"})
    below = add_page(emulator, "Below", parent=page)
    with pytest.raises(InvalidInput, match="into itself"):
        await notion.run("movePages", {"pages": "Top", "parent": "Below"})
    await notion.run("movePages", {"pages": ["Page", "Seeds"], "to": "Home"})
    assert ids(emulator, home) == [page, seeds.id]
    await notion.run("trashPages", {"pages": ["Page", "Below", "Seeds"]})
    assert ids(emulator, home) == []
    someone_else = connect("another-token")
    with pytest.raises(InvalidInput, match='along with "Page"'):
        await someone_else.run("restorePages", {"pages": below})
    await someone_else.run("restorePages", {"pages": ["Page", "Seeds"]})
    assert (ids(emulator, home), words(emulator, page)) == ([page, seeds.id], ["Below"])


async def test_a_page_trashed_before_its_parent_is_not_said_to_be_restored(notion, emulator, home):
    outer = add_page(emulator, "Outer", parent=home)
    inner = add_page(emulator, "Inner", parent=outer)
    for page in (inner, outer):
        await notion.run("trashPages", {"pages": page})
    result = await notion.run("restorePages", {"pages": [outer, inner]})
    assert result.text.startswith("Restored 1 page: Outer.\nThat holds 1 page: Inner. Any that was trashed on its own")
    await notion.run("restorePages", {"pages": [outer, inner]})
    assert ids(emulator, outer) == [inner]


async def test_bracketed_variables_are_filled_and_the_receipt_says_what_was_done(notion, emulator, home):
    source = add_page(
        emulator, "Letter", "Dear [Name], [name] of [x]. Old Old\n\n## Risks\n\nNone\n\n# End\n\n|a|\n|-|\n|b|"
    )
    edits = [{"find": "Old", "markdown": "New", "all": True}, {"op": "delete", "section": "Risks"}]
    page, receipt = await copy(notion, source, variables={"[name]": "Ada"}, edits=edits)
    assert words(emulator, page)[0] == "Dear Ada, Ada of [x]. New New"
    assert '3 blocks, 1 table row; replaced "Old" ×2; deleted "Risks"; filled 2 placeholders.' in receipt


async def test_a_split_of_named_sections_leaves_the_others(notion, emulator):
    page = add_page(emulator, "Doc", "## A\n\na\n\n### Inner\n\ni\n\n## B\n\nb\n\n<toggle>T\n\n## C\n</toggle>")
    with pytest.raises(InvalidInput, match='inside toggle "T"'):
        await notion.run("splitPage", {"page": page, "section": "C"})
    [part] = (await notion.run("splitPage", {"page": page, "sections": ["inner", "a"]})).data["ids"]
    assert (ids(emulator, page)[0], words(emulator, page)) == (part, ["A", "B", "b", "T"])
    assert body(emulator, part) == "a\n\n### Inner\n\ni"

import pytest

from notion_tasks_mcp import Ambiguous, InvalidInput, NotFound
from tests.pages import add_page, block, body, ids, is_trashed, mention, text, tree, uploaded, words, writes

pytestmark = pytest.mark.anyio

DOC = "Intro\n\n## Plan\n\n- [ ] dig\n  - deep\n- [ ] sow\n\n### Detail\n\nSoil\n\n## Risks\n\nFrost"
TABLE = "|a|b|\n|-|-|\n|one|1|\n|two|2|"


async def edit(notion, page, *edits, **options):
    return await notion.run("editPage", {"page": page, "edits": list(edits), **options})


@pytest.mark.parametrize(
    ("change", "old", "new", "requests"),
    [
        ({"op": "append", "markdown": "End"}, "Frost", "Frost\n\nEnd", 1),
        ({"op": "prepend", "markdown": "Top"}, "Intro", "Top\n\nIntro", 1),
        ({"op": "append", "section": "plan", "markdown": "X"}, "Soil", "Soil\n\nX", 1),
        ({"op": "prepend", "section": "## Risks", "markdown": "X"}, "Frost", "X\n\nFrost", 1),
        ({"op": "append", "block": "dig", "markdown": "- X"}, "  - deep", "  - deep\n  - X", 1),
        ({"op": "prepend", "block": "dig", "markdown": "- X"}, "  - deep", "  - X\n  - deep", 1),
        ({"op": "before", "section": "Risks", "markdown": "X"}, "## Risks", "X\n\n## Risks", 1),
        ({"op": "after", "section": "Plan", "markdown": "X"}, "Soil", "Soil\n\nX", 1),
        ({"op": "after", "block": "deep", "markdown": "- X"}, "  - deep", "  - deep\n  - X", 1),
        ({"op": "before", "find": "ros", "markdown": "X"}, "Frost", "X\n\nFrost", 1),
        ({"op": "replace", "section": "Risks", "markdown": "## Risks\nHail"}, "Frost", "Hail", 1),
        ({"op": "replace", "block": "Risks", "markdown": "Hazards"}, "## Risks", "## Hazards", 1),
        ({"op": "replace", "block": "- [ ] dig", "markdown": "plough"}, "dig", "plough", 1),
        ({"op": "replace", "block": "Soil", "markdown": "> Clay"}, "Soil", "> Clay", 2),
        ({"op": "replace", "find": "ros", "markdown": "**ee**"}, "Frost", "F**ee**t", 1),
        ({"op": "replace", "find": "- [ ] sow", "markdown": "- [x] sow"}, "[ ] sow", "[x] sow", 1),
        ({"op": "replace", "find": "il\n## Risks", "markdown": "d\n\n## Odds"}, "il\n\n## Risks", "d\n\n## Odds", 2),
        ({"op": "replace", "find": "o", "section": "Risks", "markdown": "0"}, "Frost", "Fr0st", 1),
        ({"op": "delete", "section": "Detail"}, "### Detail\n\nSoil\n\n", "", 2),
        ({"op": "delete", "block": "dig"}, "- [ ] dig\n  - deep\n", "", 1),
        ({"op": "delete", "find": "Fr"}, "Frost", "ost", 1),
        ({"op": "check", "block": "sow"}, "[ ] sow", "[x] sow", 1),
        ({"op": "check", "section": "Plan"}, "[ ]", "[x]", 2),
        ({"op": "uncheck", "section": "Plan"}, "", "", 0),
        ({"op": "move", "block": "sow", "before": "dig"}, "dig\n  - deep\n- [ ] sow", "sow\n- [ ] dig\n  - deep", 2),
        ({"op": "move", "block": "sow", "after": "dig"}, "", "", 0),
        ({"op": "move", "block": "Soil", "into": "Risks"}, "Soil\n\n## Risks\n\nFrost", "## Risks\n\nFrost\n\nSoil", 2),
        ({"find": "Frost", "replace": "Hail"}, "Frost", "Hail", 1),
    ],
)  # fmt: skip
async def test_the_table_of_edits(notion, emulator, change, old, new, requests):
    page = add_page(emulator, "Doc", DOC)
    await edit(notion, page, change)
    assert body(emulator, page) == DOC.replace(old, new)
    assert len(writes(emulator)) == requests


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"op": "append", "markdown": "| three | 3 |"}, TABLE + "\n|three|3|"),
        ({"op": "after", "block": "one", "markdown": "| half |"}, TABLE.replace("|two", "|half||\n|two")),
        ({"op": "replace", "block": "| two | 2 |", "markdown": "| two | 22 |"}, TABLE.replace("|2|", "|22|")),
        ({"op": "replace", "find": "|one|1|", "markdown": "|uno|1|"}, TABLE.replace("one", "uno")),
        ({"op": "delete", "block": "one"}, TABLE.replace("|one|1|\n", "")),
    ],
)
async def test_a_table_is_edited_row_by_row(notion, emulator, change, expected):
    page = add_page(emulator, "Doc", TABLE)
    before = ids(emulator, page)
    await edit(notion, page, change)
    assert (body(emulator, page), ids(emulator, page), len(writes(emulator))) == (expected, before, 1)


async def test_one_word_is_one_update_that_keeps_mentions_and_colour(notion, emulator):
    ada = emulator.add_user("Ada", "ada@example.com")
    rich = [mention("user", id=ada), text(" to water the mint", color="red"), mention("date", start="2027-03-04")]
    page = emulator.add_page(None, "Doc", [block("to_do", rich, checked=True)])
    before, before_ids = body(emulator, page), ids(emulator, page)
    await edit(notion, page, {"op": "replace", "find": "mint", "markdown": "sage"})
    assert (body(emulator, page), ids(emulator, page)) == (before.replace("mint", "sage"), before_ids)
    assert len(writes(emulator)) == 1


async def test_text_found_across_styles_keeps_them(notion, emulator):
    page = add_page(emulator, "Doc", "Call **Ada** on [Monday](https://example.com/m), use `a_b`\n\n```\nx = 1\n```")
    changes = [("Ada on Monday", "Ada by Monday"), ("a_b", "*c*"), ("= 1", "= 2 * y * z"), ("com/m", "org/n")]
    await edit(notion, page, *({"op": "replace", "find": old, "markdown": new} for old, new in changes))
    assert (
        body(emulator, page) == "Call **Ada** by [Monday](https://example.org/n), use `*c*`\n\n```\nx = 2 * y * z\n```"
    )


async def test_the_label_of_a_mention_is_not_the_pages_text(notion, emulator):
    other = add_page(emulator, "daily")
    page = emulator.add_page(None, "Doc", [block("paragraph", [text("daily "), mention("page", id=other)])])
    await edit(notion, page, {"op": "replace", "find": "daily", "markdown": "weekly", "all": True})
    assert [(span.text, bool(span.mention)) for span in tree(emulator, page)[0].text] == [
        ("weekly ", False),
        ("daily", True),
    ]


async def test_rewriting_the_body_keeps_the_ids_of_what_continues(notion, emulator):
    page = add_page(emulator, "Doc", "One\n\nTwo\n\nThree")
    before = ids(emulator, page)
    await edit(notion, page, {"op": "replace", "markdown": "# Doc\n\nOne\n\n2\n\nThree"})
    assert (words(emulator, page), ids(emulator, page), len(writes(emulator))) == (["One", "2", "Three"], before, 1)


async def test_new_content_is_written_before_old_is_removed(notion, emulator):
    page = add_page(emulator, "Doc", "Old\n\n- gone")
    await edit(notion, page, {"op": "replace", "markdown": "## Head\n\nNew"})
    assert [(entry.method, entry.path.endswith("children")) for entry in writes(emulator)] == [
        ("PATCH", True),
        ("PATCH", False),
        ("DELETE", False),
    ]


async def test_repeated_headings_are_listed_with_their_ids(notion, emulator):
    page = add_page(emulator, "Doc", "## Notes\n\na\n\n## Notes\n\nb")
    first, _, second, _ = (block_id.replace("-", "") for block_id in ids(emulator, page))
    with pytest.raises(Ambiguous, match=f"(?s){first}.*{second}"):
        await edit(notion, page, {"op": "replace", "section": "Notes", "markdown": "c"})
    await edit(notion, page, {"op": "replace", "section": second, "markdown": "c"})
    assert words(emulator, page) == ["Notes", "a", "Notes", "c"]


async def test_every_edit_is_checked_before_any_is_written(notion, emulator):
    page = add_page(emulator, "Doc", DOC)
    with pytest.raises(NotFound, match=r'Edit 2: .*Case matters: the page has "Frost"'):
        await edit(notion, page, {"op": "append", "markdown": "X"}, {"op": "delete", "find": "frost"})
    with pytest.raises(Ambiguous, match="all:true"):
        await edit(notion, page, {"op": "delete", "find": "i"})
    assert writes(emulator) == []


@pytest.fixture
def nest(emulator):
    page = add_page(
        emulator, "Nest", "## Area\n\n<columns><column>\n\nLeft\n\n</column><column>\n\nRight\n\n</column></columns>"
    )
    left = emulator.tree(page)[1]["children"][0]["id"]
    return page, add_page(emulator, "Sub", parent=left), emulator.add_database(left, "Seeds", {"Name": "title"}).id


@pytest.mark.parametrize("target", [{}, {"section": "Area"}])
async def test_subpages_are_not_trashed_unasked(notion, emulator, nest, target):
    page, sub, _ = nest
    with pytest.raises(InvalidInput, match=r'subpage "Sub", database "Seeds".*trashChildren'):
        await edit(notion, page, {"op": "replace", "markdown": "New", **target})
    assert writes(emulator) == []
    await edit(notion, page, {"op": "replace", "markdown": "New", **target}, trashChildren=True)
    assert is_trashed(emulator, sub)


async def test_subpages_in_a_column_survive_a_rewrite_around_them(notion, emulator, nest):
    page, sub, _ = nest
    markdown = "Top\n\n" + body(emulator, page).replace("Left", "- West").replace("Right", "East")
    await edit(notion, page, {"op": "replace", "markdown": markdown})
    assert body(emulator, page) == markdown
    assert not is_trashed(emulator, sub)


async def test_a_block_gives_way_to_a_subpage_that_cannot_move(notion, emulator):
    page = add_page(emulator, "Doc", "One\n\nTwo")
    sub = add_page(emulator, "Sub", parent=page)
    await edit(notion, page, {"op": "replace", "markdown": "\n\n".join(body(emulator, page).split("\n\n")[::-1])})
    assert (words(emulator, page), ids(emulator, page)[0]) == (["Sub", "Two", "One"], sub)


async def test_part_of_a_long_page_cannot_replace_the_whole(notion, emulator):
    page = add_page(emulator, "Long", "\n\n".join(f"Paragraph {n} {'word ' * 100}end" for n in range(40)))
    first = (await notion.run("getPage", {"page": page})).text.replace("Paragraph 1 ", "Para 1 ")
    with pytest.raises(InvalidInput, match="marker"):
        await edit(notion, page, {"op": "replace", "markdown": first}, overwrite=True)
    with pytest.raises(InvalidInput, match="overwrite"):
        await edit(notion, page, {"op": "replace", "markdown": first.rpartition("\n\n")[0]})
    assert writes(emulator) == []
    await edit(notion, page, {"op": "replace", "markdown": "Short"}, overwrite=True)
    assert words(emulator, page) == ["Short"]


async def test_mirrored_content_is_never_edited_through_its_mirror(notion, emulator):
    source = emulator.add_page(None, "Source", [block("synced_block", children=["Water daily"], synced_from=None)])
    original = ids(emulator, source)[0]
    page = emulator.add_page(None, "Doc", ["Weed daily", block("synced_block", synced_from={"block_id": original})])
    result = await edit(notion, page, {"op": "replace", "find": "daily", "markdown": "weekly", "all": True})
    assert "left alone" in result.text
    mirror = ids(emulator, page)[1]
    for change in ({"op": "delete", "block": "Water"}, {"op": "append", "block": mirror, "markdown": "x"}):
        with pytest.raises(InvalidInput, match=original.replace("-", "")):
            await edit(notion, page, change)
    await edit(notion, page, {"op": "delete", "block": mirror})
    assert (words(emulator, page), words(emulator, original)) == (["Weed weekly"], ["Water daily"])


async def test_a_section_moves_to_another_page_with_its_files(notion, emulator):
    page = emulator.add_page(None, "Doc", ["Stay", block("heading_2", "Go"), uploaded(emulator, content=b"pixels")])
    other = add_page(emulator, "Other", "## A\n\na\n\n## B")
    result = await edit(notion, page, {"op": "move", "section": "Go", "toPage": "Other", "after": "A"})
    assert (words(emulator, page), words(emulator, other)) == (["Stay"], ["A", "a", "Go", "", "B"])
    assert emulator.file_content(tree(emulator, other)[3].file_url) == b"pixels"
    assert "2 blocks got a new id" in result.text


@pytest.mark.parametrize("stuck", [block("unsupported", block_type="button"), block("synced_block", children=["s"])])
async def test_a_move_that_would_lose_something_is_refused(notion, emulator, stuck):
    page = emulator.add_page(None, "Doc", [block("toggle", "Holder", [stuck]), "End"])
    add_page(emulator, "Other")
    with pytest.raises(InvalidInput, match=r"button|synced original"):
        await edit(notion, page, {"op": "move", "block": "Holder", "toPage": "Other"})
    assert writes(emulator) == []


async def test_deep_and_long_content_lands_mid_page_in_order(notion, emulator):
    page = add_page(emulator, "Doc", "First\n\nLast")
    levels = "\n".join(f"{'  ' * n}- level {n}" for n in range(6))
    paragraphs = "\n\n".join(f"p{n}" for n in range(230))
    markdown = f"{levels}\n\n{paragraphs}\n\n|n|\n|-|\n" + "\n".join(f"|{n}|" for n in range(130))
    await edit(notion, page, {"op": "after", "block": "First", "markdown": markdown})
    assert body(emulator, page) == f"First\n\n{markdown}\n\nLast"


async def test_title_icon_and_lock_and_a_custom_icon_survives(notion, emulator):
    icon = emulator.add_custom_emoji("leaf")
    page = emulator.add_page(None, "Doc", [block("callout", "Note", icon=icon)], icon=icon)
    await edit(notion, page, {"op": "replace", "find": "Note", "markdown": "Tip"}, title="New", locked=True)
    now = emulator.request("GET", f"pages/{page}")
    assert (emulator.id_of("New"), now["is_locked"], now["icon"]["type"]) == (page, True, "custom_emoji")
    assert emulator.tree(page)[0]["callout"]["icon"]["type"] == "custom_emoji"
    await notion.run("editPage", {"page": page, "icon": None})
    assert emulator.request("GET", f"pages/{page}")["icon"] is None
    with pytest.raises(InvalidInput, match="one emoji"):
        await notion.run("editPage", {"page": page, "icon": "rocket"})


async def test_one_edit_over_several_pages(notion, emulator):
    pages = [add_page(emulator, f"P{n}", markdown) for n, markdown in enumerate(["Acme, Acme", "None", "Acme"])]
    result = await edit(notion, pages, {"op": "replace", "find": "Acme", "markdown": "Apex", "all": True})
    assert [body(emulator, page) for page in pages] == ["Apex, Apex", "None", "Apex"]
    assert '1 page had no "Acme"' in result.text


async def test_a_dry_run_shows_the_difference(notion, emulator):
    page = add_page(emulator, "Doc", DOC)
    result = await edit(notion, page, {"op": "replace", "find": "Frost", "markdown": "Hail"}, dryRun=True)
    assert result.text.split("\n")[1:] == ['Would edit "Doc": 1 block changed.', "-Frost", "+Hail"]
    assert writes(emulator) == []


NESTED = "<toggle>T\n\n## A\n\n- [ ] t\n\n## B\n\n- [ ] t\n\none\n\ntwo\n\nend\n</toggle>"
IMAGE = "![a](https://example.com/a.png)"


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("- x1\n- x2\n\nB", {"op": "move", "block": "x", "all": True, "after": "B"}, "B\n\n- x1\n- x2"),
        ("B\n\n- x1\n- x2", {"op": "move", "find": "x", "all": True, "into": "start"}, "- x1\n- x2\n\nB"),
        ("a\n\nb\n\nc", {"op": "move", "find": "a\n\nb", "after": "c"}, "c\n\na\n\nb"),
        ("## 1. Scope", {"op": "replace", "block": "1. Scope", "markdown": "2. Scope"}, "## 2. Scope"),
        ("## 1. Scope", {"find": "1. Scope", "markdown": "2. Scope"}, "## 2. Scope"),
        ("TBD", {"find": "TBD", "markdown": IMAGE}, IMAGE),
        ("See TBD", {"find": "TBD", "markdown": IMAGE}, f"See\n\n{IMAGE}"),
        ("TBD", {"find": "TBD", "markdown": "<callout>Hi</callout>"}, "<callout>Hi</callout>"),
        ("so $x+1$ holds", {"find": "x+1", "markdown": "y*2*z"}, "so $y*2*z$ holds"),
        (TABLE, {"op": "delete", "find": "| one | 1 |"}, TABLE.replace("|one|1|\n", "")),
        (
            NESTED,
            {"section": "B", "find": "- [ ] t", "markdown": "- [x] t", "all": True},
            NESTED.replace("[ ] t\n\none", "[x] t\n\none"),
        ),
        (NESTED, {"op": "after", "find": "one\ntwo", "markdown": "X"}, NESTED.replace("two", "two\n\nX")),
        (
            '<toggle heading="h2">H\n\nk\n</toggle>',
            {"op": "replace", "block": "H", "markdown": "### G"},
            '<toggle heading="h3">G\n\nk\n</toggle>',
        ),
    ],
)
async def test_an_edit_keeps_order_kind_and_bounds_and_is_undone(notion, emulator, before, change, after):
    page = add_page(emulator, "Doc", before)
    await edit(notion, page, change)
    assert body(emulator, page) == after
    await notion.run("undo", {})
    assert body(emulator, page) == before


@pytest.mark.parametrize(
    ("change", "counts"),
    [
        ({"op": "append", "markdown": "- a\n  - b\n  - c"}, "3 blocks added"),
        ({"op": "delete", "block": "dig"}, "2 blocks removed"),
        ({"op": "move", "block": "dig", "into": "Risks"}, "2 blocks moved"),
    ],
)
async def test_a_receipt_counts_blocks_at_every_depth(notion, emulator, change, counts):
    result = await edit(notion, add_page(emulator, "Doc", DOC), change)
    assert result.text.startswith(f'Edited "Doc": {counts}.')


async def test_a_receipt_warns_only_of_what_happened(notion, emulator):
    link = mention("link_mention", href="https://example.com/x", title="X")
    items = [block("numbered_list_item", word) for word in ("one", "two")]
    page = emulator.add_page(None, "Doc", [block("to_do", [text("read "), link]), *items])
    result = await edit(notion, page, {"op": "check", "block": "read"}, {"find": "2. two", "markdown": "2. deux"})
    sentences = [line for line in result.text.splitlines()[:-1] if not line.startswith(("-", "+"))]
    assert sentences == ['Edited "Doc": 2 blocks changed.']
    assert tree(emulator, page)[0].text[1].mention.kind == "link_mention"


async def test_replacing_everywhere_names_what_it_leaves_in_addresses(notion, emulator):
    page = add_page(emulator, "Doc", "[Docs](https://old.example/a) are on old.example")
    result = await edit(notion, page, {"find": "old.example", "markdown": "new.example", "all": True})
    assert body(emulator, page) == "[Docs](https://old.example/a) are on new.example"
    assert "also occurs in an address" in result.text


async def test_thousands_of_matches_in_one_block(notion, emulator):
    page = add_page(emulator, "Doc", f"```\n{'a b ' * 4000}\n```")
    await edit(notion, page, {"find": "a", "markdown": "c", "all": True})
    assert words(emulator, page) == ["c b " * 4000]


async def test_many_edits_of_a_long_page(notion, emulator):
    page = emulator.add_page(None, "Doc", [f"Line {number}." for number in range(700)])
    await edit(notion, page, *({"find": f"Line {number}.", "markdown": "Done"} for number in range(30)))
    assert words(emulator, page)[28:31] == ["Done", "Done", "Line 30."]


@pytest.mark.parametrize("icon", ["🔥🔥", "→"])
async def test_an_icon_that_is_not_one_emoji_stops_the_edits_too(notion, emulator, icon):
    with pytest.raises(InvalidInput, match="one emoji"):
        await edit(notion, add_page(emulator, "Doc"), {"op": "append", "markdown": "X"}, icon=icon)
    assert writes(emulator) == []


@pytest.mark.parametrize("icon", ["🇩🇪", "👩🏽‍💻", "👨‍👩‍👧‍👦", "🏳️‍🌈", "⚠️", "✅", "1️⃣", "↔️"])
async def test_an_icon_may_be_an_emoji_of_several_characters(notion, emulator, icon):
    page = add_page(emulator, "Doc")
    await edit(notion, page, icon=icon)
    assert emulator.request("GET", f"pages/{page}")["icon"]["emoji"] == icon


async def test_one_edit_over_a_whole_subtree(notion, emulator):
    top, other = add_page(emulator, "Help", "Acme"), add_page(emulator, "Other", "Acme")
    deep = add_page(emulator, "Acme FAQ", "Ask Acme", add_page(emulator, "Middle", "None", top))
    emulator.add_database(top, "Seeds", {"Name": "title"})
    result = await edit(notion, top, {"find": "Acme", "markdown": "Apex", "all": True}, subpages=True)
    assert [words(emulator, page)[0] for page in (top, deep, other)] == ["Apex", "Ask Apex", "Acme"]
    assert 'hold the text: "Acme FAQ"' in result.text
    assert 'left out: "Seeds"' in result.text


async def test_a_move_with_no_place_says_where_it_went(notion, emulator):
    page, other = add_page(emulator, "Doc", "Go"), add_page(emulator, "Other", "Here")
    result = await edit(notion, page, {"op": "move", "block": "Go", "toPage": "Other"})
    assert (words(emulator, other), '"Other": 1 block moved to its end.' in result.text) == (["Here", "Go"], True)


async def test_a_table_counts_as_one_block_and_a_row_as_another(notion, emulator):
    page = add_page(emulator, "Doc")
    assert "1 block added" in (await edit(notion, page, {"op": "append", "markdown": TABLE})).text
    assert "2 blocks added" in (await edit(notion, page, {"op": "append", "markdown": "|3|3|\n|4|4|"})).text

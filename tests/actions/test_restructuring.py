"""Edits that restructure a page without retyping it."""

import pytest

from notion_tasks_mcp import Ambiguous, InvalidInput
from notion_tasks_mcp.document.blocks import short_ref, walk
from notion_tasks_mcp.editing import patterns
from notion_tasks_mcp.editing.guide import GUIDE
from notion_tasks_mcp.markdown import parse_markdown, to_markdown
from tests.pages import add_page, block, body, ids, tree, uploaded, words, writes

pytestmark = pytest.mark.anyio

TABLE = "|Name|Cost|\n|-|-|\n|b|$1,200|\n|a||\n|c|$900.50|"
NOTE = '<callout icon="💡" color="yellow_bg">Note</callout>'
PLAN = "## Plan\n\n- a\n- b\n\n## Risks\n\nFrost"


def columns(*contents, ratios=()):
    attributes = [f' ratio="{ratio}"' for ratio in ratios] or ["" for _ in contents]
    tags = (f"<column{ratio}>\n{content}\n</column>" for ratio, content in zip(attributes, contents, strict=True))
    return "\n".join(["<columns>", *tags, "</columns>"])


def normal(markdown):
    return to_markdown(parse_markdown(markdown).blocks).strip("\n")


def every_id(emulator, page):
    return [inner.id for inner in walk(tree(emulator, page))]


async def edit(notion, page, *edits, **options):
    return await notion.run("editPage", {"page": page, "edits": list(edits), **options})


IN_PLACE = [
    (NOTE, {"op": "style", "color": "yellow", "set": {"color": "red_bg", "icon": "🔥"}},
     '<callout icon="🔥" color="red_bg">Note</callout>'),
    ("a b a", {"op": "style", "find": "a", "nth": -1, "set": {"bold": True, "link": "https://x.org/"}},
     "a b [**a**](https://x.org/)"),
    ("a **b**", {"op": "style", "find": "**b**", "set": {"bold": False}}, "a b"),
    ('<p color="red">a</p>\n\nb <span color="red">c</span>',
     {"op": "style", "color": "red", "all": True, "set": {"color": "blue"}},
     '<p color="blue">a</p>\n\nb <span color="blue">c</span>'),
    (PLAN, {"op": "style", "section": "Plan", "set": {"italic": True}}, "## *Plan*\n\n- *a*\n- *b*" + PLAN[16:]),
    ("```\nx\n```", {"op": "style", "type": "code", "set": {"language": "py"}}, "```python\nx\n```"),
    ("![](https://x.org/a.png)", {"op": "style", "kind": "image", "set": {"url": "https://x.org/b.png"}},
     "![](https://x.org/b.png)"),
    (TABLE, {"op": "style", "block": "c", "set": {"headerColumn": True}}, f"<table header-column>\n{TABLE}\n</table>"),
    (columns("a", "b", ratios=(0.5, 0.5)), {"op": "style", "block": "a", "set": {"ratio": 30}},
     columns("a", "b", ratios=(0.3, 0.7))),
    (columns("a", "b", ratios=(0.5, 0.5)), {"op": "style", "kind": "columns", "set": {"ratio": [3, 1]}},
     columns("a", "b", ratios=(0.75, 0.25))),
    ("- [ ] x\n- [ ] x\n- [ ] x", {"op": "check", "block": "x", "nth": -1}, "- [ ] x\n- [ ] x\n- [x] x"),
    ("- [ ] x\n- [ ] y\n- [ ] z", {"op": "check", "block": "x", "through": "y"}, "- [x] x\n- [x] y\n- [ ] z"),
    ("- [ ] x\n- [ ] x", {"find": "- [ ] x", "markdown": "- [x] y", "nth": 2}, "- [ ] x\n- [x] y"),
    ("x\n\n> x", {"find": "x", "kind": "quote", "markdown": "y"}, "x\n\n> y"),
    (r"5 USD, \*6\* USD", {"find": r"(\S+) USD", "regex": True, "markdown": r"**€\1**", "all": True},
     r"**€5**, <b>€\*6\*</b>"),
    ("see T-12", {"find": r"T-(?P<n>\d+)", "regex": True, "markdown": r"[\0](https://x.org/\g<n>)"},
     "see [T-12](https://x.org/12)"),
    ("|a|b|\n|-|-|\n|1|2|", {"op": "move", "column": "a", "after": "b"}, "|b|a|\n|-|-|\n|2|1|"),
]  # fmt: skip
REBUILT = [
    ("1. one", {"op": "replace", "block": "one", "markdown": "<p>one</p>"}, "one"),
    ("1. one", {"op": "replace", "find": "one", "markdown": "<p>one</p>"}, "one"),
    ("- **a**\n  - b", {"op": "turnInto", "block": "a", "into": "todo"}, "- [ ] **a**\n  - b"),
    ("- a\n  - b", {"op": "turnInto", "block": "a", "into": "h3"}, "### a\n\n- b"),
    ("- a\n  - b", {"op": "turnInto", "kind": "bullets", "all": True, "into": "numbered"}, "1. a\n   1. b"),
    ("Note", {"op": "turnInto", "block": "Note", "into": "callout", "set": {"icon": "💡", "bg": "yellow"}}, NOTE),
    (PLAN, {"op": "turnInto", "section": "Plan", "into": "toggle"},
     '<toggle heading="h2">Plan\n\n- a\n- b\n</toggle>' + PLAN[16:]),
    ('<toggle heading="h2">Plan\n\n- a\n</toggle>', {"op": "turnInto", "section": "Plan", "into": "heading"},
     "## Plan\n\n- a"),
    (PLAN, {"op": "wrap", "section": ["Risks", "Plan"], "into": "columns"}, columns(PLAN[18:], PLAN[:16])),
    ("a\n\nb\n\nc", {"op": "wrap", "block": "b", "through": "end", "into": "toggle", "markdown": "More"},
     "a\n\n<toggle>More\n\nb\n\nc\n</toggle>"),
    ("a\n\nb\n\nc\n\nd", {"op": "replace", "block": "b", "through": "c", "markdown": "x"}, "a\n\nx\n\nd"),
    ("a\n\nb\n\nc", {"op": "delete", "block": ["c", "a"]}, "b"),
    ("- Bed 10\n- bed 9\n  - z\n  - y\n- Apple", {"op": "sort"}, "- Apple\n- bed 9\n  - z\n  - y\n- Bed 10"),
    ("- [x] a\n- [ ] b", {"op": "sort", "kind": "todo", "by": "checked"}, "- [ ] b\n- [x] a"),
    (TABLE, {"op": "sort", "by": "cost"}, "|Name|Cost|\n|-|-|\n|c|$900.50|\n|b|$1,200|\n|a||"),
    (TABLE, {"op": "sort", "block": "a", "order": "desc"}, "|Name|Cost|\n|-|-|\n|c|$900.50|\n|b|$1,200|\n|a||"),
    (PLAN, {"op": "copy", "section": "Plan", "after": "Risks"}, f"{PLAN}\n\n{PLAN[:16]}"),
    (TABLE, {"op": "after", "column": "Name", "markdown": "Who\n**Ada**"},
     "|Name|Who|Cost|\n|-|-|-|\n|b|**Ada**|$1,200|\n|a|||\n|c||$900.50|"),
    (TABLE, {"op": "delete", "column": "Cost"}, "|Name|\n|-|\n|b|\n|a|\n|c|"),
    (f"{TABLE}\n\nEnd", {"op": "delete", "block": "b", "kind": "table"}, "End"),
    (columns("a", "b"), {"op": "after", "block": "a", "markdown": "<column>x</column>"}, columns("a", "x", "b")),
    (columns("a", "b", ratios=(0.5, 0.5)), {"op": "before", "block": "a", "markdown": '<column ratio="0.2">x</column>'},
     columns("x", "a", "b", ratios=(0.2, 0.4, 0.4))),
    ("a", {"op": "after", "block": "a", "markdown": "<column>x</column>"}, "a\n\nx"),
    (columns("a", "b"), {"op": "after", "block": "a", "kind": "columns", "markdown": "x"}, columns("a", "b") + "\n\nx"),
    (columns("a", "b"), {"op": "move", "block": "b", "kind": "column", "before": "a"}, columns("b", "a")),
    (columns("a", "b"), {"op": "delete", "block": "b", "kind": "column"}, "a"),
    ("![](https://x.org/a.png)", {"op": "style", "kind": "image", "set": {"url": "https://x.org/photo"}},
     "![](https://x.org/photo)"),
]  # fmt: skip


@pytest.mark.parametrize(("before", "change", "after"), IN_PLACE + REBUILT)
async def test_an_edit_and_its_undo(notion, emulator, before, change, after):
    page = add_page(emulator, "Doc", before)
    old_ids = every_id(emulator, page)
    await edit(notion, page, change)
    assert body(emulator, page) == normal(after)
    if (before, change, after) in IN_PLACE:
        assert every_id(emulator, page) == old_ids
        assert not [entry for entry in emulator.log if "comments" in entry.path]
    await notion.run("undo", {})
    assert body(emulator, page) == normal(before)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"op": "delete", "kind": "blob"}, "no kind of block"),
        ({"op": "delete", "kind": "callout"}, "has no callout. It has: heading 2 ×2"),
        ({"op": "delete", "kind": "bullet", "nth": 3}, "has 2 matches"),
        ({"op": "delete", "kind": "bullet", "nth": 0}, "counts from 1"),
        ({"op": "delete", "block": "Frost", "through": "Plan"}, "later block at the same level"),
        ({"op": "delete", "column": "Owner"}, r"Headers: Name \| Cost"),
        ({"op": "after", "column": "Cost", "markdown": "1\n2\n3\n4\n5"}, "has 4 rows"),
        ({"op": "turnInto", "kind": "table", "into": "quote"}, "cannot turn into"),
        ({"op": "turnInto", "section": "Plan", "into": "todo"}, "Add kind and all:true"),
        ({"op": "wrap", "block": "Frost", "into": "columns"}, "two targets or more"),
        ({"op": "style", "block": "Frost", "color": "red"}, "style needs set"),
        ({"op": "style", "block": "Frost", "set": {"color": "teal"}}, "no colour"),
        ({"op": "style", "block": "Frost", "set": {"icon": "💡"}}, "takes icon: callout"),
        ({"op": "style", "block": "Frost", "set": {"size": 3}}, 'Unknown key "size"'),
        ({"op": "sort"}, "2 matches"),
        ({"op": "delete", "find": "(", "regex": True}, "not a regular expression"),
        ({"op": "delete", "find": "((a{999}){999}){999}", "regex": True}, "too large"),
        ({"op": "replace", "find": "Fro(s)t", "regex": True, "markdown": r"\2"}, "no group 2"),
    ],
)
async def test_a_wrong_edit_names_its_cause(notion, emulator, change, cause):
    page = add_page(emulator, "Doc", f"{PLAN}\n\n{TABLE}")
    with pytest.raises(InvalidInput, match=cause):
        await edit(notion, page, change)
    assert not writes(emulator)


async def test_a_pattern_that_would_never_end_is_given_up(notion, emulator, monkeypatch):
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.05)
    page = add_page(emulator, "Doc", "a" * 80 + "!")
    with pytest.raises(InvalidInput, match="takes too long"):
        await edit(notion, page, {"op": "delete", "find": "^(a|aa)+$", "regex": True})


async def test_identical_candidates_show_their_neighbours(notion, emulator):
    page = add_page(emulator, "Doc", "- [ ] Water\n\nMay\n\n- [ ] Water\n\nJune\n\n- [ ] Water")
    with pytest.raises(Ambiguous) as error:
        await edit(notion, page, {"op": "check", "block": "Water"})
    assert [line.partition(" ")[2] for line in str(error.value).splitlines()[1:]] == [
        '"Water", first (nth:1)',
        '"Water", after "May" (nth:2)',
        '"Water", after "June" (nth:3)',
    ]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("change", [{"op": "replace", "markdown": "- [ ] a"}, {"op": "turnInto", "into": "todo"}])
async def test_a_comment_that_would_be_lost_is_named(notion, emulator, change, dry_run):
    page = add_page(emulator, "Doc", "- a\n- b")
    await notion.run("addComment", {"page": page, "block": "a", "text": "Is this done?"})
    result = await edit(notion, page, change | {"block": "a"}, dryRun=dry_run)
    assert 'Rebuilding loses 1 comment: "Is this done?" on "a".' in result.text


async def test_comments_are_looked_for_on_only_so_many_blocks(notion, emulator):
    page = add_page(emulator, "Doc", "\n".join(f"- item {number}" for number in range(40)))
    result = await edit(notion, page, {"op": "turnInto", "kind": "bullet", "all": True, "into": "todo"}, dryRun=True)
    assert sum("comments" in entry.path for entry in emulator.log) == 12
    assert "28 rebuilt blocks stay behind, unexamined" in result.text


@pytest.mark.parametrize("dry_run", [False, True])
async def test_the_receipt_names_the_container(notion, emulator, dry_run):
    page = add_page(emulator, "Doc", columns("a", "b\n\nc"))
    result = await edit(notion, page, {"op": "before", "block": "c", "markdown": columns("x", "y")}, dryRun=dry_run)
    assert 'Placed in column 2 of 2, after "b".' in result.text.splitlines()


@pytest.mark.parametrize(
    ("count", "shown"),
    [(12, [f"+- {number}" for number in range(12)]), (13, ["+- 0", "+- 1", "+- 2", "(9 more)", "+- 12"])],
)
async def test_the_receipt_shows_a_short_insertion_whole_and_both_ends_of_a_long_one(notion, emulator, count, shown):
    page = add_page(emulator, "Doc", "Seeds")
    result = await edit(notion, page, {"op": "append", "markdown": "\n".join(f"- {n}" for n in range(count))})
    assert result.text.splitlines()[2:-1] == shown


async def test_the_receipt_shows_where_long_lines_differ(notion, emulator):
    page = add_page(emulator, "Doc", "\n\n".join(f"{'word ' * 40}frost {number}" for number in range(50)))
    one = await edit(notion, page, {"find": "frost 0", "markdown": "hail 0"})
    assert one.text.splitlines()[1:-1] == ["-…word word word word frost 0", "+…word word word word hail 0"]
    lines = (await edit(notion, page, {"find": "frost", "markdown": "snow", "all": True})).text.splitlines()
    assert (lines[3], lines[-2], len(lines)) == ("…word word word word snow 1", "(more follows)", 44)


async def test_the_receipt_of_several_changes_shows_the_result_in_its_place(notion, emulator):
    markdown = "Intro\n\n## A\n\n- a\n- twice\n\n## B\n\n- **b**\n\n---\n\nOne\n\nTwo\n\nThree"
    page = add_page(emulator, "Doc", markdown)
    changes = {"op": "delete", "block": "twice"}, {"op": "wrap", "section": ["A", "B"], "into": "columns"}
    assert (await edit(notion, page, *changes)).text.splitlines()[1:14] == [
        'Removed: "twice".',
        "It now reads:",
        "Intro",
        "(column list)",
        " (column)",
        "  ## A",
        "  - a",
        " (column)",
        "  ## B",
        "  - **b**",
        "---",
        "(3 unchanged)",
        '"B" was taken to end before the divider. block with through names any other run.',
    ]


async def test_a_folded_section_leaves_the_subpages_at_its_end_outside(notion, emulator):
    page = add_page(emulator, "Doc", "## FAQ\n\nAsk")
    emulator.add_page(page, "Child")
    await edit(notion, page, {"op": "turnInto", "section": "FAQ", "into": "toggle"})
    assert [(b.type, len(b.children)) for b in tree(emulator, page)] == [("heading_2", 1), ("child_page", 0)]


async def test_a_run_that_starts_at_a_heading_folds_under_it(notion, emulator):
    page = add_page(emulator, "Doc", "## FAQ\n\nAsk\n\nWait\n\nFooter")
    await edit(notion, page, {"op": "turnInto", "block": "FAQ", "through": "Wait", "into": "toggle"})
    assert body(emulator, page) == normal('<toggle heading="h2">FAQ\n\nAsk\n\nWait\n</toggle>\n\nFooter')


@pytest.mark.parametrize("after", [{"kind": "columns"}, {"kind": "columns", "block": "x"}])
async def test_a_destination_can_be_named_by_its_kind(notion, emulator, after):
    page = add_page(emulator, "Doc", f"{columns('x', 'y')}\n\nEnd\n\nMoved")
    await edit(notion, page, {"op": "move", "block": "Moved", "after": after})
    assert [b.words for b in tree(emulator, page)] == ["", "Moved", "End"]


@pytest.mark.parametrize("form", ["{}", 'ref="{}"', '<image ref="{}"/>', "<!--{}-->"])
async def test_a_ref_names_a_block_and_a_copy_has_the_file(notion, emulator, form):
    page = emulator.add_page(None, "Doc", ["Top", uploaded(emulator), "End"])
    top, image, end = (form.format(short_ref(block_id)) for block_id in ids(emulator, page))
    await edit(notion, page, {"op": "copy", "block": top, "through": image, "after": end})
    assert [b.type for b in tree(emulator, page)] == ["paragraph", "image", "paragraph", "paragraph", "image"]
    assert emulator.file_content(tree(emulator, page)[-1].file_url) == b"png bytes"


async def test_what_cannot_be_rebuilt_is_neither_wrapped_nor_copied(notion, emulator):
    page = emulator.add_page(None, "Doc", [block("heading_2", "Links")])
    emulator.add_page(page, "Child")
    for change in ({"op": "wrap", "into": "toggle"}, {"op": "copy", "into": "end"}):
        with pytest.raises(InvalidInput, match='subpage "Child"'):
            await edit(notion, page, change | {"section": "Links"})
    assert not writes(emulator)


async def test_a_replaced_run_keeps_what_someone_added_since_the_read(notion, connect, emulator):
    page = add_page(emulator, "Doc", "a\n\nb\n\nc")
    await notion.run("getPage", {"page": page})
    await edit(connect(), page, {"op": "after", "block": "a", "markdown": "theirs"})
    await edit(notion, page, {"op": "replace", "block": "a", "through": "b", "markdown": "a\n\nb too"})
    assert words(emulator, page) == ["a", "theirs", "b too", "c"]


async def test_a_replace_after_restructuring_meets_no_conflict(notion, emulator):
    page = add_page(emulator, "Doc", PLAN)
    await notion.run("getPage", {"page": page})
    await edit(
        notion, page, {"op": "turnInto", "block": "a", "into": "todo"}, {"op": "wrap", "block": "b", "into": "quote"}
    )
    await edit(notion, page, {"op": "replace", "section": "Plan", "markdown": "New"})
    assert words(emulator, page) == ["Plan", "New", "Risks", "Frost"]


async def test_the_examples_of_the_topic_work_on_a_copy(notion, emulator):
    markdown = f"## Steps\n\n- Dig\n- Sow\n- Water\n\n{NOTE}\n\n{TABLE}\n\n## Pros\n\n5 USD\n\n## Cons\n\nNone"
    page = add_page(emulator, "Doc", markdown, parent=emulator.add_page(None, "Home"))
    examples = [line for line in GUIDE.splitlines() if line.startswith("{")]
    result = await notion.run("copyAndModify", {"page": page, "edits": examples})
    copy = body(emulator, result.data["id"])
    for part in ("- [ ] Water\n- [ ] Dig\n- [ ] Sow", 'color="red_bg"', "|Name|Owner|Cost|", "<columns>", "$5"):
        assert part in copy


async def test_a_width_that_undo_cannot_take_away_is_named(notion, emulator):
    page = add_page(emulator, "Doc", columns("a", "b"))
    result = await edit(notion, page, {"op": "style", "block": "a", "set": {"ratio": 0.3}})
    assert "Undo cannot take a new column width away" in result.text
    assert "Undo cannot take a new column width away" in (await notion.run("undo", {})).text


async def test_a_neighbour_in_the_receipt_does_not_seem_to_have_lost_its_children(notion, emulator):
    page = add_page(emulator, "Doc", "- Decks\n  - March\n- One\n- Two\n- Three\n- Four")
    change = {"op": "turnInto", "block": "One", "through": "Four", "into": "todo"}
    assert "- Decks\n (1 unchanged)\n- [ ] One" in (await edit(notion, page, change)).text

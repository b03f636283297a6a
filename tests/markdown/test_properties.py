"""Seeded properties. MARKDOWN_SEEDS raises the number of seeds for a longer run."""

import os
import random
import re
from dataclasses import replace
from uuid import UUID

from notion_tasks_mcp.document.blocks import MEDIA, Block, short_ref, walk
from notion_tasks_mcp.document.richtext import Mention, Span, merged
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import (
    inline_markdown,
    markdown_chunks,
    markdown_table,
    parse_html,
    parse_inline,
    parse_markdown,
    split_table_row,
    to_markdown,
)
from tests.trees import HAZARDS, random_blocks, random_text

SEEDS = range(int(os.environ.get("MARKDOWN_SEEDS", "120")))
KNOWN = {"users": [str(UUID(int=1))], "pages": [str(UUID(int=2))]}
SYNTAX = (
    *HAZARDS,
    *("\n",) * 12,
    *("\n\n", "\n  ", "\n- ", "\n> ", "\n\t", "\n1. ", "\n```\n", "\n|-|\n", "<img src=", '<a href="https://a.co">'),
    *("<columns>", "</columns>", "<column>", "</column>", "<tabs>", "</tabs>", "<tab>", "</tab>", "<toggle>", "</a>"),
    *("<table>", "</table>", "<tr>", "</tr>", "<td>", "</td>", "<ul>", "</ul>", "<li>", "</li>", "<h2>", "</h2>"),
    *("<details>", "</details>", "<summary>", "</summary>", "<mention>", "</mention>", "<pre>", "</pre>", "<hr>"),
)
CONTAINERS = (
    *("columns", "column", "tabs", "tab", "toggle", "table", "tr", "td", "ul", "ol", "li", "h2", "details", "summary"),
    *("p", "callout", "quote", "todo", "div", "caption", "synced-block", "b", "breadcrumb", "code-block"),
)


def new_id(rng):
    return str(UUID(int=rng.getrandbits(128)))


def with_ids(blocks, rng):
    for block in walk(blocks):
        block.id = new_id(rng)
    return blocks


def shape(blocks):
    return [(block.type, shape(block.children)) for block in blocks]


def existing_block(rng):
    """A block that Notion may hold, but that no request could create."""
    text, words = random_text(rng), "".join(rng.choices(HAZARDS, k=3))
    children = random_blocks(rng, size=rng.randint(0, 2))
    odd_spans = (
        Span(words, link=rng.choice(("ftp://example.com/a", "/relative", "#top"))),
        Span(words, mention=Mention(rng.choice(("link_mention", "link_preview", "data_source")), "https://a.co/x")),
        Span("@Today", mention=Mention("template_mention", "today")),
        Span(":leek:", mention=Mention("custom_emoji", new_id(rng))),
        Span(words, mention=Mention("database", new_id(rng)), color="ultraviolet"),
    )
    block = rng.choice(
        [
            Block(
                rng.choice(MEDIA), props={"hosted": True}, caption=text, file_url="https://s3.test/a/b%20c.pdf?sig=1"
            ),
            Block(rng.choice((*MEDIA, "bookmark", "embed")), props={"url": rng.choice(("", words))}, caption=text),
            Block(rng.choice(("child_page", "child_database")), props={"title": words}),
            Block("unsupported", props={"block_type": "button"}, children=children),
            Block("hologram", text, caption=random_text(rng), children=children),
            Block("link_preview", props={"url": "https://a.co/?a&b"}),
            Block("meeting_notes", props={"title": words, "status": "notes_ready"}, children=children),
            Block("template", text, children=children),
            Block("synced_block", props={"synced_from": new_id(rng)}, children=children),
            Block("callout", text, {"icon": {"type": "file"}}, children),
            Block("callout", text, {"icon": {"type": "custom_emoji", "custom_emoji": {"id": new_id(rng)}}}),
            Block("numbered_list_item", text, {"list_start_index": rng.choice((0, 1, 2, 99))}, children),
            Block("numbered_list_item", text, {"list_format": "roman"}),
            Block("column_list", children=[Block("column") for _ in range(rng.randint(0, 2))]),
            Block("table", props={"table_width": 2, "has_row_header": True}),
            Block("tab"),
            Block("code", text, {"language": "a future language"}),
            Block(rng.choice(("paragraph", "to_do", "quote")), merged((*text, rng.choice(odd_spans)))),
        ]
    )
    may_hold_children = block.takes_children or block.type in ("unsupported", "table", "tab")
    return replace(block, unreadable=may_hold_children and not block.children and rng.random() < 0.3)


def garbage(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 12 if depth == 0 else 4)):
        if depth < 4 and rng.random() < 0.25:
            name = rng.choice(CONTAINERS)
            parts.append(f"<{name}>{garbage(rng, depth + 1)}</{name}>")
        else:
            parts.append(rng.choice(SYNTAX) if rng.random() < 0.7 else f"w{rng.randrange(10**6)}w")
    return "".join(parts)


def assert_valid(blocks, parent=None):
    for block in blocks:
        kinds = {child.type for child in block.children}
        assert (block.type == "column") == (parent == "column_list")
        assert (block.type == "table_row") == (parent == "table")
        assert all(text == merged(text) for text in block.texts())
        if block.type == "table":
            assert {len(row.cells) for row in block.children} == {block.props["table_width"]}
        elif block.type == "column_list":
            assert len(block.children) > 1
            assert all(column.children for column in block.children)
        elif block.type == "tab":
            assert kinds == {"paragraph"}
        else:
            assert block.takes_children or not kinds
        assert_valid(block.children, block.type)


def test_a_creatable_tree_survives_the_trip():
    for seed in SEEDS:
        rng = random.Random(seed)
        tree = random_blocks(rng, **KNOWN)
        parsed = parse_markdown(to_markdown(tree))
        assert (parsed.blocks, parsed.warnings, parsed.front_matter) == (tree, [], {}), seed
        assert parse_markdown(to_markdown(with_ids(tree, rng), ids=True)).blocks == tree, seed


def test_writing_back_any_tree_changes_nothing():
    for seed in SEEDS:
        rng = random.Random(seed)
        tree = random_blocks(rng, size=4, **KNOWN)
        for siblings in [tree, tree, tree, *(block.children for block in walk(tree) if block.takes_children)]:
            siblings.insert(rng.randint(0, len(siblings)), existing_block(rng))
        with_ids(tree, rng)
        parsed = parse_markdown(to_markdown(tree, ids=seed % 2 == 0)).blocks
        assert to_markdown(parsed) == to_markdown(tree), seed
        assert shape(parsed) == shape(tree), seed
        for old, new in zip(walk(tree), walk(parsed), strict=True):
            assert to_markdown([new.alone()]) == to_markdown([old.alone()]), seed
            assert new.ref in (None, short_ref(old.id)), seed


def test_chunks_join_to_the_whole_and_any_prefix_reads_back():
    for seed in SEEDS[::4]:
        rng = random.Random(seed)
        tree = random_blocks(rng)
        chunks = markdown_chunks(tree)
        cut = rng.randint(0, len(tree))
        assert (len(chunks), "".join(chunks)) == (len(tree), to_markdown(tree))
        assert parse_markdown("".join(chunks[:cut])).blocks == tree[:cut], seed


def test_rich_text_survives_the_trip():
    for seed in SEEDS:
        rng = random.Random(seed)
        text = merged(span for _ in range(3) for span in random_text(rng, **KNOWN))
        assert parse_inline(inline_markdown(text)) == text, seed


def test_dense_styles_and_punctuation_survive_the_trip():
    for seed in SEEDS:
        rng = random.Random(seed)
        for _ in range(5):
            text = merged(
                Span(
                    "".join(rng.choices("a1 *_~$`\\[]()<>!&;#:-.中", k=rng.randint(1, 4))),
                    **{flag: rng.random() < 0.3 for flag in ("bold", "italic", "strikethrough")},
                    **rng.choice(({}, {}, {}, {}, {"code": True}, {"equation": True}, {"link": "https://a.co"})),
                )
                for _ in range(rng.randint(1, 5))
            )
            tree = [Block(rng.choice(("paragraph", "heading_1", "bulleted_list_item", "toggle")), text)]
            assert parse_markdown(to_markdown(tree)).blocks == tree, seed


def test_plain_tables_survive_the_trip():
    for seed in SEEDS:
        rng = random.Random(seed)
        pieces = ("\\", "|", "\n", "<br>", "<BR />", "a", " b ", "`", "*")
        header, row = ([("".join(rng.choices(pieces, k=rng.randint(0, 4)))).strip(" ") for _ in "ab"] for _ in "ab")
        first, _, last = markdown_table(header, [row]).split("\n")
        assert (split_table_row(first), split_table_row(last)) == (header, row), seed


def test_garbage_gives_valid_blocks_that_keep_its_words():
    for seed in SEEDS:
        source = garbage(random.Random(seed))
        parse_inline(source)
        try:
            parsed = parse_markdown(source)
            assert_valid(parse_html(source).blocks)
        except InvalidInput:
            continue
        assert_valid(parsed.blocks)
        written = to_markdown(parsed.blocks)
        assert shape(parse_markdown(written).blocks) == shape(parsed.blocks), seed
        lost = [word for word in re.findall(r"w\d+w", source) if word not in written]
        assert not lost or parsed.warnings or "<img" in source, seed

"""What takes the place of one block, given that an edit says only part of what the block is."""

import re
from dataclasses import replace

from notion_tasks_mcp.document.blocks import TEXT_TYPES, Block
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.markdown import parse_inline
from notion_tasks_mcp.markdown.entities import decode_values

_PARAGRAPH_TAG = re.compile(r"\s*<p[\s/>]", re.IGNORECASE)
_LINE_MARKER = re.compile(r"\s*(?:(?P<number>\d+[.)])|(?P<dash>[-*+])|(?P<hash>#{1,6})|(?P<quote>>)) ")


def is_plain(content: list[Block], markdown: str) -> bool:
    """Whether it is only words. In a `<p>` tag, they ask for a paragraph."""
    is_bare_paragraph = len(content) == 1 and content[0] == Block("paragraph", content[0].text)
    return is_bare_paragraph and not _PARAGRAPH_TAG.match(markdown)


def marker_is_text(old: Block, markdown: str) -> bool:
    """For the heading "1. Scope", "2. Scope" is new text and not a numbered list."""
    before, after = _LINE_MARKER.match(old.words), _LINE_MARKER.match(markdown)
    return bool(before and after and before.lastgroup == after.lastgroup) and "\n" not in markdown.strip()


def in_kind(old: Block, content: list[Block], markdown: str) -> list[Block]:
    """Plain text takes the old block's type and look, and whatever is no fence is code in a code block."""
    if old.type == "code" and content and content[0].type != "code" and not markdown.startswith("{{"):
        text = rich(decode_values(markdown))
    elif old.type in TEXT_TYPES and is_plain(content, markdown):
        text = content[0].text
    elif old.type in TEXT_TYPES and marker_is_text(old, markdown):
        text = parse_inline(markdown.strip())
    else:
        return content
    return [replace(old.alone(), text=text, id=None)]


def with_children_of(old: Block, content: list[Block]) -> list[Block]:
    """An edit that says nothing of the children keeps them. A lone block of the old type keeps the id too."""
    if not (content and old.children and old.type in TEXT_TYPES) or any(block.children for block in content):
        return content
    first = content[0]
    if first.heading_level and old.heading_level:
        first.props["is_toggleable"] = True
    if first.type == old.type and len(content) == 1:
        return [replace(first, id=old.id, children=old.children, file_url=old.file_url)]
    (first.children if first.takes_children else content).extend(old.children)
    return content

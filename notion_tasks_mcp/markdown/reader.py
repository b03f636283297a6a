"""A markdown document as blocks: first the block structure, then the text in each block."""

import re
from functools import cache
from typing import Any

from mistune.util import unikey

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.document.richtext import MAX_URL_LENGTH
from notion_tasks_mcp.markdown.block_syntax import BlockSyntax
from notion_tasks_mcp.markdown.front_matter import split_front_matter
from notion_tasks_mcp.markdown.limits import checked_text
from notion_tasks_mcp.markdown.parsed import Parsed, Warnings
from notion_tasks_mcp.markdown.patterns import ID_MARK
from notion_tasks_mcp.markdown.source import Document, TextState
from notion_tasks_mcp.markdown.tag_pairs import outside_fences
from notion_tasks_mcp.markdown.tag_reader import TagReader

_FINAL_ID_MARK = re.compile(rf"(?:^| ){ID_MARK.pattern}[ \t]*+$", re.MULTILINE)
_LABEL_IN_USE = re.compile(r"\[((?:[^\\\[\]]|\\.){1,999}+)\](?!:)")
_syntax = cache(BlockSyntax)


def read_markdown(text: str) -> Parsed:
    text = checked_text(text)
    warnings = Warnings()
    front_matter, body_start = split_front_matter(text, warnings)
    blocks = read_body(without_id_marks(text[body_start:]), warnings, text.count("\n", 0, body_start) + 1)
    return Parsed(blocks, warnings.sentences(), front_matter)


def read_body(text: str, warnings: Warnings, first_line: int = 1) -> list[Block]:
    document = Document()
    tokens = _syntax().tokens_of(TextState(text, document, first_line))
    return TagReader(bounded_definitions(document), labels_used_in(text, document), warnings).blocks(tokens)


def bounded_definitions(document: Document) -> dict[str, Any]:
    """Too long a URL is refused anyway, and may be used often. An image's own bytes are kept whole."""
    for definition in document.definitions.values():
        if not is_data_url(definition["url"]):
            definition["url"] = definition["url"][: MAX_URL_LENGTH + 1]
    return document.definitions


def labels_used_in(text: str, document: Document) -> set[str]:
    return labels_in(text) if document.definitions else set()


def labels_in(text: str) -> set[str]:
    """All that could be the label of a reference link, in the form in which labels are compared."""
    return set(map(unikey, _LABEL_IN_USE.findall(text)))


def without_id_marks(text: str) -> str:
    if not ID_MARK.search(text):
        return text
    parts: list[str] = []
    position = 0
    for start, end in outside_fences(text):
        parts += (text[position:start], _FINAL_ID_MARK.sub("", text[start:end]))
        position = end
    return "".join(parts)

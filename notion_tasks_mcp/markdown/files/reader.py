"""A file's text as blocks. Only its size or depth can have it refused."""

import re
from functools import cache
from typing import Any

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.files.anchors import take_anchors
from notion_tasks_mcp.markdown.files.block_syntax import FileSyntax, without_mdx_fences
from notion_tasks_mcp.markdown.files.builder import FileBuilder
from notion_tasks_mcp.markdown.files.document import DocumentFile
from notion_tasks_mcp.markdown.files.foreign_tags import FILE_BLOCK_TAGS
from notion_tasks_mcp.markdown.files.leftovers import name_leftovers
from notion_tasks_mcp.markdown.files.source_lines import lines_of
from notion_tasks_mcp.markdown.front_matter import front_matter_source, split_front_matter
from notion_tasks_mcp.markdown.html_reader import in_the_html, markdown_and_header
from notion_tasks_mcp.markdown.limits import checked_text
from notion_tasks_mcp.markdown.parsed import Warnings
from notion_tasks_mcp.markdown.reader import bounded_definitions, labels_used_in, without_id_marks
from notion_tasks_mcp.markdown.source import Document, TextState

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_HTML_START = re.compile(r"\s*+(?:<!doctype html|<html)", re.IGNORECASE)
_EMPTY_FRONT_MATTER = re.compile(r"---[ \t]*+\n---[ \t]*+(?:\n|\Z)")
_syntax = cache(FileSyntax)


def read_file(text: str, name: str, *, keeps_newlines: bool, runs_queries: bool) -> DocumentFile:
    text = checked_text(text)
    warnings = Warnings()
    if name.lower().endswith(_HTML_SUFFIXES) or _HTML_START.match(text):
        markdown, header = markdown_and_header(text, warnings)
        with in_the_html():
            document = _read_body(markdown, 0, warnings, keeps_newlines=False, runs_queries=False)
        document.front_matter, document.lines = header, []
        return document
    values, body_start, unread = _front_matter(text, warnings)
    body_line = len(text[:body_start].removesuffix("\n").split("\n")) if body_start else 0
    body = without_mdx_fences(without_id_marks(text[body_start:]))
    document = _read_body(body, body_line, warnings, keeps_newlines=keeps_newlines, runs_queries=runs_queries)
    document.front_matter = values
    if unread:
        document.blocks.insert(0, Block("code", rich(unread.rstrip("\n")), {"language": "yaml"}))
        document.lines.insert(0, range(body_line))
        document.body_line = 0
    return document


def _front_matter(text: str, warnings: Warnings) -> tuple[dict[str, Any], int, str]:
    """Its values, where the body starts, and its source if no values could be read from that."""
    if empty := _EMPTY_FRONT_MATTER.match(text):
        return {}, empty.end(), ""
    source, body_start = front_matter_source(text)
    try:
        values, _ = split_front_matter(text, Warnings())
    except InvalidInput:
        values = {}
    if source and not values:
        warnings.add("The front matter is not plain YAML, so it is kept as a code block")
    return values, body_start, "" if values else source


def _read_body(
    body: str, body_line: int, warnings: Warnings, *, keeps_newlines: bool, runs_queries: bool
) -> DocumentFile:
    document = Document(FILE_BLOCK_TAGS)
    tokens = _syntax(runs_queries=runs_queries).tokens_of(TextState(body, document, body_line + 1))
    definitions, used_labels = bounded_definitions(document), labels_used_in(body, document)
    builder = FileBuilder(definitions, used_labels, warnings, keeps_newlines=keeps_newlines)
    blocks = builder.blocks(tokens)
    anchors = take_anchors(blocks)
    name_leftovers(blocks, body, warnings)
    lines = lines_of(blocks, builder.made, body, body_line)
    return DocumentFile(
        blocks, warnings.sentences(), anchors=anchors, lines=lines, body_line=body_line, problems=warnings.cases()
    )

"""Replacing or deleting the text that a `find` matched."""

import re
from dataclasses import replace

from notion_tasks_mcp.document.blocks import MEDIA
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.editing.edit import Edit
from notion_tasks_mcp.editing.finding import Hit, Passages, by_text, replace_hits
from notion_tasks_mcp.editing.patterns import Replacement
from notion_tasks_mcp.editing.replacer import Replacer
from notion_tasks_mcp.editing.replacing import is_plain, marker_is_text
from notion_tasks_mcp.editing.targets import Aim
from notion_tasks_mcp.editing.text import spliced_each

_BLOCK_SYNTAX = re.compile(r"(^|\n)\s*(#{1,6} |[-*+] |\d+[.)] |> |```|\||\{\{\s*select\b)|\n\s*\n", re.IGNORECASE)


def reword(hits: list[Hit], edit: Edit, aim: Aim, replacer: Replacer) -> None:
    """Markdown that replaces a block's whole text, or that breaks it up, may make other blocks."""
    if edit.pattern:
        _replace_matches(hits, edit, Replacement(edit.pattern, edit.markdown))
        return
    is_prose = any(hit.field == 0 and hit.place.block.type != "code" for hit in hits)
    content = replacer.parsed(edit.markdown, quietly=True) if is_prose else []
    has_syntax = _BLOCK_SYNTAX.search(edit.markdown) is not None
    makes_blocks = bool(content) and (has_syntax or not is_plain(content, edit.markdown))
    within: list[Hit] = []
    for hit in reversed(hits):
        block = hit.place.block
        is_whole = hit.is_whole_block
        if is_whole and makes_blocks and block.type != "code" and not marker_is_text(block, edit.markdown):
            replacer.replace_block(hit.place, replace(edit, blocks=content, has_bare_columns=False))
        elif _empties_block(hit, edit):
            hit.place.alone().become([])
        else:
            within.append(hit)
    breaks_text = (has_syntax and "\n" in edit.markdown) or any(block.type in MEDIA for block in content)
    if len(hits) == len(within) == 1 and is_prose and breaks_text:
        passages = Passages(aim.passage_regions(), str(edit.find))
        if edit.nth is not None and len(passages) == len(aim.hits()):
            passages.keep_only(edit.nth)
        if len(passages) == 1:
            passages.replace(edit.markdown, replacer.rewrite_stretch)
            return
    replace_hits(within[::-1], edit.markdown)


def _empties_block(hit: Hit, edit: Edit) -> bool:
    block = hit.place.block
    return hit.is_whole_block and not edit.markdown and not (block.children or block.unread or block.caption)


def _replace_matches(hits: list[Hit], edit: Edit, replacement: Replacement) -> None:
    for group in reversed(by_text(hits)):
        first = group[0]
        if _empties_block(first, edit):
            first.place.alone().become([])
            continue
        changes = []
        for hit in group:
            assert hit.match
            literal = replacement.literal(hit.match)
            changes.append((hit.span, rich(literal) if hit.is_code else replacement.text(hit.match), literal))
        first.set_text(spliced_each(first.text, changes))

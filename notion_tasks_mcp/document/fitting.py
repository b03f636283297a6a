"""Reshapes a block that is too large for Notion into several that are not. Nothing is cut."""

import json
from collections.abc import Iterator
from dataclasses import replace

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import (
    WRITABLE_MENTIONS,
    RichText,
    Span,
    is_writable_link,
    merged,
    plain,
    rich,
    runs,
    utf16_length,
    writable,
)
from notion_tasks_mcp.document.wire import content_to_api
from notion_tasks_mcp.errors import InvalidInput, shorten

MAX_ITEMS = 100
MAX_EQUATION = 1000
MAX_FILE_NAME = 100
MAX_BLOCK_BYTES = 400_000
_RUN_OVERHEAD_BYTES = 200


def json_size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "surrogatepass"))


def fitted(blocks: list[Block], notes: list[str]) -> list[Block]:
    """Blocks that Notion will accept. Whatever had to change is added to `notes`."""
    result: list[Block] = []
    for block in blocks:
        inner = block.children if block.type == "tab" else list(map(without_tab_icon, block.children))
        children = [] if block.is_mirror else fitted(inner, notes)
        parts = fitted_alone(block, notes)
        parts[-1].children = children
        result += _narrowed(parts[0], notes) if block.type == "table" else parts
    return result


def without_tab_icon(block: Block) -> Block:
    """Only a tab's label may be a paragraph with an icon. Elsewhere an emoji joins the text."""
    if block.type != "paragraph" or "icon" not in block.props:
        return block
    props = dict(block.props)
    emoji = props.pop("icon").get("emoji")
    return replace(block, props=props, text=merged([*rich(f"{emoji} " if emoji else ""), *block.text]))


def fitted_alone(block: Block, notes: list[str]) -> list[Block]:
    """One block without its children. The first part keeps the id."""
    block = block.alone()
    _note_unwritable_spans(block, notes)
    if block.props.get("list_start_index", 1) != 1 or block.props.get("list_format", "numbers") != "numbers":
        notes.append("Notion restarts the numbering of each written list at 1: the API cannot set a start or letters.")
    block = _within_field_limits(block, notes)
    block.caption = fitted_field(block.caption, notes)
    block.cells = tuple(fitted_field(cell, notes) for cell in block.cells)
    if block.cells and json_size(content_to_api(block)) > MAX_BLOCK_BYTES:
        raise InvalidInput(f'The table row "{shorten(block.words)}" is over Notion\'s limit for one request.')
    texts = list(_split_text(block.text))
    if len(texts) < 2:
        return [block]
    notes.append(f'"{shorten(block.words, 30)}" is over Notion\'s limit for one block, so it is {len(texts)} blocks.')
    return [replace(block.alone(), text=text, id=None if index else block.id) for index, text in enumerate(texts)]


def fitted_field(text: RichText, notes: list[str]) -> RichText:
    """A cell, caption, title or comment, which cannot continue in another block: the tail gives up its styles."""
    if len(pieces := runs(text)) <= MAX_ITEMS:
        return text
    for kept in range(MAX_ITEMS - 1, -1, -1):
        flattened = merged([*pieces[:kept], Span(plain(pieces[kept:]))])
        if len(runs(flattened)) <= MAX_ITEMS:
            notes.append(f'"{shorten(plain(text), 30)}" has over {MAX_ITEMS} styled runs; the last are plain text.')
            return flattened
    raise InvalidInput(f'"{shorten(plain(text), 30)}" is over Notion\'s 200,000 characters for one cell or caption.')


def _split_text(text: RichText) -> Iterator[RichText]:
    part: list[Span] = []
    size = 0
    for run in runs(text):
        cost = json_size(run.text) + len(run.link or "") + _RUN_OVERHEAD_BYTES
        if len(part) == MAX_ITEMS or size + cost > MAX_BLOCK_BYTES:
            yield merged(part)
            part, size = [], 0
        part.append(run)
        size += cost
    yield merged(part)


def _note_unwritable_spans(block: Block, notes: list[str]) -> None:
    for span in (span for text in block.texts() for span in text if span is not writable(span)):
        if span.mention and span.mention.kind not in WRITABLE_MENTIONS:
            notes.append(f"The API cannot write a {span.mention.kind.replace('_', ' ')}, so it became a plain link.")
        elif span.equation:
            notes.append("An inline equation is over Notion's limit, so it became inline code.")
        else:
            notes.append(f"Notion refuses the link {shorten(span.link or '')}, so only its text was written.")


def _within_field_limits(block: Block, notes: list[str]) -> Block:
    props = block.props
    if (icon := props.get("icon", {}).get("external")) and not is_writable_link(icon["url"]):
        notes.append(f"Notion refuses the icon address {shorten(icon['url'])!r}, so the icon was left out.")
        del props["icon"]
    if block.type == "equation" and utf16_length(props.get("expression", "")) > MAX_EQUATION:
        notes.append("An equation is over Notion's limit, so it became a LaTeX code block.")
        return Block("code", rich(props["expression"]), {"language": "latex"}, id=block.id)
    if "url" in props and not is_writable_link(props["url"]):
        notes.append(f"Notion refuses the {block.type} address {shorten(props['url'])!r}, so it was written as text.")
        caption = (*block.caption, Span(" ")) if block.caption else ()
        return Block("paragraph", merged([*caption, Span(props["url"])]), id=block.id)
    if utf16_length(props.get("name", "")) > MAX_FILE_NAME:
        notes.append(f"The file name {shorten(props['name'], 30)!r} is too long for Notion, so it is in the caption.")
        block.caption = merged([*block.caption, Span(" " if block.caption else ""), Span(props.pop("name"))])
    return block


def _narrowed(table: Block, notes: list[str]) -> list[Block]:
    width = table.props["table_width"]
    if width <= MAX_ITEMS:
        return [table]
    notes.append(f"A table of {width} columns is over Notion's limit of {MAX_ITEMS}, so it is several tables.")
    return [
        Block(
            "table",
            props=table.props | {"table_width": min(MAX_ITEMS, width - start)},
            children=[Block("table_row", cells=row.cells[start : start + MAX_ITEMS]) for row in table.children],
        )
        for start in range(0, width, MAX_ITEMS)
    ]

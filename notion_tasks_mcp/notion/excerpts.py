"""Reading as much of a page as one reply holds, and fetching no more than that needs."""

from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import Block, block_count, short_ref, walk
from notion_tasks_mcp.editing.places import Place, find_sections, matching_headings, unread_layout
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import markdown_chunks
from notion_tasks_mcp.notion.trees import Trees
from notion_tasks_mcp.notion.workload import computed

FIRST_WAVE = 16


@dataclass(frozen=True)
class Position:
    """A block by its short reference, which survives edits elsewhere, and a character within its markdown."""

    ref: str
    offset: int = 0


@dataclass(frozen=True)
class Excerpt:
    text: str
    next: Position | None
    rest: list[Block]
    """The top-level blocks of which nothing was shown."""
    characters_left: int | None
    shown: list[Block]
    """The top-level blocks that the text holds whole."""
    finished: Block | None = None
    """A block of which the text holds the end, but not the start."""
    begun: Block | None = None
    """A block of which the text holds the start, but not the end."""


async def fill_layout(trees: Trees, blocks: list[Block]) -> None:
    while unread := unread_layout(blocks):
        await trees.fill(unread, depth=1)


async def sections_named(trees: Trees, blocks: list[Block], name: str) -> list[Place]:
    """Headings inside lists, toggles and callouts are looked for only when no other matches."""
    await fill_layout(trees, blocks)
    if not matching_headings(blocks, name):
        await trees.fill(blocks)
    return find_sections(blocks, name)


async def read_excerpt(trees: Trees, blocks: list[Block], start: Position | None, room: int, *, ids: bool) -> Excerpt:
    first = next((i for i, block in enumerate(blocks) if start and short_ref(str(block.id)) == start.ref), None)
    if start and first is None:
        raise InvalidInput("The page has changed since that cursor was given. Read it again without one.")
    first, offset, wave = first or 0, start.offset if start else 0, FIRST_WAVE
    while True:
        chunks = (await computed(block_count(blocks), markdown_chunks, blocks, ids=ids))[first:]
        chunks[:1] = [chunk[offset:] for chunk in chunks[:1]]
        count = _fitting(chunks, room)
        unread = [block for block in blocks[first : first + count + 1] if any(b.unread for b in walk([block]))]
        if not unread:
            break
        await trees.fill(unread[:wave])
        wave *= 2
    text, rest = "".join(chunks[:count]), blocks[first + count :]
    shown = blocks[first : first + count]
    finished = shown.pop(0) if shown and offset else None
    if not rest:
        return Excerpt(text, None, [], 0, shown, finished)
    # A block that no reply could hold, such as a long table, is cut between its lines.
    part = chunks[count][: _line_end(chunks[count], room - len(text))] if len(chunks[count]) > room else ""
    if not text and not part.strip():
        part = chunks[count][:room]
    is_known = not any(block.unread for block in walk(rest))
    left = sum(map(len, chunks[count:])) - len(part) if is_known else None
    position = Position(short_ref(str(rest[0].id)), len(part) + (0 if count else offset))
    begun = rest[0] if part and (count or not offset) else None
    return Excerpt(text + part, position, rest[1:] if part else rest, left, shown, finished, begun)


def _fitting(chunks: list[str], room: int) -> int:
    for count, chunk in enumerate(chunks):
        if (room := room - len(chunk)) < 0:
            return count
    return len(chunks)


def _line_end(chunk: str, room: int) -> int:
    end = max(chunk.rfind("\n", 0, max(room, 0)), 0)
    return end if chunk[:end].strip() else 0

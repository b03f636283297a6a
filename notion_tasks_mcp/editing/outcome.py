"""What a receipt shows of a page's edits: where content landed, and the first lines before and after."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import kind_of, name_of
from notion_tasks_mcp.editing.diff import Level
from notion_tasks_mcp.editing.places import Place, places
from notion_tasks_mcp.editing.text import shared_start
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.markdown import to_markdown

PLACES_SHOWN = 3
LINES_SHOWN = 6
LINES_OF_A_RUN = 3
LINE_LENGTH = 70
_LEAD_IN = 20


def landings(blocks: list[Block], levels: Sequence[Level]) -> list[str]:
    """The container and the neighbour of the first runs of new blocks. `blocks` is the edited page."""
    runs = [(level, run[0]) for level in levels for run in _new_runs(level)]
    runs += [(level, index) for level in levels for index in level.carried if index - 1 not in level.carried]
    if not runs:
        return []
    firsts = {id(level.new[index]) for level, index in runs}
    found = islice((place for place in places(blocks) if id(place.block) in firsts), PLACES_SHOWN)
    more = f"; and {len(runs) - PLACES_SHOWN} more places" if len(runs) > PLACES_SHOWN else ""
    return [f"Placed {'; '.join(map(whereabouts, found))}{more}."]


def first_lines(levels: Sequence[Level], written: Mapping[str | None, Block]) -> list[str]:
    """`written` has, by id, the blocks that are rebuilt. One that only moves is shown once, where it arrives."""
    lines = list(islice((line for level in levels for line in _lines(level, written)), LINES_SHOWN + 1))
    return lines if len(lines) <= LINES_SHOWN else [*lines[:LINES_SHOWN], "…"]


def _new_runs(level: Level) -> list[list[int]]:
    runs = groupby(range(len(level.new)), key=lambda index: index in level.kept)
    return [list(run) for is_kept, run in runs if not is_kept]


def whereabouts(place: Place) -> str:
    earlier = place.siblings[: place.index]
    parts = [f"in {container}"] if (container := _container(place)) else []
    heading = next((block for block in reversed(earlier) if block.heading_level), None)
    is_under_heading = heading and not heading.takes_children and not place.block.heading_level
    if heading and is_under_heading and heading is not earlier[-1]:
        parts.append(f'under "{shorten(heading.words, 30)}"')
    parts.append(f"after {_neighbour(earlier[-1])}" if earlier else "at the start")
    return ", ".join(parts)


def _container(place: Place) -> str:
    holder = place.parent
    if holder is None:
        return ""
    if holder.type != "column":
        return name_of(holder)
    columns = place.ancestors[-2].children
    number = next(number for number, column in enumerate(columns, 1) if column is holder)
    return f"column {number} of {len(columns)}"


def _neighbour(block: Block) -> str:
    return f'"{shorten(block.words, 30)}"' if block.words else name_of(block)


def _lines(level: Level, written: Mapping[str | None, Block]) -> Iterator[str]:
    for index in level.changed:
        yield from _before_and_after(_own_line(level.kept[index]), _own_line(level.new[index]))
    gone = [block for block in level.removed if block.id not in written or written[block.id].alone() != block.alone()]
    yield from _opening("-", gone)
    for run in _new_runs(level):
        yield from _opening("+", level.new[run[0] : run[-1] + 1])


def _opening(sign: str, blocks: list[Block]) -> Iterator[str]:
    worth_a_line = (block for block in walk(blocks) if block.type not in ("table", "column"))
    shown = list(islice(worth_a_line, LINES_OF_A_RUN + 1))
    for number, block in enumerate(shown[:LINES_OF_A_RUN], 1):
        is_cut = number == LINES_OF_A_RUN and len(shown) > LINES_OF_A_RUN
        yield sign + shorten(_own_line(block), LINE_LENGTH) + (" …" if is_cut else "")


def _before_and_after(old: str, new: str) -> Iterator[str]:
    """In a long line, the part in which they differ."""
    shared = shared_start(old, new)
    start = shared - _LEAD_IN if shared > LINE_LENGTH - _LEAD_IN else 0
    for sign, line in (("-", old), ("+", new)):
        yield sign + ("…" if start else "") + shorten(line[start:], LINE_LENGTH)


def _own_line(block: Block) -> str:
    """Markdown cannot show these containers without their content."""
    if block.type in ("table", "column", "column_list", "tab"):
        settings = " ".join(f"{key}={value}" for key, value in block.props.items() if key != "table_width")
        return f"({kind_of(block)} {settings})" if settings else f"({kind_of(block)})"
    if block.type == "table_row":
        return f"|{block.words}|"
    return to_markdown([block.alone()]).strip()

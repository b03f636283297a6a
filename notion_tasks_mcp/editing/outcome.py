"""What a receipt shows of a page's edits: where content landed, and the first lines before and after."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.editing.diff import Level
from notion_tasks_mcp.editing.places import Place, places
from notion_tasks_mcp.editing.result_view import around_difference, own_line, result_lines
from notion_tasks_mcp.errors import listing, shorten

PLACES_SHOWN = 3
LINES_SHOWN = 6
LINES_OF_A_RUN = 3
LINES_OF_A_SHORT_INSERTION = 12
LINE_LENGTH = 100
REMOVED_SHOWN = 8
_CUT = " …"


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


def shown_lines(blocks: list[Block], levels: Sequence[Level], written: Mapping[str | None, Block]) -> list[str]:
    """The lines before and after, where a few tell all; otherwise the edited parts as they now stand.

    `written` has, by id, the blocks that are rebuilt. One that only moves is shown once, where it arrives.
    """
    if _is_one_insertion(levels, written):
        return [*landings(blocks, levels), *_inserted(levels[0])]
    lines = list(islice((line for level in levels for line in _lines(level, written)), LINES_SHOWN + 1))
    if len(lines) <= LINES_SHOWN and not any(line.endswith(_CUT) for line in lines):
        return [*landings(blocks, levels), *lines]
    gone = [block for level in levels for block in _countable(level.removed) if block.id not in written]
    names = listing((_neighbour(block) for block in gone), REMOVED_SHOWN, "; ")
    now = ["It now reads:", *result_lines(blocks, levels)] if blocks else []
    return [*([f"Removed: {names}."] if gone else []), *now]


def _is_one_insertion(levels: Sequence[Level], written: Mapping[str | None, Block]) -> bool:
    only_adds = len(levels) == 1 and not (levels[0].removed or levels[0].changed or written)
    return only_adds and len(_new_runs(levels[0])) == 1


def _inserted(level: Level) -> list[str]:
    """A reader who is shown part of a short insertion reads the page again. Of a long one, both ends are shown."""
    [run] = _new_runs(level)
    added = list(_worth_a_line(level.new[run[0] : run[-1] + 1]))
    if len(added) <= LINES_OF_A_SHORT_INSERTION:
        return [_line("+", block) for block in added]
    first = [_line("+", block) for block in added[:LINES_OF_A_RUN]]
    return [*first, f"({len(added) - LINES_OF_A_RUN - 1} more)", _line("+", added[-1])]


def _countable(blocks: list[Block]) -> Iterator[Block]:
    return (block for block in walk(blocks, mirrors=False) if block.type not in ("table", "column", "column_list"))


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
        old, new = own_line(level.kept[index]), own_line(level.new[index])
        yield f"-{around_difference(old, new, LINE_LENGTH)}"
        yield f"+{around_difference(new, old, LINE_LENGTH)}"
    gone = [block for block in level.removed if block.id not in written or written[block.id].alone() != block.alone()]
    yield from _opening("-", gone)
    for run in _new_runs(level):
        yield from _opening("+", level.new[run[0] : run[-1] + 1])


def _opening(sign: str, blocks: list[Block]) -> Iterator[str]:
    shown = list(islice(_worth_a_line(blocks), LINES_OF_A_RUN + 1))
    for number, block in enumerate(shown[:LINES_OF_A_RUN], 1):
        is_cut = number == LINES_OF_A_RUN and len(shown) > LINES_OF_A_RUN
        yield _line(sign, block) + (_CUT if is_cut else "")


def _worth_a_line(blocks: list[Block]) -> Iterator[Block]:
    return (block for block in walk(blocks) if block.type not in ("table", "column"))


def _line(sign: str, block: Block) -> str:
    return sign + shorten(own_line(block), LINE_LENGTH)

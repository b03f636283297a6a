"""The edited parts of a page as they now stand, for a receipt that must spare its reader a second look."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import kind_of
from notion_tasks_mcp.editing.diff import Level
from notion_tasks_mcp.editing.places import places
from notion_tasks_mcp.editing.text import shared_start
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.markdown import to_markdown

MAX_LINES = 40
EDITED_LENGTH = 160
NEIGHBOUR_LENGTH = 45
_LEAD_IN = 20
_TABLE_HEADERS = {"has_column_header": "header row", "has_row_header": "header column"}
_MENTIONED_ADDRESS = re.compile(r'(?<=<mention) url="[^"]*"(?=>)')


def result_lines(blocks: list[Block], levels: Sequence[Level]) -> list[str]:
    """New and changed blocks within their containers and between their neighbours. `blocks` is the edited page."""
    lines = list(islice(_View(blocks, levels).lines(blocks, ""), MAX_LINES + 1))
    return lines if len(lines) <= MAX_LINES else [*lines[:MAX_LINES], "(more follows)"]


class _View:
    def __init__(self, blocks: list[Block], levels: Sequence[Level]) -> None:
        self._edited = {id(block) for level in levels for block in walk(level.added, mirrors=False)}
        self._olds = {id(level.new[index]): level.kept[index] for level in levels for index in level.changed}
        self._edited |= {*self._olds, *(id(level.new[index]) for level in levels for index in level.carried)}
        beside_gaps = {id(block) for level in levels for block in _beside_gaps(level)}
        marked = self._edited | beside_gaps
        self._shown = marked | {id(above) for p in places(blocks) if id(p.block) in marked for above in p.ancestors}

    def lines(self, siblings: list[Block], indent: str) -> Iterator[str]:
        wanted = {index for index, block in enumerate(siblings) if self._matters(block)}
        beside = {index + step for index in wanted if id(siblings[index]) in self._edited for step in (-1, 1)}
        for is_shown, run in groupby(enumerate(siblings), lambda pair: pair[0] in wanted or pair[0] in beside):
            blocks = [block for _, block in run]
            if not is_shown and len(blocks) > 1:
                yield f"{indent}({len(blocks)} unchanged)"
                continue
            for block in blocks:
                yield indent + self._line(block)
                if any(map(self._matters, block.children)):
                    yield from self.lines(block.children, f"{indent} ")
                elif block.children:  # or the block would seem to have lost them
                    yield f"{indent} ({len(block.children)} unchanged)"

    def _line(self, block: Block) -> str:
        if old := self._olds.get(id(block)):
            return around_difference(own_line(block), own_line(old), EDITED_LENGTH)
        return shorten(own_line(block), EDITED_LENGTH if id(block) in self._edited else NEIGHBOUR_LENGTH)

    def _matters(self, block: Block) -> bool:
        return id(block) in self._shown


def _beside_gaps(level: Level) -> Iterator[Block]:
    """The blocks that stay, and that stood next to one that goes."""
    staying = {old.id: level.new[index] for index, old in level.kept.items()}
    for first, second in pairwise(level.old):
        if (first.id in staying) != (second.id in staying):
            yield staying.get(first.id) or staying[second.id]


def around_difference(line: str, other: str, length: int) -> str:
    """Of a long line, the part in which it begins to differ from the other."""
    shared = shared_start(line, other)
    return f"…{shorten(line[shared - _LEAD_IN :], length)}" if shared > length - _LEAD_IN else shorten(line, length)


def own_line(block: Block) -> str:
    """A block without its children. Markdown cannot show some containers without their content."""
    if block.type in ("table", "column", "column_list", "tab"):
        settings = [name for key, name in _TABLE_HEADERS.items() if block.props.get(key)]
        if ratio := block.props.get("width_ratio"):
            settings.append(f"ratio {ratio:.3g}")
        return f"({', '.join([kind_of(block), *settings])})"
    if block.type == "table_row":
        cells = (to_markdown([Block("paragraph", cell)]).strip() if cell else "" for cell in block.cells)
        return _MENTIONED_ADDRESS.sub("", f"|{'|'.join(cells)}|")
    return _MENTIONED_ADDRESS.sub("", to_markdown([block.alone()]).strip())

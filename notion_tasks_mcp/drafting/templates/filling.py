"""Fills a template's text. The result is plain markdown, in which every value is encoded so that it stays text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from anyio.lowlevel import checkpoint
from anyio.to_thread import run_sync

from notion_tasks_mcp.drafting.templates.queries import InnerQueries, first_lines, whole_result
from notion_tasks_mcp.drafting.templates.scope import Scope
from notion_tasks_mcp.editing.text import Variables
from notion_tasks_mcp.errors import InvalidInput, counted, shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.markdown import parse_inline
from notion_tasks_mcp.markdown.entities import NOTHING, decode_entities, encode_value
from notion_tasks_mcp.markdown.patterns import CHECKBOX, LIST_MARKER
from notion_tasks_mcp.markdown.template_syntax import Piece, pieces_in_markdown, pieces_in_text
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import Table, cell_text

MAX_LOOP_DEPTH = 4
MAX_REPEATS = 10_000
MAX_FILLED_CHARS = 5_000_000
_LONGEST_PREFIX = 200
_LINES_PARSED = 20
_ITEM = re.compile(rf"(?P<marker>[ \t>]*+{LIST_MARKER}[ \t]++)(?P<box>{CHECKBOX}[ \t]++)?")
_INDENT = re.compile(r"[ \t>]*+")
_LINE_END = re.compile(r"[ \t]*+(?:\r?\n|\Z)")
_TABLE_ROWS = re.compile(r"(?:[ \t>]*+\|(?![ :|-]*+\r?\n).*+\n)++")
_READS_A_TABLE = re.compile(r"\bfrom\b", re.IGNORECASE)
_ITEM_OR_LINE_END = re.compile(r"\n|</li>|</tr>")
_BARE_MENTION = re.compile(r'<mention url="(?P<url>[^"]{1,400})" ?/>')
_BLOCK_MARKUP = re.compile(r"</?(?:table|tr|th|td|ul|li|callout|toggle)\b[^>]*+>|^[ \t>#*+-]++")


@dataclass
class _Loop:
    sql: str
    separator: str
    """A blank line, which keeps the blocks of two rows apart; or nothing, between the rows of one table."""
    body: list["_Node"]


@dataclass
class _Items:
    sql: str
    marker: str
    box: str


@dataclass
class _Slot:
    piece: Piece
    written: str
    before: str
    after: str
    """With `before`, the characters beside it."""


_Node = str | _Loop | _Items | _Slot


@dataclass
class Filler:
    """Fills the templates of one call, and gathers what its receipt should say about them."""

    session: Session
    inner: InnerQueries
    variables: dict[str, str] = field(default_factory=dict)
    """Those of a copy. They are filled later, except inside the queries that are run here."""
    _notes: list[str] = field(default_factory=list)
    _lines: list[str] = field(default_factory=list)
    _labels: dict[str, str] = field(default_factory=dict)
    _repeats: int = 0
    _size: int = 0

    def report(self) -> list[str]:
        shown = (line for line in map(_as_read, self._lines[:_LINES_PARSED]) if line)
        return [*first_lines([*shown, *self._lines[_LINES_PARSED:]]), *dict.fromkeys(self._notes)]

    async def markdown(self, text: str, scope: Scope, *, is_inline: bool = False) -> str:
        """Text that `is_inline`, such as a comment, has no blocks, so every query in it gives one value."""
        if "{{" not in text and not (scope.values and "where=" in text):
            return text
        pieces = await run_sync(pieces_in_markdown, text)
        if is_inline:
            pieces = [replace(piece, kind="value") if piece.kind == "block" else piece for piece in pieces]
        self._labels |= scope.page_label
        filled = _BARE_MENTION.sub(self._with_title, await self._filled(_tree(text, pieces), scope))
        written = set(_ITEM_OR_LINE_END.split(text))
        self._lines += (line for line in _ITEM_OR_LINE_END.split(filled) if line not in written and line.strip(" >"))
        return filled

    def _with_title(self, mention: re.Match[str]) -> str:
        """Notion shows a mention's title whatever its text, but the receipt has only the text to show."""
        link = parse_link(decode_entities(mention["url"]))
        label = self._labels.get(compact(link.id)) if link else None
        return f'<mention url="{mention["url"]}">{_cell(label)}</mention>' if label else mention[0]

    async def text(self, text: str, scope: Scope, *, runs_queries: bool, encode: Callable[[str], str] = str) -> str:
        """For what is not markdown, such as a title."""
        parts: list[str] = []
        position = 0
        for piece in pieces_in_text(text):
            value = None
            if piece.kind == "value" and runs_queries:
                value = await self._single_value(piece.text, scope)
            elif piece.kind == "column":
                value = self._column(piece.text, scope)
            if value is not None:
                parts += (text[position : piece.start], encode(value))
                position = piece.stop
        parts.append(text[position:])
        if runs_queries or scope.values:
            parts[::2] = (written.replace("\\{{", "{{") for written in parts[::2])
        return "".join(parts)

    async def rows(self, sql: str, scope: Scope) -> Table:
        if self.variables and not scope.values:
            sql = Variables(self.variables).in_string(sql)
        elif self.variables:
            scope = Scope({name.strip("{} "): value for name, value in self.variables.items()} | dict(scope.values))
        table = await (self.inner.result(scope.bound(sql)) if scope.values else whole_result(self.session, sql))
        self._notes += table.notes
        if not table.rows and not scope.values:
            self._notes.append(f'No rows matched "{shorten(sql)}".')
        return table

    async def _filled(self, nodes: Sequence[_Node], scope: Scope) -> str:
        parts = []
        for node in nodes:
            if isinstance(node, _Loop):
                parts.append(await self._repeated(node, scope))
                continue
            if isinstance(node, _Items):
                parts.append("".join(_items(node, await self.rows(node.sql, scope))))
            else:
                parts.append(node if isinstance(node, str) else await self._slot(node, scope))
            self._size += len(parts[-1])
            if self._size > MAX_FILLED_CHARS:
                raise InvalidInput(f"The template gives over {MAX_FILLED_CHARS:,} characters. Narrow its queries.")
        return "".join(parts)

    async def _repeated(self, loop: _Loop, scope: Scope) -> str:
        parts = [""]
        for row in scope.rows_of(await self.rows(loop.sql, scope)):
            await checkpoint()
            self._repeats += 1
            self._labels |= row.page_label
            if self._repeats > MAX_REPEATS:
                raise InvalidInput(f"The template's loops repeat over {MAX_REPEATS:,} times. Narrow their queries.")
            parts.append(await self._filled(loop.body, row))
        return loop.separator.join([*parts, ""])

    async def _slot(self, slot: _Slot, scope: Scope) -> str:
        piece, value = slot.piece, None
        if piece.kind == "value":
            value = await self._single_value(piece.text, scope)
        elif piece.kind == "column":
            value = self._column(piece.text, scope)
        elif piece.kind == "condition" and scope.values:
            value = scope.bound(decode_entities(piece.text.replace('\\"', '"')))
        elif piece.kind == "block" and scope.values:  # outside a loop, it is run with the blocks that it stands among
            return _blocks(await self.rows(piece.text, scope))
        elif piece.kind == "code" and scope.has(piece.text):
            self._notes.append(f"{slot.written} is in code or front matter, so it was not filled.")
        if value is None:
            return slot.written
        follows_marker = slot.before in ("*", "_", "~")
        if not value:
            return NOTHING if follows_marker or slot.before == "\n" or slot.after in ("*", "_", "~") else ""
        return encode_value(value, from_the_start=not follows_marker)

    def _is_variable(self, name: str) -> bool:
        return Scope({key.strip("{} "): value for key, value in self.variables.items()}).has(name)

    def _column(self, name: str, scope: Scope) -> str | None:
        if not scope.values or (self._is_variable(name) and not scope.has(name)):
            return None
        return self.checked(cell_text(scope.value(name)))

    def checked(self, value: str) -> str:
        """A copy fills its variables afterwards, and must not find one inside a value."""
        if self.variables and Variables(self.variables).in_string(value) != value:
            raise InvalidInput(
                f'The value "{shorten(value)}" holds the name of one of the variables, which would be filled into it. '
                "Copy first, and write it with editPage."
            )
        return value

    async def _single_value(self, sql: str, scope: Scope) -> str | None:
        """None if it is not a query after all, like the `{{select one}}` of a form."""
        if self._is_variable(sql):
            return None
        try:
            table = await self.rows(sql, scope)
        except InvalidInput as error:
            if _READS_A_TABLE.search(sql):
                raise
            self._notes.append(f"{{{{{shorten(sql, 40)}}}}} stays text: {error}")
            return None
        if len(table.columns) > 1 or len(table.rows) > 1:
            size = f"{counted(len(table.rows), 'row')} of {counted(len(table.columns), 'column')}"
            raise InvalidInput(
                f'"{shorten(sql)}" stands inside text, so it must give one value, but gives {size}. Use count, '
                "group_concat or LIMIT 1; or give it a line or a list item of its own."
            )
        return self.checked(cell_text(table.rows[0][0]) if table.rows else "")


def _tree(text: str, pieces: Sequence[Piece]) -> list[_Node]:
    nodes: list[_Node] = []
    open_loops: list[tuple[_Loop, list[_Node], int]] = []
    has_loops = any(piece.kind == "for" for piece in pieces)
    position = 0
    for piece in pieces:
        earliest = max(piece.start - _LONGEST_PREFIX, 0)
        line_start = max(text.rfind("\n", earliest, piece.start) + 1, earliest)
        prefix, line_end = text[line_start : piece.start], _LINE_END.match(text, piece.stop)
        item = _ITEM.fullmatch(prefix) if piece.kind == "block" else None
        if item and line_end:
            nodes += (text[position:line_start], _Items(piece.text, item["marker"], item["box"] or ""))
            position = line_end.end()
        elif has_loops and piece.kind in ("for", "end"):
            if not (line_end and _INDENT.fullmatch(prefix)):
                raise InvalidInput("{{for select …}} and {{end}} must each stand on a line of their own.")
            nodes.append(text[position:line_start])
            position = line_end.end()
            if piece.kind == "for":
                loop = _Loop(piece.text, f"{prefix.rstrip()}\n", [])
                nodes.append(loop)
                open_loops.append((loop, nodes, position))
                nodes = loop.body
            elif open_loops:
                loop, nodes, body_start = open_loops.pop()
                if _is_table_rows(text[body_start:line_start]):
                    loop.separator = ""
            else:
                raise InvalidInput("An {{end}} has no {{for select …}} before it.")
            if len(open_loops) > MAX_LOOP_DEPTH:
                raise InvalidInput(f"Loops nest at most {MAX_LOOP_DEPTH} deep.")
        else:
            before, after = text[piece.start - 1] if piece.start else "\n", text[piece.stop : piece.stop + 1]
            nodes += (text[position : piece.start], _Slot(piece, text[piece.start : piece.stop], before, after))
            position = piece.stop
    if open_loops:
        raise InvalidInput(f'The loop over "{shorten(open_loops[-1][0].sql)}" needs a line {{{{end}}}}.')
    return [*nodes, text[position:]]


def _is_table_rows(body: str) -> bool:
    """Whether the lines, apart from those of inner loops, are rows of a table that starts above them."""
    lines = [line for line in body.splitlines(keepends=True) if not line.lstrip(" \t>").startswith("{{")]
    return _TABLE_ROWS.fullmatch("".join(lines)) is not None


def _cell(value: object) -> str:
    return encode_value(cell_text(value), from_the_start=True)


def _items(items: _Items, table: Table) -> Iterator[str]:
    last = [row[-1] for row in table.rows if row[-1] is not None]
    has_ticks = bool(items.box) and len(table.columns) > 1 and all(isinstance(value, bool) for value in last)
    for row in table.rows:
        box = ("[x] " if row[-1] else "[ ] ") if has_ticks else items.box
        words = " · ".join(filter(None, map(_cell, row[:-1] if has_ticks else row)))
        yield f"{items.marker}{box}{words or NOTHING}\n"


def _blocks(table: Table) -> str:
    """As tags on one line, which need no indentation wherever they stand."""
    if len(table.columns) == 1:
        return "<ul>" + "".join(f"<li>{_cell(row[0])}</li>" for row in table.rows) + "</ul>" if table.rows else ""
    rows = ("".join(f"<td>{_cell(value)}</td>" for value in row) for row in [table.columns, *table.rows])
    return "<table header-row>" + "".join(f"<tr>{cells}</tr>" for cells in rows) + "</table>"


def _as_read(line: str) -> str:
    """A generated line without its markup, for a receipt."""
    spans = parse_inline(_BLOCK_MARKUP.sub(" ", line[:2000]))
    return " ".join("".join(span.text for span in spans).split())

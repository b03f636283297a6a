"""mistune's block parser, with the dialect's rules for tags, tables, equations and queries.

mistune reads fences, dividers, link definitions and scripts. Its other rules are replaced. Its lists and quotes
overflow the stack when they alternate, turn tabs in nested code into spaces, and let a tag join the item above it. Its
headings take quadratic time on a run of spaces, its indented code keeps a trailing line of spaces, and its HTML blocks
hide the markdown inside a tag.

A rule adds its token to the source and returns where it stopped, or returns None if the text is not its own after all.
"""

import re
from typing import Any

from mistune import BlockParser, BlockState
from mistune.util import unikey

from notion_tasks_mcp.markdown import patterns
from notion_tasks_mcp.markdown.containers import CONTAINER_RULES, starts_container
from notion_tasks_mcp.markdown.limits import check_table_width
from notion_tasks_mcp.markdown.pipe_tables import split_markdown_cells
from notion_tasks_mcp.markdown.source import TextState, dedented, indent_of, is_blank_line, outdented
from notion_tasks_mcp.markdown.tags import LABEL_TAGS, VERBATIM_TAGS, read_attributes

BlockToken = dict[str, Any]
"""A block whose text is not yet parsed, in mistune's form: a `type`, and keys that depend on it.

At the top level, `extent` is where in the text it starts and ends. An item of a list has one at any level.
"""

_FENCE = r"`{3,}+[^`\n]*+$|~~~"
_RULES = {
    "blank": r"(?:[ \t]*+\n)++",
    "indented": r"^(?: {4}| {0,3}\t)",
    "fence": BlockParser.SPECIFICATION["fenced_code"],
    "heading": rf" {{0,3}}{patterns.HEADING_START}",
    "divider": rf" {{0,3}}{patterns.DIVIDER}",
    "quote": r"^ {0,3}>",
    "items": rf"^ {{0,3}}{patterns.LIST_MARKER}",
    "definition": r"^ {0,3}\[(?!\^)(?P<reflink_1>(?:[^\\\[\]]|\\.){1,999}+)\]:",
    "equation": r" {0,3}\$\$(?P<expression>(?:[^$\n]|\$(?!\$)|\n(?![ \t]*+\n))++)\$\$[ \t]*+$",
    "query": rf" {{0,3}}(?={patterns.QUERY_START})",
    "comment": r"[ \t]*+(?=<!--)",
    "verbatim_html": rf" {{0,3}}{patterns.VERBATIM_HTML_START}",
    "tag": r"[ \t]*+(?=<)",
}
_INTERRUPTION = re.compile(
    rf"[ \t]*+(?:{_FENCE}|{patterns.HEADING_START}|{patterns.DIVIDER}|>|(?:[-+*]|1[.)])[ \t]++[^\n]"
    rf"|\$\$(?:[^$\n]*+\$\$)?[ \t]*+$|{patterns.QUERY_START}|\[\^[^\]\s]++\]:|<!--|(?P<tag>(?=<)))",
    re.MULTILINE,
)
_ITEM = re.compile(rf"([ \t]*+)({patterns.LIST_MARKER})([ \t]*+)")
_CHECKBOX = re.compile(rf"{patterns.CHECKBOX}[ \t]*+")
_ALERT = re.compile(rf"\s*+({patterns.ALERT})[-+]?[ \t]*+")
_QUOTED = re.compile(r" {0,3}> ?")
_DIVIDER = re.compile(rf"[ \t]*+{patterns.DIVIDER}")
_ENDS_PARAGRAPH = re.compile(rf"[ \t>]*+(?:$|{_FENCE}|{patterns.HEADING_START}|\||</)")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-++)[ \t]*+")
_DELIMITER_ROW = re.compile(r"(?=.*\|)[ \t]*+(?!- )\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++[ \t]*+")
_QUERY = re.compile(rf"\{{\{{((?:(?!{patterns.QUERY_START}).)*?)\}}\}}[ \t]*+$", re.MULTILINE | re.DOTALL)
_SQL_QUOTES = re.compile(r"""'[^']*+'|"[^"]*+\"""")
_HEADING_FIRST = re.compile(rf"\s*+{patterns.HEADING_START}")
_TITLED_TAGS = ("toggle", "details", "tab")


class BlockSyntax(BlockParser):
    def __init__(self) -> None:
        super().__init__()
        self.rules = []
        for name, pattern in _RULES.items():
            self.register(name, pattern, getattr(type(self), f"_{name}"))
        for name, (pattern, rule) in CONTAINER_RULES.items():
            self.register(name, pattern, rule)

    def parse(self, state: BlockState, rules: list[str] | None = None) -> None:
        assert isinstance(state, TextState)
        scanner = self.compile_sc()
        while state.cursor < state.cursor_max:
            start, known = state.cursor, len(state.tokens)
            found = scanner.match(state.src, start)
            state.cursor = (found and self.parse_method(found, state)) or self._table(state) or self._paragraph(state)
            for token in state.tokens[known:] if state.level == 0 else ():
                token["extent"] = (start, state.cursor)

    def tokens_of(self, source: TextState) -> list[BlockToken]:
        self.parse(source)
        return source.tokens

    def _blank(self, found: re.Match[str], source: TextState) -> int:
        return found.end()

    def _divider(self, found: re.Match[str], source: TextState) -> int:
        return self.parse_thematic_break(found, source)

    def _fence(self, found: re.Match[str], source: TextState) -> int | None:
        end = self.parse_fenced_code(found, source)
        if end:
            source.tokens[-1]["info"] = found["fenced_3"]  # mistune's own copy has lost its backslashes
        return end

    def _definition(self, found: re.Match[str], source: TextState) -> int | None:
        line_starts = (found.start() + newline.end() for newline in re.finditer("\n", found[0]))
        if any(_interrupts(source, start, source.line_at(start)) for start in line_starts):
            return None  # a label may wrap, but not into another block
        end = self.parse_ref_link(found, source)
        if end:
            label = unikey(found["reflink_1"])
            source.append_token({"type": "definition", "label": label, "text": source.get_text(end)})
        return end

    def _equation(self, found: re.Match[str], source: TextState) -> int:
        source.append_token({"type": "equation", "raw": found["expression"].strip()})
        return found.end()

    def _query(self, found: re.Match[str], source: TextState) -> int | None:
        query = _QUERY.match(source.src, found.end())
        if not query or "}}" in _SQL_QUOTES.sub("", query[1]):
            return None
        source.append_token({"type": "query", "raw": query[1].strip()})
        return query.end()

    def _comment(self, found: re.Match[str], source: TextState) -> int | None:
        close = source.src.find("-->", found.end() + 2, source.last_end_of("-->"))
        if close < 0:
            return None
        source.append_token({"type": "comment", "raw": source.src[found.end() : close + 3]})
        return close + 3

    def _verbatim_html(self, found: re.Match[str], source: TextState) -> int | None:
        """A script, style sheet or text area is not markdown. One that is never closed is more likely prose."""
        if source.last_end_of(f"</{found['verbatim_name']}>") < found.end():
            return None
        return self.parse_raw_html(found, source)

    def _indented(self, found: re.Match[str], source: TextState) -> int:
        text, end = _indented_lines(source, source.cursor)
        if source.in_tag:
            source.tokens += self._layout(text, source, source.cursor)
        else:
            code = "\n".join(outdented(line, 4) for line in text.rstrip(" \t\n").split("\n"))
            source.append_token({"type": "block_code", "raw": code, "info": ""})
        return end

    def _layout(self, text: str, source: TextState, position: int) -> list[BlockToken]:
        """The tokens of text that is indented for looks, not as code."""
        inner = source.nested(dedented(text), position)
        inner.in_tag = True
        return self.tokens_of(inner)

    def _heading(self, found: re.Match[str], source: TextState) -> int:
        line = source.line_at(found.end())
        text, end = line.strip(" \t"), found.end() + len(line) + 1
        if (unclosed := text.rstrip("#"))[-1:] in ("", " ", "\t"):
            text = unclosed
        token: BlockToken = {"type": "heading", "level": found[0].count("#"), "text": text, "children": []}
        if (trailing := patterns.TRAILING_ATTRIBUTES.search(text)) and 'toggle="true"' in trailing[1]:
            body, body_end = _indented_lines(source, end)
            token["children"], end = self._layout(body, source, end), body_end
        source.append_token(token)
        return end

    def _paragraph(self, source: TextState) -> int:
        start = position = source.cursor
        stop = source.next_element(start + 1) if source.in_tag else source.cursor_max
        token: BlockToken = {"type": "text"}
        while True:
            newline = source.src.find("\n", position, stop)
            end = position = stop if newline < 0 else newline + 1
            is_title = source.has_title and not source.tokens
            if position >= stop or is_title:
                break
            line = source.line_at(position)
            if _UNDERLINE.fullmatch(line):
                token = {"type": "heading", "level": 1 if "=" in line else 2, "children": []}
                end += len(line) + 1
                break
            if self._ends_paragraph(source, position, line):
                break
        source.append_token(token | {"text": source.src[start:position]})
        return end

    def _ends_paragraph(self, source: TextState, position: int, line: str) -> bool:
        return _interrupts(source, position, line) or _table_width(source, position, line) > 0

    def _table(self, source: TextState) -> int | None:
        position = source.cursor
        if position and source.src[position - 1] != "\n":
            return None
        header = source.line_at(position)
        if not (width := _table_width(source, position, header)):
            return None
        rows: list[list[str]] = []
        line = header
        while "|" in line and not (rows and _interrupts(source, position, line)):
            rows.append(split_markdown_cells(line, width))
            check_table_width(len(rows[-1]), source.line_number(position))
            position += len(line) + 1
            if len(rows) == 1:  # skip the row of dashes
                position = source.find_line_end_at(position)
            line = source.line_at(position)
        source.append_token({"type": "table", "rows": rows})
        return position

    def _quote(self, found: re.Match[str], source: TextState) -> int:
        lines: list[str] = []
        position = source.cursor
        while position < source.cursor_max:
            line = source.line_at(position)
            if marker := _QUOTED.match(line):
                lines.append(line[marker.end() :])
            elif _continues_lazily(source, position, line, lines[-1]):
                lines.append(_as_paragraph_text(line))
            elif indent_of(line) > 3 and _ITEM.match(line) and not _ENDS_PARAGRAPH.match(lines[-1]):
                lines.append(line)  # it is too deep to start a list, and code cannot interrupt a paragraph
            else:
                break
            position += len(line) + 1
        text = "\n".join(lines)
        alert = _ALERT.match(text)
        inner = source.nested(text[alert.end() :] if alert else text.removeprefix("\t"), source.cursor)
        inner.has_title = alert is not None and not inner.src.startswith("\n")
        kind = alert and alert[1][2:-1].partition("|")[0].strip()
        source.append_token({"type": "quote", "alert": kind, "children": self.tokens_of(inner)})
        return position

    def _items(self, found: re.Match[str], source: TextState) -> int:
        position, line = source.cursor, source.line_at(source.cursor)
        marker = found[0].strip()
        items: list[BlockToken] = []
        while (item := _ITEM.match(line)) and item[2][-1] == marker[-1] and not _DIVIDER.match(line):
            lines, end = _item_lines(source, position, item)
            checkbox = _CHECKBOX.match(lines[0])
            inner = source.nested("\n".join(lines)[checkbox.end() if checkbox else 0 :], position)
            is_checked = checkbox and checkbox[0][1] != " "
            items.append({"checked": is_checked, "children": self.tokens_of(inner), "extent": (position, end)})
            position, line = end, source.line_at(end)
        source.append_token({"type": "list", "start": int(marker[:-1]) if marker[:-1] else None, "items": items})
        return position

    def _tag(self, found: re.Match[str], source: TextState) -> int | None:
        element = source.elements.get(found.end())
        if element is None:
            return None
        name, body = element.name, source.src[element.body_start : element.body_end]
        attributes = read_attributes(element.attributes)
        token = {"type": "tag", "name": name, "attributes": attributes, "line": source.line_number(found.end())}
        children: list[BlockToken] = []
        if name not in VERBATIM_TAGS and body.strip(" \t\n"):
            first, newline, rest = body.partition("\n")
            first = first.lstrip(" \t")
            inner = source.nested(first + newline + (rest if _ITEM.match(first) else dedented(rest)), found.end())
            inner.in_tag = True
            inner.has_title = name in _TITLED_TAGS and not {"title", "label", "summary"} & attributes.keys()
            children = self._tag_body(name, inner, first)
        source.append_token(token | {"body": body, "children": children})
        return element.end

    def _tag_body(self, name: str, inner: TextState, first_line: str) -> list[BlockToken]:
        may_be_heading = name in ("toggle", "summary") and _HEADING_FIRST.match(inner.src)
        is_one_paragraph = "\n\n" not in inner.src.strip() and inner.next_element(0) == inner.cursor_max
        if name in LABEL_TAGS and is_one_paragraph and not may_be_heading:
            return [{"type": "text", "text": inner.src}]
        # Beside the tag, `1. Intro` is a title and not a list.
        has_text_beside_tag = bool(first_line) and inner.next_element(0) > 0
        if (inner.has_title or name == "p") and has_text_beside_tag and not may_be_heading:
            inner.cursor = (name == "p" and self._query_first(inner)) or self._paragraph(inner)
        return self.tokens_of(inner)

    def _query_first(self, source: TextState) -> int | None:
        found = re.match(_RULES["query"], source.src)
        return self._query(found, source) if found else None


def _interrupts(source: TextState, position: int, line: str) -> bool:
    """Whether a line ends the paragraph above it."""
    if is_blank_line(line):
        return True
    found = _INTERRUPTION.match(source.src, position)
    is_indented_too_far = indent_of(line) > 3 and not source.in_tag
    if is_indented_too_far:
        return False
    if found is None:
        return starts_container(source, position)
    return found["tag"] is None or found.end() in source.elements


def _continues_lazily(source: TextState, position: int, line: str, previous: str) -> bool:
    """Whether a line that lacks its container's prefix still belongs to the paragraph inside it."""
    starts_block = _interrupts(source, position, line) or _ITEM.match(line) or line.startswith("|")
    return not (starts_block or _ENDS_PARAGRAPH.match(previous))


def _as_paragraph_text(line: str) -> str:
    """A line of `===` that lacks its container's prefix is text, so it is kept from making a heading."""
    return "\\" + line.lstrip(" ") if _UNDERLINE.fullmatch(line) else line


def _table_width(source: TextState, position: int, line: str) -> int:
    """The number of columns of the table that starts at a line, or 0 if none does."""
    if "|" not in line or not _DELIMITER_ROW.fullmatch(delimiters := source.line_at(position + len(line) + 1)):
        return 0
    return len(split_markdown_cells(delimiters, 0))


def _indented_lines(source: TextState, start: int) -> tuple[str, int]:
    """The lines from `start` that are blank or indented by four columns or more, and where they end."""
    end = start
    while end < source.cursor_max and (is_blank_line(line := source.line_at(end)) or indent_of(line) > 3):
        end += len(line) + 1
    return source.src[start:end], end


def _item_lines(source: TextState, position: int, item: re.Match[str]) -> tuple[list[str], int]:
    """The content of a list item without its indentation, and where the item ends."""
    line = item.string
    marker_end, text_start = (len(line[: item.end(group)].expandtabs(4)) for group in (2, 3))
    is_aligned = item.end() < len(line) and text_start - marker_end <= 4
    columns = text_start if is_aligned else marker_end + 1
    lines = [line[item.end() :] if is_aligned else outdented(line[item.end(2) :], 1)]
    # CommonMark wants children under the text, but people also indent them by two under `1.`, or far too much.
    enough = min(columns, indent_of(line) + 2)
    position += len(line) + 1
    while position < source.cursor_max:
        line = source.line_at(position)
        indent, end = indent_of(line), position + len(line) + 1
        if line.startswith("\t") and _ITEM.match(line):  # a tab's width would change once the line is moved left
            line = " " * indent + line.lstrip(" \t")
        if is_blank_line(line):
            lines.append(outdented(line, columns))
        elif indent >= enough:
            is_first_child = len(lines) == 1 and _ITEM.match(line) and not _ENDS_PARAGRAPH.match(lines[0])
            if indent < columns or (is_first_child and indent > columns + 3):
                columns = indent
            lines.append(outdented(line, columns))
        elif _continues_lazily(source, position, line, lines[-1]):
            lines.append(_as_paragraph_text(line))
        else:
            break
        position = end
    return lines, position

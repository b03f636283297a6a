"""The text of a document or of one container in it, as the block parser walks it."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mistune import BlockState

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.fence_pairs import find_closing_fences
from notion_tasks_mcp.markdown.limits import MAX_BLOCK_DEPTH, MAX_NESTED_CHARACTERS, MAX_NESTED_LINES
from notion_tasks_mcp.markdown.tag_pairs import BlockTags, Element, find_elements

_INDENT = re.compile(r"[ \t]*+")


@dataclass
class Document:
    """What all the containers of one document share."""

    tags: BlockTags = field(default_factory=BlockTags)
    definitions: dict[str, Any] = field(default_factory=dict)
    nested_lines: int = 0
    nested_characters: int = 0


class TextState(BlockState):
    """mistune's state for one text, which also knows its depth, its line numbers and its block tags."""

    def __init__(self, text: str, document: Document, first_line: int, level: int = 0) -> None:
        super().__init__()
        self.process(text if text.endswith("\n") else text + "\n")
        self.env["ref_links"] = document.definitions
        self.document = document
        self.level = level
        self.in_tag = False
        """Directly inside a tag, indentation is layout, and another tag may start in the middle of a line."""
        self.has_title = False
        """The first line of text is a paragraph by itself."""
        self._counted = (0, first_line)
        self._last_ends: dict[str, int] = {}

    def nested(self, text: str, position: int) -> "TextState":
        """The source of a container whose text starts on the line that holds `position`."""
        line = self.line_number(position)
        if self.level > MAX_BLOCK_DEPTH:
            raise InvalidInput(f"Line {line}: blocks are nested more than {MAX_BLOCK_DEPTH} levels deep. Flatten them.")
        document = self.document
        document.nested_lines += text.count("\n")
        document.nested_characters += len(text)
        if document.nested_lines > MAX_NESTED_LINES or document.nested_characters > MAX_NESTED_CHARACTERS:
            raise InvalidInput(f"Line {line}: too much text is nested too deeply. Send it in parts.")
        return TextState(text, document, line, self.level + 1)

    def line_number(self, position: int) -> int:
        """The line of the document that holds a position. Counting resumes, so ask for positions in order."""
        counted_to, line = self._counted
        self._counted = (max(position, counted_to), line + self.src.count("\n", counted_to, position))
        return self._counted[1]

    def line_at(self, position: int) -> str:
        return self.src[position : self.src.find("\n", position)] if position < self.cursor_max else ""

    def last_end_of(self, closer: str) -> int:
        """Where the last such text ends, or 0. It is remembered, so that many unclosed openers cost one search."""
        if closer not in self._last_ends:
            start = self.src.rfind(closer)
            self._last_ends[closer] = start + len(closer) if start >= 0 else 0
        return self._last_ends[closer]

    @cached_property
    def elements(self) -> dict[int, Element]:
        return find_elements(self.src, self.document.tags) if "<" in self.src else {}

    @cached_property
    def closing_fences(self) -> dict[int, int]:
        return find_closing_fences(self.src)

    @cached_property
    def _block_starts(self) -> list[int]:
        return sorted(start for start, element in self.elements.items() if element.name != "equation")

    def next_element(self, position: int) -> int:
        """Where the next block tag starts, or the end of the text."""
        index = bisect_left(self._block_starts, position)
        return self._block_starts[index] if index < len(self._block_starts) else self.cursor_max


def indent_of(line: str) -> int:
    """The width of a line's indentation in columns, with tab stops four apart."""
    found = _INDENT.match(line)
    return len(found[0].expandtabs(4)) if found else 0


def is_blank_line(line: str) -> bool:
    return not line.strip(" \t")


def outdented(line: str, columns: int) -> str:
    """The line without up to that much indentation. Tabs further in are kept, because code depends on them."""
    if line.startswith(" " * columns):
        return line[columns:]
    width = index = 0
    while width < columns and line[index : index + 1] in (" ", "\t"):
        width += 1 if line[index] == " " else 4 - width % 4
        index += 1
    return " " * (width - columns) + line[index:]


def dedented(text: str) -> str:
    """The text moved left by the indentation of its first line that is not blank."""
    lines = text.split("\n")
    columns = next((indent_of(line) for line in lines if not is_blank_line(line)), 0)
    return "\n".join(outdented(line, columns) for line in lines) if columns else text

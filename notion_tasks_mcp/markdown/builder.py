"""The parser's tokens as blocks. Tags are passed on to `tag_reader`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json, RichText, Span, merged, rich
from notion_tasks_mcp.markdown import patterns
from notion_tasks_mcp.markdown.appearance import alert_props, read_color
from notion_tasks_mcp.markdown.block_syntax import BlockToken
from notion_tasks_mcp.markdown.inline_reader import read_block_text, read_fragment, warn_of_comment
from notion_tasks_mcp.markdown.invented_tags import tag_meant_by
from notion_tasks_mcp.markdown.languages import PLAIN_TEXT, notion_language
from notion_tasks_mcp.markdown.parsed import Warnings
from notion_tasks_mcp.markdown.structure import gathered, table_of, with_text
from notion_tasks_mcp.markdown.tags import Attributes, read_attributes, take, take_flag

FOOTNOTES_STAY_TEXT = "Notion has no footnotes, so they stay text"

_FIRST_ATTRIBUTE = re.compile(r"(?<![\w-])[\w-]++=[\"']")
_FIRST_WORD = re.compile(r"[{.]*+([^\s,:{}]*+)\}?")
_FOOTNOTE = re.compile(r"\[\^[^\]\s]++\]:")
_QUERY_START = re.compile(rf"[ \t]*+{patterns.QUERY_START}")


class Builder(ABC):
    """Makes the blocks of plain markdown. Tags and markdown hold each other, so a subclass adds the tags."""

    def __init__(self, definitions: dict[str, Any], used_labels: set[str], warnings: Warnings) -> None:
        self.warnings = warnings
        self._definitions = definitions
        self._used_labels = used_labels

    def blocks(self, tokens: Iterable[BlockToken]) -> list[Block]:
        return gathered(self.parts(tokens), self.warnings)

    def parts(self, tokens: Iterable[BlockToken]) -> list[Block]:
        """Like `blocks`, but columns and tabs are left for the caller to enclose."""
        blocks: list[Block] = []
        for token in tokens:
            made = self._blocks_of(token)
            if token.get("start") is not None and made[0].type == "numbered_list_item":
                follows_list = bool(blocks) and blocks[-1].type == "numbered_list_item"
                self.number_from(token["start"], made[0], follows_list=follows_list)
            blocks += made
        return blocks

    @abstractmethod
    def tag(self, token: BlockToken) -> list[Block]: ...

    def text(self, source: str) -> tuple[RichText, list[Block]]:
        """Inline markdown as rich text, and the images taken out of it."""
        return read_block_text(source, self._definitions, self.warnings)

    def color(self, attributes: Attributes) -> Json:
        color = read_color(take(attributes, "color", "colour"), self.warnings)
        return {} if color == "default" else {"color": color}

    def heading_type(self, level: int) -> str:
        if level > 4:
            self.warnings.add("Notion has four heading levels, so H5 and H6 became H4")
        return f"heading_{min(level, 4)}"

    def number_from(self, start: int, first: Block, *, follows_list: bool = False) -> None:
        """Note a list's first number, unless Notion would count from there anyway."""
        if start != 1 or follows_list:
            first.props["list_start_index"] = start

    def code(self, text: RichText, language: str, attributes: Attributes) -> Block:
        language = take(attributes, "language", "lang") or language
        if not (known := notion_language(language)):
            self.warnings.add("Code languages that Notion lacks became plain text", language)
        caption = read_fragment(take(attributes, "caption", "title", "filename") or "", self.warnings)
        return Block("code", text, {"language": known or PLAIN_TEXT}, caption=caption)

    def _blocks_of(self, token: BlockToken) -> list[Block]:
        match token["type"]:
            case "text":
                return self._paragraph(token["text"])
            case "definition":  # one that nothing uses is more likely prose, as in `[TODO]: later`
                return [] if token["label"] in self._used_labels else self._unused_definition(token["text"])
            case "heading":
                return self._heading(token)
            case "list":
                return [self._item(item, is_numbered=token["start"] is not None) for item in token["items"]]
            case "quote":
                return [self._quote(token)]
            case "admonition":
                return [self._admonition(token)]
            case "table":
                return self._table(token["rows"])
            case "block_code":
                return [self._fenced(token["raw"].removesuffix("\n"), token["info"].strip())]
            case "equation":
                return [Block("equation", props={"expression": token["raw"]})]
            case "query":
                return [Block("query", props={"sql": token["raw"]})]
            case "thematic_break":
                return [Block("divider")]
            case "comment":
                warn_of_comment(token["raw"], self.warnings)
                return []
            case "block_html":
                return [Block("paragraph", rich(token["raw"].strip(" \n")))]
            case "tag":
                return self.tag(token)
        raise AssertionError(f"No block is made of a {token['type']} token.")

    def _unused_definition(self, source: str) -> list[Block]:
        return [Block("paragraph", read_block_text(source, {}, self.warnings)[0])]

    def _warn_of_lookalike(self, source: str) -> None:
        """For a paragraph that was probably meant as something else."""
        if _FOOTNOTE.match(source):
            self.warnings.add(FOOTNOTES_STAY_TEXT)
        elif _QUERY_START.match(source):
            self.warnings.add("A query must end its line with }}, so this stays text", source)
        elif source.lstrip().startswith("<view database"):
            self.warnings.add('A view is one tag on a line of its own, ending in "/>", so this stays text', source)
        elif real := tag_meant_by(source):
            self.warnings.add(f"There is no such tag, so this stays text. The nearest is {real}", source)

    def _paragraph(self, source: str) -> list[Block]:
        self._warn_of_lookalike(source)
        source, attributes = _split_trailing_attributes(source)
        text, images = self.text(source)
        color = self.color(attributes)
        return [Block("paragraph", text, color), *images] if text or color else images

    def _heading(self, token: BlockToken) -> list[Block]:
        source, attributes = _split_trailing_attributes(token["text"])
        text, images = self.text(source)
        heading = Block(self.heading_type(token["level"]), text, self.color(attributes))
        if take_flag(attributes, "toggle"):
            heading.props["is_toggleable"] = True
            heading.children = self.blocks(token["children"])
        return [heading, *images]

    def _item(self, item: BlockToken, *, is_numbered: bool) -> Block:
        if item["checked"] is None:
            block = Block("numbered_list_item" if is_numbered else "bulleted_list_item")
        else:
            block = Block("to_do", props={"checked": True} if item["checked"] else {})
        return with_text(block, self.blocks(item["children"]), takes_look=True)

    def _quote(self, token: BlockToken) -> Block:
        content = self.blocks(token["children"])
        if not token["alert"]:
            return with_text(Block("quote"), content, takes_look=True)
        return _callout(token["alert"], content)

    def _admonition(self, token: BlockToken) -> Block:
        title, images = self.text(token["title"])
        content = [*images, *self.blocks(token["children"])]
        if not title:
            return _callout(token["kind"], content)
        bold_title = merged(replace(span, bold=True) for span in title)
        return Block("callout", bold_title, alert_props(token["kind"]) or {}, content)

    def _table(self, rows: list[list[str]]) -> list[Block]:
        has_header = len(rows) == 1 or any(rows[0])
        cells = [[self.text(cell) for cell in row] for row in (rows if has_header else rows[1:])]
        cells[0] += [((), [])] * (len(rows[0]) - len(cells[0]))
        table = table_of([[text for text, _ in row] for row in cells], header_row=has_header)
        return [table, *(image for row in cells for _, images in row for image in images)]

    def _fenced(self, code: str, info: str) -> Block:
        if info.lower() == "math":
            return Block("equation", props={"expression": code.strip()})
        attributes_start = found.start() if (found := _FIRST_ATTRIBUTE.search(info)) else len(info)
        language, attributes = info[:attributes_start].strip(), read_attributes(info[attributes_start:])
        rest = ""
        if not notion_language(language) and (word := _FIRST_WORD.match(language)):
            language, rest = word[1], language[word.end() :].strip(" ,:")
        block = self.code(rich(code), language, attributes)
        for ignored in filter(None, (rest, *attributes)):
            self.warnings.add("Options of code fences were left out", ignored)
        return block


def _callout(kind: str, content: list[Block]) -> Block:
    """A kind that has no icon is named in the text."""
    callout = with_text(Block("callout", props=alert_props(kind) or {}), content)
    if not callout.props:
        label = Span(kind.capitalize() if kind.isalpha() else kind[:1].upper() + kind[1:], bold=True)
        separator = " " if kind.endswith(tuple("?!.:")) else ": "
        callout.text = merged((label, Span(separator if callout.text else ""), *callout.text))
    return callout


def _split_trailing_attributes(source: str) -> tuple[str, Attributes]:
    """Notion's older dialect ends a line with `{color="red"}`."""
    source = source.rstrip(" \t\n")
    found = source.endswith("}") and patterns.TRAILING_ATTRIBUTES.search(source)
    return (source[: found.start()], read_attributes(found[1])) if found else (source, {})

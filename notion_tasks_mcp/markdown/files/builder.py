"""A file's tokens as blocks."""

import re
from typing import Any

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.emoji import is_emoji
from notion_tasks_mcp.document.richtext import RichText, Span, merged, rich
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.appearance import alert_props
from notion_tasks_mcp.markdown.block_syntax import BlockToken
from notion_tasks_mcp.markdown.builder import FOOTNOTES_STAY_TEXT
from notion_tasks_mcp.markdown.files.anchors import anchor_span
from notion_tasks_mcp.markdown.files.foreign_tags import (
    DIVISIONS,
    DRAWING,
    FILE_TAG,
    FRAME,
    file_attributes,
    is_component,
)
from notion_tasks_mcp.markdown.files.inline_reader import (
    COMMENTS_LEFT_OUT,
    COMPONENTS_AS_CODE,
    COMPONENTS_UNWRAPPED,
    DRAWINGS_LEFT_OUT,
    read_file_text,
)
from notion_tasks_mcp.markdown.media import linked_block
from notion_tasks_mcp.markdown.parsed import Warnings
from notion_tasks_mcp.markdown.source import dedented
from notion_tasks_mcp.markdown.structure import TAB_LABEL, with_text
from notion_tasks_mcp.markdown.tag_reader import TagReader
from notion_tasks_mcp.markdown.tags import BLOCK_TAGS, VERBATIM_TAGS, element, take

_SOURCE_TAG = re.compile(r"<source\b")
_TEMPLATE_LITERAL = re.compile(r"\{`(.*)`\}", re.DOTALL)
_OWN_TAG_OF = {"TabItem": "tab", "Admonition": "callout", "Accordion": "toggle"}
_STYLING = ("class", "class-name", "style", "markdown", "align", "valign", "dir", "lang", "role", "border", "name")
_OWN_LOOK = ("color", "icon", "ratio", "ref")


class FileBuilder(TagReader):
    def __init__(
        self, definitions: dict[str, Any], used_labels: set[str], warnings: Warnings, *, keeps_newlines: bool
    ) -> None:
        super().__init__(definitions, used_labels, warnings)
        self._keeps_newlines = keeps_newlines
        self.made: list[tuple[BlockToken, list[Block]]] = []
        """The blocks of each token that knows where in the file it stands."""

    def text(self, source: str) -> tuple[RichText, list[Block]]:
        return read_file_text(source, self._definitions, self.warnings, keeps_newlines=self._keeps_newlines)

    def _blocks_of(self, token: BlockToken) -> list[Block]:
        blocks = self._file_blocks_of(token)
        if "extent" in token and token["type"] == "list":
            self.made += ((item, [block]) for item, block in zip(token["items"], blocks, strict=True))
        elif "extent" in token:
            self.made.append((token, list(blocks)))
        return blocks

    def _file_blocks_of(self, token: BlockToken) -> list[Block]:
        match token["type"]:
            case "module_import":
                self.warnings.add("MDX imports were left out", token["raw"].rstrip("; \t").split()[-1].strip("\"'"))
                return []
            case "module_export":
                self.warnings.add("MDX exports cannot run in Notion, so they are shown as code", token["raw"])
                return [Block("code", rich(token["raw"]), {"language": "javascript"})]
            case "hidden":
                self.warnings.add(COMMENTS_LEFT_OUT, token["raw"])
                return []
            case "description":
                return self.parts([{"type": "quote", "alert": None, "children": token["children"]}])
            case "footnote":
                self.warnings.add(FOOTNOTES_STAY_TEXT)
                note = with_text(Block("paragraph"), self.blocks(token["children"]))
                note.text = merged((Span(token["label"] + (" " if note.text else "")), *note.text))
                return [note]
            case "block_html":
                self.warnings.add("Scripts and style sheets are shown as code")
                return [Block("code", rich(token["raw"].strip(" \n")), {"language": "html"})]
        return super()._blocks_of(token)

    def _warn_of_lookalike(self, source: str) -> None:
        """A file's are found afterwards, by `name_leftovers`."""

    def _unused_definition(self, source: str) -> list[Block]:
        if source.lstrip().startswith(("[//]:", "[comment]:")):  # the usual way to hide a comment from GitHub
            self.warnings.add(COMMENTS_LEFT_OUT, source.partition(":")[2].strip(' #<>()"\n'))
            return []
        return [Block("paragraph", read_file_text(source, {}, self.warnings, keeps_newlines=False)[0])]

    def tag(self, token: BlockToken) -> list[Block]:
        anchor = token["attributes"].get("id") if token["name"] not in VERBATIM_TAGS else None
        try:
            blocks = self._file_tag(token)
        except InvalidInput:  # it only has the name of one of ours, as Vue's `<template>` has
            self.warnings.add("Tags that mean nothing to Notion are shown as code", f"<{token['name']}>")
            return [Block("code", rich(token.get("raw", "")), {"language": "html"})]
        if anchor and blocks and blocks[0].text:
            blocks[0].text = (anchor_span(anchor), *blocks[0].text)
        elif anchor and not (blocks and blocks[0].type in ("column", TAB_LABEL)):
            blocks.insert(0, Block("paragraph", (anchor_span(anchor),)))
        return blocks

    def _list_item(self, token: BlockToken, kind: str) -> Block:
        item = super()._list_item(token, kind)
        if anchor := take(token["attributes"], "id"):
            item.text = (anchor_span(anchor), *item.text)
        return item

    def _file_tag(self, token: BlockToken) -> list[Block]:
        name, attributes = token["name"], token["attributes"]
        if is_component(name):
            return self._component(token)
        if name in DIVISIONS or name == "div":
            return self.parts(token["children"])
        if name == DRAWING:
            self.warnings.add(DRAWINGS_LEFT_OUT)
            return []
        if name == FRAME:
            return [linked_block("embed", attributes.get("src", ""), rich(attributes.get("title", "")), self.warnings)]
        if name in ("video", "audio") and (source := _source_in(token["body"])):
            # Its content is for browsers that cannot play it.
            return [linked_block(name, attributes.get("src") or source, (), self.warnings)]
        if name == "aside" and not attributes:
            return self._aside(token)
        for styling in _STYLING if name not in VERBATIM_TAGS else ():
            attributes.pop(styling, None)
        return super().tag(token)

    def _aside(self, token: BlockToken) -> list[Block]:
        """Notion's markdown export starts a callout with its icon: an emoji, or an image."""
        children = token["children"]
        text = children[0]["text"].lstrip() if children and children[0]["type"] == "text" else ""
        image = FILE_TAG.match(text) if text.startswith("<img ") else None
        written = image[0] if image else next(iter(text.split(maxsplit=1)), "")
        icon = file_attributes(image["attributes"]).get("src", "") if image else written
        if icon.startswith("https://") if image else is_emoji(icon):
            children[0]["text"] = text.removeprefix(written)
            token["attributes"]["icon"] = icon
        return super().tag(token)

    def _component(self, token: BlockToken) -> list[Block]:
        name, attributes = token["name"], token["attributes"]
        own = _OWN_TAG_OF.get(name, name.lower())
        title = take(attributes, "title", "label", "summary") or (attributes.get("value") if own == "tab" else None)
        if name == "CodeBlock":
            body = dedented(token["body"]).strip("\n").rstrip()
            code = literal[1] if (literal := _TEMPLATE_LITERAL.fullmatch(body)) else body
            return [self.code(rich(code), "", attributes | {"title": title or ""})]
        if name == "TOCInline":
            return [Block("table_of_contents")]
        if alert_props(name):
            own, attributes["type"] = "callout", name
        if own in BLOCK_TAGS - VERBATIM_TAGS and token["children"]:
            kept = {key: attributes[key] for key in (*_OWN_LOOK, "heading") if key in attributes}
            kept |= {"type": attributes["type"]} if alert_props(attributes.get("type", "")) else {}
            return self._file_tag(token | {"name": own, "attributes": kept | ({"title": title} if title else {})})
        if own in VERBATIM_TAGS and attributes.keys() & {"src", "url"} and "={" not in token["raw"]:
            return self._file_tag(token | {"name": own})
        if not token["children"]:
            self.warnings.add(COMPONENTS_AS_CODE, f"<{name}>")
            return [Block("code", rich(token["raw"]), {"language": "html"})]
        self.warnings.add(COMPONENTS_UNWRAPPED, f"<{name}>")
        return [*self._lead(title, take(attributes, "href", "to")), *self.parts(token["children"])]

    def _lead(self, title: str | None, target: str | None) -> list[Block]:
        """A card's title, as a paragraph above its content."""
        if not (label := title or target):
            return []
        link = next((span.link for span in self.text(element("a", {"href": target}, "link"))[0]), None)
        return [Block("paragraph", merged([Span(label, bold=True, link=link)]))]


def _source_in(player: str) -> str | None:
    start = _SOURCE_TAG.search(player)
    source = FILE_TAG.match(player, start.start()) if start else None
    return file_attributes(source["attributes"]).get("src") if source else None

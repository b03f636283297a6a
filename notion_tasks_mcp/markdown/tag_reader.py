"""Block tags as blocks."""

import re
from collections.abc import Iterable, Iterator

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, MEDIA, Block
from notion_tasks_mcp.document.richtext import Json, RichText, Span, merged, rich
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.ids import is_short_ref, parse_link
from notion_tasks_mcp.markdown.appearance import alert_props, read_icon
from notion_tasks_mcp.markdown.block_syntax import BlockToken
from notion_tasks_mcp.markdown.builder import Builder
from notion_tasks_mcp.markdown.entities import decode_entities
from notion_tasks_mcp.markdown.inline_reader import read_fragment
from notion_tasks_mcp.markdown.languages import language_of_class
from notion_tasks_mcp.markdown.limits import MAX_TABLE_WIDTH, check_table_width
from notion_tasks_mcp.markdown.media import linked_block
from notion_tasks_mcp.markdown.source import dedented
from notion_tasks_mcp.markdown.structure import TAB_LABEL, columns_of, lines_of_text, table_of, tabs_of, with_text
from notion_tasks_mcp.markdown.tags import (
    AS_IS,
    HEADING_TAGS,
    LINKED_TAGS,
    TAG,
    VERBATIM_TAGS,
    WRAPPER_TAGS,
    Attributes,
    read_attributes,
    take,
    take_flag,
)

_NUMBER = re.compile(r"[0-9]{0,9}\.?[0-9]{1,30}(?:e-[0-9]{1,3})?")
_TARGET = ("src", "source", "url", "href", "path")
_VIEW_ATTRIBUTES = {
    "database": ("database", "db", "source"),
    "type": ("type", "layout"),
    "name": ("name", "title"),
    "where": ("where", "filter"),
    "sort": ("sort", "sorts", "sort-by", "order-by"),
    "groupBy": ("group-by", "groupby", "group"),
    "date": ("date",),
    "endDate": ("end-date",),
    "columns": ("columns", "properties", "show"),
    "chart": ("chart", "chart-type"),
    "x": ("x", "x-axis"),
    "y": ("y", "y-axis", "value"),
    "stackBy": ("stack-by",),
}
_PRESENTATIONAL = frozenset(("class", "id", "style", "align", "open", "width", "height", "controls", "scope"))


class TagReader(Builder):
    def tag(self, token: BlockToken) -> list[Block]:
        attributes: Attributes = token["attributes"]
        is_unreadable = take(attributes, "note") is not None
        blocks = self._container(token) if token["name"] not in VERBATIM_TAGS else self._leaf(token)
        if blocks and is_unreadable:
            blocks[0].unreadable = True
        self._warn_of_ignored(token)
        return blocks

    def _warn_of_ignored(self, token: BlockToken) -> None:
        for name in token["attributes"]:
            if name not in _PRESENTATIONAL:
                self.warnings.add("Attributes that do not apply were ignored", f"<{token['name']} {name}>")

    def _container(self, token: BlockToken) -> list[Block]:
        name, attributes, children = token["name"], token["attributes"], token["children"]
        if name in HEADING_TAGS:
            text, displaced = lines_of_text(self.blocks(children))
            return [Block(self.heading_type(int(name[1])), text, self.color(attributes)), *displaced]
        match name:
            case "p":
                content = self.blocks(children)
                paragraph = with_text(Block("paragraph", props=self._look(attributes)), content)
                only_wraps_blocks = bool(content) and paragraph.children is content
                return content if only_wraps_blocks else [paragraph]
            case "quote" | "blockquote":
                return [with_text(Block("quote", props=self.color(attributes)), self.blocks(children))]
            case "callout" | "aside":
                preset = alert_props(attributes.get("type", "")) or {}
                if preset:
                    del attributes["type"]
                return [with_text(Block("callout", props=preset | self._look(attributes)), self._titled(token))]
            case "toggle" | "details":
                return [self._toggle(token)]
            case "ul" | "ol":
                return self._list(token)
            case "li" | "todo":
                return [self._list_item(token, "to_do" if name == "todo" else "bulleted_list_item")]
            case "table":
                return self._html_table(token)
            case "tr":
                return self._html_table(token | {"attributes": {}, "children": [token]})
            case "columns" | "column-list":
                return columns_of(self.parts(children), self.warnings, as_is=take_flag(attributes, AS_IS))
            case "column":
                ratio = _number(take(attributes, "ratio", "width-ratio", "width"))
                content = self.blocks(children) or ([] if take_flag(attributes, AS_IS) else [Block("paragraph")])
                return [Block("column", props={"width_ratio": ratio} if ratio else {}, children=content)]
            case "tabs":
                tabs = tabs_of(self.parts(children), self.warnings)
                tabs.children = tabs.children or ([] if take_flag(attributes, AS_IS) else [Block("paragraph")])
                return [tabs]
            case "tab":
                return [with_text(Block(TAB_LABEL, props=self._look(attributes)), self._titled(token))]
            case "synced-block" | "synced-block-reference":
                return [self._synced(token)]
            case "unknown" | "template" | "meeting-notes":
                return [self._reference(token)]
            case "hr" | "breadcrumb":
                return [Block("divider" if name == "hr" else name), *self.blocks(children)]
            case "table-of-contents":
                return [Block("table_of_contents", props=self.color(attributes)), *self.blocks(children)]
            case "empty-block":
                return self.blocks(children) or [Block("paragraph")]
        return self.parts(children)

    def _leaf(self, token: BlockToken) -> list[Block]:
        name, attributes, body = token["name"], token["attributes"], token["body"]
        if name in LINKED_TAGS:
            caption, images = self.text(body)
            caption = caption or rich(take(attributes, "caption", "alt") or "")
            return [self._linked(token, caption), *images]
        words = decode_entities(body.strip(" \t\n"))
        match name:
            case "equation":
                return [Block("equation", props={"expression": words})]
            case "code-block":
                return [self.code(read_fragment(body.strip("\n"), self.warnings), "", attributes)]
            case "pre":
                return [self._preformatted(body, attributes)]
            case "link-preview":
                url = take(attributes, "url")
                return [Block("link_preview", props={} if url is None else {"url": url}, ref=_ref(token))]
            case "view":
                return [_view(attributes, words)]
            case "page" | "database" if "ref" in attributes:
                return [Block(f"child_{name}", props={"title": words}, ref=_ref(token))]
        if take_flag(attributes, AS_IS):
            return [Block("link_to_page")]
        kind = next((kind for kind in ("comment", "database", "page") if kind in attributes), None)
        written = take(attributes, kind or "url", "id", "href", "ref") or ""
        target = written if kind != "comment" and is_short_ref(written) else _id(token, written)
        kind = kind or ("database" if name == "database" else "page")
        return [Block("link_to_page", props={f"{kind}_id": target})]

    def _look(self, attributes: Attributes) -> Json:
        """The colour and the icon, as a block's settings."""
        icon = read_icon(take(attributes, "icon", "emoji") or "", self.warnings)
        return self.color(attributes) | ({"icon": icon} if icon else {})

    def _titled(self, token: BlockToken) -> list[Block]:
        """The content of a tag, led by its title if an attribute holds that."""
        title = take(token["attributes"], "title", "label", "summary")
        lead = [] if title is None else [Block("paragraph", read_fragment(title, self.warnings))]
        return lead + self.blocks(token["children"])

    def _toggle(self, token: BlockToken) -> Block:
        attributes, children = token["attributes"], token["children"]
        toggle = Block("toggle", props=self.color(attributes))
        level = (take(attributes, "heading", "level") or "")[-1:]
        has_summary = bool(children) and children[0].get("name") == "summary"
        content = self._titled(token)
        if has_summary and not children[0]["children"]:
            content.insert(0, Block("paragraph"))
        if content and (first := content[0]).heading_level and not first.children:
            level, toggle.props = level or str(first.heading_level), first.props | toggle.props
            content[0] = Block("paragraph", first.text)
        if level and level in "123456":
            toggle.type = self.heading_type(int(level))
            toggle.props["is_toggleable"] = True
        return with_text(toggle, content)

    def _list(self, token: BlockToken) -> list[Block]:
        kind = "numbered_list_item" if token["name"] == "ol" else "bulleted_list_item"
        items: list[Block] = []
        for child in token["children"]:
            if child.get("name") == "li":
                items.append(self._list_item(child, kind))
            elif items and items[-1].type == kind and child.get("name") in ("ul", "ol"):
                items[-1].children += self.blocks([child])
            else:
                items += self.blocks([child])
        start = _number(take(token["attributes"], "start"))
        if start and items and items[0].type == "numbered_list_item":
            self.number_from(int(start), items[0])
        return items

    def _list_item(self, token: BlockToken, kind: str) -> Block:
        attributes = token["attributes"]
        item = Block("to_do" if "checked" in attributes else kind, props=self.color(attributes))
        if take_flag(attributes, "checked"):
            item.props["checked"] = True
        return with_text(item, self.blocks(token["children"]), takes_look=True)

    def _html_table(self, token: BlockToken) -> list[Block]:
        attributes = token["attributes"]
        parts = list(_unwrapped(token["children"]))
        rows = [part for part in parts if part.get("name") == "tr"]
        others = self.blocks(part for part in parts if part.get("name") != "tr")
        if rows:
            table, displaced = self._table_of_rows(rows)
            others += displaced
        else:  # the tag may wrap a pipe table, to give it flags
            index = next((index for index, block in enumerate(others) if block.type == "table"), None)
            if index is None and others:
                return others
            width = min(int(_number(take(attributes, "columns")) or 1), MAX_TABLE_WIDTH)
            table = table_of([[()] * width]) if index is None else others.pop(index)
        if take_flag(attributes, AS_IS):
            table.children = [row for row in table.children if any(row.cells)]
        for name, prop in (("header-row", "has_column_header"), ("header-column", "has_row_header")):
            if name in attributes:
                table.props.pop(prop, None)
            if take_flag(attributes, name):
                table.props[prop] = True
        return [table, *others]

    def _table_of_rows(self, rows: list[BlockToken]) -> tuple[Block, list[Block]]:
        """The table for `<tr>` tags, with merged cells split; and the blocks that a cell cannot hold."""
        grid: list[list[RichText]] = []
        displaced: list[Block] = []
        headers: list[list[bool]] = []
        covered_until: dict[int, int] = {}  # by column, the row at which a cell from above ends
        for index, row in enumerate(rows):
            cells: list[RichText] = []
            for cell in row["children"]:
                while covered_until.get(len(cells), 0) > index:
                    cells.append(())
                is_cell = cell.get("name") in ("td", "th")
                text, blocks = lines_of_text(self.blocks(cell["children"] if is_cell else [cell]))
                across, down = (_span(cell, name) if is_cell else 1 for name in ("colspan", "rowspan"))
                check_table_width(len(cells) + across, row["line"])
                covered_until |= dict.fromkeys(range(len(cells), len(cells) + across), index + down)
                cells += [text, *[()] * (across - 1)]
                displaced += blocks
                if is_cell:
                    self._warn_of_ignored(cell)
            self._warn_of_ignored(row)
            grid.append(cells)
            headers.append([cell.get("name") == "th" for cell in row["children"]] or [False])
        header_row = all(headers[0][1:]) and headers[0][-1]  # the corner may be an ordinary cell
        below = headers[1:] if header_row else headers
        header_column = bool(below) and all(row[0] for row in below)
        return table_of(grid, header_row=header_row, header_column=header_column), displaced

    def _preformatted(self, body: str, attributes: Attributes) -> Block:
        inner = TAG.match(body.lstrip())
        if inner and inner["name"].lower() == "code":
            attributes |= read_attributes(inner["attributes"])
            body = body.strip()[inner.end() :].removesuffix("</code>")
        code = decode_entities(dedented(body).strip("\n").rstrip())
        return self.code(rich(code), language_of_class(attributes.get("class", "")), attributes)

    def _linked(self, token: BlockToken, caption: RichText) -> Block:
        kind, attributes = token["name"], token["attributes"]
        name = take(attributes, "name")
        if kind in MEDIA and "ref" in attributes:
            hosted: Json = {"hosted": True} | ({"name": name} if name else {})
            return Block(kind, props=hosted, caption=caption, ref=_ref(token))
        if kind in MEDIA and "upload" in attributes:
            block = Block(kind, props={"upload": _id(token, take(attributes, "upload"))}, caption=caption)
        elif take_flag(attributes, AS_IS):
            block = Block(kind, props={"url": take(attributes, *_TARGET) or ""}, caption=caption)
        else:
            block = linked_block(kind, take(attributes, *_TARGET) or "", caption, self.warnings)
        if name is not None and block.type == "file":
            block.props["name"] = name
        elif name and block.type != "paragraph":
            block.caption = merged((Span(name), Span(": " if caption else ""), *caption))
        return block

    def _synced(self, token: BlockToken) -> Block:
        attributes = token["attributes"]
        block = Block("synced_block", children=self.blocks(token["children"]), ref=take(attributes, "ref"))
        source = take(attributes, "source", "from", "synced-from", "src", "url")
        if source is not None or token["name"] == "synced-block-reference":
            block.props["synced_from"] = _id(token, source)
            if block.children and not block.ref:
                self.warnings.add("A new synced copy shows its original's content, not what is inside its tag")
        return block

    def _reference(self, token: BlockToken) -> Block:
        name, attributes = token["name"], token["attributes"]
        block = Block(name.replace("-", "_"), props=self._look(attributes), ref=_ref(token))
        content = self.blocks(token["children"])
        if name == "meeting-notes":
            block.props["title"] = take(attributes, "title") or ""
            block.children = content
            return block
        if name == "unknown":
            block.type = take(attributes, "block") or "unsupported"
            if block.type in CREATABLE_TYPES or block.type in ("query", TAB_LABEL):
                block.type = "unsupported"
            block.caption = read_fragment(take(attributes, "caption") or "", self.warnings)
            if (block_type := take(attributes, "type")) is not None:
                block.props["block_type"] = block_type
        return with_text(block, content)


def _view(attributes: Attributes, title: str) -> Block:
    ref = take(attributes, "ref")
    written = {key: take(attributes, *names) for key, names in _VIEW_ATTRIBUTES.items()}
    if unknown := [name for name in attributes if name not in _PRESENTATIONAL]:
        raise InvalidInput(f'<view> has no "{shorten(unknown[0], 30)}". It takes {", ".join(_VIEW_ATTRIBUTES)}.')
    view = ({"name": title} if title else {}) | {key: value for key, value in written.items() if value is not None}
    if not (ref or view.get("database")):
        raise InvalidInput('<view> needs the database that it shows, as in <view database="Tasks"/>.')
    return Block("child_database", view=view, ref=ref)


def _unwrapped(tokens: Iterable[BlockToken]) -> Iterator[BlockToken]:
    """The tokens, with wrappers such as `<tbody>` replaced by their content."""
    for token in tokens:
        yield from _unwrapped(token["children"]) if token.get("name") in WRAPPER_TAGS else [token]


def _number(written: str | None) -> float:
    digits = (written or "").strip().removesuffix("%")
    return float(digits) if _NUMBER.fullmatch(digits) else 0


def _span(cell: BlockToken, name: str) -> int:
    return max(int(_number(take(cell["attributes"], name))), 1)


def _ref(token: BlockToken) -> str:
    if ref := take(token["attributes"], "ref"):
        return ref
    raise InvalidInput(
        f"Line {token['line']}: <{token['name']}> stands for an existing block, so it needs the ref that getPage "
        "showed. To write the tag as text, put a backslash before it."
    )


def _id(token: BlockToken, written: str | None) -> str:
    if link := parse_link(written or ""):
        wants_block = token["name"].startswith("synced")
        return link.block if wants_block and link.block else link.id
    given = f', not "{shorten(written)}"' if written else ""
    raise InvalidInput(
        f"Line {token['line']}: <{token['name']}> needs a Notion id or URL{given}. "
        "To write the tag as text, put a backslash before it."
    )

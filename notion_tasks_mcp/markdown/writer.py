"""The block tree as markdown: plain where markdown has the means, with tags where it has not."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from notion_tasks_mcp.document.blocks import LIST_ITEMS, MEDIA, SUBPAGES, Block, short_ref
from notion_tasks_mcp.document.richtext import RichText, Span, is_writable_link, plain, rich
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.markdown.appearance import write_color, write_icon
from notion_tasks_mcp.markdown.entities import encode_body
from notion_tasks_mcp.markdown.escaping import Spot
from notion_tasks_mcp.markdown.inline_writer import backticks_around, holds_tag, write_link, write_text
from notion_tasks_mcp.markdown.languages import LANGUAGES, PLAIN_TEXT
from notion_tasks_mcp.markdown.media import path_as_target
from notion_tasks_mcp.markdown.pipe_tables import delimiter_row, join_markdown_cells
from notion_tasks_mcp.markdown.tags import AS_IS, element, write_attributes

LinkTo = Callable[[Block], str | None]

_EMPTY_PARAGRAPH = "<p/>"
_UNREADABLE_NOTE = "content not accessible"
_MAX_LIST_NUMBER = 999_999_999
_CAN_FOLLOW_TEXT = re.compile(r"(?:-|1\.) (?!<!--)")  # an empty item, or a list that starts late, would join the text
_CLOSING_HASHES = re.compile(r"(?<![^ \t])(#*)#\Z")
_UNSAFE_BETWEEN_DOLLARS = re.compile(r"\$\$|[`\r]|~~~|\n[ \t]*+\n|\A\s|\s\Z|\A\Z")


def to_markdown(
    blocks: Sequence[Block], *, ids: bool = False, link: LinkTo | None = None, in_file: bool = False
) -> str:
    """`ids` marks each block with its id. `link` may give a path to write in place of a file's or page's reference.

    `in_file` also escapes text that only a file's reader would take for syntax, such as `[[x]]`.
    """
    return "".join(_Writer(ids, link, in_file).chunks(blocks))


def markdown_chunks(blocks: Sequence[Block], *, ids: bool = False, link: LinkTo | None = None) -> list[str]:
    """One string for each block, starting with whatever separates it from the one before."""
    return list(_Writer(ids, link).chunks(blocks))


@dataclass(frozen=True)
class _Writer:
    ids: bool
    link: LinkTo | None
    in_file: bool = False

    def chunks(self, blocks: Sequence[Block]) -> Iterator[str]:
        previous = None  # the last character of the previous block's list marker; empty if it has none
        number, dot = 0, "."
        for block in blocks:
            marker = "-" if block.type in LIST_ITEMS else ""
            if block.type == "numbered_list_item":
                start = block.props.get("list_start_index")
                if previous not in (".", ")"):
                    number, dot = 0, "."
                elif start is not None:  # only another delimiter starts a new list
                    dot = ")" if dot == "." else "."
                number = min(max(number + 1 if start is None else int(start), 0), _MAX_LIST_NUMBER)
                marker = f"{number}{dot}"
            continues_list = bool(marker) and marker[-1] == previous
            gap = "\n" if continues_list else "\n\n"
            separator = "" if previous is None else gap
            yield separator + self._marked(block, self._item(block, marker) if marker else self._block(block))
            previous = marker[-1:]

    def _text(self, text: RichText, place: Spot) -> str:
        return write_text(text, place, in_file=self.in_file)

    def _link(self, label: RichText, url: str) -> str | None:
        return write_link(label, url, in_file=self.in_file)

    def _row(self, row: Block, width: int) -> str:
        cells = [self._text(cell, Spot.CELL) for cell in row.cells]
        return join_markdown_cells([*cells, *[""] * (width - len(cells))])

    def _children(self, block: Block) -> str:
        return "".join(self.chunks(block.children))

    def _marked(self, block: Block, markdown: str) -> str:
        """The markdown with the block's id in a comment, if ids were asked for."""
        if not (self.ids and block.id):
            return markdown
        mark = f"<!--{compact(block.id)}-->"
        if block.type == "table" and markdown.startswith("|"):  # its first line belongs to a row
            return f"{mark}\n{markdown}"
        first, newline, rest = markdown.partition("\n")
        return f"{first} {mark}{newline}{rest}"

    def _block(self, block: Block) -> str:
        props = block.props
        if block.heading_level:
            return self._heading(block)
        if block.type in (*MEDIA, *SUBPAGES, "bookmark", "embed"):
            return self._exported(block) or (
                _subpage(block) if block.type in SUBPAGES else _linked(block, self.in_file)
            )
        match block.type:
            case "paragraph":
                is_plain = block.text and not block.children and not _look(block)
                return self._text(block.text, Spot.LINE) if is_plain else self._titled("p", _look(block), block)
            case "quote" if not _look(block):
                return "\n".join(f"> {line}" if line else ">" for line in self._body(block, Spot.LINE).split("\n"))
            case "quote" | "callout":
                return self._titled(block.type, _look(block), block, Spot.LINE)
            case "toggle":
                return self._titled("toggle", _look(block), block)
            case "code":
                return _code(block)
            case "equation":
                return _equation(props.get("expression", ""))
            case "divider":
                return "---"
            case "table":
                return self._table(block)
            case "table_row":
                return self._row(block, 0)
            case "column_list":
                return _around("columns", _look(block) | {AS_IS: len(block.children) < 2}, self._lines(block))
            case "column":
                ratio = props.get("width_ratio", 0)
                attributes = {"ratio": ratio if 0 < ratio < 1 else None, AS_IS: not block.children}
                return _around("column", _look(block) | attributes, self._children(block))
            case "tab":
                tabs = (self._marked(tab, self._titled("tab", _look(tab), tab)) for tab in block.children)
                return _around("tabs", _look(block) | {AS_IS: not block.children}, "\n".join(tabs))
            case "table_of_contents" | "breadcrumb":
                return element(block.type.replace("_", "-"), _look(block))
            case "link_to_page":
                targets = {key[:-3]: compact(value) for key, value in props.items() if key.endswith("_id")}
                return element("link-to-page", targets or {AS_IS: True})
            case "query":
                return "{{" + str(props["sql"]) + "}}"
        return self._reference(block)

    def _reference(self, block: Block) -> str:
        props, ref, look = block.props, _ref(block), _look(block)
        match block.type:
            case "synced_block":
                source = compact(props["synced_from"]) if block.is_mirror else None
                return _around("synced-block", ref | {"source": source} | look, self._children(block))
            case "meeting_notes":
                title = props.get("title") or None
                return _around("meeting-notes", ref | {"title": title} | look, self._children(block))
            case "link_preview":
                return element("link-preview", ref | {"url": props.get("url")})
            case "template":
                return self._titled("template", ref | look, block, Spot.LINE)
        kind = {"type": props.get("block_type")} if block.type == "unsupported" else {"block": block.type}
        return self._titled("unknown", ref | kind | _caption(block) | look, block, Spot.LINE)

    def _lines(self, block: Block) -> str:
        return "\n".join(self._marked(child, self._block(child)) for child in block.children)

    def _body(self, block: Block, place: Spot) -> str:
        """A block's text as a first paragraph, and then its children."""
        text = self._text(block.text, place)
        return f"{text or _EMPTY_PARAGRAPH}\n\n{self._children(block)}" if block.children else text

    def _titled(self, name: str, attributes: Mapping[str, object], block: Block, place: Spot = Spot.TITLE) -> str:
        """A tag around a block's text and children."""
        if not block.children:
            return element(name, attributes, self._body(block, place))
        child_could_pass_for_text = place is not Spot.LINE or block.children[0].type == "paragraph"
        if block.text or child_could_pass_for_text:
            return element(name, attributes, self._body(block, place) + "\n")
        return _around(name, attributes, self._children(block))

    def _heading(self, block: Block) -> str:
        level = block.heading_level or 1
        if block.props.get("is_toggleable"):
            return self._titled("toggle", {"heading": f"h{level}"} | _look(block), block)
        text = self._text(block.text, Spot.TITLE)
        if _look(block):
            return element(f"h{level}", _look(block), text)
        return "#" * level + (" " + _CLOSING_HASHES.sub(r"\1\\#", text) if text else "")

    def _item(self, block: Block, marker: str) -> str:
        if look := _look(block):
            text = element("p", look, self._text(block.text, Spot.TITLE))
        else:
            text = self._text(block.text, Spot.LINE)
        if block.children and not text:
            text = _EMPTY_PARAGRAPH
        box = ("[x]" if block.props.get("checked") else "[ ]") if block.type == "to_do" else ""
        first = " ".join(filter(None, (marker, box, text)))
        if not block.children:
            return first
        children = self._children(block)
        indent = " " * (len(marker) + 1)
        gap = "\n" if _CAN_FOLLOW_TEXT.match(children) else "\n\n"
        return first + gap + "\n".join(line and indent + line for line in children.split("\n"))

    def _table(self, block: Block) -> str:
        rows, has_header = block.children, bool(block.props.get("has_column_header"))
        width = max([block.props.get("table_width", 1), *(len(row.cells) for row in rows)])
        attributes = _look(block) | {"header-column": bool(block.props.get("has_row_header"))}
        if not rows:
            return element("table", attributes | {"header-row": has_header, "columns": width, AS_IS: True})
        lines = [self._marked(row, self._row(row, width)) for row in rows]
        # GFM demands a header, so an empty one stands for none.
        if not (has_header and any(self._text(cell, Spot.CELL) for cell in rows[0].cells)):
            lines.insert(0, join_markdown_cells([""] * width))
            attributes["header-row"] = has_header
        lines.insert(1, delimiter_row(width))
        table = "\n".join(lines)
        return _around("table", attributes, f"\n{table}\n") if any(attributes.values()) else table

    def _exported(self, block: Block) -> str | None:
        """A link to the local copy of a subpage or an uploaded file, if it has one."""
        may_have_copy = block.type in SUBPAGES or block.props.get("hosted")
        path = self.link(block) if self.link and may_have_copy else None
        if not path:
            return None
        target = quote(path)
        if block.type == "image":
            return f"!{self._link(block.caption, target) or self._link(rich(plain(block.caption)), target)}"
        label = block.props.get("title") or _file_name(block) or path.rpartition("/")[2]
        return f"{self._link(rich(label), target)} {self._text(block.caption, Spot.CELL)}".rstrip(" ")


def _around(name: str, attributes: Mapping[str, object], lines: str) -> str:
    return element(name, attributes, lines and f"\n{lines}\n")


def _look(block: Block) -> dict[str, object]:
    """The attributes that any kind of block may need."""
    attributes = {
        "icon": write_icon(block.props.get("icon")),
        "color": write_color(block.props.get("color")),
        "note": block.unreadable and _UNREADABLE_NOTE,
    }
    return {name: value for name, value in attributes.items() if value}


def _ref(block: Block) -> dict[str, object]:
    return {"ref": short_ref(block.id) if block.id else block.ref}


def _caption(block: Block) -> dict[str, object]:
    return {"caption": write_text(block.caption, Spot.FRAGMENT) or None}


def _code(block: Block) -> str:
    language = block.props.get("language")
    language = language if language in LANGUAGES and language != PLAIN_TEXT else None
    code = plain(block.text)
    is_styled = any(span != Span(span.text) for span in block.text)
    if is_styled or "\r" in code:
        return element("code-block", {"language": language} | _caption(block), write_text(block.text, Spot.CELL))
    fence = backticks_around(code, 3)
    opening = fence + (language or "") + write_attributes(_caption(block))
    return "\n".join(filter(None, (opening, code, fence)))


def _equation(expression: str) -> str:
    if _UNSAFE_BETWEEN_DOLLARS.search(expression) or holds_tag(expression):
        return element("equation", {}, encode_body(expression))
    return f"$$\n{expression}\n$$"


def _subpage(block: Block) -> str:
    if block.view is not None:
        tag = element("view", {**_ref(block), **block.view})
        return re.sub(r' where="[^"]*+"', lambda where: where[0].replace("&lt;", "<"), tag)
    return element(block.object_kind, _ref(block), encode_body(block.props.get("title", "")))


def _file_name(block: Block) -> str | None:
    name: str | None = block.props.get("name")
    if name or block.type == "image":
        return name
    return unquote((block.file_url or "").partition("?")[0].rpartition("/")[2]) or None


def _linked(block: Block, in_file: bool) -> str:
    props = block.props
    name = props.get("name") if block.type == "file" else None
    attributes: dict[str, object]
    if props.get("hosted"):
        attributes = _ref(block) | {"name": _file_name(block)}
    elif "upload" in props:
        attributes = {"upload": compact(props["upload"]), "name": name}
    else:
        target = path_as_target(props["path"]) if "path" in props else props.get("url", "")
        is_usable = "path" in props or is_writable_link(target)
        is_plain_image = block.type == "image" and "://" not in plain(block.caption)  # a URL there would be a link
        if is_plain_image and is_usable and (link := write_link(block.caption, target, in_file=in_file)):
            return f"!{link}"
        attributes = {"src" if block.type in MEDIA else "url": target, "name": name, AS_IS: not is_usable}
    return element(block.type, attributes, write_text(block.caption, Spot.CELL, in_file=in_file))

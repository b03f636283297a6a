"""The HTML that Notion exports, which tells its blocks by their classes. They become the dialect's own tags."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from bs4.element import Tag

from notion_tasks_mcp.markdown.html_tree import become, classes_of
from notion_tasks_mcp.markdown.media import has_scheme, media_kind

_COLOR_CLASS = re.compile(r"(?:block-color|highlight)-([a-z]++(?:_background)?)")
_COLORED = ("p", "h1", "h2", "h3", "h4", "blockquote")
_WIDTH = re.compile(r"width: *+([0-9.]++)%")
_FONT_SIZE = re.compile(r"font-size: *+([0-9.]++)em")
_HEADING_BY_SIZE = {"1.875": "h1", "1.5": "h2", "1.25": "h3", "1.125": "h4"}
_OPTIONS = ("selected-value", "status-value")
_LISTS = ("bulleted-list", "numbered-list", "to-do-list")
_UNSAFE_IN_WIKILINK = re.compile(r"[\[\]|#]")


def take_page_header(tree: Tag) -> dict[str, Any]:
    """The title, icon, cover and properties above an exported page's body, which are removed from the tree."""
    title = tree.find("h1", class_=_has("page-title"))
    header = title.find_parent("header") if title else None
    if title is None or header is None:
        return {}
    icon, cover = header.find(class_=_has("page-header-icon")), header.find("img", class_=_has("page-cover-image"))
    values: dict[str, object] = {"title": _words(title)}
    values |= {"icon": icon and _icon_in(icon), "cover": cover and _address(cover)}
    for row in header.find_all("tr", class_=_has("property-row")):
        name, cell = row.find("th"), row.find("td")
        if name and cell:
            _clear_icons(row)
            values[_words(name)] = _property_value(classes_of(row), cell)
    description = header.find(class_=_has("page-description"))
    header.clear()
    if description and _words(description):
        header.append(description.extract())
    return {name: value for name, value in values.items() if value not in (None, "", [])}


def _property_value(kind: set[str], cell: Tag) -> object:
    if box := cell.find(class_=_has("checkbox")):
        return "checkbox-on" in classes_of(box)
    if "property-row-multi_select" in kind:
        return [_words(option) for option in cell.find_all(class_=_has("selected-value"))]
    if people := cell.find_all(class_=_has("user")):
        return list(map(_words, people))
    if "property-row-relation" in kind:
        titles = map(_words, cell.find_all("a"))
        return [title if _UNSAFE_IN_WIKILINK.search(title) else f"[[{title}]]" for title in titles]
    if "property-row-file" in kind:
        return [_address(link) for link in cell.find_all("a")]
    for line_break in cell.find_all("br"):
        line_break.string = "\n"
    text = cell.get_text().strip()
    return text.replace("@", "") if cell.find("time") else text


class NotionBlocks:
    """Is shown each node in reading order. It renames nodes in place, since taking one out of a long body is slow."""

    def __init__(self) -> None:
        self._next_number: dict[int, int] = {}  # by the node that holds a numbered list

    def mark(self, node: Tag) -> None:
        classes = classes_of(node)
        if node.name == "figure":
            _figure(node, classes)
        elif node.name == "p":
            _paragraph(node)
        elif node.name in ("ul", "ol"):
            self._list(node, classes)
        elif node.name == "nav" and "table_of_contents" in classes:
            node.clear()
            become(node, "table-of-contents", color=_color(node))
        elif node.name == "div" and "column-list" in classes:
            _columns(node)
        elif node.name == "details":
            _toggle(node)
        elif node.name in _COLORED and (color := _color(node)):
            become(node, node.name, color=color)
        elif node.name in ("mark", "span") and any(name.startswith("highlight-") for name in classes):
            _highlight(node)
        else:
            _inline(node, classes)

    def _list(self, node: Tag, classes: set[str]) -> None:
        """Each item is exported as a list of its own."""
        color = _color(node)
        for item in node.find_all("li", recursive=False) if classes & {"toggle", *_LISTS} else ():
            if "toggle" in classes and (details := item.find("details", recursive=False)):
                node.name = item.name = "div"
                details["class"] = node["class"]
                continue
            box = item.find(class_=_has("checkbox"), recursive=False)
            checked = box and str("checkbox-on" in classes_of(box))
            if box:
                box.name, box.attrs = "span", {}
            become(item, "li", checked=checked, color=color, id=node.get("id"))
        if "numbered-list" in classes and (start := str(node.get("start"))).isdecimal() and len(start) < 10:
            holder = id(next(above for above in node.parents if "display:contents" not in str(above.get("style"))))
            if self._next_number.get(holder) == int(start):
                del node["start"]
            self._next_number[holder] = int(start) + 1


def _paragraph(node: Tag) -> None:
    """What is indented under a paragraph is exported inside it, where HTML does not allow it, and so comes next."""
    below = node.next_sibling
    indented = below if isinstance(below, Tag) and below.name == "div" and "indented" in classes_of(below) else None
    is_exported = node.has_attr("id") and node.get("class") == ""
    is_empty = not _words(node) and node.find(True) is None
    if not (indented or _color(node) or (is_exported and is_empty)):
        return
    if indented and is_empty:
        node.append(Tag(name="p", attrs={"id": "", "class": ""}))
    if indented:
        node.append(indented)
    become(node, "p", color=_color(node))


def _toggle(details: Tag) -> None:
    summary = details.find("summary", recursive=False)
    style = str(summary.get("style", "")) if summary else ""
    size = _FONT_SIZE.search(style) if "font-weight:600" in style else None
    heading = _HEADING_BY_SIZE.get(size[1]) if size else None
    if summary and heading:
        del summary["style"]
    become(details, "details", heading=heading, color=_color(details))


def _columns(node: Tag) -> None:
    wrapped = (inner for child in node.find_all(True, recursive=False) for inner in (child, *child.children))
    columns = [part for part in wrapped if isinstance(part, Tag) and "column" in classes_of(part)]
    widths = [found[1] if (found := _WIDTH.search(str(column.get("style")))) else None for column in columns]
    for column, width in zip(columns, widths, strict=True):
        become(column, "column", ratio=width if len(set(widths)) > 1 else None)
    if columns:
        become(node, "columns")


def _figure(node: Tag, classes: set[str]) -> None:
    if "callout" in classes:
        first = node.find("div", recursive=False)
        has_icon = first is not None and first.find(class_=_has("icon"), recursive=False) is not None
        icon = _icon_in(first) if first and has_icon else None
        if first and has_icon:
            first.clear()
        become(node, "callout", icon=icon, color=_color(node))
    elif link := node.find("a", class_=_has("bookmark")):
        _captioned(node, "bookmark", url=link.get("href"))
    elif "image" in classes and (image := node.find("img", src=True)) and not image.get("alt"):
        _captioned(node, "image", src=image["src"])
    elif source := node.find("div", class_=_has("source"), recursive=False):
        link = source.find("a", href=True)
        target = str(link["href"]) if link else _words(source)
        kind = media_kind(target.partition("?")[0])
        if has_scheme(target):
            _captioned(node, kind or "embed", src=target)
        elif kind in ("pdf", "video", "audio"):
            _captioned(node, kind, src=target)
        else:  # the label is the file's name, which the export may have had to change; or else ends with it
            _captioned(node, "file", src=target, name=re.split("[/:]", _words(source))[-1])


def _captioned(figure: Tag, kind: str, **attributes: object) -> None:
    caption = figure.find("figcaption")
    figure.clear()
    if caption:
        caption.name = "span"
        figure.append(caption.extract())
    become(figure, kind, **attributes)


def _highlight(node: Tag) -> None:
    color = _color(node)
    node.name, node.attrs = "span", {"data-color": color} if color else {}


def _inline(node: Tag, classes: set[str]) -> None:
    is_beside_a_name = node.parent is not None and (node.parent.name == "a" or "user" in classes_of(node.parent))
    if "property-icon" in classes or ("icon" in classes and is_beside_a_name and _words(node.parent or node)):
        _blank(node)
    elif "checkbox" in classes and classes & {"checkbox-on", "checkbox-off"}:
        node.name, node.string = "span", "☑" if "checkbox-on" in classes else "☐"
    elif classes.intersection(_OPTIONS) and isinstance(node.next_sibling, Tag):
        node.append(", ")
    elif node.name == "span" and "border-bottom:0.05em solid" in str(node.get("style")):
        node.name = "u"
    elif node.name == "time" and _words(node).startswith("@"):
        _date(node)


def _date(node: Tag) -> None:
    """A time of day stays text, since the export does not say in which zone it is."""
    with suppress(ValueError):
        start, *end = (datetime.strptime(day.strip(" @"), "%B %d, %Y").date() for day in _words(node).split("→", 1))
        node.clear()
        become(node, "date", start=start, end=end[0] if end else None)


def _color(node: Tag) -> str | None:
    found = _COLOR_CLASS.search(str(node.get("class", "")))
    return found[1].replace("teal", "green") if found and not found[1].startswith("default") else None


def _icon_in(holder: Tag) -> str | None:
    if image := holder.find("img"):
        return _address(image)
    named = holder.find("span", attrs={"data-emoji": True})
    return str(named["data-emoji"]) if named else _words(holder)


def _address(node: Tag) -> str:
    address = str(node.get("src") or node.get("href") or "")
    return address if has_scheme(address) else unquote(address)


def _clear_icons(node: Tag) -> None:
    for icon in node.find_all(class_=_has("icon")):
        _blank(icon)


def _blank(node: Tag) -> None:
    node.clear()
    node.name, node.attrs = "span", {}


def _words(node: Tag) -> str:
    return " ".join(node.get_text().split())


def _has(name: str) -> Callable[[str | None], bool]:
    """For `class_`, since the tree keeps a node's classes as one string."""
    return lambda classes: classes is not None and name in classes.split()

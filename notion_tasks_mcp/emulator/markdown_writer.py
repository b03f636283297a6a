"""Blocks as Notion's v1 markdown: one block a line, children one tab deeper."""

import re

from . import envelopes, files, markdown_inline, rich_text, tree
from .block_types import HEADINGS, MEDIA
from .call import Call
from .markdown_inline import write_attributes, write_color
from .shapes import Json
from .store import DATABASE, PAGE, Draft

EMPTY_BLOCK = "<empty-block/>"
_PREFIXES = {
    "paragraph": "",
    "bulleted_list_item": "- ",
    "quote": "> ",
    **{heading: f"{'#' * level} " for level, heading in enumerate(HEADINGS, 1)},
}
# The types that the dialect can spell out. Any other is a tag with its URL.
SPELLED_OUT = frozenset(
    {*_PREFIXES, *MEDIA, "numbered_list_item", "to_do", "toggle", "callout", "code", "equation", "divider"}
    | {"table_of_contents", "table", "table_row", "column_list", "column", "tab", "synced_block", "embed"}
)


def write(call: Call, drafts: list[Draft]) -> str:
    return "\n".join(_lines(call, drafts))


def _lines(call: Call, drafts: list[Draft]) -> list[str]:
    lines, number = [], 0
    for draft in drafts:
        number = number + 1 if draft.type == "numbered_list_item" else 0
        lines += _block(call, draft, number)
    return lines


def _indented(lines: list[str]) -> list[str]:
    return [line and f"\t{line}" for line in lines]


def _element(tag: str, attributes: Json, inner: list[str]) -> list[str]:
    return [f"<{tag}{write_attributes(attributes)}>", *_indented(inner), f"</{tag}>"]


def _paragraph_line(text: str) -> str:
    """Text that would read as another type of block is escaped."""
    return re.sub(r"^(\d+(?=[.)]( |$))|(?=#+( |$)|[-+]( |$)|---+$|!\[))", r"\1\\", text) or EMPTY_BLOCK


def _block(call: Call, draft: Draft, number: int) -> list[str]:
    kind, content = draft.type, draft.content
    if kind not in SPELLED_OUT:
        return _reference(call, draft)
    text = markdown_inline.write(call, content.get("rich_text") or content.get("caption", [])).strip()
    color = {"color": write_color(content.get("color"))}
    match kind:
        case "code":
            code = rich_text.plain(call, content["rich_text"])
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
            return [f"{fence}{content['language']}", *code.split("\n"), fence]
        case "equation":
            return ["$$", *content["expression"].split("\n"), "$$"]
        case "divider":
            return ["---"]
        case "table_of_contents":
            return [f"<table_of_contents{write_attributes(color)}/>"]
        case "table":
            headers = {"header-row": content["has_column_header"], "header-column": content["has_row_header"]}
            return [f"<table{write_attributes(headers)}>", *_lines(call, draft.children), "</table>"]
        case "table_row":
            return ["<tr>", *(f"<td>{markdown_inline.write(call, cell)}</td>" for cell in content["cells"]), "</tr>"]
        case "tab":
            tabs = (_element("tab", {}, _label_and_content(call, label)) for label in draft.children)
            return _element("tabs", {}, [line for tab in tabs for line in tab])
        case "image" | "video" | "audio" | "pdf" | "file" | "embed":
            file = files.render(call, content) or {}
            url = content["url"] if kind == "embed" else file[file["type"]]["url"]
            return [f"![{text}]({url})" if kind == "image" else f'<{kind} src="{url}">{text}</{kind}>']
    children = _lines(call, draft.children)
    match kind:
        case "toggle":
            return [
                f"<details{write_attributes(color)}>",
                f"<summary>{text}</summary>",
                *_indented(children),
                "</details>",
            ]
        case "callout":
            icon = (content["icon"] or {}).get("emoji")
            return _element("callout", {"icon": icon, **color}, [_paragraph_line(text), *children])
        case "column_list" | "column":
            return _element("column" if kind == "column" else "columns", {}, children)
        case "synced_block":
            mirrored = content["synced_from"]
            block_id = mirrored["block_id"] if mirrored else draft.existing and draft.existing.id
            tag = "synced_block_reference" if mirrored else "synced_block"
            return _element(tag, {"url": block_id and envelopes.app_url(block_id)}, children)
    prefix = _PREFIXES.get(kind, f"{number}. " if number else "- [x] " if content.get("checked") else "- [ ] ")
    settings = write_attributes({"toggle": content.get("is_toggleable"), **color}).strip()
    line = f"{prefix}{text}".rstrip() if prefix else _paragraph_line(text)
    return [f"{line} {{{settings}}}" if settings else line, *_indented(children)]


def _label_and_content(call: Call, label: Draft) -> list[str]:
    return _lines(call, [Draft(label.type, label.content), *label.children])


def _reference(call: Call, draft: Draft) -> list[str]:
    node = draft.existing
    assert node is not None
    url = envelopes.app_url(node.id)
    if draft.type == "meeting_notes":
        title = markdown_inline.write(call, node.content.get("title", []))
        return _element("meeting-notes", {"url": url}, [*filter(None, [title]), *_lines(call, draft.children)])
    if draft.type not in (PAGE, DATABASE):
        return [f"<unknown{write_attributes({'url': url, 'alt': node.content.get('block_type', node.type)})}/>"]
    title = markdown_inline.escape(tree.title_text(call, node))
    if draft.type == PAGE:
        return [f'<page url="{url}">{title}</page>']
    source_url = node.sources and f"collection://{node.sources[0].id}"
    attributes = {"url": url, "inline": str(node.content["is_inline"]).lower(), "data-source-url": source_url}
    return [f"<database{write_attributes(attributes)}>{title}</database>"]

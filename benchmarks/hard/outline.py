"""A line for each block, with all that the suite's notation leaves out: colours, columns, icons and subpages.

Children are indented by two spaces. `{colour}` ends a coloured block's line, `!💡` starts a callout and `▸##` a toggle
heading. `<page Title>`, `<database Title>` and `<linked Title>` stand for what is embedded.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.hard.markup import Mention, to_runs, to_text
from benchmarks.suite.tasks.notation import Json
from benchmarks.suite.tasks.outcome import parent_of, title_of

INDENT = "  "
_PREFIXES = {
    **{f"heading_{level}": f"{'#' * level} " for level in (1, 2, 3, 4)},
    "bulleted_list_item": "- ",
    "numbered_list_item": "1. ",
    "quote": "> ",
    "toggle": "▸ ",
    "paragraph": "",
}
_KINDS = {prefix: kind for kind, prefix in _PREFIXES.items()}
_LINE = re.compile(r"(▸?#+ |- |1\. |> |▸ |\[[ x]\] |!\S* |\| |<[^>]+>$|)(.*?)(?: \{(\w+)\})?")


@dataclass(frozen=True)
class Node:
    line: str
    children: Sequence["Node"]


def to_nodes(lines: Sequence[str]) -> list[Node]:
    starts = [index for index, line in enumerate(lines) if not line.startswith(INDENT)]
    return [
        Node(lines[start], to_nodes([line.removeprefix(INDENT) for line in lines[start + 1 : end]]))
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)
    ]


def parts_of(line: str) -> tuple[str, str, str | None]:
    """The prefix, the text and the colour."""
    found = _LINE.fullmatch(line.replace("\n", " "))
    assert found
    return found[1], found[2], found[3]


def to_block(node: Node, mention: Mention) -> Json:
    """In the shape of a request, without its children."""
    prefix, text, colour = parts_of(node.line)
    if prefix == "<table>":
        return {"table": {"table_width": node.children[0].line.count("|"), "has_column_header": True}}
    if prefix.startswith("<"):
        return {prefix[1:-1]: {}}
    if prefix == "| ":
        return {"table_row": {"cells": [to_runs(cell.strip(), mention) for cell in text.split("|")]}}
    content = {"rich_text": to_runs(text, mention), "color": colour or "default"}
    if prefix.startswith("["):
        return {"to_do": content | {"checked": prefix == "[x] "}}
    if prefix.startswith("!"):
        return {"callout": content | {"icon": {"emoji": prefix[1:-1]}}}
    if prefix.startswith("▸#"):
        return {_KINDS[prefix[1:]]: content | {"is_toggleable": True}}
    return {_KINDS[prefix]: content}


def read(snapshot: Json, parent_id: str) -> Iterator[str]:
    """Empty paragraphs are left out."""
    for child_id in snapshot[parent_id]["children"]:
        yield from filter(None, [line_of(snapshot, child_id)])
        if snapshot[child_id]["object"] == "block":
            yield from (INDENT + line for line in read(snapshot, child_id))


def line_of(snapshot: Json, item_id: str) -> str:
    item = snapshot[item_id]
    if item["object"] == "database" and not item["data_sources"]:
        view = next(view for view in snapshot.values() if view["object"] == "view" and parent_of(view) == item_id)
        source = snapshot.get(view["data_source_id"])
        return f"<linked {source and title_of(source)}>"
    if item["object"] != "block":
        return f"<{item['object']} {title_of(item)}>"
    kind, content = item["type"], item[item["type"]]
    if kind == "table_row":
        return " ".join(f"| {to_text(cell)}".strip() for cell in content["cells"])
    if kind == "table" and not content["has_column_header"]:
        return "<table without header>"
    if "rich_text" not in content:
        return f"<{kind}>"
    colour = _colour(kind, content)
    text = to_text(content["rich_text"], colour)
    return _prefix(kind, content, text) + text + ("" if colour == "default" or not text else f" {{{colour}}}")


def _colour(kind: str, content: Json) -> str:
    """Colouring all of a block's text is as good as colouring the block, but for a callout's box."""
    colours = {run["annotations"]["color"] for run in content["rich_text"] if run["plain_text"].strip()}
    is_uniform = kind != "callout" and len(colours) == 1 and colours != {"default"}
    return str(colours.pop() if is_uniform else content.get("color", "default"))


def _prefix(kind: str, content: Json, text: str) -> str:
    if kind == "to_do":
        return "[x] " if content["checked"] else "[ ] "
    if kind == "callout":
        return f"!{(content['icon'] or {}).get('emoji', '')} ".replace("\N{VARIATION SELECTOR-16}", "")
    if kind == "paragraph":
        return "\\" if parts_of(text)[0] else ""
    return ("▸" if content.get("is_toggleable") else "") + _PREFIXES.get(kind, f"<{kind}> ")

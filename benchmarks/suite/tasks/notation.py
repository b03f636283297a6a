"""A line for each block, in which fixtures are written and outcomes compared.

It resembles markdown, but shares no code with any server. Children are indented by two spaces.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

Json = dict[str, Any]

_PREFIXES = {
    "heading_1": "# ",
    "heading_2": "## ",
    "heading_3": "### ",
    "heading_4": "#### ",
    "bulleted_list_item": "- ",
    "numbered_list_item": "1. ",
    "quote": "> ",
    "toggle": "▸ ",
    "callout": "💡 ",
    "paragraph": "",
}
_BOXES = {False: "[ ] ", True: "[x] "}
_MARKS = {"code": "`", "bold": "**", "italic": "_", "strikethrough": "~~", "underline": "__"}
_STYLED = re.compile(r"(\*\*.+?\*\*|`.+?`|\[[^\]]+\]\(.+?\))")
_INDENT = "  "


def lines(text: str) -> list[str]:
    return text.strip("\n").split("\n")


def to_blocks(outline: Sequence[str]) -> list[Json]:
    starts = [index for index, line in enumerate(outline) if not line.startswith(_INDENT)]
    return [
        _block(outline[start]) | {"children": to_blocks([line[len(_INDENT) :] for line in outline[start + 1 : end]])}
        for start, end in zip(starts, [*starts[1:], len(outline)], strict=False)
    ]


def _block(line: str) -> Json:
    for checked, box in _BOXES.items():
        if line.startswith(box):
            return {"to_do": {"rich_text": _runs(line.removeprefix(box)), "checked": checked}}
    kind = next(kind for kind, prefix in _PREFIXES.items() if line.startswith(prefix))
    icon = {"icon": {"emoji": "💡"}} if kind == "callout" else {}
    return {kind: {"rich_text": _runs(line.removeprefix(_PREFIXES[kind])), **icon}}


def _runs(text: str) -> list[Json]:
    return [_run(part) for part in _STYLED.split(text) if part]


def _run(part: str) -> Json:
    if link := re.fullmatch(r"\[(.+)\]\((.+)\)", part):
        return {"text": {"content": link[1], "link": {"url": link[2]}}}
    for style in ("bold", "code"):
        if part.startswith(_MARKS[style]):
            return {"text": {"content": part.strip(_MARKS[style])}, "annotations": {style: True}}
    return {"text": {"content": part}}


def to_lines(snapshot: Json, parent_id: str) -> Iterator[str]:
    """Subpages, databases and empty paragraphs are left out."""
    for block in (snapshot[child] for child in snapshot[parent_id]["children"]):
        if block["object"] == "block":
            yield from filter(None, [_line(block["type"], block[block["type"]])])
            yield from (_INDENT + line for line in to_lines(snapshot, block["id"]))


def _line(kind: str, content: Json) -> str:
    if kind == "table_row":
        return " | ".join(map(plain, content["cells"]))
    if kind == "table":
        return "<table with header>" if content["has_column_header"] else "<table>"
    text = "".join(_marked(plain(list(runs)), *style) for style, runs in groupby(content.get("rich_text", ()), _style))
    if kind == "callout":
        return f"{(content['icon'] or {}).get('emoji')} {text}"
    if kind == "paragraph":
        # Text that merely looks like a heading or a bullet must not pass for one.
        return text if "paragraph" in _block(text) else f"\\{text}"
    return (_BOXES[content["checked"]] if kind == "to_do" else _PREFIXES.get(kind, f"<{kind}>")) + text


def _style(run: Json) -> tuple[list[str], str | None]:
    return [mark for style, mark in _MARKS.items() if run["annotations"][style]], run["href"]


def _marked(text: str, marks: list[str], link: str | None) -> str:
    text = re.sub(r"(\*\*|`|\]\()", r"\\\1", text)
    text = "".join([*marks, text, *reversed(marks)])
    return f"[{text}]({link})" if link else text


def plain(runs: Sequence[Json]) -> str:
    return "".join(run["plain_text"] for run in runs)

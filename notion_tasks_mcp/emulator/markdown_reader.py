"""Read Notion's v1 markdown. It is not CommonMark: every line is a block, and indentation nests."""

import re

from . import block_requests, files, markdown_inline, rich_text, shapes
from .block_types import HEADINGS, LANGUAGES, takes_children
from .call import Call
from .errors import invalid
from .markdown_inline import ATTRIBUTES, attributes, id_in, read_color
from .shapes import Json
from .store import Draft

_CONTAINER = re.compile(
    rf"<(details|callout|columns|column|tabs|tab|synced_block|synced_block_reference|meeting-notes)({ATTRIBUTES})\s*>(.*)"
)
_LEAF = re.compile(
    rf"<(page|database|unknown|table_of_contents|file|pdf|video|audio|embed)({ATTRIBUTES})\s*(?:/>|>(.*)</\1>)"
)
_MARKER = re.compile(r"(#{1,6}|[-*+] \[[ xX]\]|[-*+]|\d+[.)]|>)(?: +|$)(.*)")
_SETTINGS = re.compile(r'(.*?)\s*(?<!\\)\{((?:\s*(?:color|toggle)="[^"]*")+)\s*\}')
_TABLE_RULE = re.compile(r"\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?")
_LANGUAGE_ALIASES = {
    "py": "python",
    "js": "javascript",
    "jsx": "javascript",
    "ts": "typescript",
    "tsx": "typescript",
    "sh": "shell",
    "yml": "yaml",
    "md": "markdown",
    "rb": "ruby",
    "rs": "rust",
    "cpp": "c++",
    "cs": "c#",
}
_MAX_DEPTH = 100


def parse(call: Call, markdown: str) -> list[Draft]:
    return _Reader(call, markdown).blocks(deeper_than=-1)


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


class _Reader:
    def __init__(self, call: Call, markdown: str) -> None:
        self.call = call
        self.lines = markdown.replace("\r\n", "\n").split("\n")[::-1]  # the next one last
        self.open_tags: list[str] = []
        self.depth = 0

    def peek(self) -> str | None:
        """The next line that is not blank, with a closing tag at its end split off."""
        while self.lines and not self.lines[-1].strip():
            self.lines.pop()
        if self.lines and self.open_tags:
            line, closing = self.lines[-1].rstrip(), f"</{self.open_tags[-1]}>"
            if line.endswith(closing) and line.strip() != closing:
                self.lines[-1:] = [closing, line.removesuffix(closing)]
        return self.lines[-1] if self.lines else None

    def blocks(self, deeper_than: int) -> list[Draft]:
        drafts: list[Draft] = []
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise invalid("The markdown is nested too deeply.")
        while (line := self.peek()) is not None and len(_indentation(line).expandtabs(4)) > deeper_than:
            if any(line.strip() == f"</{tag}>" for tag in self.open_tags):
                break
            self.lines.pop()
            drafts += self.block(line.strip(), _indentation(line))
        self.depth -= 1
        return drafts

    def draft(self, kind: str, fields: Json, children: list[Draft] | None = None) -> Draft:
        return Draft(kind, block_requests.new_content(self.call, kind, fields), children or [])

    def inline(self, text: str) -> list[Json]:
        return markdown_inline.parse(self.call, text)

    def block(self, line: str, indentation: str) -> list[Draft]:
        if fence := re.fullmatch(r"(`{3,}|~{3,})([^`]*)", line):
            code = self.verbatim(rf"{fence[1]}{fence[1][0]}*", indentation)
            language = _LANGUAGE_ALIASES.get(name := fence[2].strip().lower(), name)
            fields = {"language": language} if language in LANGUAGES else {}
            return [self.draft("code", {"rich_text": rich_text.from_text(code), **fields})]
        if line == "$$":
            return [self.draft("equation", {"expression": self.verbatim(r"\$\$", indentation)})]
        if re.fullmatch(r"-{3,}|\*{3,}|_{3,}", line):
            return [self.draft("divider", {})]
        if image := re.fullmatch(r'!\[(.*)\]\((\S+?)(?: "[^"]*")?\)', line):
            return [self.media("image", image[2], image[1])]
        if table := re.match(rf"<table({ATTRIBUTES})\s*>", line):
            return self.tagged_table(line, attributes(table[1]))
        if "|" in line and self.lines and "|" in self.lines[-1] and _TABLE_RULE.fullmatch(self.lines[-1].strip()):
            return self.pipe_table(line)
        if container := _CONTAINER.fullmatch(line):
            self.lines.append(container[3])
            return self.container(container[1], attributes(container[2]))
        if leaf := _LEAF.fullmatch(line):
            return [self.leaf(leaf[1], attributes(leaf[2]), leaf[3] or "")]
        draft, children = self.text_block(line), self.blocks(len(indentation.expandtabs(4)))
        if not takes_children(draft.type, draft.content):
            return [draft, *children]
        draft.children = children
        return [draft]

    def verbatim(self, closing: str, indentation: str) -> str:
        lines = []
        while self.lines and not re.fullmatch(closing, (line := self.lines.pop()).strip()):
            lines.append(line.removeprefix(indentation))
        return "\n".join(lines)

    def text_block(self, line: str) -> Draft:
        settings = {}
        if styled := _SETTINGS.fullmatch(line):
            line, settings = styled[1], attributes(styled[2])
        marked = _MARKER.fullmatch(line)
        marker, text = (marked[1], marked[2]) if marked else ("", re.sub(r"^<empty-block\s*/>$", "", line))
        fields: Json = {"rich_text": self.inline(text), "color": read_color(settings.get("color"))}
        if marker.startswith("#"):
            fields["is_toggleable"] = settings.get("toggle") == "true"
            return self.draft(HEADINGS[min(len(marker), len(HEADINGS)) - 1], fields)
        if marker.endswith("]"):
            return self.draft("to_do", {**fields, "checked": "[ ]" not in marker})
        other = "numbered_list_item" if marker[:1].isdigit() else "bulleted_list_item"
        return self.draft({"": "paragraph", ">": "quote"}.get(marker, other), fields)

    def media(self, kind: str, url: str, caption: str) -> Draft:
        if kind == "embed":
            return self.draft(kind, {"caption": self.inline(caption), "url": url})
        upload = files.upload_at(self.call.store, url)
        file = files.hosted(upload.id) if upload else {"type": "external", "external": {"url": url}}
        return self.draft(kind, {"caption": self.inline(caption), **file})

    def leaf(self, tag: str, given: dict[str, str], text: str) -> Draft:
        if tag == "table_of_contents":
            return self.draft(tag, {"color": read_color(given.get("color"))})
        if tag in ("page", "database", "unknown"):
            return self.reference(given)
        return self.media(tag, shapes.string(given.get("src", shapes.MISSING), f"body.markdown.{tag}.src", 1), text)

    def reference(self, given: dict[str, str]) -> Draft:
        block_id = id_in(given.get("url", ""))
        node = self.call.store.nodes.get(block_id) or self.call.block(block_id)
        return Draft("unknown", node.content, existing=node)

    def container(self, tag: str, given: dict[str, str]) -> list[Draft]:
        self.open_tags.append(tag)
        title = self.summary() if tag == "details" else []
        children = self.blocks(deeper_than=-1)
        if (self.peek() or "").strip() == f"</{tag}>":
            self.lines.pop()
        self.open_tags.pop()
        if tag in ("callout", "tab") and children and children[0].type == "paragraph":
            title, children = children[0].content["rich_text"], [*children[0].children, *children[1:]]
        text = {"rich_text": title, "color": read_color(given.get("color"))}
        match tag:
            case "callout":
                icon = {"type": "emoji", "emoji": given["icon"]} if files.is_emoji(given.get("icon", "")) else None
                return [self.draft("callout", {**text, "icon": icon}, children)]
            case "details" | "tab":
                return [self.draft("toggle" if tag == "details" else "paragraph", text, children)]
            case "meeting-notes":
                return [self.reference(given) if "url" in given else Draft("meeting_notes", {"title": []}, children)]
            case "synced_block_reference":
                original = {"type": "block_id", "block_id": id_in(given.get("url", ""))}
                return [self.draft("synced_block", {"synced_from": original})]
            case "synced_block":
                draft = self.draft(tag, {}, children)
                draft.existing = self.reference(given).existing if "url" in given else None
                return [draft]
        return [self.draft({"columns": "column_list", "tabs": "tab"}.get(tag, tag), {}, children)]

    def summary(self) -> list[Json]:
        found = re.fullmatch(r"\s*<summary>(.*?)</summary>(.*)", self.peek() or "")
        if found is None:
            return []
        self.lines[-1] = found[2]
        return self.inline(found[1])

    def tagged_table(self, markup: str, given: dict[str, str]) -> list[Draft]:
        lines = [markup]
        while self.lines and "</table>" not in lines[-1]:
            lines.append(self.lines.pop().strip())
        rows = re.findall(r"<tr\b[^>]*>(.*?)</tr>", "".join(lines))
        cells = [re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", row) for row in rows]
        return self.table(cells, given.get("header-row") == "true", given.get("header-column") == "true")

    def pipe_table(self, header: str) -> list[Draft]:
        rows = [header]
        self.lines.pop()
        while self.lines and re.search(r"(?<!\\)\|", self.lines[-1]):
            rows.append(self.lines.pop().strip())
        cells = [re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", row)) for row in rows]
        return self.table([[cell.strip() for cell in row] for row in cells], True, False)

    def table(self, cells: list[list[str]], has_column_header: bool, has_row_header: bool) -> list[Draft]:
        width = max(map(len, cells), default=0)
        padded = ([self.inline(cell) for cell in row + [""] * (width - len(row))] for row in cells)
        rows = [self.draft("table_row", {"cells": row}) for row in padded]
        fields = {"table_width": width, "has_column_header": has_column_header, "has_row_header": has_row_header}
        return [self.draft("table", fields, rows)] if width else []

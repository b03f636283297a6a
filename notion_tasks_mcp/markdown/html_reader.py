"""HTML as blocks. markdownify turns it into the dialect, with tags wherever markdown would lose something."""

import re
from collections.abc import Callable
from typing import Any

from markdownify import MarkdownConverter

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.html_cleaning import CODE, CONTAINERS, PLAYERS, clean_html
from notion_tasks_mcp.markdown.inline_writer import backticks_around
from notion_tasks_mcp.markdown.limits import checked_text
from notion_tasks_mcp.markdown.parsed import Parsed, Warnings
from notion_tasks_mcp.markdown.reader import read_body
from notion_tasks_mcp.markdown.tags import element

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def read_html(text: str) -> Parsed:
    warnings = Warnings()
    html, title = clean_html(checked_text(text), warnings)
    # The wrapper keeps Beautiful Soup from warning that short input looks like a URL or a file name.
    markdown = _Converter().convert(f"<div>{html}</div>")
    try:
        blocks = read_body(markdown, warnings)
    except InvalidInput as error:  # its line number is that of the markdown in between
        raise InvalidInput(re.sub(r"^Line \d+", "In the HTML", str(error))) from None
    return Parsed(blocks, warnings.sentences(), {"title": title} if title else {})


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _PUNCTUATION.sub(r"\\\g<0>", text)

    def get_conv_fn(self, tag_name: str) -> Callable[..., str]:
        return _convert


def _convert(node: Any, text: str, parent_tags: set[str]) -> str:
    name, attributes = node.name, node.attrs
    if name in CONTAINERS or name == "hr":
        body = text.strip(" \n")
        return _block(element(name, attributes, body and f"\n{body}\n"))
    if name in PLAYERS:
        return _block(element(PLAYERS[name], {"src": attributes.get("src", "")}))
    if name == "pre":
        code = text.strip("\n")
        fence = backticks_around(code, 3)
        return _block(f"{fence}{attributes.get('language', '')}\n{code}\n{fence}")
    if name in ("div", "[document]"):
        return _block(text.strip(" \n").removesuffix("<br/>"))
    return element("code" if name == CODE else name, attributes, text)


def _block(markdown: str) -> str:
    return f"\n\n{markdown}\n\n" if markdown else ""

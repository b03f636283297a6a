"""What stands above a page's body in markdown: a row's properties, as front matter."""

import json
import re
from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.values import type_of
from notion_tasks_mcp.rows.page_values import plain_values

_BARE = re.compile(r"[^\W_][\w .()/@+&'-]*(?<! )")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NOT_TEXT_IN_YAML = re.compile(r"[\d.+-].*|true|false|yes|no|on|off|null|y|n", re.IGNORECASE)


async def shown_values(session: Session, page: Page) -> dict[str, Any]:
    """A row's properties as plain values, the title aside."""
    if len(page.properties) < 2:
        return {}
    values = await plain_values(session, page)
    return {name: value for name, value in values.items() if type_of(page.properties[name]) != "title"}


def front_matter(values: Mapping[str, Any]) -> str:
    lines = [f"{_yaml(name)}: {_yaml(value)}" for name, value in values.items() if value not in (None, "", [])]
    return "\n".join(["---", *lines, "---", ""]) if lines else ""


def differing(given: Mapping[str, Any], shown: Mapping[str, Any]) -> dict[str, Any]:
    """The front matter that is not simply what a read showed."""
    return {key: value for key, value in given.items() if key not in shown or cell_text(value) != cell_text(shown[key])}


def as_code_block(values: Mapping[str, Any]) -> Block:
    """For front matter that has no property to go to."""
    return Block("code", rich("\n".join(f"{_yaml(k)}: {_yaml(v)}" for k, v in values.items())), {"language": "yaml"})


def _yaml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, str) and (
        _DATE.fullmatch(value) or (_BARE.fullmatch(value) and not _NOT_TEXT_IN_YAML.fullmatch(value))
    ):
        return value
    return json.dumps(value, ensure_ascii=False)

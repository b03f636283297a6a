"""The text of `notion_describe`, derived from the declarations."""

import json
from collections.abc import Sequence
from importlib import import_module

from pydantic.fields import FieldInfo

from notion_tasks_mcp.calls.declaration import Action, LongRead, Write

TOPICS = {
    "markdown": "notion_tasks_mcp.markdown",
    "sql": "notion_tasks_mcp.sql.guide",
    "templates": "notion_tasks_mcp.drafting.templates.guide",
    "edits": "notion_tasks_mcp.editing.guide",
}
_COMMON = (*LongRead.model_fields, *Write.model_fields)
_PLACE = ("after", "before")


def fields_of(action: Action) -> dict[str, FieldInfo]:
    """By canonical name, with those that many actions share last."""
    fields = sorted(action.arguments.model_fields.items(), key=lambda item: (item[0] in _COMMON, item[0] in _PLACE))
    return {field.alias or name: field for name, field in fields if name not in ("for_each", "fresh")}


def signature(action: Action) -> str:
    names = [name if field.is_required() else f"{name}?" for name, field in fields_of(action).items()]
    return f"{action.name}({', '.join(names)})"


def example(action: Action) -> str:
    return json.dumps(action.example, ensure_ascii=False, separators=(",", ":"))


def usage(action: Action) -> str:
    """The end of an error about arguments."""
    return f"{signature(action)}\nExample: {example(action)}"


def describe_action(action: Action) -> str:
    lines = [f"{signature(action)} on notion_{'write' if action.writes else 'read'}", action.doc]
    for name, field in fields_of(action).items():
        if field.description:
            is_plain = field.is_required() or field.default in (None, False, [], {}, "")
            default = "" if is_plain else f" (default {json.dumps(field.default)})"
            lines.append(f"- {name}: {field.description}{default}")
    return "\n".join([*lines, f"Example: {example(action)}"])


def describe_topic(topic: str) -> str:
    return str(import_module(TOPICS[topic]).GUIDE).strip()


def index(actions: Sequence[Action]) -> str:
    lines = []
    for tool, writes in (("notion_read", False), ("notion_write (each takes dryRun and forEach)", True)):
        if group := [action for action in actions if action.writes == writes]:
            lines += [f"# {tool}", *(f"{action.name}: {action.summary}" for action in group)]
    return "\n".join([*lines, f"Describe any of these, or a topic: {', '.join(TOPICS)}."])

"""YAML front matter, read into plain values without YAML's surprises (`007`, `no`, `1:30`)."""

import re
from typing import Any

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.limits import MAX_DEPTH, MAX_FRONT_MATTER
from notion_tasks_mcp.markdown.parsed import Warnings

# A blank line after the opening dashes makes them a divider, and the writer always puts one there.
_FENCED = re.compile(r"\n*+---[ \t]*+\n(?![ \t]*+\n)(.*?\n)(?:---|\.\.\.)[ \t]*+(?:\n|\Z)", re.DOTALL)
_STARTS_WITH_KEY = re.compile(r"(?:#.*+\n)*+[\w\"'][^\n:]*+:\s")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_SPACED_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}


def split_front_matter(text: str, warnings: Warnings) -> tuple[dict[str, Any], int]:
    """The front matter's values, and where the body starts."""
    fenced = _FENCED.match(text)
    if not fenced or not _STARTS_WITH_KEY.match(fenced[1]):
        return {}, 0
    if len(fenced[1]) > MAX_FRONT_MATTER:
        raise InvalidInput(f"Line 1: the front matter is longer than {MAX_FRONT_MATTER:,} characters.")
    values = _load(fenced[1])
    if not isinstance(values, dict):
        warnings.add("The front matter is not valid YAML, so it stays in the body")
        return {}, 0
    return values, fenced.end()


def _load(source: str) -> object:
    import yaml

    def plain_value(node: yaml.Node) -> object:
        if isinstance(node, yaml.MappingNode):
            return {str(key.value): plain_value(value) for key, value in node.value}
        if isinstance(node, yaml.SequenceNode):
            return [plain_value(item) for item in node.value]
        return node.value if getattr(node, "style", None) else _unquoted(node.value)

    try:
        depth = 0
        for event in yaml.parse(source, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InvalidInput(f"Line 1: the front matter is nested more than {MAX_DEPTH} levels deep.")
            if isinstance(event, yaml.AliasEvent):  # a few of these can stand for gigabytes
                raise InvalidInput(f"Line 1: the front matter uses the YAML alias *{event.anchor}. Write its value.")
        root = yaml.compose(source, yaml.BaseLoader)
        return root and plain_value(root)
    except (yaml.YAMLError, ValueError, OverflowError):
        return None


def _unquoted(text: str) -> object:
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    if timestamp := _SPACED_TIMESTAMP.fullmatch(text):
        return timestamp.expand(r"\1T\2\3")
    return _CONSTANTS.get(text.lower(), text)

"""YAML front matter, read into plain values without YAML's surprises (`007`, `no`, `1:30`)."""

import json
import re
from typing import Any

import yaml

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.limits import MAX_BLOCK_DEPTH, MAX_FRONT_MATTER
from notion_tasks_mcp.markdown.parsed import Warnings

# A blank line after the opening dashes makes them a divider, and the writer always puts one there.
_FENCED = re.compile(r"\n*+---[ \t]*+\n(?![ \t]*+\n)(.*?\n)(?:---|\.\.\.)[ \t]*+(?:\n|\Z)", re.DOTALL)
_STARTS_WITH_KEY = re.compile(r"(?:#.*+\n)*+[\w\"'][^\n:]*+:\s")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_SPACED_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?")
# A template's `{{date}}` and a wikilink's `[[Note]]` are meant as text, though YAML reads them as collections.
_BRACKETED_TEXT = re.compile(r"\{\{.*\}\}|\[\[[^\[\]]*+\]\]", re.DOTALL)
_BRACKETED_VALUE = re.compile(r"^( *+(?:- ++|[^\s:][^\n:]*+: ++))((?:\{\{|\{%|!?\[\[).*+)$", re.MULTILINE)
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}


def split_front_matter(text: str, warnings: Warnings) -> tuple[dict[str, Any], int]:
    """The front matter's values, and where the body starts."""
    source, body_start = front_matter_source(text)
    if not source:
        return {}, 0
    if len(source) > MAX_FRONT_MATTER:
        raise InvalidInput(f"Line 1: the front matter is longer than {MAX_FRONT_MATTER:,} characters.")
    values = _load(source) or _load(_BRACKETED_VALUE.sub(_with_value_quoted, source))
    if not isinstance(values, dict):
        warnings.add("The front matter is not valid YAML, so it stays in the body")
        return {}, 0
    return values, body_start


def front_matter_source(text: str) -> tuple[str, int]:
    """What stands between the dashes, valid or not, and where the body starts."""
    fenced = _FENCED.match(text)
    return (fenced[1], fenced.end()) if fenced and _STARTS_WITH_KEY.match(fenced[1]) else ("", 0)


def _with_value_quoted(line: re.Match[str]) -> str:
    return line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False)


def _load(source: str) -> object:
    """The YAML's value, or None if it is not valid. `yaml.safe_load` would read `007` as 7 and `no` as false."""
    try:
        _check_bounds(source)
        root = yaml.compose(source, yaml.BaseLoader)
        return root and _plain_value(root, source)
    except (yaml.YAMLError, ValueError, OverflowError):
        return None


def _check_bounds(source: str) -> None:
    depth = 0
    for event in yaml.parse(source, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):  # a few of these can stand for gigabytes
            raise InvalidInput(f"Line 1: the front matter uses the YAML alias *{event.anchor}. Write its value.")
        if depth > MAX_BLOCK_DEPTH:
            raise InvalidInput(f"Line 1: the front matter is nested more than {MAX_BLOCK_DEPTH} levels deep.")


def _plain_value(node: yaml.Node, source: str) -> object:
    if isinstance(node, yaml.CollectionNode) and _BRACKETED_TEXT.fullmatch(written := _as_written(node, source)):
        return written
    if isinstance(node, yaml.MappingNode):
        return {_key(key, source): _plain_value(value, source) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_plain_value(item, source) for item in node.value]
    is_quoted = isinstance(node, yaml.ScalarNode) and node.style
    return node.value if is_quoted else _unquoted(node.value)


def _key(node: yaml.Node, source: str) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else _as_written(node, source)


def _as_written(node: yaml.Node, source: str) -> str:
    return source[node.start_mark.index : node.end_mark.index]


def _unquoted(text: str) -> object:
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    if timestamp := _SPACED_TIMESTAMP.fullmatch(text):
        return timestamp.expand(r"\1T\2\3")
    return _CONSTANTS.get(text.lower(), text)

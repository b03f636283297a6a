"""Reads JSON and TOML as editors, shells and `curl` save them."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from notion_tasks_mcp.errors import InvalidInput

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_EVENT_STREAM_FRAMING = re.compile(r"^(?:data:|(?:event|id|retry)?:.*)", re.MULTILINE)
_CODE_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
_NOT_SPACE = re.compile(r"\S")


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    try:
        # Windows PowerShell redirects output as UTF-16.
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 or UTF-16 text; save it as UTF-8") from None


def read_documents(path: Path) -> list[Any]:
    """Every top-level value: one for most files, several for JSON Lines or a saved event stream."""
    text = _CODE_FENCE.sub("", read_text(path))
    try:
        documents = [tomllib.loads(text)] if path.suffix.lower() == ".toml" else _json_values(text)
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}") from None
    except json.JSONDecodeError as error:
        raise InvalidInput(f"{path} is not valid JSON: {error.msg} (line {error.lineno})") from None
    except RecursionError:
        raise InvalidInput(f"{path} is nested too deeply to read") from None
    if not documents:
        raise InvalidInput(f"{path} is empty")
    return documents


def _json_values(text: str) -> list[Any]:
    if _EVENT_STREAM_FRAMING.match(text.lstrip()):
        text = _EVENT_STREAM_FRAMING.sub("", text)
    for noise in (_COMMENT, _TRAILING_COMMA):
        # Line breaks stay, so that an error names the right line.
        text = noise.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    decoder = json.JSONDecoder()
    values: list[Any] = []
    end = 0
    while start := _NOT_SPACE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values.append(value)
    return values

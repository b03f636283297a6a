"""Reads JSON and TOML as editors, shells and `curl` save them."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.text.decoding import decode_text
from notion_tasks_mcp.text.lenient_json import json_values

_EVENT_STREAM_FRAMING = re.compile(r"^(?:data:|(?:event|id|retry)?:.*)", re.MULTILINE)
_CODE_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    with suppress(InvalidInput):
        decoded = decode_text(data)
        # A guessed code page would change the counts, and nothing here could correct it.
        if decoded.is_unicode:
            return decoded.text
    raise InvalidInput(f"{path} is not UTF-8 or UTF-16 text; save it as UTF-8")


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
    return json_values(text, json.JSONDecoder())

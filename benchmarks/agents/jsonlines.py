"""Reads what other programs wrote, which may be cut short or not JSON at all."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def as_object(value: Any) -> Json:
    """An object, or the JSON text of one. Anything else reads as empty."""
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def objects_in(text: str) -> list[Json]:
    # Not splitlines(), which also cuts at separators that JSON strings may hold.
    return [found for line in text.split("\n") if (found := as_object(line))]

"""Edits that several solutions make."""

from typing import Any


def swap(old: str, new: str) -> dict[str, Any]:
    return {"op": "replace", "find": old, "markdown": new, "all": True}

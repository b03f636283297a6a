"""Steps as the journal's JSON, and the filling in of ids."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any
from uuid import UUID

from anyio.lowlevel import checkpoint
from pydantic import TypeAdapter

from notion_tasks_mcp.changes.records import About
from notion_tasks_mcp.changes.steps import STEP_TYPES, Step
from notion_tasks_mcp.ids import PLACEHOLDER_PREFIX, compact

PLACEHOLDER = re.compile(
    rf"{PLACEHOLDER_PREFIX}-[0-9a-f]{{4}}-[0-9a-f]{{12}}|{compact(PLACEHOLDER_PREFIX)}[0-9a-f]{{16}}"
)
# A long plan lets other calls run after each so many steps that it encodes or decodes.
STEPS_BETWEEN_PAUSES = 100
LEFT_ALONE_KEY = '"left_alone":'
_TRANSIENT_FIELDS = ("file_url", "ref", "view")
_TEXT_KEYS = ("text", "content", "title", "name", "expression")


def encode(step: Step) -> str:
    return json.dumps({"step": type(step).__name__, **_set_fields(step)}, default=_set_fields, separators=(",", ":"))


async def encode_all(steps: Sequence[Step]) -> list[str]:
    texts = []
    for step in steps:
        texts.append(encode(step))
        if len(texts) % STEPS_BETWEEN_PAUSES == 0:
            await checkpoint()
    return texts


def decode(text: str, ids: Mapping[str, str], renamed: Mapping[str, str] | None = None) -> Step:
    """`ids` fills placeholders; `renamed` follows what an undo has rebuilt under a new id."""
    data = json.loads(fill_ids(text, ids))
    if renamed:
        data = _follow(data, renamed)
    step: Step = _adapter(STEP_TYPES[data.pop("step")]).validate_python(data)
    return step


def has_remarks(text: str) -> bool:
    """A quick test, which spares decoding thousands of steps that went as planned."""
    return '"remarks":' in text or LEFT_ALONE_KEY in text


def encode_about(about: About) -> str:
    return json.dumps(vars(about), default=vars)


def decode_about(text: str) -> About:
    about: About = _adapter(About).validate_python(json.loads(text))
    return about


def fill_ids(text: str, ids: Mapping[str, str]) -> str:
    """Replace each known placeholder, dashed or compact as it was written."""

    def real(found: re.Match[str]) -> str:
        if "-" in found[0]:
            return json.dumps(ids.get(found[0], found[0]))[1:-1]
        return compact(ids.get(str(UUID(found[0])), found[0]))

    return PLACEHOLDER.sub(real, text)


def _set_fields(value: Any) -> dict[str, Any]:
    assert is_dataclass(value)
    pairs = ((field, getattr(value, field.name)) for field in fields(value) if field.name not in _TRANSIENT_FIELDS)
    return {
        field.name: held
        for field, held in pairs
        if held != (field.default if field.default_factory is MISSING else field.default_factory())
    }


def _follow(value: Any, renamed: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        is_text = {key for key in _TEXT_KEYS if isinstance(value.get(key), str)}
        return {key: held if key in is_text else _follow(held, renamed) for key, held in value.items()}
    if isinstance(value, list):
        return [_follow(held, renamed) for held in value]
    while isinstance(value, str) and value in renamed:
        value = renamed[value]
    return value


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)

"""`$1` in a batch: what an earlier step created. It is read only where it cannot be a price."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.rows.visible_schema import schema_of

EARLIER = re.compile(r"\$(\d{1,3})")
_NAMING_KEYS = ("page", "pages", "parent", "into", "database", "template", "under", "toPage")
_TEXT_KEYS = ("values", "rows", "variables", "table")
_IN_A_TAG = re.compile(
    r"""(?<![`\\])(<(?:mention|link-to-page|view)\s[^<>]{0,200}?\b(?:url|page|database)=["'])(\$\d{1,3})(?=["'])"""
)


def names_in(value: Any, naming: bool = False) -> Iterator[str]:
    """The pages and databases that the arguments name."""
    if isinstance(value, dict):
        for key in value.keys() - set(_TEXT_KEYS):
            yield from names_in(value[key], key in _NAMING_KEYS)
    elif isinstance(value, list):
        for item in value:
            yield from names_in(item, naming)
    elif naming and isinstance(value, str):
        yield value


def may_need_earlier(params: Mapping[str, Any]) -> bool:
    """Whether a value or a tag holds something like `$1`."""
    return _holds_earlier([params.get("values"), params.get("rows")]) or _IN_A_TAG.search(str(params)) is not None


async def with_ids(ctx: Context, params: dict[str, Any], results: Sequence[Result]) -> dict[str, Any]:
    filled: dict[str, Any] = _in_names(params, results)
    for key in ("values", "rows"):
        if results and _holds_earlier(filled.get(key)) and (source := await _source_written_to(ctx.fresh(), filled)):
            schema = await schema_of(ctx.fresh(), source)
            given = filled[key] if isinstance(filled[key], list) else [filled[key]]
            rows = []
            for row in given:
                fields = {name: schema.find(name.rstrip("+- ")) for name in row} if isinstance(row, dict) else {}
                related = [name for name, field in fields.items() if field and field.type == "relation"]
                ids = {name: _in_names(row[name], results, "page") for name in related}
                rows.append(row | ids if ids else row)
            filled[key] = rows if isinstance(filled[key], list) else rows[0]
    return filled


def _holds_earlier(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_earlier, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and EARLIER.fullmatch(value) is not None


async def _source_written_to(ctx: Context, params: Mapping[str, Any]) -> Source | None:
    """None if the name is yet to be filled in, or wrong, which the step itself will say."""
    try:
        if name := params.get("database") or params.get("parent"):
            return await ctx.objects.source_under(await ctx.names.parent(name))
        return await ctx.objects.source_of(await ctx.names.page(params.get("page") or params["pages"][0]))
    except InvalidInput:
        return None


def _in_names(value: Any, results: Sequence[Result], key: str = "") -> Any:
    naming = key in _NAMING_KEYS
    if isinstance(value, dict):
        return {k: v if k in _TEXT_KEYS else _in_names(v, results, k) for k, v in value.items()}
    if isinstance(value, list):
        filled = [_in_names(item, results, key) for item in value]
        return [name for item in filled for name in (item if isinstance(item, list) else [item])] if naming else filled
    if key in ("markdown", "text") and isinstance(value, str):
        return _IN_A_TAG.sub(lambda tag: f"{tag[1]}{_made(tag[2], results)[0]}", value)
    if not (naming and isinstance(value, str) and EARLIER.fullmatch(value)):
        return value
    made = _made(value, results)
    return made[0] if len(made) == 1 else made


def _made(name: str, results: Sequence[Result]) -> list[str]:
    number = int(name[1:])
    if not 0 < number <= len(results):
        raise InvalidInput(f"{name} is not an earlier step.")
    data = results[number - 1].data
    if not (data.get("id") or data.get("ids")):
        raise InvalidInput(f"{name} names nothing: step {number} created nothing.")
    return [data["id"]] if data.get("id") else list(data["ids"])

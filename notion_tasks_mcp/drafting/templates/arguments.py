"""Fills the templates in a write's arguments before its handler sees them, each in the way that its key calls for."""

import html
import re
from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.drafting.templates.filling import Filler
from notion_tasks_mcp.drafting.templates.scope import Scope
from notion_tasks_mcp.editing.text import Variables
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.template_syntax import pieces_in_text

BODY = "markdown"
"""The key of a row's body in `addRows`, unless the database has a property of that name."""
_MARKDOWN_KEYS = ("markdown", "text", "caption")
_SQL_KEYS = ("where", "sql", "filter")
_TARGET_KEYS = ("find", "block", "section", "through", "before", "after", "into")


async def filled_arguments(filler: Filler, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    if variables := given.get("variables"):
        _refuse_values_in_markup(given, variables, scope)
        filler.variables = {
            name: await filler.text(text, scope, runs_queries=False) for name, text in variables.items()
        }
    filled = {key: await _filled(filler, key, value, scope, given) for key, value in given.items()}
    return filled | ({"variables": filler.variables} if variables else {})


async def _filled(filler: Filler, key: str, value: Any, scope: Scope, beside: Mapping[str, Any]) -> Any:
    if key == "variables":
        return value
    if key == "values" or (key in _SQL_KEYS and isinstance(value, dict)):
        return await _plain_values(filler, value, scope)
    if key in ("rows", "table") and not isinstance(value, bool):
        return await _rows(filler, value, scope, beside.get("database"))
    if isinstance(value, list):
        return [await _filled(filler, key, item, scope, beside) for item in value]
    if isinstance(value, dict):
        return {
            await _name(filler, inner, scope): await _filled(filler, inner, item, scope, value)
            for inner, item in value.items()
        }
    return await _string(filler, key, value, scope, beside) if isinstance(value, str) else value


async def _string(filler: Filler, key: str, text: str, scope: Scope, beside: Mapping[str, Any]) -> str:
    if key in _MARKDOWN_KEYS:
        return await filler.markdown(text, scope, is_inline=key != "markdown")
    if key in _SQL_KEYS:
        return scope.bound(text)
    if key == "html":
        return await filler.text(text, scope, runs_queries=False, encode=html.escape)
    if key in _TARGET_KEYS:  # a page's own placeholder may be what is looked for
        unknown = {name: f"{{{{{name}}}}}" for name in _columns_in(text) if not scope.has(name)}
        scope = Scope({**scope.values, **unknown}) if len(unknown) < len(_columns_in(text)) else Scope()
        is_pattern = key == "find" and beside.get("regex")
        return await filler.text(text, scope, runs_queries=False, encode=re.escape if is_pattern else str)
    return await filler.text(text, scope, runs_queries=key == "title")


async def _name(filler: Filler, key: Any, scope: Scope) -> Any:
    return await filler.text(key, scope, runs_queries=False) if isinstance(key, str) else key


async def _plain_values(filler: Filler, value: Any, scope: Scope) -> Any:
    """A `{{Column}}` that is the whole value keeps its type, so that a list stays a list and nothing stays nothing."""
    if not scope.values:
        return value
    if isinstance(value, dict):
        return {await _name(filler, k, scope): await _plain_values(filler, v, scope) for k, v in value.items()}
    if isinstance(value, list):
        items = []
        for item in value:
            filled = await _plain_values(filler, item, scope)
            items += filled if isinstance(item, str) and isinstance(filled, list) else [filled]
        return items
    if not isinstance(value, str):
        return value
    if value.startswith("{{") and value.endswith("}}") and scope.has(value[2:-2]):
        return scope.value(value[2:-2])
    return await filler.text(value, scope, runs_queries=True)


async def _rows(filler: Filler, rows: Any, scope: Scope, database: str | None) -> Any:
    listed = rows if isinstance(rows, list) else [rows]
    if scope.values and any(isinstance(row, str) and _columns_in(row) for row in listed):
        raise InvalidInput("A value could break a table that is given as text. Give its rows as objects.")
    bodies = [row.get(BODY) if isinstance(row, dict) else None for row in listed]
    if not (database and isinstance(rows, list) and any(isinstance(body, str) and "{{" in body for body in bodies)):
        return await _plain_values(filler, rows, scope)
    if BODY in map(fold, (await filler.session.names.source(database)).properties):
        return await _plain_values(filler, rows, scope)
    return [
        await _plain_values(filler, row | {BODY: None}, scope) | {BODY: await filler.markdown(body, scope)}
        if isinstance(body, str)
        else await _plain_values(filler, row, scope)
        for row, body in zip(listed, bodies, strict=True)
    ]


def _columns_in(text: str) -> set[str]:
    return {piece.text for piece in pieces_in_text(text) if piece.kind == "column"}


def _refuse_values_in_markup(given: Mapping[str, Any], variables: Mapping[str, str], scope: Scope) -> None:
    """A copy puts its variables into the markdown of a `find` as they are, which is safe only for the caller's own."""
    replacements = [edit.get("markdown") or "" for edit in given.get("edits", ()) if edit.get("find")]
    for name, text in variables.items():
        is_from_the_row = any(map(scope.has, _columns_in(text))) and not scope.has(name.strip("{}"))
        if is_from_the_row and any(Variables({name: ""}).in_string(each) != each for each in replacements):
            raise InvalidInput(f"In the markdown of a find, write {text} itself, not the variable {name}.")

"""Creating and changing a database's views."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps import Create, Trash, Update
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.schema.steps import new_view
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, listing
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.objects import Item
from notion_tasks_mcp.notion.people import is_me
from notion_tasks_mcp.properties.filters import MAX_CONDITIONS, MAX_NESTING, flattened, nesting
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.result import Lasting
from notion_tasks_mcp.rows.filter_objects import as_clause, checked_filter, is_filter_object
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.linked_views import view_in_words
from notion_tasks_mcp.sql.bounded import BoundedSql
from notion_tasks_mcp.views.layouts import TYPES_TAKING, implied_type, layout_for, read_views, sorts_for
from notion_tasks_mcp.views.settings import DEFAULT_VIEW, by_property_id, differing_settings

ViewStep = Create | Update | Trash

_LAYOUT_KEYS = {*TYPES_TAKING, "configuration"}


class ViewDraft:
    """`schema` is as it will be by the time that the views are written."""

    def __init__(self, draft: Draft, database_id: str, schema: Schema, present: list[Json]) -> None:
        self._draft = draft
        self._database_id = database_id
        self._schema = schema
        self._present = present
        self._labels = Labels(draft.session)
        self._sql = BoundedSql(draft.session.shared)

    async def steps(self, given: list[Any] | Mapping[str, Any]) -> list[ViewStep]:
        """None for a view that is already as asked."""
        views = read_views(given)
        names = [fold(view["name"]) for view in views]
        if twice := [view["name"] for view in views if names.count(fold(view["name"])) > 1]:
            raise InvalidInput(f'The view "{twice[0]}" is given twice.')
        steps = [step for view in views if (step := await self._step(view))]
        removals = [step for step in steps if isinstance(step, Trash)]
        if removals and len(removals) == len(self._present) + sum(step.creates for step in steps):
            raise InvalidInput("A database keeps at least one view. Add another in the same call.")
        return sorted(steps, key=lambda step: step in removals)

    async def _step(self, view: Json) -> ViewStep | None:
        held = self._match(view.get("id") or view["name"]) or self._match(view.get("rename") or "")
        if held and view.get("remove"):
            self._draft.notes.append(Lasting(f'undo cannot bring back the view "{view["name"]}".'))
            return Trash(kind="view", id=held["id"], title=view["name"], seen=Seen.of(Item(held)))
        if held:
            return await self._update(view, held)
        if self._present and view.keys() & {"remove", "rename", "id"}:
            names = listing(other.get("name") or "Untitled" for other in self._present)
            raise InvalidInput(f'There is no view "{view["name"]}". Views: {names}.')
        settings = await self.settings_of_new(view)
        if not self._present and fold(view["name"]) == fold(DEFAULT_VIEW):
            if settings == {"name": view["name"], "type": "table", "configuration": {"type": "table"}}:
                return None
            raise InvalidInput(f'Notion makes a "{DEFAULT_VIEW}" itself. Give this view another name.')
        return new_view(self._database_id, self._schema.id, settings, [other["id"] for other in self._present])

    async def settings_of_new(self, view: Json) -> Json:
        kind = view.get("type") or implied_type(view)
        settings = {key: value for key, value in (await self._settings(view, kind, {})).items() if value}
        return {"name": view["name"], "type": kind, **settings}

    async def summary(self, steps: list[ViewStep]) -> str:
        """Such as "added view Late (board; groupBy Size)"."""
        verbs = {Create: "added", Update: "changed", Trash: "deleted"}
        named = {verb: [await self._result(s) for s in steps if isinstance(s, kind)] for kind, verb in verbs.items()}
        return "; ".join(
            f"{verb} {'views' if len(names) > 1 else 'view'} {listing(names)}" for verb, names in named.items() if names
        )

    async def _result(self, step: ViewStep) -> str:
        if isinstance(step, Trash):
            return step.title
        held = self._match(step.id) or {}
        layout = (held.get("configuration") or {}) | (step.body.get("configuration") or {})
        return await view_in_words(self._labels, self._schema, held | step.body | {"configuration": layout})

    def _match(self, name: object) -> Json | None:
        wanted = fold(str(name))
        found = [v for v in self._present if wanted in (fold(v.get("name") or "Untitled"), v["id"], compact(v["id"]))]
        if len(found) > 1:
            choices = listing(f"{view['type']} {compact(view['id'])}" for view in found)
            raise Ambiguous(f'Several views are called "{name}". Give one as id: {choices}.')
        return found[0] if found else None

    async def _update(self, view: Json, raw: Json) -> ViewStep | None:
        held = by_property_id(self._schema, raw)
        if view.get("type", held["type"]) != held["type"]:
            raise InvalidInput(
                f'The view "{view["name"]}" is a {held["type"]}, and the API cannot change that. '
                f"Add a {view['type']} under another name."
            )
        layout = held.get("configuration") or {}
        wanted = await self._settings(view, held["type"], layout) | (
            {"name": str(view["rename"])} if view.get("rename") else {}
        )
        body = {key: wanted[key] for key in differing_settings(self._schema, held, wanted)}
        if not body:
            return None
        if any("timestamp" in sort for sort in body.get("sorts") or ()):
            raise InvalidInput(
                "A view that exists sorts only by properties. Add a created_time or last_edited_time one."
            )
        before = {key: held.get(key) or None for key in body}
        if "configuration" in body:
            before["configuration"] = {key: layout.get(key) for key in body["configuration"]} | {"type": held["type"]}
        if any("timestamp" in sort for sort in before.get("sorts") or ()):
            self._draft.notes.append(Lasting(f'undo cannot bring back the old sort of "{view["name"]}".'))
            del before["sorts"]
        return Update(
            kind="view", id=held["id"], title=str(view.get("rename") or view["name"]), body=body, before=before
        )

    async def _settings(self, view: Json, kind: str, layout: Json) -> Json:
        settings: Json = {}
        if "where" in view:
            settings["filter"] = await self._filter(view["where"])
        if "sort" in view:
            settings["sorts"] = sorts_for(self._schema, view["sort"])
        if view.keys() & _LAYOUT_KEYS or not (layout or self._match(view.get("id") or view["name"])):
            settings["configuration"] = layout_for(self._schema, view, kind, layout)
        return settings

    async def _filter(self, where: Any) -> Json | None:
        if isinstance(where, str) and where.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                where = json.loads(where)
        if isinstance(where, list) and where:
            where = {"and": where}
        if where and not (isinstance(where, Mapping) and is_filter_object(where)):
            clause = as_clause(where) if isinstance(where, Mapping) else str(where)
            where = await self._sql.view_filter(self._schema, clause)
        if not where:
            return None
        checked = flattened(await self._checked(where, 0))
        if nesting(checked) > MAX_NESTING:
            raise InvalidInput("A view's filter nests AND and OR only two deep. Simplify it, or filter on a formula.")
        return checked

    async def _checked(self, node: Any, depth: int) -> Json:
        if not isinstance(node, Mapping):
            node = {"filter": node}
        for joint in ("and", "or"):
            if isinstance(parts := node.get(joint), list) and 0 < len(parts) <= MAX_CONDITIONS and depth < 10:
                return {joint: [await self._checked(part, depth + 1) for part in parts]}
        field = self._schema.find(str(node.get("property", "")))
        tests = [pair for test in node.values() if isinstance(test, Mapping) for pair in test.items()]
        if field and field.traits.holds_people and len(tests) == 1 and is_me(str(tests[0][1])):
            # In a view, "me" is whoever is looking at it.
            operator = "does_not_contain" if "not" in tests[0][0] else "contains"
            return {"property": field.id, field.type: {operator: "me"}}
        return await checked_filter(self._labels, self._schema, node)

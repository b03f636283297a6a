"""Whether every part of a request was done."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from benchmarks.hard.markup import to_text
from benchmarks.hard.matching import edited, holds, matches
from benchmarks.hard.outline import read
from benchmarks.hard.request import NewDatabase, NewPage, Request, View
from benchmarks.hard.workspace import Workspace
from benchmarks.suite.tasks.notation import Json
from benchmarks.suite.tasks.outcome import Outcome, parent_of, plain_value, require, title_of


class Fulfilment:
    def __init__(self, request: Request, workspace: Workspace, outcome: Outcome) -> None:
        self._request = request
        self._workspace = workspace
        self._outcome = outcome
        self._keys = {item_id: key for key, item_id in workspace.ids.items()}

    def require_all(self) -> None:
        request, ids, after = self._request, self._workspace.ids, self._outcome.after
        for key, edits in request.edits.items():
            self._require_body(ids[key], edited(request.site.pages[key], edits))
        for database, columns in request.columns.items():
            for name, definition in columns.items():
                self._require_column(self._workspace.sources[database], name, definition)
        for key, values in request.cells.items():
            self._require_values(ids[key], values)
        for page in request.pages:
            self._require_page(page)
        for new_database in request.databases:
            self._require_database(new_database)
        for view in request.views:
            self._require_view(view)
        require(not any(view["name"] in request.dropped_views for view in self._views()), "a view was not deleted")
        require(all(parent_of(after[ids[key]]) == ids[to] for key, to in request.moves.items()), "a page was not moved")
        require(not any(ids[key] in after for key in request.trashes), "a page is not in the trash")
        for key, words in request.comments.items():
            added = self._outcome.created(ids[key], "comment")
            require(any(holds(to_text(new["rich_text"]), words) for new in added), f'"{key}" lacks its comment')
        if isinstance(request.answer, int | float):
            self._outcome.require_number(request.answer)
        elif request.answer is not None:
            self._outcome.require_names(request.answer)

    def _require_body(self, page_id: str, expected: Iterable[str]) -> None:
        after = self._outcome.after
        require(
            matches(list(expected), list(read(after, page_id))), f'the content of "{title_of(after[page_id])}" is wrong'
        )

    def _require_values(self, page_id: str, values: Json) -> None:
        page = self._outcome.after[page_id]
        for name, value in values.items():
            held = page["properties"].get(name)
            require(held and self._value(held) == value, f'"{title_of(page)}" has the wrong "{name}"')

    def _value(self, cell: Json) -> Any:
        value = plain_value(cell)
        if cell["type"] in ("people", "relation"):
            return sorted(self._keys.get(item_id, item_id) for item_id in value)
        if cell["type"] in ("formula", "rollup"):
            value = plain_value(value)
        return round(value, 6) if isinstance(value, float) else value

    def _require_column(self, source_id: str, name: str, definition: Json | None) -> None:
        held = self._outcome.after[source_id]["properties"].get(name)
        if definition is None:
            require(held is None, f'the column "{name}" is still there')
            return
        [(kind, config)] = definition.items()
        require(held and held["type"] == kind, f'there is no {kind} column "{name}"')
        if "options" in config:
            colours = _colours(held)
            require(colours.keys() == {option["name"] for option in config["options"]}, f'"{name}" has wrong options')
            wanted = _colours(self._outcome.before[source_id]["properties"].get(name))
            wanted |= {option["name"]: option["color"] for option in config["options"] if "color" in option}
            require(all(wanted.get(option, c) == c for option, c in colours.items()), f'"{name}" has wrong colours')

    def _require_page(self, page: NewPage) -> None:
        page_id = self._outcome.new((self._workspace.ids | self._workspace.sources)[page.parent], page.title)
        self._require_body(page_id, page.body)
        self._require_values(page_id, page.values)
        icon = self._outcome.after[page_id]["icon"] or {}
        require(page.icon in (None, icon.get("emoji")), f'"{page.title}" has the wrong icon')

    def _require_database(self, database: NewDatabase) -> None:
        outcome = self._outcome
        made = outcome.after[outcome.new(self._workspace.ids[database.parent], database.title, "database")]
        require(made["is_inline"] and len(made["data_sources"]) == 1, f'"{database.title}" is not an inline database')
        source_id = made["data_sources"][0]["id"]
        kinds = {name: column["type"] for name, column in outcome.after[source_id]["properties"].items()}
        require(kinds == database.kinds, f'"{database.title}" has the wrong columns')
        outcome.require_rows(source_id, database.rows)

    def _views(self) -> list[Json]:
        return [item for item in self._outcome.after.values() if item["object"] == "view"]

    def _require_view(self, view: View) -> None:
        ids, source_id = self._workspace.ids, self._workspace.sources[view.database]
        if view.linked_on:
            linked = [database["id"] for database in self._outcome.created(ids[view.linked_on], "database")]
            found = [held for held in self._views() if parent_of(held) in linked]
        else:
            found = [
                held for held in self._views() if (parent_of(held), held["name"]) == (ids[view.database], view.name)
            ]
        label = f'the view "{view.name}"'
        require(
            [(held["type"], held["data_source_id"]) for held in found] == [(view.kind, source_id)],
            f"{label} is missing",
        )
        [held] = found
        names = {unquote(column["id"]): name for name, column in self._outcome.after[source_id]["properties"].items()}
        wanted = self._rows(f"data_sources/{source_id}/query", {"filter": view.filter} if view.filter else {})
        require(self._rows(f"views/{held['id']}/queries", {}) == wanted, f"{label} shows the wrong rows")
        if view.sort:
            sorts = [(names.get(sort.get("property")), sort["direction"]) for sort in held["sorts"] or ()]
            require(sorts[:1] == [view.sort], f"{label} is sorted wrongly")
        if view.arranged_by:
            settings = held["configuration"]
            column = settings.get("date_property_id") or (settings.get("group_by") or {}).get("property_id", "")
            require(view.arranged_by in (names.get(column), names.get(unquote(column))), f"{label} is arranged wrongly")

    def _rows(self, path: str, body: Json) -> set[str]:
        return {row["id"] for row in self._workspace.emulator.request("POST", path, body)["results"]}


def _colours(column: Json | None) -> dict[str, str]:
    return {option["name"]: option["color"] for option in column[column["type"]].get("options", ())} if column else {}

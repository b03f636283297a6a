"""Renaming and recolouring options: each is made afresh, its rows and views move over, and the old one goes."""

import json
from itertools import count

from notion_tasks_mcp.changes.steps import ChangeOptions, SwapInRow, SwapInView
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.schema.resolving import OptionChange
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, counted, listing
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.properties.definitions import MAX_OPTIONS
from notion_tasks_mcp.properties.option_swaps import Placed, swapped_value
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.properties.values import write_shape
from notion_tasks_mcp.result import Lasting
from notion_tasks_mcp.rows.holding import rows_holding
from notion_tasks_mcp.rows.views import views_showing
from notion_tasks_mcp.views.option_filters import options_filtered_on, swapped_filters

# Short enough to leave room, within an option's length, for the words that mark a stand-in.
_STAND_IN_STEM = 60


async def replace_options(draft: Draft, source: Source, schema: Schema, changes: list[OptionChange]) -> dict[str, Json]:
    """Gives, by id, the views of the data source as they will then be."""
    if not changes:
        return {}
    found = await views_showing(draft.session, source)
    if found is None:
        draft.notes.append("Notion would not list the views, so any that filters on an old option must be mended.")
    views = {view["id"]: view for view in found or ()}
    for change in changes:
        going = [each.old["name"] for each in change.replaced]
        filtering = [view for view in views.values() if options_filtered_on(view, change.field) & set(going)]
        await _require_reach(draft, change, filtering)
        rows = await rows_holding(draft.session, source.id, change.field, None, going)
        _Replacing(draft, source, change, rows, views).add_steps()
        followers = counted(len(rows), "row")
        if filtering:
            followers += f" and {counted(len(filtering), 'view')} ({listing(map(_name_of, filtering), 5)})"
        draft.plan.say("carry", f"{followers} over to the new {change.field.name} options.")
        _name_formulas(draft, schema, change)
    draft.notes.append(
        Lasting("The API can only replace an option, so trashed rows, templates and automations lose the old one.")
    )
    return views


def option_summary(changes: list[OptionChange]) -> str:
    """Such as `changed Size (S to "Small", M to blue, +XL)`."""
    parts = []
    for change in changes:
        details = [*map(str, change.replaced), *(f"+{each.name}" for each in change.added)]
        parts.append(f"{change.field.name} ({listing(details, 12)})")
    return f"changed {listing(parts, 12)}" if parts else ""


def _name_of(view: Json) -> str:
    return view.get("name") or "Untitled"


async def _require_reach(draft: Draft, change: OptionChange, views: list[Json]) -> None:
    for view in views:
        if not await draft.session.reach.holds_id("block", view["parent"]["database_id"]):
            raise NotAllowed(
                f"A linked view outside the page that this server is confined to (--root) filters on that "
                f"{change.field.name} option, and would break. Change the option in Notion's app."
            )


def _name_formulas(draft: Draft, schema: Schema, change: OptionChange) -> None:
    renamed = [each.old["name"] for each in change.replaced if each.old["name"] != each.new["name"]]
    for formula in (field for field in schema.fields if change.field in schema.inputs(field)):
        expression = formula.config.get("expression") or ""
        if quoted := [text for name in renamed if (text := json.dumps(name, ensure_ascii=False)) in expression]:
            draft.notes.append(f"The formula {formula.name} quotes {listing(quoted)}; give it a new expression.")


class _Replacing:
    """The steps for one property. It keeps the rows' values and the views as each step will find them."""

    def __init__(
        self, draft: Draft, source: Source, change: OptionChange, rows: list[Page], views: dict[str, Json]
    ) -> None:
        self._plan = draft.plan
        self._source = source
        self._change = change
        self._field = change.field
        self._rows = rows
        self._values = {row.id: write_shape(row.value(change.field)) or {} for row in rows}
        self._views = views
        self._names = change.field.options

    def add_steps(self) -> None:
        """A name can be taken only once its holder is gone, so an option that needs such a one goes by a stand-in."""
        going = {fold(each.old["name"]) for each in self._change.replaced}
        first: dict[str, Json] = {}
        second: dict[str, Json] = {}
        stand_ins: dict[str, str] = {}
        for each in self._change.replaced:
            successor, name = each.new, each.new["name"]
            if fold(name) in going:
                stand_ins[name] = stand_ins.get(name) or self._stand_in(name, list(stand_ins.values()))
                second[stand_ins[name]] = each.new
                successor = each.new | {"name": stand_ins[name]}
            first[each.old["name"]] = successor
        for successors in filter(None, (first, second)):
            self._replace(successors)
        self._change_list(adding=self._change.added)
        self._plan.touches |= {self._source.id, *self._values}

    def _stand_in(self, name: str, others: list[str]) -> str:
        taken = {fold(each) for each in (*self._names, *others)}
        choices = (f"{name[:_STAND_IN_STEM]} (changing {number})" for number in count(1))
        return next(choice for choice in choices if fold(choice) not in taken)

    def _replace(self, successors: dict[str, Json]) -> None:
        """Each successor comes right after its predecessor, so the order stays, and so does a status's default."""
        adding: dict[str, Placed] = {}
        for old, new in successors.items():
            if new["name"] not in self._names:
                adding.setdefault(new["name"], Placed(new, follows=old))
        self._change_list(adding=list(adding.values()))
        becomes = {old: new["name"] for old, new in successors.items()}
        for row in self._rows:
            self._swap_in_row(row, {old: [new] for old, new in becomes.items()})
        for view in list(self._views.values()):
            self._swap_in_view(view, becomes)
        self._change_list(removing=[Placed({"name": old}, None) for old in successors])

    def _change_list(self, adding: list[Placed] | None = None, removing: list[Placed] | None = None) -> None:
        if not (adding or removing):
            return
        step = ChangeOptions(
            kind="data_source",
            id=self._source.id,
            title=self._source.title,
            property_id=self._field.id,
            body={},
            before={},
            adding=adding or [],
            removing=removing or [],
        )
        gone = [each.name for each in step.removing]
        self._names = [name for name in self._names if name not in gone] + [each.name for each in step.adding]
        if len(self._names) > MAX_OPTIONS:
            raise InvalidInput(
                f"{self._field.name} would have {len(self._names)} options while the new stand beside the old, and "
                f"one request holds {MAX_OPTIONS}. Change fewer in a call, or use Notion's app."
            )
        self._plan.steps.append(step)

    def _swap_in_row(self, row: Page, becomes: dict[str, list[str]]) -> None:
        old, name = self._values[row.id], self._field.name
        new = self._values[row.id] = swapped_value(old, becomes)
        if new != old:
            step = SwapInRow(
                kind="page",
                id=row.id,
                title=row.title,
                source_id=row.source_id,
                property_id=self._field.id,
                becomes=becomes,
                body={"properties": {name: new}},
                before={"properties": {name: old}},
            )
            self._plan.steps.append(step)

    def _swap_in_view(self, view: Json, becomes: dict[str, str]) -> None:
        body, before = swapped_filters(view, self._field, becomes)
        if body:
            self._views[view["id"]] = view | body
            step = SwapInView(
                kind="view",
                id=view["id"],
                title=_name_of(view),
                holder=view["parent"]["database_id"],
                property_id=self._field.id,
                becomes=becomes,
                body=body,
                before=before,
            )
            self._plan.steps.append(step)

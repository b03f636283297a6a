"""The steps that put one option in another's place, since Notion can neither rename nor recolour one.

An option may be replaced twice in one change, so the state at the end does not show whether a step still stands.
Each inverse is therefore the step's mirror image, and each step is worked out again just before it is sent.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from notion_tasks_mcp.changes import schema_state
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.steps.base import ALREADY_SO, REDONE, Bound, Remark, Skip, Target, Undoing
from notion_tasks_mcp.changes.steps.update import Update
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import listing
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.definitions import MAX_OPTIONS, definition_of
from notion_tasks_mcp.properties.option_swaps import Placed, names_held, placed, swapped_value, with_placed
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import same_value, write_shape
from notion_tasks_mcp.rows.holding import holds_a_value, rows_holding
from notion_tasks_mcp.rows.views import views_showing
from notion_tasks_mcp.rows.visible_schema import carried_schema, whole_schema
from notion_tasks_mcp.views.option_filters import options_filtered_on, swapped_filters


@dataclass(kw_only=True)
class _OptionStep(Update):
    property_id: str

    @property
    def always_confirms(self) -> bool:
        return True


@dataclass(kw_only=True)
class ChangeOptions(_OptionStep):
    """Adds options to a data source, or removes those that no row or view uses. Confirming it gives it its body."""

    adding: list[Placed] = field(default_factory=list)
    removing: list[Placed] = field(default_factory=list)

    async def confirm(self, now: Now, *, in_doubt: bool) -> "ChangeOptions | Skip":
        source = await now.session.objects.source(self.id)
        if source is None or source.in_trash:
            return Skip.gone(self.label, in_doubt=in_doubt and source is None)
        held = whole_schema(source).by_id(self.property_id)
        if held is None or not held.traits.has_options:
            return Skip(f"a property of {self.label} that was retyped or removed")
        definition = definition_of(whole_schema(source), held, source.description_of(held))
        options = definition[held.type]["options"]
        missing = [each for each in self.adding if not held.option_named(each.name)]
        there = [name for each in self.removing if (name := held.option_named(each.name))]
        in_use = await _in_use(now.session, source, held, there) if there else []
        going = [name for name in there if name not in in_use]
        left_alone = [f"the {held.name} option {name}, which a row or view still uses" for name in in_use]
        wanted = with_placed([option for option in options if option["name"] not in going], missing)
        if len(wanted) > MAX_OPTIONS:
            return Skip(f"the options of {held.name}, which are now more than one request holds")
        if not (missing or going):
            return Skip("; ".join(left_alone)) if left_alone else self._needless(held)
        body = {"properties": {source.properties[held.name]["id"]: definition | {held.type: {"options": wanted}}}}
        step = replace(self, body=body, left_alone=list(dict.fromkeys([*self.left_alone, *left_alone])))
        # An undo takes back only what this step really does.
        return replace(step, adding=missing, removing=placed(options, going))

    def _needless(self, held: Field) -> Skip:
        names = listing(each.name for each in (*self.adding, *self.removing))
        colors = {fold(option["name"]): option.get("color") for option in held.config["options"]}
        if any(each.option.get("color") not in (None, colors[fold(each.name)]) for each in self.adding):
            return Skip(f"the colour of {names} in {held.name}")
        return Skip(f"{'adding' if self.adding else 'removing'} {names} in {held.name}", ALREADY_SO)

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        held = whole_schema(Source(await look.api.get(self.path))).by_id(self.property_id)
        if held is None:
            return []
        has_added = all(held.option_named(each.name) for each in self.adding)
        return [{}] if has_added and not any(held.option_named(each.name) for each in self.removing) else []

    async def inverse(self, undoing: Undoing) -> list[Update]:
        mirror = ChangeOptions(**self.subject(), property_id=self.property_id, body={}, before={})
        return [replace(mirror, adding=self.removing, removing=self.adding)]


async def _in_use(session: Session, source: Source, held: Field, names: list[str]) -> list[str]:
    used: set[str] = set()
    for row in await rows_holding(session, source.id, held, None, names):
        fresh = await session.objects.page(row.id)  # a query may lag behind our own moving of the row
        if fresh and not fresh.in_trash:
            used |= {name for name in names if holds_a_value(held, fresh, [name])}
        if len(used) == len(names):
            return names
    for view in await views_showing(session, source) or ():
        used |= options_filtered_on(view, held)
    return [name for name in names if name in used]


@dataclass(kw_only=True)
class SwapInRow(_OptionStep):
    becomes: dict[str, list[str]]
    """What takes each option's place. That is several only where an undo parts options that were made one."""

    async def confirm(self, now: Now, *, in_doubt: bool) -> "SwapInRow | Skip":
        [old], [new] = self.before["properties"].values(), self.body["properties"].values()
        page = await now.present.page(self.id, self.before["properties"])
        if page and carried_schema(page).by_id(self.property_id) is None:  # a query was asked for it by an old name
            page = await now.session.objects.page(self.id)
        if page is None or page.in_trash:
            return Skip.gone(self.label, in_doubt=in_doubt and page is None)
        held = carried_schema(page).by_id(self.property_id)
        value = write_shape(page.value(held)) if held else None
        if held is None or value is None or value.keys() != old.keys():
            return Skip(f"{page.label}, which was moved, or whose property was retyped or removed")
        if same_value(old, value) or (in_doubt and same_value(new, value)):
            return self._setting(held.name, old, new)
        swapped = swapped_value(value, self.becomes)
        if same_value(swapped, value):
            is_done = same_value(new, value)
            return Skip(f"updating {page.label}", ALREADY_SO) if is_done else Skip(f"{held.name} of {page.label}")
        remark = Remark(REDONE, f"{held.name} of {page.label}")
        return replace(self._setting(held.name, value, swapped), remarks=[*self.remarks, remark])

    def _setting(self, name: str, old: Json, new: Json) -> "SwapInRow":
        return replace(self, body={"properties": {name: new}}, before={"properties": {name: old}})

    async def inverse(self, undoing: Undoing) -> list[Update]:
        [old] = self.before["properties"].values()
        was: defaultdict[str, list[str]] = defaultdict(list)
        for name in names_held(old):
            for successor in self.becomes.get(name, [name]):
                was[successor].append(name)
        subject: Json = self.subject() | {"property_id": self.property_id}
        return [SwapInRow(**subject, body=self.before, before=self.body, becomes=dict(was))]


@dataclass(kw_only=True)
class SwapInView(_OptionStep):
    becomes: dict[str, str]
    holder: str
    """The database, or linked database, that has the view."""

    def targets(self) -> list[Target]:
        return [("block", self.holder)]

    async def confirm(self, now: Now, *, in_doubt: bool) -> "SwapInView | Skip":
        view = await schema_state.present(now.session, self)
        source = await now.session.objects.source(view["data_source_id"]) if view else None
        held = whole_schema(source).by_id(self.property_id) if source else None
        if view is None or held is None:
            return Skip.gone(f"the view {self.label}", in_doubt=in_doubt and view is None)
        is_as_planned = not await schema_state.differing(now.session, self, view, self.before)
        if is_as_planned or (in_doubt and not await schema_state.differing(now.session, self, view, self.body)):
            return self
        body, before = swapped_filters(view, held, self.becomes)
        if not body:
            return Skip(f"the filter of the view {self.label}")
        remark = Remark(REDONE, f"the view {self.label}")
        return replace(self, body=body, before=before, remarks=[*self.remarks, remark])

    async def inverse(self, undoing: Undoing) -> list[Update]:
        successors = [fold(new) for new in self.becomes.values()]
        was = {new: old for old, new in self.becomes.items() if successors.count(fold(new)) == 1}
        subject: Json = self.subject() | {"property_id": self.property_id, "holder": self.holder}
        return [SwapInView(**subject, body=self.before, before=self.body, becomes=was)]

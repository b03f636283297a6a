"""Changing the properties of a data source that exists: what adds comes first, and what destroys comes last."""

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.schema.dropped_data import clearing_steps, guard, loss_of, measured
from notion_tasks_mcp.drafting.schema.resolving import PropertyChange, SchemaDraft
from notion_tasks_mcp.drafting.schema.steps import SchemaSteps
from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.properties.definitions import (
    MAX_OPTIONS,
    is_computed,
    reverse_name,
    type_in,
    without_option_ids,
)
from notion_tasks_mcp.properties.dependencies import in_waves
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.summary import with_colors
from notion_tasks_mcp.result import Lasting
from notion_tasks_mcp.rows.visible_schema import whole_schema


async def schema_steps(draft: Draft, schema: SchemaDraft) -> SchemaSteps:
    """Knowing the data source, and those on the far side of the relations that change."""
    steps = SchemaSteps(draft.plan)
    steps.know(schema.present.id, schema.present.title, (field.name for field in schema.present.fields))
    for change in schema.changes:
        for definition in (change.before, change.after):
            target = (definition or {}).get("relation", {}).get("data_source_id")
            if target and target not in steps.titles and (other := await draft.session.objects.source(target)):
                steps.know(target, other.title, other.properties)
    return steps


async def change_schema(draft: Draft, source: Source, schema: SchemaDraft, *, drop_data: bool) -> None:
    losses = [loss for change in schema.changes if (loss := loss_of(change))]
    await _check_dependants(draft, schema, drop_data)
    destructive = await measured(draft, source.id, losses, drop_data=drop_data)
    writer = _SchemaWriter(source, schema, await schema_steps(draft, schema))
    risky = [loss.change for loss in losses]
    retyped = [change for change in risky if change.after and change.old and change.old.notion_type not in change.after]
    # A formula or rollup may rest on a property's new type, or else come early, where Notion's refusal costs nothing.
    late = [c for c in schema.changes if (retyped or c in risky) and is_computed(c.after)]
    writer.define([change for change in schema.changes if change not in (*risky, *late)], renames=[*risky, *late])
    draft.plan.steps += await clearing_steps(draft, (loss for loss in destructive if loss.needs_clearing))
    writer.remove([c for c in risky if c.after is None and is_computed(c.before)])
    writer.define([change for change in risky if change.after and change not in late])
    writer.define(late)
    writer.remove([c for c in risky if c.after is None and not is_computed(c.before)])
    await guard(draft, source.id, destructive)


async def _check_dependants(draft: Draft, schema: SchemaDraft, drop_data: bool) -> None:
    """Of the properties that go: those removed here, and the far sides of relations that are no longer two-way."""
    changed = [change.old for change in schema.changes if change.is_redefined]
    going = [(schema.present, change.old) for change in schema.changes if change.old and change.after is None]
    for change in schema.changes:
        if change.old and (reverse := reverse_name(change.old.config)) and not _stays_paired(change):
            other = await draft.session.objects.source(str(change.old.target))
            far = whole_schema(other) if other else None
            going += [(far, field) for field in far.fields if field.name == reverse] if far else []
    for holder, gone in going:
        users = [f.name for f in (*holder.fields, *holder.hidden) if f not in changed and gone in holder.inputs(f)]
        if users and not drop_data:
            raise InvalidInput(
                f'In "{holder.title}", {listing(users)} cannot be computed without {gone.name}. '
                "Remove or change that too, or repeat with dropData: true."
            )
        if users:
            draft.notes.append(
                Lasting(f"{listing(users)} used {gone.name}, and must be defined again, even after an undo.")
            )


class _SchemaWriter:
    def __init__(self, source: Source, schema: SchemaDraft, steps: SchemaSteps) -> None:
        self._source = source
        self._schema = schema
        self._steps = steps
        self._renamed: set[str] = set()

    def define(self, changes: list[PropertyChange], renames: list[PropertyChange] | None = None) -> None:
        """`renames` are changes of which only the new name is made now."""
        source_id = self._source.id
        by_name = {change.name: change for change in (*changes, *(renames or ()))}
        patches = {name: self._new_name(change) for name, change in by_name.items()}
        for change in changes:
            patches[change.name] |= (change.after or {}) if change.is_redefined else {}
        wanted = {(source_id, name): patch for name, patch in patches.items() if patch}
        for wave in in_waves(wanted, self._schema.targets):
            body, before = {}, {}
            for (_, name), patch in wave.items():
                key = self._key(old) if (old := by_name[name].old) else name
                body[key], before[key] = self._sent(by_name[name], patch), self._reverting(by_name[name], patch)
            self._steps.patch(source_id, body, before)
            self._remove_far_sides([by_name[name] for (_, name), patch in wave.items() if type_in(patch)])
            self._steps.name_far_sides()

    def remove(self, changes: list[PropertyChange]) -> None:
        body: Json = {self._key(change.old): None for change in changes if change.old}
        before = {change.name: _remade(change.before) for change in changes if change.before}
        self._steps.patch(self._source.id, body, before)
        self._remove_far_sides(changes)

    def _key(self, field: Field) -> str:
        return str(self._source.properties[field.name]["id"])

    def _new_name(self, change: PropertyChange) -> Json:
        if not change.is_renamed or change.after is None or change.name in self._renamed:
            return {}
        self._renamed.add(change.name)
        return {"name": change.name}

    def _sent(self, change: PropertyChange, patch: Json) -> Json:
        if "relation" in patch and not _stays_paired(change):
            return self._steps.pairing(self._source.id, change.name, patch)
        kind = type_in(patch)
        return patch | {kind: {}} if kind and len(patch[kind].get("options", ())) > MAX_OPTIONS else patch

    def _reverting(self, change: PropertyChange, patch: Json) -> Json | None:
        if not (change.old and change.before):
            return None
        name = {"name": change.old.name} if "name" in patch else {}
        if not (kind := type_in(patch)):
            return name
        staying = (option.get("id") for option in patch[kind].get("options", ()))
        described = {"description": None} if "description" in patch else {}
        return name | described | _remade(change.before, list(staying))

    def _remove_far_sides(self, changes: list[PropertyChange]) -> None:
        """Notion leaves them behind as one-way relations. An undo makes them again along with the near side."""
        removed = {change.name for change in self._schema.changes if change.after is None}
        for change in changes:
            held = (change.before or {}).get("relation", {})
            reverse, target = reverse_name(held), held.get("data_source_id")
            if not reverse or _stays_paired(change) or target not in self._steps.titles:
                continue
            if not (target == self._source.id and reverse in (*removed, change.name)):
                self._steps.patch(target, {reverse: None}, {})
                self._steps.plan.say("remove", f'{reverse}, its other side, from "{self._steps.titles[target]}".')


def _stays_paired(change: PropertyChange) -> bool:
    held, wanted = ((definition or {}).get("relation") for definition in (change.before, change.after))
    return bool(held and reverse_name(held) and held == wanted)


def _remade(definition: Json, option_ids: list[str | None] | None = None) -> Json:
    """As an undo can send it."""
    kind = type_in(definition)
    if len(definition[kind].get("options", ())) > MAX_OPTIONS:
        return definition | {kind: {}}
    return without_option_ids(definition, option_ids or ())


def change_summary(changes: list[PropertyChange]) -> str:
    """Such as "added Due (date); renamed Notes to Remarks"."""
    parts: dict[str, list[str]] = {"added": [], "renamed": [], "changed": [], "removed": []}
    for change in changes:
        if change.after is None:
            parts["removed"].append(change.name)
        elif change.old is None:
            parts["added"].append(f"{change.name} ({_described(change.after)})")
        else:
            if change.is_renamed:
                parts["renamed"].append(f"{change.old.name} to {change.name}")
            if change.is_redefined:
                parts["changed"].append(change.name + _difference(change.old, change.after))
    return "; ".join(f"{verb} {listing(names, 12)}" for verb, names in parts.items() if names)


def _described(definition: Json) -> str:
    reverse = reverse_name(definition.get("relation", {}))
    kind = type_in(definition)
    if options := definition[kind].get("options"):
        return f"{kind}: {shorten(with_colors([option['name'] for option in options], _colors(options)), 200)}"
    if kind == "rollup":
        return f"rollup: {definition[kind].get('function')}"
    return f"two-way with {reverse}" if reverse else kind


def _difference(old: Field, after: Json) -> str:
    kind = type_in(after)
    if kind != old.notion_type or kind == "relation":
        return f" to {_described(after)}"
    options = after[kind].get("options", ())
    names, colors = [option["name"] for option in options], _colors(options)
    signed = [f"+{with_colors([name], colors)}" for name in names if name not in old.options]
    signed += (f"-{name}" for name in old.options if name not in names)
    return f" ({listing(signed, 10)}; now {listing(names, 20) or 'none'})" if signed else ""


def _colors(options: list[Json]) -> dict[str, str]:
    return {option["name"]: option["color"] for option in options if "color" in option}

"""Setting the fields of a page, database, data source or view."""

from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import unquote

from notion_tasks_mcp.changes import schema_state
from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.lookups import RowHint
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.page_state import Reworking
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.recomputing import recomputed
from notion_tasks_mcp.changes.schema_confirming import Drop, require_nothing_lost, require_nothing_new, reworked_patch
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps.base import (
    ALREADY_SO,
    NOT_MADE_AGAIN,
    ONE_WAY,
    REDONE,
    REPLACED,
    Bound,
    Effect,
    Lane,
    ObjectStep,
    Remark,
    Request,
    Skip,
    Undoing,
    links_as_saved,
)
from notion_tasks_mcp.document.identity import is_same_picture
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.properties.definitions import relation_settings, reverse_name, type_in
from notion_tasks_mcp.properties.property_types import traits_of
from notion_tasks_mcp.properties.values import type_key
from notion_tasks_mcp.rows.comparing import holds_values, is_same_value, title_among, with_change


@dataclass(kw_only=True)
class Update(ObjectStep):
    body: Json
    before: Json
    """The same fields as they were."""
    relative: list[str] = field(default_factory=list)
    """The lists that the caller only adds to or takes from."""
    only_fills: bool = False
    """It fills a row's empty values, as after a move, and must not replace any that it has been given since."""
    computed: list[str] = field(default_factory=list)
    """The properties whose values an UPDATE works out from the row."""
    drops: list[Drop] = field(default_factory=list)
    """The properties or options whose values a change of schema destroys."""
    implied: list["Update"] = field(default_factory=list)
    """What that does to each row. These are never sent; they keep the values for an undo."""
    unmade_sides: list[str] = field(default_factory=list)
    """The far sides that it asked for, of relations that Notion made one-way."""
    fills: list["Update"] = field(default_factory=list)
    """The values that later steps give a retyped property. An undo takes them back only along with the type."""

    def request(self) -> Request:
        return "PATCH", self.path, self.body

    def as_saved(self, reply: Json) -> Self:
        if self.kind == "data_source":
            return self._relations_as_saved(Source(reply))
        body, remarks = links_as_saved(self.body, reply)
        return replace(self, body=body, remarks=[*self.remarks, *remarks]) if remarks else self

    def _relations_as_saved(self, source: Source) -> Self:
        patches, unmade, remarks = dict(self.body.get("properties", {})), [], []
        for key, patch in patches.items():
            far_side = reverse_name((patch or {}).get("relation", {}))
            held = schema_state.property_in(source, key) if far_side else None
            if far_side and held and "single_property" in source.properties[held.name].get("relation", ()):
                patches[key] = patch | {"relation": relation_settings(patch["relation"]["data_source_id"], None)}
                unmade.append(far_side)
                remarks.append(Remark(ONE_WAY, f"{held.name} of {self.label}"))
        if not unmade:
            return self
        body = self.body | {"properties": patches}
        return replace(self, body=body, unmade_sides=unmade, remarks=[*self.remarks, *remarks])

    def effect(self) -> Effect:
        return 1, self.noun, "updated"

    def record(self, work: OwnWork) -> None:
        work.record(self.kind, self.id, self.body)
        work.changed_a_schema |= self.kind == "data_source"

    @property
    def lane(self) -> Lane | None:
        return Lane("rows", self.id, self.id) if self.source_id else None

    @property
    def always_confirms(self) -> bool:
        return self.kind == "data_source" and (bool(self.drops) or None in self.body.get("properties", {}).values())

    def row_hint(self) -> RowHint | None:
        if self.seen or not self.source_id:
            return super().row_hint()
        earlier_title = title_among(self.before.get("properties", {}))
        return RowHint(self.id, self.source_id, earlier_title or self.title, list(self.body.get("properties", ())))

    def relinked_rows(self) -> set[str]:
        if self.kind != "page":
            return set()
        earlier = self.before.get("properties", {})
        changed = (
            _links(value) ^ _links(earlier.get(name, {})) for name, value in self.body.get("properties", {}).items()
        )
        return set().union(*changed)

    async def confirm(self, now: Now, *, in_doubt: bool) -> "Update | Skip":
        return await (self._confirm_page(now, in_doubt) if self.kind == "page" else self._confirm_schema(now, in_doubt))

    async def _confirm_page(self, now: Now, in_doubt: bool) -> "Update | Skip":
        page = await now.present.page(self.id, self.before.get("properties"))
        if page is None or page.in_trash:
            return Skip.gone(self.label, in_doubt=in_doubt and page is None)
        if self.source_id and page.source_id != self.source_id:
            return Skip(f"{page.label}, which someone has moved")
        has_landed = in_doubt and holds_values(page, self.body.get("properties", {}))
        if not has_landed and not await now.still_matches(page, self.seen):
            return Skip(f"{page.label}, which no longer matches")
        if self.computed and self.seen and not has_landed and await now.has_other_inputs(page, self.seen):
            step = await self._computed_again(now, page, self.seen, in_doubt)
            return step if isinstance(step, Skip) else await step._against(now, page, in_doubt)
        return await self._against(now, page, in_doubt)

    async def _computed_again(self, now: Now, page: Page, seen: Seen, in_doubt: bool) -> "Update | Skip":
        # If an earlier try may have landed before the row was changed, another could apply an expression twice.
        if in_doubt and not self._shows_no_earlier_try(page):
            return Skip(f"{page.label}, which may have been written before it was changed")
        fresh = await recomputed(now, page, seen, self.computed)
        if fresh is None:
            return Skip(f"{page.label}, whose values cannot be worked out again")
        planned, earlier = self.body["properties"], self.before.get("properties", {})
        fixed = [name for name in planned if name not in self.computed]
        values = {name: planned[name] for name in fixed} | fresh.values
        replaced = {name: earlier[name] for name in fixed if name in earlier} | fresh.replaced
        differing = [
            name
            for name in self.computed
            if (values.get(name), replaced.get(name)) != (planned.get(name), earlier.get(name))
        ]
        remarks = [Remark(REDONE, f"{name} of {page.label}") for name in differing]
        step = self._reworked({"properties": values}, {"properties": replaced}, [], remarks)
        return replace(step, seen=Seen.of(page, seen.columns))

    def _shows_no_earlier_try(self, page: Page) -> bool:
        """A request sets all of its values or none, so an old value that still stands tells that it was not saved."""

        def holds_any(fields: Json) -> bool:
            return any(holds_values(page, {name: value}) for name, value in fields.get("properties", {}).items())

        return holds_any(self.before) and not holds_any(self.body)

    async def _against(self, now: Now, page: Page, in_doubt: bool) -> "Update | Skip":
        # Only a step that a caller asked for by name, in this format, may replace what someone else has written.
        may_replace = self.seen is not None and not now.is_undo
        work = Reworking(
            page, may_replace=may_replace, in_doubt=in_doubt, is_relinked=self.id in now.background.relinked
        )
        await work.take(now.present, self)
        if not work.body:
            return Skip("; ".join(work.left_alone)) if work.left_alone else Skip(f"updating {self.label}", ALREADY_SO)
        remarks = [*(Remark(REDONE, name) for name in work.merged), *(Remark(REPLACED, name) for name in work.replaced)]
        return self._reworked(work.body, work.before, work.left_alone, [] if self.inside_new else remarks)

    async def _confirm_schema(self, now: Now, in_doubt: bool) -> "Update | Skip":
        raw = await schema_state.present(now.session, self)
        if raw is None or raw.get("in_trash"):
            return Skip.gone(self.label, in_doubt=in_doubt and raw is None)
        if now.authorship:
            return await self._confirm_schema_undo(now, raw, now.authorship.work, in_doubt)
        kept = {row.id: row.before.get("properties", {}) for row in self.implied}
        await require_nothing_new(now.session, self.id, self.drops, kept)
        body, before, left_alone = await reworked_patch(now.session, self, raw)
        if now.background.is_first_format and "properties" in before:
            await require_nothing_lost(now.session, Source(raw), body["properties"])
        names = [f"{name} of {self.label}" for name in left_alone]
        return self._reworked(body, before, names, []) if body else Skip("; ".join(names))

    async def _confirm_schema_undo(self, now: Now, raw: Json, work: OwnWork, in_doubt: bool) -> "Update | Skip":
        if in_doubt and not await schema_state.differing(now.session, self, raw, self.body):
            return self
        for key, patch in self.body.get("properties", {}).items():
            names_a_far_side = patch and not type_in(patch) and key not in self.before.get("properties", {})
            if names_a_far_side and schema_state.property_in(Source(raw), key) is None:
                return Skip(f"{patch['name']} in {self.label}", NOT_MADE_AGAIN)
        original = replace(self, body=self.before, before=self.body)
        conflict = await schema_state.conflict(now.session, original, work.values)
        return Skip(conflict) if conflict else self

    def _reworked(self, body: Json, before: Json, left_alone: list[str], remarks: list[Remark]) -> "Update":
        left_alone, remarks = [*self.left_alone, *left_alone], [*self.remarks, *remarks]
        return replace(self, body=body, before=before, left_alone=left_alone, remarks=remarks)

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        has_landed = self.kind == "data_source" and _has_schema_change(await look.api.get(self.path), self.body)
        return [{}] if has_landed else []

    async def inverse(self, undoing: Undoing) -> list["Update"]:
        return await (self._page_as_before(undoing) if self.kind == "page" else self._schema_as_before(undoing))

    async def _page_as_before(self, undoing: Undoing) -> list["Update"]:
        sent = self.body.get("properties", {})
        page = await undoing.present.page(self.id, sent)
        if page is None or page.in_trash:
            undoing.left_alone.append(f'"{self.title}", which is gone')
            return []
        body = self._settings_as_before(undoing, page)
        before = {name: self.body[name] for name in body}
        values, replaced = await self._values_as_before(undoing, page)
        if values:
            body["properties"], before["properties"] = values, replaced
        step = Update(**self.subject(), body=body, before=before, relative=self.relative)
        title = title_among(values)
        step.title = page.title if title is None else title
        return [step] if body else []

    async def _values_as_before(self, undoing: Undoing, page: Page) -> tuple[Json, Json]:
        """The values to send, and those that they replace."""
        earlier = self.before.get("properties", {})
        held = await undoing.present.values(page, earlier)
        values: Json = {}
        replaced: Json = {}
        for name, value in earlier.items():
            sent, now = self.body["properties"][name], held.get(name)
            is_of_another_type = now is None or type_key(now) != type_key(value)
            comes_back_empty = undoing.authorship.work.changed_a_schema and is_of_another_type
            if comes_back_empty or is_same_value(sent, now):
                values[name], replaced[name] = value, sent
            elif now and name in self.relative and not is_of_another_type:
                if not is_same_value(without_ours := with_change(now, sent, value), now):
                    values[name], replaced[name] = without_ours, now
            elif not is_same_value(value, now):
                undoing.left_alone.append(f"{name} of {page.label}")
        return values, replaced

    def _settings_as_before(self, undoing: Undoing, page: Page) -> Json:
        settings: Json = {}
        for name in self.before.keys() - {"properties"}:
            if is_same_picture(self.body[name], page.setting(name)):
                settings[name] = self.before[name]
            elif not is_same_picture(self.before[name], page.setting(name)):
                undoing.left_alone.append(f"the {name.removeprefix('is_')} of {page.label}")
        return settings

    async def _schema_as_before(self, undoing: Undoing) -> list["Update"]:
        session, work = undoing.present.session, undoing.authorship.work
        if not self.before or not await schema_state.is_applied(session, self):
            return []
        if conflict := await schema_state.conflict(session, self, work.values):
            undoing.left_alone.append(conflict)
            undoing.properties_left.setdefault(self.id, set()).update(await schema_state.property_names(session, self))
            return []
        restorable = _without_unmakeable(self.before)
        if not restorable:
            return []
        step = Update(**self.subject(), body=restorable, before=self._body_for_a_redo())
        if "title" in self.before:
            step.title = plain(text_from_api(self.before["title"]))
        refills = [refill for row in self.implied for refill in await row.inverse(undoing)]
        clearings = [clearing for row in self.fills for clearing in await row.inverse(undoing)]
        return [*clearings, step, *self._far_side_removals(work), *refills]

    def _body_for_a_redo(self) -> Json:
        """A removed property comes back with a new id, so a redo must remove it by its name."""
        patches = self.body.get("properties")
        if not patches or any(patch is not None for patch in patches.values()):
            return self.body
        earlier = _without_unmakeable(self.before).get("properties", {})
        return self.body | {
            "properties": {key: None for key, patch in earlier.items() if type_in(patch or {})} or patches
        }

    def _far_side_removals(self, work: OwnWork) -> list["Update"]:
        """An undo makes both sides of a relation in one step, but Notion removes only the one that is named."""
        steps = []
        for key, patch in self.body.get("properties", {}).items():
            relation = (patch or {}).get("relation", {})
            earlier = (self.before.get("properties", {}).get(key) or {}).get("relation", {})
            reverse, target = reverse_name(relation), relation.get("data_source_id")
            has_no_step_of_its_own = reverse and work.definitions[target].get(reverse) == {}
            if has_no_step_of_its_own and reverse != reverse_name(earlier):
                steps.append(Update(kind="data_source", id=target, body={"properties": {reverse: None}}, before={}))
        return steps


def _links(value: Json) -> set[str]:
    return {page["id"] for page in value.get("relation", ())}


def _without_unmakeable(body: Json) -> Json:
    """The API can remove a verification or a button but not make one, and asking would fail the whole request."""
    patches = {
        key: patch
        for key, patch in body.get("properties", {}).items()
        if not (kind := type_in(patch or {})) or traits_of(kind).creatable
    }
    settings = {key: value for key, value in body.items() if key != "properties"}
    return settings | {"properties": patches} if patches else settings


def _has_schema_change(source: Json, body: Json) -> bool:
    """True only if a patch that removes, renames or adds properties shows; any other is safe to send again."""
    if "properties" not in source:
        return False
    names = source["properties"].keys()
    by_key = {key: p for p in source["properties"].values() for key in (p["id"], unquote(p["id"]), p["name"])}
    signs = []
    for key, patch in (body.get("properties") or {}).items():
        if patch is None:
            signs.append(key not in by_key)
        elif key not in by_key:
            signs.append(patch.get("name") in names)
        elif "relation" in patch:
            signs.append(by_key[key]["type"] == "relation")
    return bool(signs) and all(signs)

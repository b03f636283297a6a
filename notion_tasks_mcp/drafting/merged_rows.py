"""Merging rows of one database into one that is kept: their values, and the relations that point at them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes.steps import Update
from notion_tasks_mcp.changes.steps.trash import Inbound
from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.drafting.page_properties import copied_files, restorable_values
from notion_tasks_mcp.errors import counted, listing, shorten
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.search import SEARCH_PAGES, Scope
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import body_of, cleared, is_filled_in, same_value
from notion_tasks_mcp.rows.comparing import with_change
from notion_tasks_mcp.rows.holding import rows_linking
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.page_values import plain_values, stored_values
from notion_tasks_mcp.rows.visible_schema import schema_of

VALUES_SHOWN = 50
_VALUE_LENGTH = 60


class RowMerge:
    """Call `take_values` and then `repoint`, both before the duplicates are trashed."""

    def __init__(self, copier: Copier, schema: Schema, kept: Page, duplicates: Sequence[Page]) -> None:
        self._copier = copier
        self._draft = copier.draft
        self._session = copier.draft.session
        self._schema = schema
        self._kept = kept
        self.duplicates = duplicates
        self._merged_ids = {page.id for page in (kept, *duplicates)}
        self._labels = Labels(self._session)
        self._lines: list[tuple[str, str]] = []
        self.inbound: list[Inbound] = []
        """The relations through which other rows can point at a duplicate."""

    async def take_values(self) -> None:
        """Where several duplicates could fill an empty value, the first does."""
        fields = [field for field in self._schema.fields if field.traits.writable and not await self._is_paired(field)]
        held = await stored_values(self._session, self._kept, [field.name for field in fields])
        wanted = dict(held)
        taken: list[str] = []
        left: list[str] = []
        for row in self.duplicates:
            values = await stored_values(self._session, row, held)
            shown = await plain_values(self._session, row, self._labels)
            for field in (field for field in fields if field.name in values and is_filled_in(values[field.name])):
                name = field.name
                combined = await self._combined(field, row, wanted[name], values[name])
                if combined is None:
                    left.append(f"{name} = {_words(shown[name])} of {row.label}")
                elif not same_value(combined, wanted[name]):
                    taken.append(_gain(field, shown[name], values[name], body_of(wanted[name]), body_of(combined)))
                    wanted[name] = combined
        changed = {name: value for name, value in wanted.items() if not same_value(value, held[name])}
        if changed:
            await self._update(self._kept, changed, [field.name for field in fields if field.is_list])
            self._lines.append(("set", f"on {self._kept.label}: {listing(taken, VALUES_SHOWN, '; ')}."))
        if left:
            self._lines.append(("", f"Left behind, as the kept row has its own: {listing(left, VALUES_SHOWN, '; ')}."))
        if hidden := [field.name for field in self._schema.hidden if field.traits.writable]:
            self._lines.append(("", f"Left behind, as leading outside the root: {listing(hidden)}."))

    async def _is_paired(self, field: Field) -> bool:
        """The kept row gains the links of a two-way relation when its other side is repointed."""
        return bool(reverse_name(field.config) and await self._session.objects.source(str(field.target)))

    async def _combined(self, field: Field, row: Page, held: Json, offered: Json) -> Json | None:
        """None if the offered value has no place."""
        if same_value(held, offered):
            return held
        if not field.is_list:
            is_free = not is_filled_in(held) and field.type != "verification"  # that vouches only for its own page
            return offered if is_free else None
        if field.type == "relation":
            offered = {"relation": [link for link in offered["relation"] if link["id"] not in self._merged_ids]}
        elif field.type == "files":
            offered = {"files": await copied_files(self._copier, row, offered["files"])}
        added = body_of(with_change(held, cleared(held), offered))[len(body_of(held)) :]
        if field.type == "files":  # two uploads may have one name
            added = [entry for entry in offered["files"] if "file_upload" in entry or entry in added]
        if added and len(body_of(held)) + len(added) > MAX_ITEMS:
            self._copier.lose(f"{field.name} of {row.label}, since one write holds only {MAX_ITEMS} items")
            return held
        return {field.type: [*body_of(held), *added]}

    async def repoint(self) -> None:
        duplicate_ids = [page.id for page in self.duplicates]
        for source, field in await self._relations_here():
            self.inbound.append(Inbound(source.id, field.id, sorted(self._merged_ids)))
            repointed = []
            for row in await rows_linking(self._session, source.id, field, duplicate_ids):
                if row.id not in self._merged_ids and await self._repoint(row, field, duplicate_ids):
                    repointed.append(row.label)
            if repointed:
                rows = f"{counted(len(repointed), 'row')} of {source.label}"
                self._lines.append(("repoint", f"{field.name} in {rows}: {listing(repointed, 10)}."))

    async def _repoint(self, row: Page, field: Field, duplicate_ids: list[str]) -> bool:
        held = (await stored_values(self._session, row, [field.name]))[field.name]
        ids = [self._kept.id if link["id"] in duplicate_ids else link["id"] for link in held["relation"]]
        if len(ids) > MAX_ITEMS:
            self._copier.lose(f"the link in {field.name} of {row.label}, which has over {MAX_ITEMS} links")
            return False
        await self._update(row, {field.name: {"relation": [{"id": key} for key in dict.fromkeys(ids)]}}, [field.name])
        return True

    async def _relations_here(self) -> list[tuple[Source, Field]]:
        """A one-way relation shows only in the database that has it, so all that a search finds are looked at."""
        session = self._session
        searched = await session.search.read("", Scope(only="data_source"), SEARCH_PAGES)
        hits = [hit for hit in searched.hits.values() if isinstance(hit, Source)]
        ids = [self._schema.id, *(field.target for field in self._schema.fields if field.target)]
        ids += (hit.id for hit in hits if self._may_point_here(hit))
        found = []
        for source in await each(session.objects.source, list(dict.fromkeys(ids))):
            if source and not source.in_trash and await session.reach.holds(source):
                fields = (await schema_of(session, source)).fields
                found += [(source, field) for field in fields if field.target == self._schema.id]
        unseen = "outside the root or not shared" if session.reach.confined else "not shared"
        unlisted = "too new for search" if searched.complete else "beyond what search would list"
        self._lines.append(("", f"Not checked: mentions, and one-way relations in databases {unseen}, or {unlisted}."))
        return found

    def _may_point_here(self, hit: Source) -> bool:
        targets = ((held.get("relation") or {}).get("data_source_id") for held in hit.properties.values())
        return not hit.properties or self._schema.id in targets

    async def _update(self, row: Page, values: Json, lists: list[str]) -> None:
        """It is given no `seen`, so that it never replaces what someone sets meanwhile."""
        before = {"properties": await restorable_values(self._draft, row, values)}
        step = Update(kind="page", id=row.id, title=row.title, body={"properties": values}, before=before)
        relative = [name for name in lists if name in values]
        self._draft.plan.steps.append(replace(step, source_id=row.source_id, relative=relative))
        self._draft.plan.touches.add(row.id)

    def report(self) -> None:
        self._draft.plan.summary += self._lines


def _words(shown: Any) -> str:
    return shorten(cell_text(shown), _VALUE_LENGTH)


def _gain(field: Field, shown: Any, offered: Json, held: Any, combined: Any) -> str:
    """Such as "Phone = 555" or "Tags + new". `shown` is the offered value as a read gives it."""
    if not field.is_list:
        return f"{field.name} = {_words(shown)}"
    added = combined[len(held) :]
    pairs = zip(shown, body_of(offered), strict=False)
    return f"{field.name} + {_words([name for name, entry in pairs if entry in added or 'file' in entry])}"

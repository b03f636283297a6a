"""From the names in a value to the people or related rows that they mean."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from uuid import UUID

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import Ambiguous, NotFound, shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import split_items
from notion_tasks_mcp.properties.exported_links import ExportedLink, exported_links
from notion_tasks_mcp.properties.inputs import items_of, scalar_text
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.rows.labels import Labels

_PAGES_SEARCHED_FOR_PEOPLE = 5


class References:
    def __init__(self, session: Session, labels: Labels, schema: Schema) -> None:
        self._session = session
        self._labels = labels
        self._schema = schema
        self._has_searched_rows = False
        self.planned: dict[str, list[str]] = {}
        """By folded title, the placeholders of rows that this write adds before the one at hand."""

    async def ids(self, field: Field, value: Any, held: list[str]) -> list[str]:
        """Dashed ids. `held` are the compact ones in the row now, which win where a name fits several."""
        if field.type == "relation" and (exported := exported_links(value)):
            value = await self._ids_or_titles(field, exported)
        names = [_name(field, item) for item in items_of(value)]
        if held and not all(map(parse_link, names)):
            await self._labels.learn(field, held)
        # A name may hold a comma, and a caller need not know to quote it.
        if isinstance(value, str) and split_items(value) != [value.strip()] and names:
            with suppress(NotFound):
                return await self._resolved(field, [value.strip()], held, also=names)
        return await self._resolved(field, names, held)

    async def _ids_or_titles(self, field: Field, exported: list[ExportedLink]) -> list[str]:
        """An export's ids hold only in the database that it was made from."""
        found = await self._labels.titles(str(field.target)).matches([link.id for link in exported], closely=False)
        return [link.id if found[link.id] else link.title or link.id for link in exported]

    async def _resolved(
        self, field: Field, names: list[str], held: list[str], also: list[str] | None = None
    ) -> list[str]:
        unclaimed, keys = list(held), []
        for name in names:
            link = parse_link(name)
            shown = (key for key in unclaimed if fold(self._labels.known.get(key, key)) == fold(name))
            key = compact(link.id) if link and compact(link.id) in held else next(shown, None)
            unclaimed = [other for other in unclaimed if other != key]
            keys.append(key)
        others = [name for name, key in zip(names, keys, strict=True) if key is None]
        if field.type == "relation":
            titles = self._labels.titles(str(field.target))
            matches = await titles.matches([*others, *(also or ())], closely=also is None) if others else {}
            found = {
                name: self._planned(field, name, matches[name]) or await titles.one(name, matches[name])
                for name in others
            }
        else:
            found = {name: await self._person(name, persist=also is None) for name in others}
        return list(dict.fromkeys(str(UUID(key or found[name])) for name, key in zip(names, keys, strict=True)))

    def _planned(self, field: Field, name: str, existing: list[str]) -> str | None:
        keys = self.planned.get(fold(name), []) if field.target == self._schema.id else []
        if keys and len(keys) + len(existing) > 1:
            raise Ambiguous(f'With the new ones, several rows are titled "{shorten(name)}". Use an id.')
        return next(iter(keys), None)

    async def _person(self, name: str, *, persist: bool) -> str:
        try:
            return await self._labels.people.find(name)
        except NotFound:
            if self._has_searched_rows or not persist:
                raise
        self._has_searched_rows = True
        await self._see_people_in_rows()
        return await self._labels.people.find(name)

    async def _see_people_in_rows(self) -> None:
        """Guests are not in the list of users, and some tokens may not read it at all."""
        fields = [field for field in self._schema.fields if field.traits.holds_people]
        batches = self._session.content.rows(self._schema.id, [field.id for field in fields]).batches(
            None, [{"timestamp": "last_edited_time", "direction": "descending"}]
        )
        for _ in range(_PAGES_SEARCHED_FOR_PEOPLE):
            for row in await anext(batches, []):
                for field in fields:
                    self._labels.see(field.of(row))
        await batches.aclose()


def _name(field: Field, item: Any) -> str:
    if isinstance(item, Mapping):
        item = next((item[key] for key in ("id", "email", "name", "title") if item.get(key)), item)
    return scalar_text(field, item, "titles or ids" if field.type == "relation" else "names, e-mails or ids")

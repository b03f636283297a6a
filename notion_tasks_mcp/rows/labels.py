"""The names of the people, and the titles of the related rows, that values hold."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json, plain
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.properties.filters import MAX_CONDITIONS
from notion_tasks_mcp.properties.property_types import TypeName
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import as_list, body_of, ids_in, nested_values, traits_in, type_of
from notion_tasks_mcp.rows.titles import Titles
from notion_tasks_mcp.rows.visible_schema import rolled_up


class Labels:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._titles: dict[str, Titles] = {}
        self.people = People(session)
        self.known: dict[str, str] = {}
        """By compact id."""

    def titles(self, source_id: str) -> Titles:
        if source_id not in self._titles:
            self._titles[source_id] = Titles(self._session, source_id)
        return self._titles[source_id]

    def see(self, value: Json) -> None:
        """Remembers the names that a value gives along with its people's ids."""
        for inner in nested_values(value):
            for user in as_list(body_of(inner)) if traits_in(inner).holds_people else ():
                self.people.see(user)

    async def learn(self, field: Field, ids: Iterable[str], holders: Sequence[str] = ()) -> None:
        """`holders` are the rows whose values these are, if known: a two-way relation can be asked for by them."""
        missing = {key for key in ids if key not in self.known}
        if not missing:
            return
        if field.traits.holds_people:
            self.known |= await self.people.names_of(missing)
        elif field.target:
            titles = self.titles(field.target)
            await titles.learn(missing, _related_to(field, holders))
            self.known |= {key: titles.by_id.get(key) or key for key in missing}
        else:
            self.known |= dict(zip(missing, await each(self._title_of, missing), strict=True))

    async def learn_values(self, schema: Schema, field: Field, pages: Sequence[Json]) -> None:
        """Everything that the field's values in these pages refer to, also inside rollups."""
        found: dict[TypeName, set[str]] = {}
        for value in map(field.of, pages):
            self.see(value)
            for inner in nested_values(value):
                if traits_in(inner).holds_ids:
                    found.setdefault(type_of(inner), set()).update(ids_in(inner))
        for kind, ids in found.items():
            if kind == field.type:
                await self.learn(field, ids, [page["id"] for page in pages])
            else:
                gathered = await rolled_up(self._session, schema, field) if kind == "relation" and ids else None
                await self.learn(gathered[1] if gathered else Field(field.name, kind), ids)

    async def _title_of(self, key: str) -> str:
        page = await self._session.objects.page(str(UUID(key)))
        if page is None or not await self._session.reach.holds(page):
            return key
        return plain(await self._session.reach.concealed(page.rich_title)) or key


def _related_to(relation: Field, holders: Sequence[str]) -> Json | None:
    back = reverse_name(relation.config)
    if not (back and 0 < len(holders) <= MAX_CONDITIONS):
        return None
    return {"or": [{"property": back, "relation": {"contains": str(UUID(holder))}} for holder in holders]}

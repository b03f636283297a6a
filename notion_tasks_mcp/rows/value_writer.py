"""From a caller's plain values to the properties of a request."""

from collections.abc import Mapping
from typing import Any

from anyio.lowlevel import checkpoint

from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.markdown import split_table_row, table_row
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.reach import outside
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties import inputs
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.dates import local_time
from notion_tasks_mcp.properties.options import Options
from notion_tasks_mcp.properties.schema import (
    Field,
    Schema,
)
from notion_tasks_mcp.properties.values import (
    as_list,
    body_of,
    file_text,
    ids_in,
    plain_value,
    request_body,
    same_value,
)
from notion_tasks_mcp.result import Lasting
from notion_tasks_mcp.rows.completion import conceal, whole_copy
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.references import References
from notion_tasks_mcp.rows.visible_schema import schema_of, whole_schema

_TITLE_ONLY = Schema("", "A page outside a database", (Field("title", "title", "title"),))
_SIGNS = ("+", "-")


class ValueWriter:
    """One serves a whole write, so that people and related rows are looked up once."""

    def __init__(self, session: Session, source: Source | None) -> None:
        self._session = session
        self._source = source
        self._schema = whole_schema(source) if source else _TITLE_ONLY
        self._is_confined = False
        self._labels = Labels(session)
        self._references = References(session, self._labels, self._schema)
        self._options = Options()
        self._zones: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        """For the receipt."""
        added = [Lasting(f"New {name} options: {listing(names)}.") for name, names in self._options.added.items()]
        return [*added, *([f"Times with no offset were taken as {listing(self._zones)}."] if self._zones else [])]

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def labels(self) -> Labels:
        """The names that it has looked up, which a receipt need not look up again."""
        return self._labels

    def expect(self, row_id: str, title: str) -> None:
        """Lets the values prepared from now on link to a row that is yet to be created."""
        self._references.planned.setdefault(fold(title), []).append(row_id)
        self._labels.known[compact(row_id)] = title

    def property_named(self, key: str) -> str:
        return self._target(key)[0].name

    def relative(self, values: Mapping[str, Any]) -> list[str]:
        """The lists that these values only add to or take from."""
        targets = [self._target(key) for key in values if key.rstrip().endswith(_SIGNS)]
        replaced = [self._schema.find(key) for key in values if not key.rstrip().endswith(_SIGNS)]
        return list(dict.fromkeys(field.name for field, sign in targets if sign and field not in replaced))

    async def prepare(self, values: Mapping[str, Any], current: Page | None = None) -> dict[str, Json]:
        """By property name. With `current`, those that already hold the value are left out."""
        await checkpoint()  # a table asks for thousands of rows, none of which may need a request
        if self._source and not self._is_confined:
            self._schema, self._is_confined = await schema_of(self._session, self._source), True
        changes: dict[Field, list[tuple[str, Any]]] = {}
        for key, value in values.items():
            if not (current and self._is_fact_of(current, key, value)):
                field, sign = self._target(key)
                changes.setdefault(field, []).append((sign, inputs.unwrapped(field, value)))
        row = await self._present(current, list(changes)) if current else None
        prepared = {}
        for field, steps in changes.items():
            if sum(not sign for sign, _ in steps) > 1:
                raise InvalidInput(f"{field.name} is given twice.")
            before = after = field.of(row) if row else None
            if before:
                self._labels.see(before)
            for sign, value in sorted(steps, key=lambda step: step[0]):  # set, then add, then remove
                after = await self._applied(field, sign, value, after, row)
            if after and not (before and same_value(before, after)):
                prepared[field.name] = self._within_limits(field, after)
        return prepared

    def _target(self, key: str) -> tuple[Field, str]:
        """The property, and the sign that adds to it or removes from it."""
        name, sign = key.rstrip()[:-1].rstrip(), key.rstrip()[-1:]
        if self._source is None and key.lower() == "name":
            return self._schema.title_field, ""
        if sign not in _SIGNS or self._schema.find(key):
            return self._schema.require(key), ""
        field = self._schema.require(name)
        if not field.traits.is_list:
            raise InvalidInput(
                f'"{shorten(key)}" needs a list, but {field.name} is a {field.notion_type}. Set "{field.name}".'
            )
        return field, sign

    def _is_fact_of(self, page: Page, key: str, value: Any) -> bool:
        """A read can show the page's own id or creation time beside its properties."""
        fact = self._schema.column(key)
        return bool(fact and not fact.id and cell_text(value) in ("", plain_value(page.value(fact), {})))

    async def _present(self, page: Page, fields: list[Field]) -> Json:
        if any(field.name not in page.properties for field in fields):
            page = await self._session.objects.page(page.id) or page
        row = await whole_copy(self._session, self._schema, fields, page)
        await conceal(self._session, self._schema, fields, [row])
        return row

    async def _applied(self, field: Field, sign: str, value: Any, held: Json | None, row: Json | None) -> Json | None:
        """The property's value after one change to it."""
        takes_names = field.holds_ids and field.traits.writable  # those are matched with the held ids one by one
        if held and row and not sign and not takes_names:
            await self._labels.learn_values(self._schema, field, [row])
            if _is_as_shown(value, plain_value(held, self._labels.known)):
                return held
        if held and not field.traits.writable and value == body_of(held):
            return held
        return {field.type: await self._body(field, sign, value, held)}

    async def _body(self, field: Field, sign: str, value: Any, held: Json | None) -> Any:
        entries: list[Json] = request_body(field.traits.shape, body_of(held)) if held and field.traits.is_list else []
        match shape := field.traits.shape:
            case "text":
                text = inputs.text_for(field, _unescaped(value, cell_text(plain_value(held, {})) if held else ""))
                for mentioned in await self._session.reach.outside_mentions([text]):
                    raise outside(mentioned)
                return inputs.text_body(field, text)
            case "option":
                if len(as_list(value)) > 1:
                    raise inputs.unfit_value(field, value, "one option")
                return None if inputs.is_nothing(value) else self._options.choose(field, as_list(value)[0])
            case "date":
                body, zone = inputs.date_for(field, value, local_time(self._session.api.clock.time()))
                self._zones |= {zone: None} if zone else {}
                return body
            case "options":
                chosen = [self._options.choose(field, item, may_add=sign != "-") for item in inputs.items_of(value)]
                return _changed_list(entries, sign, list({_identity(option): option for option in chosen}.values()))
            case "files":
                unclaimed = list(entries)
                files = [inputs.file_for(field, item, unclaimed) for item in inputs.items_of(value)]
                return _changed_list(entries, sign, files)
            case "people" | "relation":
                return _changed_list(entries, sign, await self._referred_to(field, sign, value, held, entries))
            case "timestamp" | "author" | "serial" | "computed" | "page_id" | "opaque":
                raise InvalidInput(f"{field.name} is read-only: Notion fills in a {field.notion_type}. Leave it out.")
            case _:
                return inputs.self_contained_body(field, shape, value)

    async def _referred_to(
        self, field: Field, sign: str, value: Any, held: Json | None, entries: list[Json]
    ) -> list[Json]:
        if isinstance(value, str) and ("\\|" in value or "<br>" in value):
            value = split_table_row(f"|{value}|")[0] if "|" not in value.replace("\\|", "") else value
        ids = await self._references.ids(field, value, ids_in(held) if held and sign != "+" else [])
        by_id = {_identity(entry): entry for entry in entries}
        return [by_id.get(compact(key), {"id": key}) for key in ids]

    def _within_limits(self, field: Field, value: Json) -> Json:
        if field.traits.is_list and len(value[field.type]) > MAX_ITEMS:
            hint = " Set the link from the other database's rows instead." if field.type == "relation" else ""
            raise InvalidInput(
                f"{field.name} would hold {len(value[field.type])} items; Notion takes at most 100 in a write.{hint}"
            )
        return value


def _changed_list(held: list[Json], sign: str, given: list[Json]) -> list[Json]:
    given_keys, held_keys = set(map(_identity, given)), set(map(_identity, held))
    if sign == "+":
        return [*held, *(entry for entry in given if _identity(entry) not in held_keys)]
    return [entry for entry in held if _identity(entry) not in given_keys] if sign == "-" else given


def _identity(entry: Json) -> str:
    if "id" in entry:
        return compact(entry["id"])
    return str((entry.get("file") or entry.get("file_upload") or {}) or file_text(entry))


def _is_as_shown(value: Any, plain: Any) -> bool:
    """Whether it is what a read gave for that value: as data, or as a table's cell."""
    text = cell_text(plain)
    if isinstance(value, str):
        return value in (text, table_row([text])[1:-1])
    return not isinstance(value, Mapping) and cell_text(value) == text


def _unescaped(value: Any, held: str) -> Any:
    """A cell that was edited and written back still has the escapes that the table gave it."""
    if isinstance(value, str) and "\n" not in value:
        for character, escape in (("\n", "<br>"), ("|", "\\|")):
            if character in held and escape not in held:
                value = value.replace(escape, character)
    return value

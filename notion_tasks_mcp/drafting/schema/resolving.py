"""What a caller's property specs mean for one data source: every name looked up, every definition complete."""

from dataclasses import dataclass, replace

from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import InvalidInput, closest, did_you_mean, listing, shorten
from notion_tasks_mcp.ids import is_placeholder, placeholder
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.definitions import (
    STATUS_GROUPS,
    definition_of,
    fulfils,
    relation_settings,
    reverse_name,
    type_in,
)
from notion_tasks_mcp.properties.dependencies import Key
from notion_tasks_mcp.properties.formulas import respelt
from notion_tasks_mcp.properties.option_lists import merged_options
from notion_tasks_mcp.properties.option_renames import Replacement, after_replacing, remaining_settings, replacements
from notion_tasks_mcp.properties.option_swaps import Placed, placed
from notion_tasks_mcp.properties.property_types import traits_of
from notion_tasks_mcp.properties.schema import Field, Schema, best_name, spellings, squashed
from notion_tasks_mcp.properties.specs import PropertySpec
from notion_tasks_mcp.rows.visible_schema import schema_of

MAX_PROPERTIES = 500
_SELF = ("self", "this", "itself")
_FUNCTIONS = spellings(
    dict.fromkeys(("count_values", "empty", "not_empty", "show_unique", "percent_empty", "percent_not_empty"), "")
    | dict.fromkeys(("median", "range", "date_range", "checked", "unchecked", "percent_checked"), "")
    | dict.fromkeys(("percent_unchecked", "count_per_group", "percent_per_group"), "")
    | {"count": "countall", "unique": "countunique countuniquevalues", "sum": "total", "average": "avg mean"}
    | {"min": "minimum", "max": "maximum", "earliest_date": "earliest", "latest_date": "latest"}
    | {"show_original": "original show list"}
)


@dataclass
class PropertyChange:
    """One property, as it is and as it will be."""

    name: str
    old: Field | None = None
    before: Json | None = None
    after: Json | None = None
    """None if it is removed."""

    @property
    def is_renamed(self) -> bool:
        return self.old is not None and self.old.name != self.name

    @property
    def is_redefined(self) -> bool:
        return not (self.before and self.after and fulfils(self.before, self.after))


@dataclass
class OptionChange:
    """The options of one property that are renamed or recoloured, and those that the same call adds."""

    field: Field
    replaced: list[Replacement]
    added: list[Placed]


class SchemaDraft:
    """`present` has no fields for a data source that is still to be created."""

    def __init__(self, session: Session, present: Schema, raw: Json) -> None:
        self._session = session
        self._raw = raw
        self.present = present
        self.changes: list[PropertyChange] = []
        self.option_changes: list[OptionChange] = []
        self.absent: list[str] = []
        """Properties to remove that are not there."""
        self._future = {field.name: field for field in present.fields}
        self._taken = {fold(field.name) for field in (*present.fields, *present.hidden)}
        self._reverses: set[Key] = set()

    @property
    def future(self) -> Schema:
        """Once the changes are made. The id of a new property is a placeholder."""
        fields = sorted(self._future.values(), key=lambda field: field.type != "title")
        return replace(self.present, fields=tuple(fields))

    @property
    def targets(self) -> dict[Key, str]:
        return {(self.present.id, field.name): field.target for field in self._future.values() if field.target}

    async def resolve(self, specs: list[PropertySpec]) -> None:
        pairs = [(spec, change) for spec in specs if (change := self._claim(spec))]
        names = {change.old.name: change.name for change in self.changes if change.old}
        fields = tuple(replace(field, name=names.get(field.name, field.name)) for field in self.present.fields)
        renamed = replace(self.present, fields=fields)
        # Last, because they may name any of the others.
        for spec, change in sorted(pairs, key=lambda pair: traits_of(self._type(*pair)).computed):
            if old := change.old:
                change.before = definition_of(renamed, old, self._raw[old.name].get("description"))
            if not spec.remove:
                await self._define(spec, change)
        self.changes = [change for change in self.changes if change.is_renamed or change.is_redefined]
        if len(self._future) > MAX_PROPERTIES:
            raise InvalidInput(f"A database holds at most {MAX_PROPERTIES} properties.")

    def _existing(self, spec: PropertySpec) -> Field | None:
        schema = self.present
        names = [field.name for field in (*schema.fields, *schema.hidden)]
        for key in (spec.key, spec.name):  # the new name is there already if the call is repeated
            if key and (best_name(key, names) or schema.by_id(key)):
                return schema.require(key)
        return schema.title_field if spec.type == "title" and schema.fields else None

    def _claim(self, spec: PropertySpec) -> PropertyChange | None:
        """Settle which property is meant and what it will be called."""
        old = self._existing(spec)
        if old is None and self._is_missing(spec):
            return None
        is_new_title = old is not None and spec.type == old.type == "title" and not self.present.find(spec.key)
        name = spec.name or (old.name if old and not is_new_title else spec.key)
        if old and any(other.old == old for other in self.changes):
            hint = " A database has one title." if old.type == "title" else ""
            raise InvalidInput(f"{old.name} is given twice.{hint}")
        if old is None or fold(name) != fold(old.name):
            if fold(name) in self._taken:
                raise InvalidInput(f'There is already a property called "{name}". Free that name in a call of its own.')
            self._taken.add(fold(name))
        change = PropertyChange(name, old)
        kind = self._type(spec, change)
        if old and old.type in ("title", "place") and (kind != old.type or (spec.remove and kind == "title")):
            raise InvalidInput(
                f"{old.name} is the {old.type}, which Notion cannot remove or retype. It can be renamed."
            )
        if kind == "title" and (other := next((f for f in self._future.values() if f.type == kind and f != old), None)):
            raise InvalidInput(f"A database has one title, and that is {other.name}. Make {name} text.")
        self._future.pop(old.name if old else "", None)
        if not spec.remove:
            key = old.id if old else "title" if kind == "title" else placeholder()
            self._future[name] = Field(name, kind, key, old.config if old and old.notion_type == kind else {})
        self.changes.append(change)
        return change

    def _is_missing(self, spec: PropertySpec) -> bool:
        """For a name that no property has: whether there is nothing to do. A likely slip is an error."""
        names = [field.name for field in self.present.fields]
        is_slip = not spec.type and closest(spec.key, names, cutoff=0.75)
        if names and (is_slip or not (spec.remove or spec.type_for())):
            hint = "" if spec.remove else " A new one needs a type."
            raise InvalidInput(
                f'"{shorten(self.present.title)}" has no property "{shorten(spec.key)}".'
                f"{did_you_mean(spec.key, names)}{hint} Properties: {listing(names, 30)}."
            )
        if spec.remove and names:
            self.absent.append(spec.key)
        elif spec.remove or not spec.type_for():
            raise InvalidInput(f'{spec.key} needs a type, as in {{"{spec.key}": "text"}}.')
        return spec.remove

    def _type(self, spec: PropertySpec, change: PropertyChange) -> str:
        present = change.old.notion_type if change.old else ""
        kind = spec.type_for(present)
        return present if (present, kind) == ("title", "rich_text") else kind

    async def _define(self, spec: PropertySpec, change: PropertyChange) -> None:
        field, before = self._future[change.name], change.before or {}
        held, given = before.get(field.notion_type, {}), spec.settings
        settings = config = held | given
        if field.traits.has_options:
            options, are_replaced = self._options(spec, change, field)
            settings = held if are_replaced else {"options": options}
            config = _with_groups(options) if field.type == "status" else {"options": options}
        elif field.type == "relation":
            settings = config = await self._relation(field.name, held, given) if given or not held else held
        elif field.type == "rollup":
            settings = config = await self._rollup(field.name, held, given) if given or not held else held
        elif field.type == "formula":
            settings = config = self._formula(field.name, given) if given or not held else held
        elif field.type == "unique_id" and "prefix" in given:
            settings = config = {"prefix": str(given["prefix"] or "").rstrip("-") or None}
        # Notion clears the description of a select that is sent without it.
        description = before.get("description") if spec.description is None else spec.description
        described = {"description": description or None} if description or "description" in before else {}
        change.after = {field.notion_type: settings} | described
        self._future[field.name] = replace(field, config=config)

    def _options(self, spec: PropertySpec, change: PropertyChange, field: Field) -> tuple[list[Json], bool]:
        """The list as it will be, and whether `option_changes` brings that about, and not a new definition."""
        before, old = change.before or {}, change.old or field
        present = before.get(type_in(before), {}).get("options", [])
        replaced = replacements(old, present, spec.settings)
        kept = after_replacing(present, replaced)
        options = merged_options(field.name, field.type, kept, remaining_settings(old, kept, spec.settings))
        if not replaced:
            return options, False
        if field.type != old.type or spec.description is not None or options[: len(kept)] != kept:
            raise InvalidInput(
                f"{field.name}: beside renaming or recolouring options, a call can add options and rename the "
                "property. Make its other changes in a second call, or a second step of a batch."
            )
        added = placed(options, [option["name"] for option in options[len(kept) :]])
        self.option_changes.append(OptionChange(old, replaced, added))
        return options, True

    async def _relation(self, name: str, held: Json, given: Json) -> Json:
        if not (given.get("database") or held):
            raise InvalidInput(f'{name} needs a database: {{"type": "relation", "database": "Projects"}}, or "self".')
        target = await self._target(str(given.get("database") or held["data_source_id"]))
        paired = reverse_name(held) if held.get("data_source_id") == target.id else None
        two_way = given.get("twoWay", bool(paired))
        two_way = {"true": True, "false": False}.get(str(two_way).lower(), two_way)
        if not two_way:
            return relation_settings(target.id, None)
        if paired and two_way is not True and fold(str(two_way)) != fold(paired):
            raise InvalidInput(
                f'The other side of {name} is {paired}. Rename it with updateDatabase on "{target.title}".'
            )
        return relation_settings(target.id, paired or self._reverse(name, target, two_way))

    def _reverse(self, name: str, target: Schema, two_way: object) -> str:
        is_own = target.id == self.present.id
        taken = self._taken if is_own else {fold(field.name) for field in (*target.fields, *target.hidden)}
        long_name = f"Related to {self.present.title} ({name})"
        choices = [long_name] if is_own else [self.present.title, long_name]
        for choice in choices if two_way is True else [str(two_way).strip()]:
            if choice and fold(choice) not in taken and (target.id, fold(choice)) not in self._reverses:
                self._reverses.add((target.id, fold(choice)))
                if is_own:
                    self._future[choice] = Field(choice, "relation", placeholder(), relation_settings(target.id, name))
                return choice
        raise InvalidInput(
            f'{name}: "{target.title}" already has a property called "{choice}". '
            "twoWay creates the other side; give it a name that is free."
        )

    async def _target(self, name: str) -> Schema:
        own = self.present
        if name == own.id or fold(name) in (*_SELF, fold(own.title)):
            return self.future
        source = await self._session.names.source(name)
        return self.future if source.id == own.id else await schema_of(self._session, source)

    async def _rollup(self, name: str, held: Json, given: Json) -> Json:
        relations = [field.name for field in self._future.values() if field.type == "relation"]
        only_relation = relations[0] if len(relations) == 1 else ""
        named = given.get("relation") or held.get("relation_property_name") or only_relation
        relation = self.future.find(str(named))
        if relation is None or not relation.target:
            has = f"Relations: {listing(relations)}." if relations else "The database has no relation yet."
            raise InvalidInput(f"{name}: a rollup takes relation, property and function. {has}")
        word = str(given.get("function") or held.get("function") or "show_original")
        if (function := _FUNCTIONS.get(squashed(word))) is None:
            known = sorted(set(_FUNCTIONS.values()))
            raise InvalidInput(f'{name}: "{shorten(word, 30)}" is no rollup function. Functions: {", ".join(known)}.')
        target = await self._target(relation.target)
        gathered = given.get("property") or held.get("rollup_property_name")
        if not gathered and function not in ("count", "show_original"):
            names = listing((field.name for field in target.fields), 30)
            raise InvalidInput(f'{name}: give the property of "{target.title}" to roll up: {names}.')
        return {
            "function": function,
            "relation_property_name": relation.name,
            "rollup_property_name": (target.require(str(gathered)) if gathered else target.title_field).name,
        }

    def _formula(self, name: str, given: Json) -> Json:
        expression, future = str(given.get("expression") or ""), self.future
        if not expression.strip():
            raise InvalidInput(f'{name} needs an expression, such as prop("Price") * 2.')
        if self._session.reach.confined and "{{notion:" in expression:
            raise InvalidInput(f'{name}: name properties as prop("Name").')
        return {"expression": respelt(expression, lambda used: future.require(used).name)}

    @property
    def new_ids(self) -> dict[str, str]:
        """The placeholder of each new property, with its name."""
        return {field.id: field.name for field in self._future.values() if is_placeholder(field.id)}


def _with_groups(options: list[Json]) -> Json:
    """A status's settings in the shape of a reply, so that a view of the same call can filter by a group."""
    members = {group: [option["name"] for option in options if option["group"] == group] for group in STATUS_GROUPS}
    return {
        "options": [{"id": option["name"], "name": option["name"]} for option in options],
        "groups": [{"name": group, "option_ids": names} for group, names in members.items()],
    }


def with_title(specs: list[PropertySpec]) -> list[PropertySpec]:
    """For a new database, which needs a title property."""
    if any(spec.type == "title" for spec in specs):
        return specs
    by_name = {fold(spec.name or spec.key): spec for spec in specs}
    for name in ("Name", "Title"):
        if (spec := by_name.get(fold(name))) and spec.type in ("", "rich_text") and not spec.settings:
            return [replace(spec, type="title", remove=False) if each is spec else each for each in specs]
    return [PropertySpec("Title" if "name" in by_name else "Name", "title"), *specs]

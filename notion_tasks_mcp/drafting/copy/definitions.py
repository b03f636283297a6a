"""The properties of data sources that are copied together, in an order in which they can be created."""

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.drafting.copy.database_reading import SourceCopy
from notion_tasks_mcp.errors import listing
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.properties.definitions import (
    MAX_OPTIONS,
    definition_of,
    relation_settings,
    reverse_name,
    without_option_ids,
)
from notion_tasks_mcp.properties.dependencies import Key, Wave, in_waves, needs
from notion_tasks_mcp.properties.formulas import owners_of_ids
from notion_tasks_mcp.properties.schema import Field


class SchemaCopy:
    def __init__(self, sources: list[SourceCopy], notes: list[str]) -> None:
        self._notes = notes
        self._originals = {source.original.id: source for source in sources}
        self._copies = {source.id: source for source in sources}
        self._one_way: list[str] = []
        self._kept: Wave = {(s.id, field.name): self._definition(s, field) for s in sources for field in s.fields}
        self.relations: dict[Key, Json] = {key: new["relation"] for key, new in self._kept.items() if "relation" in new}
        targets = {key: relation["data_source_id"] for key, relation in self.relations.items()}
        while broken := [key for key, definition in self._kept.items() if self._is_broken(key, definition, targets)]:
            for source_id, name in broken:
                del self._kept[source_id, name]
                label = self._copies[source_id].original.label
                notes.append(f"Not copied: {name} of {label}, which is computed from a property that is not copied.")
        if self._one_way:
            notes.append(f"One-way in the copy, so that no other database changes: {listing(self._one_way)}.")
        self.waves = in_waves(self._without_far_sides(), targets, self._copies)

    def names(self, source: SourceCopy) -> set[str]:
        return {name for source_id, name in self._kept if source_id == source.id}

    def has_one_way_links(self, source: SourceCopy) -> bool:
        """To another data source of the copy."""
        own = (relation for (source_id, _), relation in self.relations.items() if source_id == source.id)
        return any(not reverse_name(r) and source.id != r["data_source_id"] in self._copies for r in own)

    def _definition(self, source: SourceCopy, field: Field) -> Json:
        description = source.original.description_of(field)
        schemas = [other.schema for other in self._copies.values()]
        definition = without_option_ids(definition_of(source.schema, field, description, schemas))
        if len(options := definition[field.type].get("options", ())) > MAX_OPTIONS:
            definition[field.type] = {"options": options[:MAX_OPTIONS]}
            self._notes.append(f"Past the first {MAX_OPTIONS} options of {field.name}, only those in use are copied.")
        if field.type == "relation":
            target, reverse = self._originals.get(str(field.target)), reverse_name(field.config)
            is_paired = target and any(other.name == reverse and other is not field for other in target.fields)
            if reverse and not is_paired:
                self._one_way.append(field.name)
            target_id = target.id if target else str(field.target)
            definition["relation"] = relation_settings(target_id, reverse if is_paired else None)
        return definition

    def _is_broken(self, key: Key, definition: Json, targets: dict[Key, str]) -> bool:
        expression = definition.get("formula", {}).get("expression", "")
        if not owners_of_ids(expression).isdisjoint(self._originals):
            return True
        needed = needs(key, definition, targets)
        return any(not need[1] or (is_placeholder(need[0]) and need not in self._kept) for need in needed)

    def _without_far_sides(self) -> Wave:
        """Creating one side of a two-way relation creates the other."""
        created: Wave = {}
        for key, definition in self._kept.items():
            relation = definition.get("relation", {})
            if (relation.get("data_source_id"), reverse_name(relation)) not in created:
                created[key] = definition
            elif "description" in definition:
                self._notes.append(f"Not copied: the description of {key[1]}.")
        return created

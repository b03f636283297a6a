"""The steps that create data sources and give them properties and views."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import Create, LearnPropertyIds, Step, Update
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.ids import is_placeholder, placeholder
from notion_tasks_mcp.properties.definitions import relation_settings, reverse_name
from notion_tasks_mcp.properties.dependencies import Wave


@dataclass
class SchemaSteps:
    plan: Plan
    titles: dict[str, str] = field(default_factory=dict)
    """Of every data source that is written to, by id."""
    names: dict[str, set[str]] = field(default_factory=dict)
    """The properties that each has, or is going to have."""
    _far_sides: list[tuple[str, str, str]] = field(default_factory=list)

    def know(self, source_id: str, title: str, names: Iterable[str]) -> None:
        self.titles[source_id] = title
        self.names.setdefault(source_id, set()).update(names)

    def patch(self, source_id: str, properties: Json, before: Json) -> None:
        """One request, if there is anything in it."""
        if not properties:
            return
        is_new = is_placeholder(source_id)
        self.plan.steps.append(
            Update(
                kind="data_source",
                id=source_id,
                title=self.titles[source_id],
                body={"properties": properties},
                before={"properties": before} if before and not is_new else {},
                inside_new=is_new,
            )
        )
        if not is_new:
            self.plan.touches.add(source_id)

    def add(self, wave: Wave) -> None:
        """New properties of new data sources."""
        for source_id, keys in groupby(sorted(wave, key=lambda key: key[0]), key=lambda key: key[0]):
            self.patch(source_id, {key[1]: self.pairing(*key, wave[key]) for key in keys}, {})
        self.name_far_sides()

    def pairing(self, source_id: str, name: str, definition: Json) -> Json:
        """The definition to send for a property that may be a newly two-way relation. Follow with `name_far_sides`.

        Notion is only known to make the far side under a name of its own choosing, so that name is asked for,
        and then changed. The same step lets an undo remove the far side.
        """
        reverse = reverse_name(definition.get("relation", {}))
        if not reverse:
            return definition
        target = definition["relation"]["data_source_id"]
        made = f"Related to {self.titles[source_id]} ({name})"
        made = reverse if made in self.names[target] else made
        self._far_sides.append((target, made, reverse))
        return definition | {"relation": relation_settings(target, made)}

    def name_far_sides(self) -> None:
        for target, made, name in self._far_sides:
            if made != name:
                self.patch(target, {made: {"name": name}}, {name: None})
            elif not is_placeholder(target):
                self.patch(target, {name: {"name": name}}, {name: None})
        self._far_sides.clear()


def new_view(database_id: str, source_id: str, settings: Json, lookalikes: list[str] | None = None) -> Create:
    return Create(
        kind="view",
        id=placeholder(),
        title=settings["name"],
        body={"database_id": database_id, "data_source_id": source_id, **settings},
        lookalikes=lookalikes or [],
        inside_new=is_placeholder(database_id) or is_placeholder(source_id),
    )


def add_view_steps(plan: Plan, source_id: str, new_ids: Mapping[str, str], steps: Sequence[Step]) -> None:
    add_steps_of_views(plan, {source_id: new_ids}, steps)


def add_steps_of_views(plan: Plan, new_ids: Mapping[str, Mapping[str, str]], steps: Sequence[Step]) -> None:
    """After learning the ids of those new properties that the views name. `new_ids` has them by data source."""
    bodies = json.dumps([step.request()[2] for step in steps])
    for source_id, names in new_ids.items():
        if used := {key: name for key, name in names.items() if key in bodies}:
            plan.steps.append(LearnPropertyIds(source_id=source_id, names=used, inside_new=is_placeholder(source_id)))
    plan.steps += steps

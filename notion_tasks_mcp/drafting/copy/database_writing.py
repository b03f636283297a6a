"""The steps that write copies of databases. Relations among those copied together point at the copies."""

from collections import defaultdict
from functools import cached_property, partial

from notion_tasks_mcp.changes.steps import Create, Step, Update
from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json, plain, text_to_api
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.drafting.copy.database_reading import DatabaseCopy, SourceCopy
from notion_tasks_mcp.drafting.copy.definitions import SchemaCopy
from notion_tasks_mcp.drafting.copy.links import Links
from notion_tasks_mcp.drafting.copy.views import copied_view, is_default
from notion_tasks_mcp.drafting.schema.steps import SchemaSteps, add_view_steps, new_view
from notion_tasks_mcp.drafting.writer import page_parent, source_parent
from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.ids import is_placeholder, placeholder
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.properties.dependencies import Wave
from notion_tasks_mcp.views.settings import DEFAULT_VIEW


class DatabaseWriter:
    """Databases are created in their places; then come relations, rows, what is computed, and views."""

    def __init__(self, copier: Copier) -> None:
        self._copies = copier.copies
        self._draft = copier.draft
        self._plan = copier.draft.plan
        self._steps = SchemaSteps(self._plan)
        self._links = Links()
        self._sources: list[SourceCopy] = []
        self._placed: dict[str, tuple[DatabaseCopy, SourceCopy]] = {}
        self._defined: defaultdict[str, set[str]] = defaultdict(set)
        # Queued ahead of every page's body, which may link to a row.
        self._draft.writer.later(self._fill)

    def take(self, database: DatabaseCopy) -> None:
        self._sources += database.sources
        self._draft.writer.subpages[database.id] = partial(self._create, database)

    def property_names(self, source_id: str) -> set[str]:
        return set(self._schemas.names(next(source for source in self._sources if source.id == source_id)))

    @cached_property
    def _schemas(self) -> SchemaCopy:
        """Only once everything has been read is it known which relations stay inside the copy."""
        return SchemaCopy(self._sources, self._draft.notes)

    def _create(self, database: DatabaseCopy, parent_id: str) -> None:
        first, *others = database.sources
        body = database.fields | {"parent": page_parent(parent_id), "title": text_to_api(database.title)}
        body["initial_data_source"] = {"properties": self._initial(database, first)}
        title, is_inside = plain(database.title), is_placeholder(parent_id)
        self._plan.steps.append(
            Create(kind="database", id=database.id, first_source=first.id, title=title, body=body, inside_new=is_inside)
        )
        for source in others:
            body = {"parent": {"type": "database_id", "database_id": database.id}, **_heading(source)}
            body["properties"] = self._initial(database, source)
            title = plain(source.title)
            self._plan.steps.append(Create(kind="data_source", id=source.id, title=title, body=body, inside_new=True))
        if others:  # a lone data source goes by its database's title
            title, body = plain(first.title), _heading(first)
            self._plan.steps.append(
                Update(kind="data_source", id=first.id, title=title, body=body, before={}, inside_new=True)
            )

    def _initial(self, database: DatabaseCopy, source: SourceCopy) -> Json:
        title = plain(source.title if len(database.sources) > 1 else database.title)
        self._steps.know(source.id, title or "Untitled", self._schemas.names(source))
        self._placed[source.id] = (database, source)
        initial = {name: definition for (key, name), definition in self._schemas.waves[0].items() if key == source.id}
        self._defined[source.id] |= initial.keys()
        return initial

    def _fill(self) -> None:
        filled: set[str] = set()
        while waiting := [source for _, source in self._placed.values() if source.id not in filled]:
            self._define({key: definition for key, definition in self._relations().items() if key[0] in self._placed})
            # A row's body can hold more databases. One-way links cost least when their targets come first.
            for source in sorted(waiting, key=self._schemas.has_one_way_links):
                filled.add(source.id)
                self._create_rows(source)
        for wave in self._schemas.waves[1:]:
            self._define(wave)
        self._link_the_rest()
        self._draft.writer.later(self._create_views)

    def _relations(self) -> Wave:
        """Those to a data source that exists by now."""
        later = (pair for wave in self._schemas.waves[1:] for pair in wave.items())
        return {key: new for key, new in later if new.get("relation", {}).get("data_source_id") in self._placed}

    def _define(self, wave: Wave) -> None:
        wave = {key: definition for key, definition in wave.items() if key[1] not in self._defined[key[0]]}
        self._steps.add(wave)
        for (source_id, name), definition in wave.items():
            self._defined[source_id].add(name)
            if reverse := reverse_name(definition.get("relation", {})):
                self._defined[definition["relation"]["data_source_id"]].add(reverse)

    def _create_rows(self, source: SourceCopy) -> None:
        for row in source.rows:
            page = row.page
            for name, targets in row.links.items():
                relation = self._schemas.relations[source.id, name]
                if is_placeholder(relation["data_source_id"]):
                    copies = [self._copies[target] for target in targets if target in self._copies]
                    self._links.want(page.id, name, reverse_name(relation), copies)
                    continue
                page.properties[name] = {"relation": [{"id": target} for target in targets[:MAX_ITEMS]]}
                if len(targets) > MAX_ITEMS:
                    self._note_unlinked(f'{name} of "{plain(page.title)}"', len(targets) - MAX_ITEMS)
            page.properties |= self._links.at_creation(page.id, self._defined[source.id])
            self._draft.writer.create_page(page, source_parent(source.id))

    def _link_the_rest(self) -> None:
        rows = {row.page.id: (source.id, plain(row.page.title)) for source in self._sources for row in source.rows}
        for row_id, values in self._links.afterwards():
            (source_id, title), body = rows[row_id], {"properties": values}
            self._plan.steps.append(
                Update(kind="page", id=row_id, title=title, source_id=source_id, body=body, before={}, inside_new=True)
            )
        for name, count in self._links.unwritten().items():
            self._note_unlinked(name, count)

    def _note_unlinked(self, where: str, count: int) -> None:
        self._draft.notes.append(f"Not copied: {counted(count, 'link')} in {where}, past the {MAX_ITEMS} of one write.")

    def _create_views(self) -> None:
        for database, source in self._placed.values():
            names = self._schemas.names(source)
            fields = [field for field in source.fields if field.name in names]
            ids = {field.id: field.id if field.type == "title" else placeholder() for field in fields}
            steps: list[Step] = []
            given = next(filter(is_default, source.views), None)
            for view in (view for view in source.views if view is not given):
                if settings := copied_view(view, source.schema, ids, self._copies):
                    steps.append(new_view(database.id, source.id, settings))
                else:
                    self._draft.notes.append(f'Not copied: the view "{view.get("name")}" of {source.original.label}.')
            if steps and not given:
                self._draft.notes.append(f'Notion puts a "{DEFAULT_VIEW}" of its own before the copied views.')
            add_view_steps(self._plan, source.id, {ids[f.id]: f.name for f in fields if f.type != "title"}, steps)


def _heading(source: SourceCopy) -> Json:
    return {"title": text_to_api(source.title)} | ({"icon": source.icon} if source.icon else {})

"""The steps that create an import's tree. Pages and databases come first, then rows, and bodies last."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from notion_tasks_mcp.changes.steps import Create, Update
from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json, rich, text_to_api
from notion_tasks_mcp.drafting.copy.links import Links
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.schema.steps import SchemaSteps
from notion_tasks_mcp.drafting.writer import NewPage, page_parent, source_parent
from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, Node, PageNode
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.properties.definitions import reverse_name


class TreeWriter:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._schemas = SchemaSteps(draft.plan)
        self._links = Links()
        self._unfilled: list[DatabaseNode] = []
        self._relations: dict[tuple[str, str], Json] = {}
        """Those still to be added, which wait for the data source at their other end."""
        self._defined: defaultdict[str | None, set[str]] = defaultdict(set)
        self._rows: dict[str, PageNode] = {}
        draft.writer.later(self._fill_databases)  # ahead of every body, which may link to a row

    def add_page(self, node: Node, parent_id: str) -> None:
        if isinstance(node, DatabaseNode):
            self._create_database(node, parent_id)
        else:
            self._create(node, page_parent(parent_id))

    def add_rows(self, rows: Sequence[PageNode], source_id: str) -> None:
        """To a data source that exists."""
        self._defined[source_id] = {name for row in rows for name in row.links}
        self._create_rows(rows, source_id)

    def _create(self, node: PageNode, parent: Json) -> None:
        writer = self._draft.writer
        for child in node.children:
            writer.subpages[child.id] = partial(self.add_page, child)
        writer.create_page(NewPage(rich(node.title), node.page.blocks, node.properties, node.pictures, node.id), parent)
        node.page.blocks = node.page.document.blocks = []  # the steps hold copies

    def _create_database(self, node: DatabaseNode, parent_id: str) -> None:
        initial = {name: held for name, held in node.definitions.items() if "relation" not in held}
        self._relations |= {(node.source_id, n): held for n, held in node.definitions.items() if n not in initial}
        body = {"parent": page_parent(parent_id), "title": text_to_api(rich(node.title)), **node.pictures}
        body |= {"is_inline": node.is_inline, "initial_data_source": {"properties": initial}}
        if node.description:
            body["description"] = text_to_api(rich(node.description))
        step = Create(kind="database", id=node.id, first_source=node.source_id, title=node.title, body=body)
        step.inside_new = is_placeholder(parent_id)
        self._draft.plan.steps.append(step)
        self._schemas.know(node.source_id, node.title, node.columns)
        self._unfilled.append(node)

    def _fill_databases(self) -> None:
        while self._unfilled:  # a row's body can hold more databases
            databases, self._unfilled = self._unfilled, []
            self._add_possible_relations()
            # One-way links cost least when their targets come first.
            for database in sorted(databases, key=lambda each: any(row.links for row in each.rows)):
                self._create_rows(database.rows, database.source_id)
        for row_id, values in self._links.afterwards():
            row = self._rows[row_id]
            step = Update(kind="page", id=row_id, title=row.title, body={"properties": values}, before={})
            step.source_id, step.inside_new = row.source_id, True
            self._draft.plan.steps.append(step)
        for name, count in self._links.unwritten().items():
            self._draft.notes.append(f"Not set: {counted(count, 'link')} in {name}, past the {MAX_ITEMS} of one write.")

    def _add_possible_relations(self) -> None:
        def exists(source_id: str) -> bool:
            return source_id in self._schemas.titles or not is_placeholder(source_id)

        wave = {key: held for key, held in self._relations.items() if exists(held["relation"]["data_source_id"])}
        self._schemas.add(wave)
        for (source_id, name), definition in wave.items():
            del self._relations[source_id, name]
            self._defined[source_id].add(name)
            if reverse := reverse_name(definition["relation"]):
                self._defined[definition["relation"]["data_source_id"]].add(reverse)

    def _create_rows(self, rows: Sequence[PageNode], source_id: str) -> None:
        for row in rows:
            self._rows[row.id] = row
            for name, targets in row.links.items():
                self._links.want(row.id, name, row.reverses.get(name), targets)
            row.properties |= self._links.at_creation(row.id, self._defined[source_id])
            self._create(row, source_parent(source_id))

"""A site, seeded into an emulator."""

from collections.abc import Sequence

from benchmarks.hard.outline import Node, to_block, to_nodes
from benchmarks.hard.site import Relation, Site
from benchmarks.suite.tasks.notation import Json, lines
from notion_tasks_mcp.emulator import Emulator


class Workspace:
    def __init__(self, emulator: Emulator, home: str, site: Site) -> None:
        self.emulator = emulator
        self.site = site
        self.ids = {name: emulator.add_user(name, f"{name.split()[0].lower()}@example.com") for name in site.people}
        self.sources: dict[str, str] = {}
        self._mentioning: dict[str, Node] = {}
        self._add_page(home, site.title)
        for block_id, node in self._mentioning.items():
            emulator.request("PATCH", f"blocks/{block_id}", to_block(node, self.mention))
        for name, database in site.databases.items():
            emulator.request("PATCH", f"data_sources/{self.sources[name]}", {"properties": database.rollups})

    def mention(self, key: str) -> Json:
        if key[0].isdigit():
            return {"mention": {"date": {"start": key}}}
        kind = "user" if key in self.site.people else "database" if key in self.sources else "page"
        return {"mention": {kind: {"id": self.ids[key]}}}

    def _add_page(self, parent_id: str, title: str) -> None:
        self.ids[title] = self.emulator.add_page(parent_id, title)
        self._fill(title)

    def _fill(self, key: str) -> None:
        if key in self.site.pages:
            self._add_nodes(self.ids[key], to_nodes(lines(self.site.pages[key])))

    def _add_nodes(self, parent_id: str, nodes: Sequence[Node]) -> None:
        for node in nodes:
            match node.line.removesuffix(">").split(" ", 1):
                case ["<page", title]:
                    self._add_page(parent_id, title)
                case ["<database", title]:
                    self._add_database(parent_id, title)
                case ["<linked", title]:
                    self.emulator.add_linked_database(parent_id, self.sources[title], title)
                case _:
                    # What a block mentions may not exist yet.
                    block = to_block(node, lambda key: {"text": {"content": key}})
                    [block_id] = self.emulator.add_blocks(parent_id, [block])
                    if "@[" in node.line:
                        self._mentioning[block_id] = node
                    self._add_nodes(block_id, node.children)

    def _add_database(self, parent_id: str, title: str) -> None:
        database = self.site.databases[title]
        schema = {
            name: self._relation(column) if isinstance(column, Relation) else column
            for name, column in database.schema.items()
        }
        seeded = self.emulator.add_database(parent_id, title, schema, is_inline=database.is_inline)
        self.ids[title], self.sources[title] = seeded.id, seeded.data_source_id
        for row in database.rows:
            links = {
                name: [self.ids[key] for key in row[name]]
                for name in row
                if database.kind(name) in ("people", "relation")
            }
            values = row | links | {"Name": row["Name"].partition("#")[0]}
            [self.ids[row["Name"]]] = self.emulator.add_rows(seeded.data_source_id, [values], spacing=86_400 / 4)
            self._fill(row["Name"])
        for view in database.views:
            self.emulator.request(
                "POST", "views", {"database_id": seeded.id, "data_source_id": seeded.data_source_id, **view}
            )

    def _relation(self, relation: Relation) -> Json:
        pairing = {"synced_property_name": relation.back}
        return {"relation": {"data_source_id": self.sources[relation.target], "dual_property": pairing}}

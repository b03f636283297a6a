"""The tree that an import is going to create."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.folders.reading import FilePage
from notion_tasks_mcp.ids import placeholder


@dataclass(eq=False)
class PageNode:
    """A page or a row."""

    page: FilePage
    children: list["Node"] = field(default_factory=list)
    source_id: str | None = None
    """Of a row."""
    cells: dict[str, Any] = field(default_factory=dict)
    """A row's values by column. What stays in `page.values` has no property, and is kept in the body."""
    properties: Json = field(default_factory=dict)
    """In the shape of a request, without the relations."""
    links: dict[str, list[str]] = field(default_factory=dict)
    """The ids in each relation."""
    reverses: dict[str, str] = field(default_factory=dict)
    """What each two-way relation is called on its other side."""
    pictures: Json = field(default_factory=dict)

    @property
    def path(self) -> PurePosixPath:
        return self.page.path

    @property
    def title(self) -> str:
        return self.page.title

    @property
    def id(self) -> str:
        return self.page.id


@dataclass(eq=False)
class DatabaseNode:
    path: PurePosixPath
    title: str
    columns: list[str]
    """The title's first."""
    rows: list[PageNode]
    separator: str = ","
    description: str = ""
    other_paths: list[PurePosixPath] = field(default_factory=list)
    """Of the documents that only showed it."""
    pictures: Json = field(default_factory=dict)
    definitions: Json = field(default_factory=dict)
    """Of its properties, by name."""
    is_inline: bool = False
    id: str = field(default_factory=placeholder)
    source_id: str = field(default_factory=placeholder)

    @property
    def children(self) -> list[PageNode]:
        return self.rows


Node = PageNode | DatabaseNode


def every_node(nodes: Iterable[Node]) -> Iterator[Node]:
    """Parents first."""
    for node in nodes:
        yield node
        yield from every_node(node.children)

"""A request, and the state of the workspace that fulfils it. Things are named by their keys in the site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from benchmarks.hard.site import Site
from benchmarks.suite.tasks.notation import Json


@dataclass(frozen=True)
class NewPage:
    """A page, or a row if its parent is a database."""

    parent: str
    title: str
    body: Sequence[str] = ()
    values: Json = field(default_factory=dict)
    icon: str | None = None


@dataclass(frozen=True)
class NewDatabase:
    parent: str
    title: str
    kinds: Mapping[str, str]
    rows: Sequence[Json]


@dataclass(frozen=True)
class View:
    """A filter is judged by the rows that it shows, so any equivalent of `filter` passes."""

    database: str
    name: str
    kind: str
    filter: Json | None = None
    sort: tuple[str, str] | None = None
    arranged_by: str | None = None
    """A board's groups or a calendar's dates."""
    linked_on: str | None = None
    """The page that gains it as a linked view, whose name is free."""


@dataclass(frozen=True)
class Request:
    id: str
    site: Site
    prompt: str
    edits: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a page, the replacements that turn its outline into the expected one."""
    cells: Mapping[str, Json] = field(default_factory=dict)
    columns: Mapping[str, Mapping[str, Json | None]] = field(default_factory=dict)
    """Definitions, or None for a column that goes. Formulas and rollups are judged by their `cells`."""
    pages: Sequence[NewPage] = ()
    databases: Sequence[NewDatabase] = ()
    views: Sequence[View] = ()
    dropped_views: Sequence[str] = ()
    moves: Mapping[str, str] = field(default_factory=dict)
    trashes: Sequence[str] = ()
    comments: Mapping[str, str] = field(default_factory=dict)
    answer: float | Sequence[str] | None = None


def options(kind: str, *names: str, **colours: str) -> Json:
    """A column with exactly these options. Those given as keywords must have that colour."""
    coloured = [{"name": name, "color": colour} for name, colour in colours.items()]
    return {kind: {"options": [*({"name": name} for name in names), *coloured]}}

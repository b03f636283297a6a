"""The links between copied rows: each sent with its row where the other end exists by then, and the rest afterwards."""

from collections import defaultdict
from collections.abc import Iterator

from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.ids import is_placeholder

Cell = tuple[str, str]
"""A row's copy, and one of its relations."""


class Links:
    def __init__(self) -> None:
        self._wanted: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        self._reverses: dict[Cell, str | None] = {}
        self._held: defaultdict[Cell, set[str]] = defaultdict(set)
        self._created: set[str] = set()

    def want(self, row: str, relation: str, reverse: str | None, targets: list[str]) -> None:
        self._wanted[row][relation] = targets
        self._reverses[row, relation] = reverse

    def at_creation(self, row: str, defined: set[str]) -> Json:
        """For a row about to be created. `defined` are the properties that its data source has by now."""
        values = {}
        for relation, targets in self._wanted[row].items():
            ready = [target for target in targets if target in self._created or not is_placeholder(target)]
            if ready and relation in defined:
                values[relation] = self._written((row, relation), ready[:MAX_ITEMS])
        self._created.add(row)
        return values

    def afterwards(self) -> Iterator[tuple[str, Json]]:
        """Each row that still lacks links, with the values to set."""
        for row, relations in self._wanted.items():
            lacking = {name: targets for name, targets in relations.items() if self._lacks((row, name), targets)}
            # Past what one write holds, a two-way relation is left to its other side.
            writable = {n: t for n, t in lacking.items() if len(t) <= MAX_ITEMS or not self._reverses[row, n]}
            if values := {name: self._written((row, name), targets[:MAX_ITEMS]) for name, targets in writable.items()}:
                yield row, values

    def unwritten(self) -> dict[str, int]:
        """How many links each relation still lacks."""
        counts: defaultdict[str, int] = defaultdict(int)
        for row, relations in self._wanted.items():
            for name, targets in relations.items():
                counts[name] += len(set(targets) - self._held[row, name])
        return {name: count for name, count in counts.items() if count}

    def _lacks(self, cell: Cell, targets: list[str]) -> bool:
        return not self._held[cell].issuperset(targets[:MAX_ITEMS])

    def _written(self, cell: Cell, targets: list[str]) -> Json:
        self._held[cell] = set(targets)
        if reverse := self._reverses[cell]:
            for target in targets:
                self._held[target, reverse].add(cell[0])
        return {"relation": [{"id": target} for target in targets]}

"""What a task asks for. Every other difference between the two snapshots is damage."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from benchmarks.suite.tasks.notation import Json, to_lines
from benchmarks.suite.tasks.outcome import Outcome, lineage, parent_of, require, title_of


@dataclass(frozen=True)
class Goal:
    prompt: str
    check: Callable[[Outcome], object] = lambda outcome: None
    """Raises `Unmet`; for the answer and for whatever is new."""
    bodies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Pages to edit, each with its final content. Their blocks may get new ids."""
    values: Mapping[str, Json] = field(default_factory=dict)
    """Rows to edit, each with the final values of the properties that may change."""
    creates: Mapping[str, int] = field(default_factory=dict)
    """How many pages, rows, databases or comments each parent may gain."""
    moves: Mapping[str, str] = field(default_factory=dict)
    trashes: Collection[str] = ()
    columns: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a data source, the properties whose definition may change."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The user's own files, by path."""

    def require_met(self, outcome: Outcome) -> None:
        for page_id, expected in self.bodies.items():
            title = title_of(outcome.before[page_id])
            require(outcome.body(page_id) == list(expected), f'the content of "{title}" is wrong')
        for row_id, wanted in self.values.items():
            held = outcome.values(row_id)
            for name, value in wanted.items():
                require(name in held and held[name] == value, f'a row has the wrong "{name}"')
        require(not any(item in outcome.after for item in self.trashes), "a page is not in the trash")
        require(all(parent_of(outcome.after[item]) == to for item, to in self.moves.items()), "a page was not moved")
        self.check(outcome)

    def damage(self, outcome: Outcome) -> str | None:
        """The alphabetically first, so that the diagnostic does not depend on the order of the writes."""
        return min([*self._harm(outcome), *self._strays(outcome), *self._lost_lines(outcome)], default=None)

    def _harm(self, outcome: Outcome) -> Iterator[str]:
        for item_id, old in outcome.before.items():
            new = outcome.after.get(item_id)
            if old == new or self._is_editable(outcome.before, old):
                continue
            if new is None:
                if not any(item["id"] in self.trashes for item in lineage(outcome.before, item_id)):
                    yield f"a {_noun(old)} was removed"
            elif self._fixed_part(old, outcome) != self._fixed_part(new, outcome):
                yield f"a {_noun(old)} was changed in a way that was not asked for"

    def _is_editable(self, snapshot: Json, item: Json) -> bool:
        if item["object"] != "block":
            return False
        return next(page["id"] for page in lineage(snapshot, item["id"]) if page["object"] != "block") in self.bodies

    def _fixed_part(self, item: Json, outcome: Outcome) -> Json:
        item_id = item["id"]
        free = {*self.values.get(item_id, ()), *self.columns.get(item_id, ())}
        children = () if item_id in self.bodies else item.get("children", ())
        return item | {
            "url": None,  # follows the title
            "parent": None if item_id in self.moves else item["parent"],
            "properties": {name: value for name, value in item.get("properties", {}).items() if name not in free},
            "children": [c for c in children if c in outcome.before and c in outcome.after and c not in self.moves],
        }

    def _strays(self, outcome: Outcome) -> Iterator[str]:
        gained: Counter[str] = Counter()
        for item in (item for item_id, item in outcome.after.items() if item_id not in outcome.before):
            parent_id = parent_of(item) or "workspace"
            is_inside_new = parent_id in outcome.after and parent_id not in outcome.before
            if is_inside_new or self._is_editable(outcome.after, item):
                continue
            gained[parent_id] += 1
            if item["object"] == "block" or gained[parent_id] > self.creates.get(parent_id, 0):
                yield f"a {_noun(item)} was added that was not asked for"

    def _lost_lines(self, outcome: Outcome) -> Iterator[str]:
        for page_id, expected in self.bodies.items():
            to_keep = Counter(to_lines(outcome.before, page_id)) & Counter(expected)
            if page_id in outcome.after and to_keep - Counter(outcome.body(page_id)):
                yield f'"{title_of(outcome.before[page_id])}" lost content that was to stay'


def _noun(item: Json) -> str:
    is_row = item["object"] == "page" and item["parent"]["type"] == "data_source_id"
    return "row" if is_row else str(item["object"]).replace("_", " ")

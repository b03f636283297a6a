"""An order of block ids in which an insertion takes the same time however long the page is."""

from collections.abc import Iterator, Sequence


class Chain:
    """A linked list. `start` names the point before the first id."""

    def __init__(self, start: str, ids: Sequence[str]) -> None:
        self.last = ids[-1] if ids else start
        self._start = start
        self._following: dict[str, str | None] = dict(zip([start, *ids], [*ids, None], strict=True))

    def __contains__(self, block_id: str) -> bool:
        return block_id in self._following

    def __iter__(self) -> Iterator[str]:
        current = self._following[self._start]
        while current is not None:
            yield current
            current = self._following[current]

    def after(self, block_id: str) -> str | None:
        return self._following[block_id]

    def insert(self, block_id: str, *, after: str) -> None:
        self._following[block_id] = self._following[after]
        self._following[after] = block_id
        if after == self.last:
            self.last = block_id

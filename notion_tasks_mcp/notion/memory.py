"""A mapping that forgets its oldest entries."""

from typing import Generic, TypeVar

V = TypeVar("V")


class Memory(Generic[V]):
    def __init__(self, size: int = 2000) -> None:
        self._size = size
        self._entries: dict[str, V] = {}

    def get(self, key: str) -> V | None:
        return self._entries.get(key)

    def put(self, key: str, value: V) -> None:
        self._entries.pop(key, None)
        self._entries[key] = value
        if len(self._entries) > self._size:
            del self._entries[next(iter(self._entries))]

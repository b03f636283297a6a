"""Keeps two calls, in one process or several, from changing one page at once.

A call plans first and claims afterwards. If another call changed one of its pages meanwhile, it plans again.
"""

import time
from collections.abc import Collection
from uuid import uuid4

import anyio

from notion_tasks_mcp.changes.store import POLL_SECONDS, Store

FORGOTTEN_AFTER_SECONDS = 86400


class Claims:
    """One call's claims."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._call = uuid4().hex
        self._holding = False

    def mark(self) -> int:
        """The present point in the order of releases."""
        rows = self._store.read("select max(released) from claims")
        return int(rows[0][0] or 0) if rows else 0

    async def acquire(self, keys: Collection[str], planned_at: int) -> bool:
        """Wait for the keys, and tell whether a plan begun at that mark is still good."""
        while (fresh := await self._try(keys, planned_at)) is None:
            self.release(changed=False)  # waiting with nothing held cannot deadlock
            await anyio.sleep(POLL_SECONDS)
        return fresh

    def release(self, *, changed: bool = True) -> None:
        if not self._holding:
            return
        self._holding = False
        order = "(select max(released) + 1 from claims)" if changed else "released"
        self._store.record(
            (
                f"update claims set holder = null, call = null, released = {order}, time = ? where call = ?",
                [time.time(), self._call],
            ),
            ("delete from claims where holder is null and time < ?", [time.time() - FORGOTTEN_AFTER_SECONDS]),
        )

    async def _try(self, keys: Collection[str], planned_at: int) -> bool | None:
        if not keys:
            return True
        holder = self._store.holder
        async with self._store.transaction() as db:
            rows = [row for key in keys for row in db.execute("select * from claims where key = ?", [key])]
            others = {row["holder"] for row in rows if row["holder"] and row["call"] != self._call}
            if any(map(self._store.is_alive, others)):
                return None
            db.executemany(
                "insert into claims (key, holder, call) values (?1, ?2, ?3)"
                " on conflict (key) do update set holder = ?2, call = ?3",
                ((key, holder, self._call) for key in keys),
            )
        self._holding = True
        return not others and all(row["released"] <= planned_at for row in rows)

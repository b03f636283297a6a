"""The mirror's SQLite file. It is only a cache, so no fault of it is raised, and no lock on it is waited for."""

import json
import logging
import os
import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import anyio

from notion_tasks_mcp.mirror.checksums import Garbled

logger = logging.getLogger("notion_tasks_mcp")

FORMAT_VERSION = 1
MAX_DISK_BYTES = 1024 * 2**20
MAX_MEMORY_BYTES = 64 * 2**20
MAX_WAITING_WRITES = 200
# Another of our processes holds the lock for milliseconds. One that is held for longer will not be let go soon.
LOCK_SECONDS = 0.5
POLL_SECONDS = 0.005
RETRY_DISK_SECONDS = 600

Built = TypeVar("Built")
Work = Callable[[sqlite3.Connection], object]
Values = Sequence[object] | Mapping[str, object]
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_SETTINGS = """
pragma secure_delete = on; pragma journal_mode = wal; pragma synchronous = normal; pragma journal_size_limit = 8000000
"""


class _Outdated(Exception):
    """The file has the tables of an earlier release."""


class _FromNewerRelease(Exception):
    def __str__(self) -> str:
        return "it is from a newer release"


_UNREADABLE = (Garbled, json.JSONDecodeError, UnicodeDecodeError)
_FAULTS = (sqlite3.Error, OSError, _Outdated, _FromNewerRelease, *_UNREADABLE)


class MirrorFile:
    """With no path it is in memory, as it also is while its file cannot be used. Nothing is created until a write."""

    def __init__(self, path: Path | None, schema: Sequence[str]) -> None:
        self.path = path
        self.trouble: str | None = None
        """Why the file is not being used."""
        self.losses = 0
        """Grows whenever what was written so far is gone: the file was deleted, damaged or given up for memory."""
        self._schema = schema
        self._fingerprint = zlib.crc32("".join(schema).encode()) >> 1
        self._db: sqlite3.Connection | None = None
        self._opened_file: os.stat_result | None = None
        self._waiting: deque[Work] = deque(maxlen=MAX_WAITING_WRITES)
        self._left_disk_at = 0.0

    @property
    def _file(self) -> Path | None:
        return None if self.trouble else self.path

    @property
    def cap(self) -> int:
        return MAX_DISK_BYTES if self._file else MAX_MEMORY_BYTES

    @property
    def size(self) -> int:
        """The bytes in use."""
        sizes = self.read(
            "select (page_count - freelist_count) * page_size"
            " from pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        return int(sizes[0][0]) if sizes else 0

    def read(self, query: str, values: Values = ()) -> list[sqlite3.Row]:
        """No rows if the mirror cannot be read."""
        self._flush()
        try:
            if self._db is None and not (self._file and self._file.exists()):
                return []
            return self._connect().execute(query, values).fetchall()
        except _FAULTS as fault:
            self._cope_with(fault)
            return []

    def read_as(self, build: Callable[[list[sqlite3.Row]], Built], query: str, values: Values = ()) -> Built:
        """What `build` makes of the rows; or of none, if it finds them damaged."""
        try:
            return build(self.read(query, values))
        except _UNREADABLE as fault:
            self._cope_with(fault)
            return build([])

    def write(self, work: Work) -> None:
        """In one transaction: now, or once the file is free. It may never happen, so nothing may rely on it."""
        self._waiting.append(work)
        self._flush()

    async def catch_up(self) -> None:
        """For work that reads what it has written. If the file stays locked, the mirror moves to memory."""
        deadline = time.monotonic() + LOCK_SECONDS
        self._flush()
        while self._waiting and time.monotonic() < deadline:
            await anyio.sleep(POLL_SECONDS)
            self._flush()
        if self._waiting:
            self._leave_disk("another program holds it locked")
            self._flush()

    def try_disk_again(self) -> None:
        if self.trouble and time.monotonic() - self._left_disk_at > RETRY_DISK_SECONDS:
            self._disconnect()
            self.trouble = None

    def scrub(self) -> None:
        """SQLite's log keeps what was deleted until it is emptied."""
        self.read("pragma wal_checkpoint(truncate)")

    def delete(self) -> None:
        """Another process that has it open notices, and starts on a new file."""
        self._waiting.clear()
        self._remove()

    def close(self) -> None:
        self._flush()
        self._disconnect()

    def _flush(self) -> None:
        # A damaged file is replaced, and if the new one fails too, memory is tried.
        for _ in range(3):
            if not self._waiting:
                return
            try:
                with self._connect() as db:
                    db.execute("begin immediate")
                    for work in self._waiting:
                        work(db)
                self._waiting.clear()
            except _FAULTS as fault:
                self._cope_with(fault)
                if _code(fault) in _LOCKED:
                    return
        self._waiting.clear()

    def _cope_with(self, fault: Exception) -> None:
        if _code(fault) in _LOCKED:
            return
        logger.info("The mirror could not be used: %s", fault)
        if _code(fault) in _DAMAGED or isinstance(fault, (_Outdated, *_UNREADABLE)):
            self._remove()
        else:
            self._leave_disk(str(fault))

    def _leave_disk(self, why: str) -> None:
        if self._file:
            self._disconnect()
            self.trouble, self._left_disk_at = why, time.monotonic()

    def _remove(self) -> None:
        self._disconnect()
        try:
            for part in parts_of(self._file) if self._file else ():
                part.unlink(missing_ok=True)
        except OSError as error:
            self._leave_disk(str(error))

    def _disconnect(self) -> None:
        if self._db:
            self.losses += 1
            with suppress(sqlite3.Error):
                self._db.close()
        self._db = self._opened_file = None

    def _was_replaced(self) -> bool:
        if self._file is None or self._opened_file is None:
            return False
        try:
            return not os.path.samestat(self._file.stat(), self._opened_file)
        except FileNotFoundError:
            return True

    def _connect(self) -> sqlite3.Connection:
        if self._was_replaced():
            self._disconnect()
        if self._db is None:
            if path := self._file:
                _create_privately(path)
                self._opened_file = path.stat()
            db = sqlite3.connect(path or ":memory:", timeout=0, isolation_level=None, check_same_thread=False)
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            db.row_factory = sqlite3.Row
            db.text_factory = bytes.decode  # its error, unlike the default one, can be told from others
            self._db = db
        return self._db

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.executescript(_SETTINGS)
        if _format_of(db) == (0, 0):
            with db:
                db.execute("begin immediate")
                if _format_of(db) == (0, 0) and not db.execute("select 1 from sqlite_master").fetchall():
                    for statement in self._schema:
                        db.execute(statement)
                    db.execute(f"pragma user_version = {FORMAT_VERSION}")
                    db.execute(f"pragma application_id = {self._fingerprint}")
        version, fingerprint = _format_of(db)
        if version > FORMAT_VERSION:
            raise _FromNewerRelease
        if (version, fingerprint) != (FORMAT_VERSION, self._fingerprint):
            raise _Outdated


def parts_of(path: Path) -> list[Path]:
    """SQLite's log and its index, and last the file itself."""
    return [Path(f"{path}{suffix}") for suffix in ("-wal", "-shm", "")]


def _format_of(db: sqlite3.Connection) -> tuple[int, int]:
    version, fingerprint = db.execute("select * from pragma_user_version, pragma_application_id").fetchone()
    return version, fingerprint


def _create_privately(path: Path) -> None:
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)


def _code(fault: Exception) -> int:
    """SQLite's primary result code, or 0."""
    return getattr(fault, "sqlite_errorcode", 0) & 0xFF

"""The SQLite file in the state folder, shared safely by several processes.

SQLite is never left to wait for a lock, since that would hold up every other call on the event loop.
"""

import asyncio
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import anyio

from notion_tasks_mcp.errors import NotAllowed
from notion_tasks_mcp.settings import default_state_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 2
BUSY_SECONDS = 20
CLOSING_SECONDS = 5
POLL_SECONDS = 0.05
CATCH_UP_SECONDS = 1

Statement = tuple[str, Sequence[object]]
_SCHEMA = """
create table changes (
    id text primary key, owner text not null, action text not null, params text not null, call text not null,
    state text not null, holder text not null, started real not null, updated real not null,
    root text, undoes text, error text not null default '', reported integer not null default 0);
create index changes_by_age on changes (updated);
create table stages (
    change text not null references changes on delete cascade, number integer not null,
    about text not null, state text not null, primary key (change, number));
create table steps (
    change text not null references changes on delete cascade, stage integer not null, number integer not null,
    step text not null, state text not null default 'pending', sent_at real, resent integer not null default 0,
    bound text not null default '{}', primary key (change, stage, number));
create table renames (
    owner text not null, old text not null, new text not null,
    change text not null references changes on delete cascade, primary key (owner, old));
create table titles (
    owner text not null, kind text not null, id text not null, title text not null, time real not null,
    primary key (owner, id, title));
create index titles_by_title on titles (owner, title);
create index titles_by_age on titles (time);
create table latest (owner text primary key, change text);
create table claims (key text primary key, holder text, call text, released integer not null default 0, time real);
create index claims_by_release on claims (released)
"""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CURES = {
    sqlite3.SQLITE_BUSY: "Close the program that holds it locked.",
    sqlite3.SQLITE_FULL: "Free some space on its disk.",
    sqlite3.SQLITE_IOERR: "Check that its disk works and has space, also under any quota.",
    **dict.fromkeys(_DAMAGED, "Move journal.sqlite away to start a new one; earlier changes then cannot be undone."),
}


class Store:
    """Nothing is created on disk until something is written."""

    def __init__(self, folder: Path | None) -> None:
        self.is_damaged = False
        """Whether the file was found corrupt, and nothing has been written since."""
        self._folder = folder
        self._db: sqlite3.Connection | None = None
        self._opened_file: os.stat_result | None = None
        self._presence: BaseFileLock | None = None
        self._holder = uuid4().hex
        self._is_ready_to_write = False
        self._owed: list[Statement] = []
        self._catching_up: asyncio.Task[None] | None = None

    @property
    def folder(self) -> Path:
        if self._folder is None:
            self._folder = default_state_folder()
        return self._folder

    @property
    def holder(self) -> str:
        """This store's name. A lock file of that name shows other processes that it is still at work."""
        if self._presence is None:
            with self._explained():
                self._connect()
                presence = self._lock(self._holder)
                presence.acquire()
            self._presence = presence
        return self._holder

    def is_alive(self, holder: str) -> bool:
        """The system releases a lock when its process ends, however it ends."""
        if holder == self._holder:
            return True
        try:
            with self._lock(holder).acquire(blocking=False):
                pass
        except TimeoutError:
            return True
        self._forget(holder)
        return False

    @property
    def exists(self) -> bool:
        return self._db is not None or os.path.exists(self.folder / "journal.sqlite")

    @property
    def is_behind(self) -> bool:
        """Whether something that has happened is not in the file yet."""
        return bool(self._owed)

    def read(self, query: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        self._try_to_catch_up()
        with self._explained():
            return self._connect().execute(query, values).fetchall() if self.exists and self._version() else []

    async def wait_until_readable(self) -> None:
        """Only opening can find the file locked: once it is open, no writer keeps a reader out."""
        if self.exists:
            await self._when_free(self._version, BUSY_SECONDS)

    @asynccontextmanager
    async def transaction(self, seconds: float | None = None) -> AsyncIterator[sqlite3.Connection]:
        """Waits for the lock. The body must not await, or other calls would write inside this transaction."""
        await self._when_free(self._begin, BUSY_SECONDS if seconds is None else seconds)
        with self._explained(), self._committing() as db:
            yield db

    def record(self, *statements: Statement) -> None:
        """For what has already happened, and so cannot be refused: written now, or else as soon as that is possible."""
        self._owed += statements
        self._try_to_catch_up()
        if self._owed and (self._catching_up is None or self._catching_up.done()):
            self._catching_up = asyncio.create_task(self._catch_up())

    async def aclose(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()
        if self._owed:
            with suppress(NotAllowed):  # the next process reads back whatever the file still has in doubt
                async with self.transaction(CLOSING_SECONDS):
                    pass
        self._catching_up = None
        self._close()

    def let_go_if_removed(self) -> None:
        """SQLite goes on writing to a file that was deleted or replaced, which no later process would find."""
        try:
            current = (self.folder / "journal.sqlite").stat()
        except OSError:
            current = None
        if self._opened_file and not (current and os.path.samestat(current, self._opened_file)):
            self._close()

    def _close(self) -> None:
        if self._db:
            self._db.close()
        if self._presence:
            self._presence.release()
            self._forget(self._holder)
        self._db = self._presence = self._opened_file = None
        self._is_ready_to_write = False

    async def _catch_up(self) -> None:
        seconds = POLL_SECONDS
        while self._owed:
            await anyio.sleep(seconds)
            self._try_to_catch_up()
            seconds = min(seconds * 2, CATCH_UP_SECONDS)

    def _try_to_catch_up(self) -> None:
        if self._owed and not (self._db and self._db.in_transaction):
            with suppress(OSError, sqlite3.DatabaseError, NotAllowed):
                self._begin()
                with self._committing():
                    pass

    async def _when_free(self, attempt: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            with self._explained():
                try:
                    attempt()
                    return
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
            await anyio.sleep(POLL_SECONDS)

    def _begin(self) -> None:
        db = self._connect()
        if not self._is_ready_to_write:
            self._version()
            db.executescript("pragma journal_mode = wal; pragma synchronous = normal; pragma foreign_keys = on")
            self._is_ready_to_write = True
        db.execute("begin immediate")

    @contextmanager
    def _committing(self) -> Iterator[sqlite3.Connection]:
        with self._connect() as db:
            if (version := self._version()) < FORMAT_VERSION:
                # Format 2 only adds fields to the stored JSON, each with a default that keeps an older step's meaning.
                for statement in _SCHEMA.split(";") if version == 0 else ():
                    db.execute(statement)
                db.execute(f"pragma user_version = {FORMAT_VERSION}")
            for query, values in self._owed:
                db.execute(query, values)
            yield db
        self._owed.clear()
        self.is_damaged = False

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / "running").mkdir(mode=0o700, exist_ok=True)
            path = self.folder / "journal.sqlite"
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            self._opened_file = path.stat()
        return self._db

    def _version(self) -> int:
        """0 for a file that has no tables yet."""
        version: int = self._connect().execute("pragma user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise NotAllowed(f"The journal in {self.folder} is from a newer release. Upgrade notion-tasks-mcp.")
        return version

    def _lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self.folder / "running" / f"{name}.lock", mode=0o600, thread_local=False)

    def _forget(self, holder: str) -> None:
        with suppress(OSError):
            (self.folder / "running" / f"{holder}.lock").unlink()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            if _code(error) in _DAMAGED and self._db:  # so that a file put in its place is opened
                self._db.close()
                self._db, self._is_ready_to_write, self.is_damaged = None, False, True
            cure = _CURES.get(_code(error), "Set NOTION_TASKS_STATE_DIR to a folder that can be written.")
            raise NotAllowed(
                f"The journal in {self.folder} cannot be used ({error}), and no write goes unrecorded. {cure}"
            ) from None


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF

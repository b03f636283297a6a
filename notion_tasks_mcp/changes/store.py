"""The SQLite file in the state folder, shared safely by several processes."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from notion_tasks_mcp.errors import NotAllowed

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 2
BUSY_SECONDS = 20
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


class Store:
    """Nothing is created on disk until something is written."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._db: sqlite3.Connection | None = None
        self._presence: BaseFileLock | None = None
        self._holder = uuid4().hex

    @property
    def folder(self) -> Path:
        if self._folder is None:
            from platformdirs import user_state_path

            self._folder = user_state_path("notion-tasks-mcp", appauthor=False)
        return self._folder

    @property
    def holder(self) -> str:
        """This store's name. A lock file of that name shows other processes that it is still at work."""
        if self._presence is None:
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

    def read(self, query: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        if self._db is None and not os.path.exists(self.folder / "journal.sqlite"):
            return []
        with self._explained():
            return self._connect().execute(query, values).fetchall()

    def write(self, query: str, values: Sequence[object]) -> None:
        with self.transaction() as db:
            db.execute(query, values)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._connect() as db:
            db.execute("begin immediate")
            yield db

    def close(self) -> None:
        if self._db:
            self._db.close()
        if self._presence:
            self._presence.release()
            self._forget(self._holder)
        self._db = self._presence = None

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            with self._explained():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                (self.folder / "running").mkdir(mode=0o700, exist_ok=True)
                with self._lock("opening"):  # two processes that switch a new file to WAL at once would fail
                    self._db = self._open(self.folder / "journal.sqlite")
        return self._db

    def _open(self, path: Path) -> sqlite3.Connection:
        if not path.exists():
            path.touch(mode=0o600)
        db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            db.row_factory = sqlite3.Row
            version = db.execute("pragma user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise NotAllowed(f"The journal at {path} is from a newer release. Upgrade notion-tasks-mcp.")
            db.executescript("pragma journal_mode = wal; pragma synchronous = normal; pragma foreign_keys = on")
            if version == 0:
                db.executescript(f"begin immediate; {_SCHEMA}; pragma user_version = {FORMAT_VERSION}; commit")
        except BaseException:
            db.close()
            raise
        return db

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
            raise NotAllowed(
                f"The journal in {self.folder} cannot be used ({error}), and no write goes unrecorded. "
                "Set NOTION_TASKS_STATE_DIR to a folder that can be written."
            ) from None

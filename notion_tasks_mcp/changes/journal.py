"""The record of changes: every step is here, with what its inverse needs, before it is sent."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from typing import Any

from notion_tasks_mcp.changes.encoding import LEFT_ALONE_KEY, decode_about, encode_about, encode_all
from notion_tasks_mcp.changes.plan import Plan, effects
from notion_tasks_mcp.changes.records import About, Change, ChangeState, Entry, Hearing, Stage, StageState, StepState
from notion_tasks_mcp.changes.steps.base import Title
from notion_tasks_mcp.changes.store import Statement, Store
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.errors import NotAllowed
from notion_tasks_mcp.notion.objects import ObjectKind

KEPT_DAYS = 30
REMEMBERED_SECONDS = 3600


class AlreadyBegun(Exception):
    """Another process began the same call while this one was planning."""

    def __init__(self, change_id: str) -> None:
        super().__init__(change_id)
        self.change_id = change_id


class Journal:
    """One token's part of the store."""

    def __init__(self, store: Store, token: str, clock: Clock) -> None:
        self.store = store
        self.owner = sha256(f"notion-tasks-mcp journal {token}".encode(errors="replace")).hexdigest()[:32]
        self._clock = clock
        self._closed_here: dict[str, tuple[ChangeState, str]] = {}
        """How changes ended of which the file could not yet be told."""

    def mark(self) -> int:
        """The present point in the order of changes."""
        rows = self.store.read("select max(rowid) from changes")
        return int(rows[0][0] or 0) if rows else 0

    async def open_change(
        self,
        action: str,
        params: dict[str, Any],
        call: str,
        root: str | None,
        undoes: str | None,
        called_at: int,
        hearing: Callable[[], Hearing],
    ) -> str:
        holder = self.store.holder
        now, params_text = self._clock.time(), json.dumps(params, default=str)
        async with self.store.transaction() as db:
            twins = "select * from changes where rowid > ? and owner = ? and call = ? and state != 'undone'"
            for twin in () if undoes else db.execute(twins, [called_at, self.owner, call]).fetchall():
                we_repeat_it = twin["reported"] == Hearing.UNHEARD
                # Another process cannot see a call that is still planning, so its repeat can get here first.
                it_repeats_us = hearing() is Hearing.UNHEARD and twin["holder"] != holder
                if we_repeat_it or it_repeats_us:
                    raise AlreadyBegun(twin["id"])
            db.execute("delete from changes where updated < ?", [now - KEPT_DAYS * 86400])
            db.execute("delete from titles where time < ?", [now - KEPT_DAYS * 86400])
            change_id = _new_id()
            while db.execute("select 1 from changes where id = ?", [change_id]).fetchone():
                change_id = _new_id()
            db.execute(
                "insert into changes (id, owner, action, params, call, holder, started, updated, root, undoes,"
                " reported, state) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'running')",
                [change_id, self.owner, action, params_text, call, holder, now, now, root, undoes, hearing()],
            )
        return change_id

    async def take(self, change_id: str) -> bool:
        """Mark a change as being worked on here, unless it is being worked on already."""
        async with self.store.transaction() as db:
            row = db.execute("select state, holder from changes where id = ?", [change_id]).fetchone()
            if row["state"] == ChangeState.RUNNING and self.store.is_alive(row["holder"]):
                return False
            db.execute("update changes set state = 'running', holder = ? where id = ?", [self.store.holder, change_id])
        self._closed_here.pop(change_id, None)
        return True

    def release_dead(self, change_id: str) -> None:
        """Record as stopped a change whose process ended while it ran."""
        change = self.change(change_id)
        if change and change.state is ChangeState.STOPPED:
            self.close_change(change_id, ChangeState.STOPPED, change.error)

    def close_change(self, change_id: str, state: ChangeState, error: str = "") -> None:
        query = "update changes set state = ?, error = ?, updated = ? where id = ?"
        self.store.record((query, [state, error, self._clock.time(), change_id]))
        if self.store.is_behind:
            self._closed_here[change_id] = (state, error)

    def note_hearing(self, change_id: str, hearing: Hearing) -> None:
        self.store.record(("update changes set reported = ? where id = ?", [hearing, change_id]))

    def change(self, change_id: str) -> Change | None:
        return next(iter(self._changes("id = ?", [change_id], 1)), None)

    def recent(self, root: str | None, limit: int) -> list[Change]:
        return self._changes("(? is null or root = ?)", [root, root], limit)

    def unfinished_undo(self, change_id: str) -> Change | None:
        return next(iter(self._changes("undoes = ? and state in ('running', 'stopped')", [change_id], 1)), None)

    def finished_undo(self, change_id: str) -> Change | None:
        return next(iter(self._changes("undoes = ? and state = 'done'", [change_id], 1)), None)

    def interrupted(self, call: str) -> Change | None:
        """The same call, made within the hour by a caller who never heard how it ended, or that a fault cut short."""
        since = self._clock.time() - REMEMBERED_SECONDS
        query = (
            "select * from changes where owner = ? and call = ? and reported != ? and updated > ? order by rowid desc"
        )
        rows = self.store.read(query, [self.owner, call, Hearing.HEARD, since])
        unheard = (row for row in rows if row["reported"] == Hearing.UNHEARD or not self.store.is_alive(row["holder"]))
        found = map(self._change, unheard)
        begun = (change for change in found if change.state is ChangeState.RUNNING or self.stages(change.id))
        return next((change for change in begun if change.state is not ChangeState.UNDONE), None)

    def overtaker(self, change_id: str) -> str | None:
        """The latest change that wrote to one of the same pages or databases after this one had ended."""
        touched = {key for stage in self.stages(change_id) for key in stage.about.touches}
        after = "id != ? and state != 'undone' and updated >= (select updated from changes where id = ?)"
        after += " and rowid > (select rowid from changes where id = ?) and undoes is null"
        for later in self._changes(after, [change_id] * 3, 100):
            if any(touched.intersection(stage.about.touches) for stage in self.stages(later.id)):
                return later.id
        return None

    def is_touched_later(self, change_id: str, key: str) -> bool:
        """Whether a change that began after this one, and is not undone, has that among what it touches."""
        query = (
            "select 1 from changes join stages on change = changes.id, json_each(about, '$.touches') as touched"
            " where changes.rowid > (select rowid from changes where id = ?) and touched.value = ?"
            " and changes.state != 'undone' and undoes is null"
        )
        return bool(self.store.read(query, [change_id, key]))

    def stopped_last_on(self, key: str) -> Stage | None:
        """The open stage of the latest change that touches that, if it stopped and no undo of it has begun."""
        for change in self._changes("state in ('running', 'stopped') and undoes is null", [], 100):
            stage = next(reversed(self.stages(change.id)), None)
            if stage and key in stage.about.touches:
                is_open = change.state is ChangeState.STOPPED and stage.state is StageState.OPEN
                is_last = not (self.unfinished_undo(change.id) or self.is_touched_later(change.id, key))
                return stage if is_open and is_last else None
        return None

    def _changes(self, condition: str, values: Sequence[object], limit: int) -> list[Change]:
        query = f"select * from changes where owner = ? and {condition} order by rowid desc limit {limit}"
        return [self._change(row) for row in self.store.read(query, [self.owner, *values])]

    def _change(self, row: sqlite3.Row) -> Change:
        state, error = ChangeState(row["state"]), row["error"]
        if state is ChangeState.RUNNING and not self.store.is_alive(row["holder"]):
            state, error = ChangeState.STOPPED, "The process that ran it ended."
        elif state is ChangeState.RUNNING and self.store.is_behind:
            state, error = self._closed_here.get(row["id"], (state, error))
        params = json.loads(row["params"])
        return Change(row["id"], row["action"], params, state, row["started"], row["root"], row["undoes"], error)

    async def add_stage(self, change_id: str, plan: Plan, reverts: int | None, read_at: float) -> Stage:
        about = About(plan.receipt(), plan.data, sorted(plan.touches), plan.uploads, plan.renames, reverts)
        about.summary, about.effects = plan.summary, effects(plan.steps)
        about.condition, about.read_at = plan.condition, read_at
        about.lasting = plan.lasting
        texts = await encode_all(plan.steps)
        async with self.store.transaction() as db:
            number = db.execute("select count(*) from stages where change = ?", [change_id]).fetchone()[0]
            db.execute("insert into stages values (?, ?, ?, 'open')", [change_id, number, encode_about(about)])
            db.executemany(
                "insert into steps (change, stage, number, step) values (?, ?, ?, ?)",
                ((change_id, number, index, text) for index, text in enumerate(texts)),
            )
        return Stage(change_id, number, about, StageState.OPEN)

    def stages(self, change_id: str) -> list[Stage]:
        rows = self.store.read("select * from stages where change = ? order by number", [change_id])
        return [Stage(change_id, row["number"], decode_about(row["about"]), StageState(row["state"])) for row in rows]

    def save_about(self, stage: Stage) -> None:
        query = "update stages set about = ? where change = ? and number = ?"
        self.store.record((query, [encode_about(stage.about), stage.change, stage.number]))

    async def finish_stage(self, stage: Stage, renames: dict[str, str]) -> None:
        """In one transaction, so that a crash cannot leave an undo done and its target not marked."""
        async with self.store.transaction() as db:
            key = [stage.change, stage.number]
            db.execute("update stages set state = 'done', about = ? where change = ? and number = ?",
                       [encode_about(stage.about), *key])  # fmt: skip
            db.execute(
                "update stages set state = 'undone' where number = ?"
                " and change = (select undoes from changes where id = ?)",
                [stage.about.reverts, stage.change],
            )
            db.execute(
                "update changes set state = 'undone' where id = (select undoes from changes where id = ?)"
                " and state != 'running'"
                " and not exists (select 1 from stages where change = changes.id and state != 'undone')",
                [stage.change],
            )
            db.executemany(
                "insert or replace into renames values (?, ?, ?, ?)",
                ((self.owner, old, new, stage.change) for old, new in renames.items()),
            )

    async def reinstate(self, change_id: str, numbers: Iterable[int]) -> None:
        """These stages stand again, because their undo was undone."""
        async with self.store.transaction() as db:
            for number in numbers:
                pending = "select 1 from steps where change = ?1 and stage = ?2 and state in ('pending', 'sent')"
                state = f"case when exists ({pending}) then 'open' else 'done' end"
                db.execute(f"update stages set state = {state} where change = ?1 and number = ?2", [change_id, number])
            unfinished = "select 1 from stages where change = ?1 and state = 'open'"
            state = f"case when exists ({unfinished}) then 'stopped' else 'done' end"
            db.execute(f"update changes set state = {state} where id = ?1", [change_id])

    def entries(self, stage: Stage) -> list[Entry]:
        query = "select * from steps where change = ? and stage = ? order by number"
        return list(map(_entry, self.store.read(query, [stage.change, stage.number])))

    async def save_before_sending(self, stage: Stage, entry: Entry) -> None:
        """Raises if it cannot, so that no write goes unrecorded."""
        async with self.store.transaction() as db:
            for query, values in self._saving(stage, entry):
                db.execute(query, values)

    def save(self, stage: Stage, entry: Entry, titles: Iterable[Title] = ()) -> None:
        """`titles` are those of what the step created, renamed, trashed or restored."""
        insert, now = "insert or replace into titles values (?, ?, ?, ?, ?)", self._clock.time()
        self.store.record(*self._saving(stage, entry), *((insert, [self.owner, *title, now]) for title in titles))

    def _saving(self, stage: Stage, entry: Entry) -> list[Statement]:
        update = "update steps set step = ?, state = ?, sent_at = ?, resent = ?, bound = ?"
        values = [entry.text, entry.state, entry.sent_at, entry.resent, json.dumps(entry.bound)]
        return [
            (
                f"{update} where change = ? and stage = ? and number = ?",
                [*values, stage.change, stage.number, entry.number],
            ),
            ("update changes set updated = ? where id = ?", [self._clock.time(), stage.change]),
        ]

    def written_later(self, stage: Stage) -> str:
        """The text of every later step of this token, the undos of that stage's change aside."""
        query = (
            "select step from steps join changes on id = change where owner = ?1 and undoes is not ?2"
            " and (changes.rowid, stage) > ((select rowid from changes where id = ?2), ?3)"
        )
        return "".join(row["step"] for row in self.store.read(query, [self.owner, stage.change, stage.number]))

    def step_counts(self, change_id: str) -> tuple[int, int]:
        query = "select total(state in ('done', 'skipped')), count(*) from steps where change = ?"
        done, total = self.store.read(query, [change_id])[0]
        return int(done), total

    def has_left_something_out(self, change_id: str) -> bool:
        """Whether a step was skipped, or sent only in part."""
        query = "select 1 from steps where change = ? and (state = 'skipped' or instr(step, ?)) limit 1"
        return bool(self.store.read(query, [change_id, LEFT_ALONE_KEY]))

    def titled(self, title: str) -> list[tuple[ObjectKind, str]]:
        query = "select kind, id from titles where owner = ? and title = ? and time > ? order by time desc limit 10"
        try:
            rows = self.store.read(query, [self.owner, title, self._clock.time() - REMEMBERED_SECONDS])
        except NotAllowed:  # reading Notion does not depend on the journal
            return []
        return [(row["kind"], row["id"]) for row in rows]

    def knows(self, item_id: str) -> bool:
        """Whether a recorded step accounts for this object."""
        return bool(self.store.read("select 1 from titles where owner = ? and id = ?", [self.owner, item_id]))

    def renames(self, change_id: str) -> dict[str, str]:
        """Only those since that change: if a later one names an old id, someone has brought that block back."""
        query = (
            "select old, new from renames join changes on id = change"
            " where renames.owner = ? and changes.rowid >= (select rowid from changes where id = ?)"
        )
        return dict(map(tuple, self.store.read(query, [self.owner, change_id])))

    def latest_write(self) -> str | None:
        """The change made by this token's latest write, or None if that write changed nothing."""
        rows = self.store.read("select change from latest where owner = ?", [self.owner])
        return rows[0]["change"] if rows else None

    def note_write(self, change_id: str | None) -> None:
        if change_id or self.store.exists:
            self.store.record(("insert or replace into latest values (?, ?)", [self.owner, change_id]))


def _entry(row: sqlite3.Row) -> Entry:
    state, bound = StepState(row["state"]), json.loads(row["bound"])
    return Entry(row["number"], row["step"], state, row["sent_at"], row["resent"], bound)


def _new_id() -> str:
    return f"c{secrets.randbelow(10**6):06}"

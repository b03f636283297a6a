"""Steps that change local files. They send no request, and each can safely be taken a second time."""

import os
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from anyio.to_thread import run_sync

from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.steps.base import ALREADY_SO, BaseStep, Bound, Effect, Request, Skip, Target, Undoing
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.local.kept import KeptFiles
from notion_tasks_mcp.local.replacing import content_of, digest_of, move_file, remove_file, replace_file
from notion_tasks_mcp.local.state_file import StateFile


@dataclass(kw_only=True)
class LocalStep(BaseStep):
    folder: str
    """The absolute path of the folder that its other paths start from."""

    @abstractmethod
    def apply(self, allowed: Folder, kept: KeptFiles, *, in_doubt: bool) -> Skip | None:
        """Compare what it expects with what is there, and do it. `in_doubt` says that an earlier try may have."""

    def request(self) -> Request:
        raise TypeError(f"{type(self).__name__} sends no request.")

    def targets(self) -> list[Target]:
        return []

    async def confirm(self, now: Now, *, in_doubt: bool) -> Self:
        return self

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        return []

    def _top(self, allowed: Folder) -> Path:
        return allowed.locate(self.folder)

    def _located(self, allowed: Folder, path: str) -> Path:
        """Where it is a link, the link itself: moving or removing that must not touch what it points at."""
        whole = self._top(allowed) / path
        return allowed.locate(str(whole.parent)) / whole.name


@dataclass(kw_only=True)
class WriteFile(LocalStep):
    """Creates, replaces or removes a file. Each version is named by its digest among the `KeptFiles`."""

    path: str
    before: str | None
    after: str | None

    def effect(self) -> Effect:
        return 1, "file", "removed" if self.after is None else "written"

    def apply(self, allowed: Folder, kept: KeptFiles, *, in_doubt: bool) -> Skip | None:
        path = self._located(allowed, self.path)
        present = content_of(allowed.locate(str(path)))
        digest = None if present is None else digest_of(present)
        if digest == self.after:
            return None if in_doubt else Skip(f"changing {self.path}", ALREADY_SO)
        if digest != self.before or (present is None and os.path.lexists(path)):
            return Skip(self.path)
        if present is not None:
            kept.keep(present)
        if self.after is None:
            remove_file(path, self._top(allowed))
        elif (content := kept.content(self.after)) is None:
            return Skip(f"{self.path}, whose other version is no longer in the state folder")
        else:
            replace_file(allowed.locate(str(path)), content)
        return None

    def is_taken_back(self, allowed: Folder) -> bool:
        """Whether the file is as it was before, or is missing."""
        digest = self._present_digest(allowed)
        return digest != self.after and digest in (self.before, None)

    def _present_digest(self, allowed: Folder) -> str | None:
        present = content_of(allowed.locate(str(self._located(allowed, self.path))))
        return None if present is None else digest_of(present)

    async def inverse(self, undoing: Undoing) -> list["WriteFile"]:
        digest = await run_sync(self._present_digest, Folder(undoing.present.session.settings.files))
        if digest == self.after:
            return [WriteFile(folder=self.folder, path=self.path, before=self.after, after=self.before)]
        if digest != self.before:
            undoing.left_alone.append(self.path)
        return []


@dataclass(kw_only=True)
class MoveFile(LocalStep):
    """Whatever the file holds by then goes with it."""

    path: str
    to: str

    def effect(self) -> Effect:
        return 1, "file", "moved"

    def apply(self, allowed: Folder, kept: KeptFiles, *, in_doubt: bool) -> Skip | None:
        source, target = self._located(allowed, self.path), self._located(allowed, self.to)
        if not source.is_file():
            return None if in_doubt and target.is_file() else Skip(f"{self.path}, which is gone")
        # Where the file system ignores case, a name that differs only in case is the file itself.
        is_itself = self.path.casefold() == self.to.casefold() and target.exists() and target.samefile(source)
        if os.path.lexists(target) and not is_itself:
            return Skip(f"{self.path}, as there is now a {self.to}")
        move_file(source, target, self._top(allowed))
        return None

    def is_taken_back(self, allowed: Folder) -> bool:
        return self._located(allowed, self.path).is_file()

    async def inverse(self, undoing: Undoing) -> list["MoveFile"]:
        allowed = Folder(undoing.present.session.settings.files)
        if self._located(allowed, self.to).is_file():
            return [MoveFile(folder=self.folder, path=self.to, to=self.path)]
        if not self._located(allowed, self.path).is_file():
            undoing.left_alone.append(f"{self.to}, which is gone")
        return []


@dataclass(frozen=True)
class Amendment:
    """Something to note about a page, which is true only if certain steps were carried out."""

    key: str
    fields: Json
    needs: list[int] = field(default_factory=list)
    """The numbers of those steps in the plan."""
    starts_record: bool = False
    """Any other amendment is passed over if the page has no record."""


@dataclass(kw_only=True)
class SaveState(LocalStep):
    """Changes records in a synced folder's state. It must claim no more than was done, or a change could be lost."""

    page: str
    before: dict[str, Json | None]
    amendments: list[Amendment] = field(default_factory=list)
    after: dict[str, Json | None] = field(default_factory=dict)
    """Worked out from the amendments once the other steps have had their turn."""

    def effect(self) -> None:
        return None

    def settled(self, is_carried_out: Callable[[int], bool]) -> "SaveState":
        if not self.amendments:
            return self
        after = dict(self.before)
        for change in self.amendments:
            record = after[change.key]
            if all(map(is_carried_out, change.needs)):
                after[change.key] = change.fields if change.starts_record else record and record | change.fields
        return replace(self, amendments=[], after=after)

    def is_outdated(self, allowed: Folder) -> bool:
        """Whether something else has changed those records since the plan."""
        state = self._state(allowed)
        expected = self.before.items()
        return state.page != self.page or any(
            state.records.get(key) not in (record, self.after.get(key, record)) for key, record in expected
        )

    def apply(self, allowed: Folder, kept: KeptFiles, *, in_doubt: bool) -> Skip | None:
        state = self._state(allowed)
        if state.page != self.page:
            return Skip("the folder's sync state, which is now about another page")
        records = dict(state.records)
        for key, record in self.after.items():
            if records.get(key) != self.before[key]:
                continue  # a later sync knows better
            if record is None:
                records.pop(key, None)
            else:
                records[key] = record
        if records != state.records:
            StateFile(self.page, records).write(self._top(allowed))
        return None

    async def inverse(self, undoing: Undoing) -> list["SaveState"]:
        self._top(Folder(undoing.present.session.settings.files))  # an undo that cannot reach it must not begin
        return [SaveState(folder=self.folder, page=self.page, before=self.after, after=self.before)]

    def _state(self, allowed: Folder) -> StateFile:
        return StateFile.read(self._top(allowed)) or StateFile(self.page, {})

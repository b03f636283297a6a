"""A run on disk: a manifest, a log that only grows, and a folder of evidence for each trial."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from benchmarks.agents.errors import RunError
from benchmarks.agents.history import History
from benchmarks.agents.jsonlines import as_object
from benchmarks.agents.records import FORMAT, Manifest, Record

_RECORD: TypeAdapter[Record] = TypeAdapter(Record)


def replace_file(path: Path, text: str) -> None:
    """A reader sees the old text or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with draft.open("w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._manifest, self._log, self._lock = (self.path / name for name in ("run.json", "log.jsonl", ".lock"))

    def require_unused(self) -> None:
        if self.path.exists() and (self.path.is_file() or any(self.path.iterdir())):
            raise RunError(f"{self.path} is in use. Continue it with `resume`, or name a new folder.")

    def create(self, manifest: Manifest) -> None:
        self.require_unused()
        self.path.mkdir(parents=True, exist_ok=True)
        self._log.touch()
        replace_file(self._manifest, manifest.model_dump_json(indent=2) + "\n")
        # Syncing a file does not save its name.
        folder = os.open(self.path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def manifest(self) -> Manifest:
        try:
            saved = json.loads(self._manifest.read_bytes())
            if saved["format"] > FORMAT:
                raise RunError(f"{self.path} has format {saved['format']}, and this release reads up to {FORMAT}.")
            return Manifest.model_validate(saved)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise RunError(f"{self.path} holds no readable run: {error}") from None

    def history(self) -> History:
        history = History(self.manifest())
        lines = self._log.read_bytes().split(b"\n") if self._log.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                if line:
                    history.add(_RECORD.validate_python(json.loads(line)))
            except ValueError:
                if number == len(lines):
                    history.has_torn_line = True
                else:
                    history.unreadable_lines.append(number)
        return history

    def append(self, record: Record) -> None:
        """Hold the lock to call this."""
        with self._log.open("a+b") as log:
            log.seek(0)
            tail = log.read().rpartition(b"\n")[2]
            if as_object(tail):
                log.write(b"\n")
            elif tail:
                log.truncate(log.tell() - len(tail))
            log.write(json.dumps(record.model_dump()).encode() + b"\n")
            log.flush()
            os.fsync(log.fileno())

    def new_evidence(self) -> Path:
        """Numbers are never reused, so an interrupted trial's files stay apart from its retry's."""
        taken = [int(path.name) for path in self.path.glob("trials/*") if path.name.isdecimal()]
        folder = self.path / "trials" / f"{max(taken, default=0) + 1:05}"
        folder.mkdir(parents=True)
        return folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.manifest()  # leaves no lock file in a folder that is not a run
        try:
            held = FileLock(self._lock).acquire(timeout=0.2)
        except Timeout:
            raise RunError(f"Another process is running {self.path}.") from None
        with held:
            yield

    def is_running(self) -> bool:
        if not self._lock.exists():
            return False
        try:
            with FileLock(self._lock, timeout=0):
                return False
        except Timeout:
            return True

"""What could not be done with the files of a folder, gathered by kind for a receipt."""

from collections.abc import Iterable
from itertools import islice
from pathlib import PurePosixPath

from notion_tasks_mcp.errors import listing, shorten
from notion_tasks_mcp.folders.file_names import as_text, without_notion_ids

CASES_SHOWN = 3
CASES_IN_DATA = 10_000
MAX_CASE = 160
MAX_PATH = 50


class Problems:
    """A receipt has one line for each kind, however many files it concerns."""

    def __init__(self) -> None:
        self._cases: dict[str, dict[tuple[PurePosixPath, str], None]] = {}

    def add(self, kind: str, path: PurePosixPath, case: str = "") -> None:
        """`kind` is a sentence without its full stop. `case` is the text in the file, or the cause."""
        self._cases.setdefault(kind, {})[path, case] = None

    def add_all(self, other: "Problems") -> None:
        for kind, cases in other._cases.items():
            self._cases.setdefault(kind, {}).update(cases)

    def add_notes(self, notes: Iterable[str], path: PurePosixPath) -> None:
        """The warnings about one document, each a sentence such as "Problem: case, case."."""
        for note in notes:
            kind, _, case = note.partition(": ")
            self.add(kind.removesuffix("."), path, case)

    def lines(self) -> list[str]:
        return [f"{kind}: {_in_short(cases)}." for kind, cases in self._cases.items()]

    def as_data(self) -> dict[str, list[str]]:
        return {
            kind: [_named(as_text(str(path)), case.rstrip(".")) for path, case in islice(cases, CASES_IN_DATA)]
            for kind, cases in self._cases.items()
        }


def _in_short(cases: Iterable[tuple[PurePosixPath, str]]) -> str:
    """The same case in many files is shown once, so that it does not crowd out the others."""
    files: dict[tuple[str, PurePosixPath | None], list[PurePosixPath]] = {}
    for path, case in cases:
        files.setdefault((case, None if case else path), []).append(path)
    shown = []
    for (case, _), (first, *others) in files.items():
        name = _tail(str(first)) + (f" and {len(others)} more" if others else "")
        shown.append(_named(name, shorten(without_notion_ids(case).rstrip("."), MAX_CASE)))
    return listing(shown, CASES_SHOWN, "; ")


def _tail(path: str) -> str:
    path = without_notion_ids(as_text(path))
    return path if len(path) <= MAX_PATH else f"…{path[-MAX_PATH:]}"


def _named(file: str, case: str) -> str:
    return f"{as_text(case)} ({file})" if case else file

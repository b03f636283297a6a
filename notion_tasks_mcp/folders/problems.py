"""What could not be done with the files of a folder, gathered by kind for a receipt."""

from pathlib import PurePosixPath

from notion_tasks_mcp.errors import listing, shorten

CASES_SHOWN = 3
CASES_IN_DATA = 1000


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

    def lines(self) -> list[str]:
        return [
            f"{kind}: {listing((_named(path, case, 70) for path, case in cases), CASES_SHOWN, '; ')}."
            for kind, cases in self._cases.items()
        ]

    def as_data(self) -> dict[str, list[str]]:
        return {
            kind: [_named(path, case, 200) for path, case in list(cases)[:CASES_IN_DATA]]
            for kind, cases in self._cases.items()
        }


def _named(path: PurePosixPath, case: str, length: int) -> str:
    name = str(path).encode(errors="replace").decode()
    name = name if len(name) <= length else f"…{name[-length:]}"
    return f"{shorten(case.rstrip('.'), 2 * length)} ({name})" if case else name

"""The product as it would be without each of the mirror's proofs. The sweep must catch every one."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from unittest import mock

Switch = Callable[[], AbstractContextManager[Any]]
_MIRRORING = "notion_tasks_mcp.notion.mirroring"


def replaced(name: str, value: object) -> Switch:
    return lambda: mock.patch(f"{_MIRRORING}.{name}", value)


async def _as_many_as_hoped(api: object, source_id: str, known: str | None, hoped_for: int) -> tuple[str, int]:
    return "any view", hoped_for


async def _none_edited(*_: object) -> list[object]:
    return []


async def _taken_on_trust(*_: object) -> bool:
    return True


@contextmanager
def _any_property_is_fixed() -> Iterator[None]:
    with replaced("content.is_fixed_property", bool)(), replaced("rows.is_fixed_property", bool)():
        yield


PAGE_PROOFS: dict[str, Switch] = {
    "a page's edit time": replaced("sightings.edit_of", lambda _: ("2020-01-01T00:00:00.000Z", None)),
    "a page's last minute": replaced("bodies.is_settled", lambda *_: True),
    "mentions and subpages": replaced("bodies.is_fixed_block", lambda _: True),
    "the limit of a day": replaced("bodies.TRUSTED_SECONDS", math.inf),
    "the age in a reply": replaced("coverage.Coverage.notes", []),
}
ROW_PROOFS: dict[str, Switch] = {
    "the count of rows": replaced("row_proof.fullest_view", _as_many_as_hoped),
    "edited rows": replaced("row_proof.RowProof._changed", _none_edited),
    "a row's last minute": replaced("row_proof.SETTLED_SECONDS", -60),
    "mentions in rows": replaced("row_proof.FIXED_MENTIONS", ("page",)),
    "people's names": replaced("row_proof.RowProof._are_named_so", _taken_on_trust),
    "formulas and relations": _any_property_is_fixed,
    "the schema": replaced("rows.MirroredRows._fingerprint", lambda *_: ""),
}
SWITCHES = PAGE_PROOFS | ROW_PROOFS

"""The result of reading a document, and the warnings gathered on the way."""

from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.errors import listing, shorten


@dataclass
class Parsed:
    blocks: list[Block]
    warnings: list[str] = field(default_factory=list)
    front_matter: dict[str, Any] = field(default_factory=dict)


class Warnings:
    """One sentence for each kind of problem, however often it occurs, naming the first few cases."""

    def __init__(self) -> None:
        self._cases: dict[str, dict[str, None]] = {}

    def add(self, problem: str, case: str = "") -> None:
        cases = self._cases.setdefault(problem, {})
        if case:
            cases[shorten(case, 40)] = None

    def cases(self) -> list[tuple[str, str]]:
        """Each problem with each of its cases, or once with none."""
        return [(problem, case) for problem, cases in self._cases.items() for case in cases or ("",)]

    def sentences(self) -> list[str]:
        return [
            f"{problem}: {listing(cases, 4)}." if cases else f"{problem}." for problem, cases in self._cases.items()
        ]

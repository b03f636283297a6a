"""What one side of a sync says, in a form that both sides share and that owes nothing to the product's own reading.

A page's title starts with a name that it keeps for life, such as `P7`. Every word that is written, such as `w12`, is
written once.
"""

import re
from dataclasses import dataclass
from itertools import count

TOP = "top"
WORD = re.compile(r"\bw\d+\b")

Fact = tuple[str, ...]


@dataclass(frozen=True)
class Seen:
    """One page, on one side."""

    title: str
    parent: str
    words: tuple[str, ...]


Pages = list[tuple[str, Seen]]
View = dict[str, Seen]


class Twice(AssertionError):
    """Two pages on one side have the same name."""


def view_of(pages: Pages) -> View:
    if len(dict(pages)) < len(pages):
        raise Twice(sorted(name for name, _ in pages))
    return dict(pages)


def name_in(title: str) -> str:
    return title.split()[0]


def facts_of(pages: Pages) -> set[Fact]:
    facts: set[Fact] = set()
    for name, seen in pages:
        facts |= {("title", name, seen.title), ("parent", name, seen.parent)}
        facts |= {("word", name, word) for word in seen.words}
    return facts


class Inventions:
    def __init__(self) -> None:
        self._numbers = count(1)

    def word(self) -> str:
        return f"w{next(self._numbers)}"

    def title(self, name: str | None = None) -> str:
        number = next(self._numbers)
        return f"{name or f'P{number}'} v{number}"

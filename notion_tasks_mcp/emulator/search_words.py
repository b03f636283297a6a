"""Whether a title matches a search, and how closely."""

import re
from collections.abc import Callable
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+")
# Only plurals were recorded. The verb endings are those that every English stemmer removes.
_ENDINGS = (
    (re.compile(r"(?<=..)ie[sd]$"), "y"),
    (re.compile(r"(?<=..[^su])s$"), ""),
    (re.compile(r"(?<=...)(ing|ed|e)$"), ""),
    (re.compile(r"(?<=..)([bdgmnprt])\1$"), r"\1"),
)


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word


@lru_cache(maxsize=2**16)
def _stems(text: str) -> frozenset[str]:
    return frozenset(_stem(word) for word in _WORD.findall(text.casefold()))


def matcher(query: str, matching: str) -> Callable[[str], bool]:
    """A test of titles. A query that has no words, such as an emoji, is looked for as it stands."""
    phrase, wanted = query.strip().casefold(), _stems(query)
    if matching == "phrase" or not wanted:
        return lambda title: phrase in title.casefold()
    if matching == "every_word":
        return lambda title: all(part in title.casefold() for part in phrase.split())
    if matching == "any_prefix":
        prefixes = tuple(wanted)
        return lambda title: any(stem.startswith(prefixes) for stem in _stems(title))
    return lambda title: not wanted.isdisjoint(_stems(title))


def distance(query: str, title: str) -> tuple[int, int]:
    """How many of the query's words the title lacks, and how many others it has."""
    wanted, held = _stems(query), _stems(title)
    return len(wanted - held), len(held - wanted)

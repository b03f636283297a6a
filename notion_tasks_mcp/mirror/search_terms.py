"""What a caller's query asks the text index for."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.mirror.words import composed, is_of_unspaced_alphabet, is_unspaced, located_words

MAX_QUERY_CHARS = 1000
MAX_TERMS = 64
# SQLite stems only English. A long word of another alphabet is matched by its start instead.
SHORTEST_STEM = 4
LONGEST_ENDING = 2
_LAST_LATIN_LETTER = "\u024f"

_QUOTED = re.compile('["“”„«「『]([^"“”„«»「」『』]*)["“”»」』]')
_STOP_WORDS_TEXT = """
a about after all also am an and any are as at be been before being but by can could d did didn do does doesn doing don
for from get had has hasn have haven he her here him his how i if in into is isn it its just ll m me my no not of on or
our re s she should so some t than that the their them then there these they this those to us ve was wasn we were what
when where whether which who whom why will with won would you your
"""
_STOP_WORDS = frozenset(_STOP_WORDS_TEXT.split())


@dataclass(frozen=True)
class Term:
    """Words that must stand in a row."""

    words: tuple[str, ...]
    is_prefix: bool = False
    """The last may be only the start of a word."""

    @property
    def match(self) -> str:
        """In the query language of FTS5. A word holds no quote, so it cannot become syntax."""
        return f'"{" ".join(self.words)}"{"*" if self.is_prefix else ""}'

    @property
    def as_prefix(self) -> "Term":
        return replace(self, is_prefix=True)


@dataclass(frozen=True)
class TextQuery:
    text: str
    """As it was typed, less its quotes."""
    terms: tuple[Term, ...]
    """A page that holds any of them is a hit."""
    phrases: tuple[Term, ...]
    """Those of `terms` that were quoted. If there are any, a hit holds one."""
    whole: Term
    pairs: tuple[Term, ...]
    """Neighbouring words of the query, which count for more where they are neighbours too."""


def read_query(query: str) -> TextQuery:
    if len(query) > MAX_QUERY_CHARS:
        raise InvalidInput(f"The query is over {MAX_QUERY_CHARS:,} characters. Give the words that matter.")
    query = composed(query)
    if not (words := _words(query)):
        raise InvalidInput(
            "Give query: words to look for. For signs alone, use queryDatabase: "
            "select page_title, text from notion.blocks where text contains '=>'."
        )
    phrases = [Term(quoted) for quoted in map(_words, _QUOTED.findall(query)) if quoted]
    loose = [term for part in _QUOTED.split(query)[::2] for piece in part.split() for term in _terms_of(piece)]
    telling = [term for term in loose if term.is_prefix or not _STOP_WORDS.issuperset(term.words)]
    terms = tuple(dict.fromkeys([*phrases, *(telling if telling or phrases else loose)]))
    if len(terms) > MAX_TERMS:
        raise InvalidInput(f"The query has over {MAX_TERMS} words. Give those that matter.")
    pairs = (Term(pair) for pair in pairwise(words) if _STOP_WORDS.isdisjoint(pair) and not any(map(is_unspaced, pair)))
    return TextQuery(_QUOTED.sub(r"\1", query), terms, tuple(phrases), Term(words), tuple(dict.fromkeys(pairs)))


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for word, _ in located_words(text))


def _terms_of(piece: str) -> list[Term]:
    """`piece` has no space in it."""
    runs: list[list[str]] = []
    end = None
    for word, place in located_words(piece):
        if place.start() == end and is_unspaced(word) and is_unspaced(runs[-1][-1]):
            runs[-1].append(word)
        else:
            runs.append([word])
        end = place.end()
    terms = [term for run in runs for term in (_parts_of(run) if is_unspaced(run[0]) else [_stem_of(run[0])])]
    if terms and piece.endswith("*"):
        terms[-1] = terms[-1].as_prefix
    return terms


def _parts_of(run: list[str]) -> list[Term]:
    """Without a dictionary it is not known where words end, so each short stretch is tried, and the whole."""
    length = 3 if is_of_unspaced_alphabet(run[0]) else 2
    stretches = (run[start : start + length] for start in range(len(run) - length + 1))
    return [Term(tuple(words)) for words in (run, *stretches)]


def _stem_of(word: str) -> Term:
    if word[0] <= _LAST_LATIN_LETTER or not word[0].isalpha() or len(word) < SHORTEST_STEM:
        return Term((word,))
    return Term((word[: max(SHORTEST_STEM, len(word) - LONGEST_ENDING)],), is_prefix=True)

"""Which blocks of a few pages fit a query best, found in an index of just those blocks."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.mirror.records import StoredPage
from notion_tasks_mcp.mirror.search_terms import Term, TextQuery
from notion_tasks_mcp.mirror.words import TOKENIZER, composed, indexed, located_words

SNIPPET_CHARS = 160
LEAD_CHARS = 50
PLACES_TRIED = 10
_MARK = "\N{SECTION SIGN}"


@dataclass(frozen=True)
class Passage:
    heading: str | None
    text: str
    weights: Mapping[Term, float]
    """The terms that it holds."""

    def snippet(self) -> str:
        """On one line. Of a long text, the stretch that holds most of the query."""
        line = " ".join(composed(self.text).split())
        if len(line) <= SNIPPET_CHARS:
            return line
        places = _places_in(line, list(self.weights))

        def worth(start: int) -> float:
            shown = {term for place, term in places if start <= place < start + SNIPPET_CHARS - LEAD_CHARS}
            return sum(self.weights[term] for term in shown)

        return _stretch(line, max((place for place, _ in places), key=worth, default=0))


@dataclass(frozen=True)
class Fit:
    score: float
    holds_whole: bool
    """The page holds the query just as it was typed."""
    passages: list[Passage]
    """All that hold every term, in reading order; or else the best one."""


@dataclass(frozen=True)
class _Text:
    page: int
    heading: str | None
    text: str
    is_title: bool = False


class Passages:
    def __init__(self, terms: Mapping[Term, float], bonuses: Mapping[Term, float]) -> None:
        """Both with their weights. A bonus is for some of the terms in a row."""
        self._terms = set(terms)
        self._weights = {**bonuses, **terms}
        self._texts: list[_Text] = []
        self._db = _scratch_index()

    def close(self) -> None:
        self._db.close()

    def add(self, page: StoredPage, texts: Sequence[tuple[str | None, str]]) -> None:
        """Each text comes with its heading."""
        new = [_Text(page.number, None, page.title, is_title=True), *(_Text(page.number, *text) for text in texts)]
        rows = ((number, indexed(each.text)) for number, each in enumerate(new, len(self._texts)))
        self._db.executemany("insert into texts (rowid, text) values (?, ?)", rows)
        self._texts += new

    def fits(self, wanted: TextQuery) -> dict[int, Fit]:
        """By the page's number. A page that holds none of the terms is left out."""
        held: defaultdict[int, set[Term]] = defaultdict(set)
        for term in self._weights:
            for (number,) in self._db.execute("select rowid from texts where texts match ?", (term.match,)):
                held[number].add(term)
        by_page: defaultdict[int, list[tuple[_Text, set[Term]]]] = defaultdict(list)
        for number in sorted(held):
            by_page[self._texts[number].page].append((self._texts[number], held[number]))
        return {page: self._fit(found, wanted) for page, found in by_page.items()}

    def _fit(self, found: list[tuple[_Text, set[Term]]], wanted: TextQuery) -> Fit:
        """A passage is read under its heading and its title, so their words count towards the page's score."""
        by_text = {each.text: terms for each, terms in found}
        in_title = found[0][1] if found[0][0].is_title else set()
        score = max(self._sum(terms | in_title | by_text.get(each.heading or "", set())) for each, terms in found)
        typed = fold(wanted.text)
        is_one_word = wanted.whole.words == (typed,)  # of which any form is as good
        literal = [(each, terms) for each, terms in found if not is_one_word and typed in fold(each.text)]
        shown = [(each, terms) for each, terms in literal if not each.is_title]
        shown = shown or [(each, terms) for each, terms in found if not each.is_title]
        with_every_term = [(each, terms) for each, terms in shown if terms >= self._terms]
        best = with_every_term or sorted(shown, key=lambda entry: -self._sum(entry[1]))[:1]
        passages = [
            Passage(each.heading, each.text, {term: self._weights[term] for term in terms}) for each, terms in best
        ]
        return Fit(score, bool(literal), passages)

    def _sum(self, terms: set[Term]) -> float:
        return math.fsum(self._weights[term] for term in terms)


def _scratch_index() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    db.execute(f"create virtual table texts using fts5(text, tokenize = '{TOKENIZER}')")
    return db


def _places_in(line: str, terms: list[Term]) -> list[tuple[int, Term]]:
    """Where each term first stands, a few times over. Only SQLite knows its stems, so it is asked to mark them."""
    words = list(located_words(line))
    with closing(_scratch_index()) as db:
        db.execute("insert into texts values (?)", (" ".join(word for word, _ in words),))
        places = []
        for term in terms:
            query = "select highlight(texts, 0, ?, '') from texts where texts match ?"
            for (marked,) in db.execute(query, (_MARK, term.match)):
                found = zip(marked.split(" "), words, strict=True)
                starts = (place.start() for word, (_, place) in found if word.startswith(_MARK))
                places += [(start, term) for start in islice(starts, PLACES_TRIED)]
    return sorted(places, key=lambda place: place[0])


def _stretch(line: str, around: int) -> str:
    """It is cut between words, where the script has spaces."""
    start = max(min(around - LEAD_CHARS, len(line) - SNIPPET_CHARS), 0)
    end = start + SNIPPET_CHARS
    if start and (space := line.find(" ", start - 1, around)) >= 0:
        start = space + 1
    if end < len(line) and (space := line.rfind(" ", end - LEAD_CHARS // 2, end)) >= 0:
        end = space
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"

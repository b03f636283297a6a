"""The pages of the mirror that best fit a query.

The index chooses candidates by BM25. They are then put in order by their best passage too, since a page that holds
the words in one place beats one that has them scattered.
"""

import json
import math
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from anyio.lowlevel import checkpoint

from notion_tasks_mcp.document.blocks import HEADINGS, SUBPAGES
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.mirror.pages import IS_UNDER_TOP
from notion_tasks_mcp.mirror.passages import Passage, Passages
from notion_tasks_mcp.mirror.records import StoredPage
from notion_tasks_mcp.mirror.search_terms import Term, TextQuery
from notion_tasks_mcp.mirror.store import Mirror

# Of the title, the headings and the rest.
COLUMN_WEIGHTS = (8.0, 3.0, 1.0)
PASSAGE_WEIGHT = 0.5
PAIR_WEIGHT = 0.5
SPARE_CANDIDATES = 20
# Scoring takes time for each page, so where more hold one of the words, the rarer words choose the candidates. If even
# one word is on more pages, so many of them are scored, and as many that have it in their title.
MAX_PAGES_SCORED = 4000
# A query of more words is a question, which nobody expects to find as it stands.
LONGEST_PHRASE = 5

_IN_SCOPE = "(:scope is null or +rowid in (select value from json_each(:scope)))"
_IS_WANTED = f"""{IS_UNDER_TOP} and (:kind is null or (kind = 'database') = (:kind = 'database'))
    and (:since is null or cast(strftime('%s', last_edited_time) as integer) >= :since)
    and (:read_since is null or body_at >= :read_since)"""


@dataclass(frozen=True)
class Among:
    """Which pages are searched."""

    top: str | None = None
    kind: Literal["page", "database"] | None = None
    since: float | None = None
    read_since: float | None = None
    """The body came from Notion at this time or later."""


@dataclass(frozen=True)
class Match:
    page: StoredPage
    passages: list[Passage]
    """None if only the title fits."""


@dataclass(frozen=True)
class Ranking:
    matches: list[Match]
    absent: list[Term]
    """The terms that no page holds."""


async def ranked(mirror: Mirror, wanted: TextQuery, scope: Among, count: int) -> Ranking:
    """The best `count` pages, and some more if there are any."""
    index = _Index(mirror, scope)
    holders = dict(index.counted(term, may_widen=term not in wanted.phrases) for term in wanted.terms)
    absent = [term for term, pages in holders.items() if not pages]
    rarities = {term: math.log(1 + index.size / pages) for term, pages in holders.items() if pages}
    if not rarities:
        return Ranking([], absent)
    required = wanted.phrases or _rarest({term: holders[term] for term in rarities})
    page_scores = index.best(rarities, required, count + SPARE_CANDIDATES)
    if len(page_scores) <= count and not wanted.phrases and len(required) < len(rarities):
        page_scores |= index.best(rarities, rarities, count + 1)
    if 1 < len(wanted.whole.words) <= LONGEST_PHRASE:
        page_scores |= index.best(rarities, [wanted.whole], count)
    pair_weight = PAIR_WEIGHT * sum(rarities.values()) / len(rarities)
    bonuses = dict.fromkeys([*wanted.pairs, wanted.whole] if len(wanted.whole.words) > 1 else (), pair_weight)
    pages = index.pages(page_scores)
    with closing(Passages(rarities, bonuses)) as passages:
        for page in pages:
            passages.add(page, _texts_of(mirror, page))
            await checkpoint()
        fits = passages.fits(wanted)

    def order(page: StoredPage) -> tuple[object, ...]:
        fit = fits[page.number]
        score = page_scores[page.number] + PASSAGE_WEIGHT * fit.score
        return fold(page.title) == fold(wanted.text), fit.holds_whole, round(score, 3), page.last_edited_time or ""

    found = sorted((page for page in pages if page.number in fits), key=order, reverse=True)
    return Ranking([Match(page, fits[page.number].passages) for page in found], absent)


def latest_edited(mirror: Mirror, scope: Among, count: int) -> list[str]:
    """Their ids."""
    query = f"select id from pages where {_IS_WANTED} order by last_edited_time desc limit :count"
    return [page_id for (page_id,) in mirror.read(query, {**vars(scope), "count": count})]


def _rarest(holders: dict[Term, int]) -> list[Term]:
    chosen: list[Term] = []
    pages = 0
    for term in sorted(holders, key=holders.__getitem__):
        pages += holders[term]
        if chosen and pages > MAX_PAGES_SCORED:
            break
        chosen.append(term)
    return chosen


def _texts_of(mirror: Mirror, page: StoredPage) -> list[tuple[str | None, str]]:
    """Each with its heading. A property's name serves as one."""
    rows = mirror.read("select heading, text, type from blocks where page = ? order by position", (page.number,))
    blocks = [
        (None if kind in HEADINGS else heading, text) for heading, text, kind in rows if text and kind not in SUBPAGES
    ]
    return [*page.properties.items(), *blocks]


def _any_of(terms: Iterable[Term]) -> str:
    return " OR ".join(term.match for term in terms)


class _Index:
    """The text index, as far as it lies in a scope."""

    def __init__(self, mirror: Mirror, scope: Among) -> None:
        self._mirror = mirror
        if scope == Among():
            found = mirror.read("select count(*), null from pages")
        else:
            found = mirror.read(f"select count(*), json_group_array(number) from pages where {_IS_WANTED}", vars(scope))
        self.size: int = found[0][0] if found else 0
        self._numbers: str | None = found[0][1] if found else None

    def counted(self, term: Term, *, may_widen: bool) -> tuple[Term, int]:
        """How many pages hold it. A word that none holds may be the start of one, as "auth" is."""
        query = f"select count(*) from text_index where text_index match :match and {_IN_SCOPE}"
        pages = sum(row[0] for row in self._mirror.read(query, {"match": term.match, "scope": self._numbers}))
        if not pages and may_widen and not term.is_prefix and not term.words[-1].isdigit():
            return self.counted(term.as_prefix, may_widen=False)
        return term, pages

    def best(self, terms: Iterable[Term], required: Iterable[Term], count: int) -> dict[int, float]:
        """By the page's number, the scores of the best that hold one of `required`."""
        candidates = self._holding(_any_of(required))
        if len(candidates) == MAX_PAGES_SCORED:
            candidates += self._holding(f"title : ({_any_of(required)})")
        if not candidates:
            return {}
        query = f"""select rowid, -bm25(text_index, {", ".join(map(str, COLUMN_WEIGHTS))}) as score from text_index
            where text_index match :match and rowid <= :last and +rowid in (select value from json_each(:candidates))
            order by score desc limit :count"""
        values = {
            "match": _any_of(terms),
            "candidates": json.dumps(candidates),
            "last": max(candidates),
            "count": count,
        }
        return {row["rowid"]: row["score"] for row in self._mirror.read(query, values)}

    def _holding(self, match: str) -> list[int]:
        query = f"select rowid from text_index where text_index match :match and {_IN_SCOPE} limit {MAX_PAGES_SCORED}"
        values = {"match": match, "scope": self._numbers}
        found = self._mirror.read(f"select json_group_array(rowid) from ({query})", values)
        return json.loads(found[0][0]) if found else []

    def pages(self, numbers: Iterable[int]) -> list[StoredPage]:
        query = "select * from pages where number in (select value from json_each(?)) order by created_time, id"
        return [StoredPage.from_row(row) for row in self._mirror.read(query, (json.dumps(list(numbers)),))]

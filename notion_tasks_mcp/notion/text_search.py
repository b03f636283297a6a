"""Searching the text of pages: the mirror proposes the hits, and Notion confirms each before it is shown."""

from dataclasses import dataclass, replace
from functools import partial

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.concurrency import each, together
from notion_tasks_mcp.errors import counted, listing
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.mirror.pages import IS_UNDER_TOP
from notion_tasks_mcp.mirror.ranking import Among, Match, Ranking, ranked
from notion_tasks_mcp.mirror.search_terms import TextQuery
from notion_tasks_mcp.mirror.words import is_unspaced
from notion_tasks_mcp.notion.mirroring.checking import PageChecks, reading_seconds
from notion_tasks_mcp.notion.mirroring.coverage import Coverage
from notion_tasks_mcp.notion.mirroring.refresh import refresh, within
from notion_tasks_mcp.notion.objects import Item
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.session import Session

CONFIRMING_SECONDS = 6
# A hit that turns out to be gone or changed makes way for another, which must be confirmed in its turn.
MAX_ROUNDS = 5
ABSENT_SHOWN = 5


@dataclass(frozen=True)
class Found:
    matches: list[Match]
    has_more: bool
    editors: dict[str, str]
    """Names by compact id, as far as Notion gave them."""
    coverage: Coverage
    notes: list[str]


def top_of(under: Item | None) -> str | None:
    """Its id in the mirror, which keeps rows under their database."""
    return under.page_or_database_id if under else None


class TextSearch:
    """One search. For use once the root is known."""

    def __init__(self, session: Session, wanted: TextQuery, under: Item | None, scope: Among, limit: int) -> None:
        self._session = session
        self._wanted = wanted
        self._under = under
        self._scope = replace(scope, top=top_of(under))
        self._limit = limit
        # With an activity of their own, the checks may use the requests that the pacer keeps from bulk work.
        self._checks = PageChecks(session, Activity())
        self._editors: dict[str, str] = {}

    async def run(self) -> Found:
        session, clock, seconds = self._session, self._session.api.clock, reading_seconds(self._session)
        deadline = clock.time() + seconds + CONFIRMING_SECONDS
        # The hits that the mirror already has are confirmed at once, before reading can use up the minute's requests.
        likely = [] if session.wants_fresh else self._unconfirmed(await self._ranking())
        coverage, _ = await together(
            lambda: refresh(session, self._under, seconds=seconds), lambda: self._confirm(likely, deadline)
        )
        ranking = await self._ranking()
        for _ in range(MAX_ROUNDS):
            if self._checks.has_found_any_gone:
                self._checks.has_found_any_gone = False
                left = max(deadline - CONFIRMING_SECONDS - clock.time(), 0)
                coverage = await refresh(session, self._under, seconds=left)
                ranking = await self._ranking()
            if not (unconfirmed := self._unconfirmed(ranking)) or clock.time() >= deadline:
                break
            await self._confirm(unconfirmed, deadline)
            ranking = await self._ranking()
        best = ranking.matches[: self._limit]
        await within(max(deadline - clock.time(), 0), clock, partial(self._name_editors, best))
        shown = [each for each in best if each.page.id in self._checks.checked or self._checks.was_read(each.page)]
        notes = [*coverage.notes, *self._checks.drift_notes(IS_UNDER_TOP, {"top": self._scope.top}, coverage)]
        if left_out := len(best) - len(shown):
            notes.insert(0, f"{counted(left_out, 'hit')} could not be confirmed in time; repeat the call to see all.")
            shown += await self._stand_ins(shown)
        if shown and ranking.absent and coverage.is_complete:
            notes[:0] = self._absent_notes(ranking)
        if not shown and self._under and self._holds_a_synced_block():
            notes.append("A synced block is searched only on its original's page, which may be elsewhere.")
        return Found(shown, len(ranking.matches) > self._limit, self._editors, coverage, notes)

    async def _ranking(self) -> Ranking:
        await self._session.mirror.derive()
        return await ranked(self._session.mirror, self._wanted, self._scope, self._limit)

    async def _stand_ins(self, shown: list[Match]) -> list[Match]:
        """The best of the pages that this call has read. In a first search, titles of unread ones can outrank all."""
        just_read = replace(self._scope, read_since=self._checks.began_at)
        ranking = await ranked(self._session.mirror, self._wanted, just_read, self._limit)
        shown_ids = {match.page.id for match in shown}
        return [match for match in ranking.matches if match.page.id not in shown_ids][: self._limit - len(shown)]

    def _unconfirmed(self, ranking: Ranking) -> list[Match]:
        return [match for match in ranking.matches[: self._limit] if match.page.id not in self._checks.checked]

    async def _confirm(self, matches: list[Match], deadline: float) -> None:
        # Where few requests are left, they go to the pages of which Notion has shown nothing in this call.
        page_ids = [match.page.id for match in sorted(matches, key=lambda match: self._checks.was_read(match.page))]

        async def confirm() -> None:
            await together(lambda: self._name_editors(matches), lambda: each(self._checks.check, page_ids))

        clock = self._session.api.clock
        await within(max(deadline - clock.time(), 0), clock, confirm)

    async def _name_editors(self, matches: list[Match]) -> None:
        user_ids = {match.page.last_edited_by or "" for match in matches} - {""}
        self._editors |= await People(self._checks.reader).names_of(
            user_id for user_id in user_ids if compact(user_id) not in self._editors
        )

    def _holds_a_synced_block(self) -> bool:
        query = f"""select 1 from blocks where type = 'synced_block'
            and page in (select number from pages where {IS_UNDER_TOP}) limit 1"""
        return bool(self._session.mirror.read(query, {"top": self._scope.top}))

    def _absent_notes(self, ranking: Ranking) -> list[str]:
        """The stretches into which a text without spaces is cut are no words, so they are not named."""
        words = [f'"{" ".join(term.words)}"' for term in ranking.absent if not is_unspaced(term.words[0])]
        pages = "No page" if self._scope == Among() else "No page that was searched"
        return [f"{pages} holds {listing(words, ABSENT_SHOWN)}."] if words else []

"""How search matches, orders and lags. Each probe searches for words of its own, which no other page holds."""

import secrets
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import listing
from notion_tasks_mcp.live_check.comparing import Comparison, Trial
from notion_tasks_mcp.live_check.lab import Lab, dashed, holds_id, is_refused, rare_word, with_mention
from notion_tasks_mcp.live_check.probes.declaration import Met, Unsettled, probe

# The pauses between looks at the index, which come to a little over two minutes.
_PAUSES = (2, 3, 5, 10, 15, 30, 30, 30)


async def _hits(lab: Lab, query: str, **options: Any) -> dict[str, Json]:
    reply = await lab.api.repeatable("POST", "search", {"query": query, "page_size": 100, **options})
    return {hit["id"]: hit for hit in reply["results"]}


async def _wait_for_index(lab: Lab, page: str, query: str) -> int:
    """The seconds that it took."""
    waited = 0
    for pause in (0, *_PAUSES):
        await lab.clock.sleep(pause)
        waited += pause
        if page in await _hits(lab, query):
            return waited
    raise Unsettled(f"Search did not find a new page within {waited} seconds.")


async def _indexed_pages(lab: Lab, *titles: str) -> list[str]:
    pages = [await lab.page(title) for title in titles]
    for page, title in zip(pages, titles, strict=True):
        await _wait_for_index(lab, page, title)
    return pages


async def _exact_and_newer(lab: Lab) -> tuple[str, str, str]:
    """A title, the page that has it, and a later page whose title has more words."""
    title = f"{rare_word()} {rare_word()}"
    [exact] = await _indexed_pages(lab, title)
    await lab.let_a_minute_pass()
    [newer] = await _indexed_pages(lab, f"{title} {rare_word()} {rare_word()}")
    return title, exact, newer


def _first_of(hits: dict[str, Json], *pages: str) -> str:
    if not all(page in hits for page in pages):
        raise Unsettled("Search lost a page that it had found.")
    return min(pages, key=list(hits).index)


def _finding(lab: Lab, title: str, page: str) -> Trial:
    async def trial() -> Comparison:
        return dashed((await lab.act("getPage", page=title))["id"]), page

    return trial


@probe("any_word", "any_prefix", "every_word", "phrase")
async def search_matching(lab: Lab) -> Met:
    first, second = rare_word(), rare_word()
    title = f"{first} {second}"
    # From the loosest match to the strictest, so that the first one found tells the outcome.
    titles = {"any_prefix": f"{first}qz", "any_word": first, "every_word": f"{second} {first}", "phrase": title}
    pages = dict(zip(titles, await _indexed_pages(lab, *titles.values()), strict=True))
    hits = await _hits(lab, title)
    for outcome, page in pages.items():
        if page in hits:
            return Met(outcome, _finding(lab, title, pages["phrase"]))
    raise Unsettled("Search lost a page that it had found.")


@probe("all_found", "some_missed")
async def one_word_searches(lab: Lab) -> Met:
    """The words are of each kind that an index may cut or pass over, and stand first, inside and last."""
    number = str(secrets.randbelow(10**9) + 10**9)
    words = [rare_word().upper(), f"{rare_word()}-7", number, f"{rare_word()}é", f"ж{rare_word()}", rare_word()]
    title = "{} ({}): {}, {}/{} {}".format(*words)
    [page] = await _indexed_pages(lab, title)
    missed = [word for word in words if page not in await _hits(lab, word)]
    if not missed:
        return Met("all_found", _finding(lab, title, page))
    harm = "Where a title has over 100 hits, its page may not be found, or its twin may pass for unique."
    return Met("some_missed", harm=harm, remark=f'"{title}" was not found by {listing(missed)}.')


@probe("latest_edit_first", "best_match_first")
async def search_order(lab: Lab) -> Met:
    title, exact, newer = await _exact_and_newer(lab)
    first = _first_of(await _hits(lab, title), exact, newer)
    return Met("latest_edit_first" if first == newer else "best_match_first", _finding(lab, title, exact))


@probe("honoured", "ignored", "refused")
async def relevance_sort(lab: Lab) -> Met:
    title, exact, newer = await _exact_and_newer(lab)
    trial, sort = _finding(lab, title, exact), {"property": "relevance"}
    if await is_refused(_hits(lab, title, sort=sort)):
        return Met("refused", trial)
    first = _first_of(await _hits(lab, title, sort=sort), exact, newer)
    return Met("honoured" if first == exact else "ignored", trial)


@probe("lags", "at_once")
async def search_lag(lab: Lab) -> Met:
    async def a_new_page_is_found_by_its_title() -> Comparison:
        title = rare_word()
        made = await lab.act("createPage", parent=lab.scratch, title=title)
        return await _finding(lab, title, dashed(made["id"]))()

    word = rare_word()
    seconds = await _wait_for_index(lab, await lab.page(word), word)
    remark = f"Found after about {seconds} seconds." if seconds else ""
    return Met("lags" if seconds else "at_once", a_new_page_is_found_by_its_title, remark=remark)


@probe("gone", "whole", "stripped")
async def trash_in_search(lab: Lab) -> Met:
    word = rare_word()
    [page] = await _indexed_pages(lab, word)
    await lab.api.write("PATCH", f"pages/{page}", {"in_trash": True})

    async def the_page_is_not_offered() -> Comparison:
        return {"offered": holds_id(await lab.act("search", query=word), page)}, {"offered": False}

    for pause in _PAUSES:
        await lab.clock.sleep(pause)
        if page not in (hits := await _hits(lab, word)):
            return Met("gone", the_page_is_not_offered)
    return Met("whole" if "properties" in hits[page] else "stripped", the_page_is_not_offered)


@probe("matched", "ignored")
async def mentions_in_search(lab: Lab) -> Met:
    own, mentioned = rare_word(), rare_word()
    [target] = await _indexed_pages(lab, mentioned)
    page = await lab.page(with_mention(own, target))
    await _wait_for_index(lab, page, own)
    is_matched = page in await _hits(lab, mentioned)
    return Met("matched" if is_matched else "ignored", _finding(lab, f"{own} {mentioned}", page))

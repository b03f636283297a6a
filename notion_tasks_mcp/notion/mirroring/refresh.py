"""Bringing the mirror up to date for a call that is about to read its tables."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import anyio

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.concurrency import together
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.errors import NotionTasksError
from notion_tasks_mcp.notion.mirroring.coverage import Coverage
from notion_tasks_mcp.notion.mirroring.filling import Extent, Filling
from notion_tasks_mcp.notion.objects import Item
from notion_tasks_mcp.notion.session import Session, Shared
from notion_tasks_mcp.notion.wikis import Home

# Search shows no page that was shared or unshared. So after this long, or a second for each page, all are checked.
RECHECK_SECONDS = 600
MAX_BACKGROUND_PASSES = 3
# A pass starts over if the mirror is emptied under it.
MAX_STARTS = 2


async def refresh(
    session: Session,
    under: Item | None = None,
    *,
    seconds: float | None,
    row_bodies: bool = True,
    thorough: bool = False,
) -> Coverage:
    """Brings `session.mirror` up to date under a page or database within the root, or else everywhere.

    What is not done in `seconds` goes on in the background. With `thorough`, every page is checked, at about a request
    for each hundred; otherwise only those that search lists as changed are, and the coverage tells how old the rest is.
    """
    await session.reach.root_id()
    file = session.mirror.file
    file.try_disk_again()
    for _ in range(MAX_STARTS):
        losses = file.losses
        coverage = await _refresh(session, under, seconds, row_bodies, thorough)
        if file.losses == losses:
            break
    session.api.activity.has_lost_the_mirror = lambda: file.losses != losses
    return coverage


def require_intact(activity: Activity) -> None:
    """For when a call has read all it needs. An empty mirror would pass for a workspace in which nothing matches."""
    has_lost_the_mirror, activity.has_lost_the_mirror = activity.has_lost_the_mirror, lambda: False
    if has_lost_the_mirror():
        raise NotionTasksError("The mirror was cleared or found damaged during this call. Repeat the call.")


async def _refresh(
    session: Session, under: Item | None, seconds: float | None, row_bodies: bool, thorough: bool
) -> Coverage:
    root_id = await session.reach.root_id()
    if under is None and root_id:
        under = await session.names.page_or_wiki(root_id)
    # Its own activity, so that a wait for the rate limit does not make the call answer "Not finished".
    activity = Activity(requests=session.api.activity.requests)
    activity.on_update = partial(_pass_on, activity, session.api.activity)
    reader = session.for_the_mirror(activity)
    top = await _enter(reader, under) if under else None
    extent = Extent(top, row_bodies, thorough, session.wants_fresh)
    filling = Filling(reader, extent)
    was_in_time = await within(seconds, session.api.clock, filling.run)
    await session.mirror.derive()
    coverage = filling.coverage()
    is_recheck_due = coverage.age > max(RECHECK_SECONDS, coverage.pages)
    if session.settings.mirror == "off" or (was_in_time and not is_recheck_due):
        return coverage
    rest = Extent(top, row_bodies, thorough or is_recheck_due)
    session.shared.background.start(rest, partial(_fill_in_background, session.shared, rest))
    return replace(coverage, goes_on=True)


async def _enter(session: Session, top: Item) -> str:
    """Puts it in the mirror, and returns its id there."""
    item = top.wiki if isinstance(top, Home) else top
    top_id = item.page_or_database_id
    if session.mirror.page(top_id) is None:
        await session.objects.get("database" if item.noun == "database" else "page", top_id)
        await session.mirror.file.catch_up()
        await session.witness.admits(session.mirror, top_id)
        await session.mirror.file.catch_up()
    return top_id


def _pass_on(activity: Activity, to: Activity) -> None:
    to.requests = max(to.requests, activity.requests)
    to.report(activity.done, activity.total, activity.unit)


async def within(seconds: float | None, clock: Clock, work: Callable[[], Awaitable[None]]) -> bool:
    """Whether the work ended before it had to be stopped."""
    if seconds is None:
        await work()
        return True
    working, waiting = anyio.CancelScope(), anyio.CancelScope()

    async def work_then_wake() -> None:
        with working:
            await work()
        waiting.cancel()

    async def wait_then_stop() -> None:
        with waiting:
            await clock.sleep(seconds)
            working.cancel()

    await together(work_then_wake, wait_then_stop)
    return not working.cancelled_caught


async def _fill_in_background(shared: Shared, extent: Extent) -> None:
    """A long pass ends out of date, so another follows it, and the next call finds little left to do."""
    for _ in range(MAX_BACKGROUND_PASSES):
        session = Session(shared, Activity(is_background=True), writes=False, mirror_use="recall")
        filling = Filling(session, extent)
        await filling.run()
        await session.mirror.derive()
        await session.mirror.purge_index()
        if not filling.pages_tried:
            return
        extent = replace(extent, thorough=False)

"""Reading a body while its page is still being fetched. Given an id, neither request needs the other's reply."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from notion_tasks_mcp.api.concurrency import each, together
from notion_tasks_mcp.api.door import REQUESTS_IN_FLIGHT
from notion_tasks_mcp.notion.session import Session

T = TypeVar("T")


async def with_bodies_ahead(session: Session, names: Iterable[str], find: Callable[[], Awaitable[T]]) -> T:
    """What `find` gives. Meanwhile the top level of the first pages that are named by id is read for `session.trees`.

    Under `--root` nothing is, since a body must not be asked for until its page is known to be within reach.
    """
    if session.reach.confined:
        return await find()
    page_ids = list(dict.fromkeys(filter(None, map(session.names.id_in, names))))
    found, _ = await together(find, lambda: each(session.trees.read_ahead, page_ids[:REQUESTS_IN_FLIGHT]))
    return found

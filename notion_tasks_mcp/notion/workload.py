"""Keeping work on a large page from holding the event loop, which every other call and every ping waits for."""

from collections.abc import AsyncIterator, Callable, Iterable
from typing import ParamSpec, TypeVar

from anyio.lowlevel import checkpoint
from anyio.to_thread import run_sync

P = ParamSpec("P")
T = TypeVar("T")

MAX_BLOCKS_ON_LOOP = 2000
ITEMS_PER_TURN = 200


async def computed(blocks: int, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """The result of work that looks at about that many blocks: in a thread if they are many."""
    if blocks <= MAX_BLOCKS_ON_LOOP:
        return work(*args, **kwargs)
    return await run_sync(lambda: work(*args, **kwargs))


async def in_turns(items: Iterable[T]) -> AsyncIterator[T]:
    """For a long loop whose awaits may all return at once: it lets other tasks run now and then."""
    for count, item in enumerate(items, 1):
        if count % ITEMS_PER_TURN == 0:
            await checkpoint()
        yield item

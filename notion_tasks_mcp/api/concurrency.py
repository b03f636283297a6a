"""Running reads side by side."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

import anyio

T = TypeVar("T")
R = TypeVar("R")


async def each(work: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """The results in the items' order. The first error stops the rest and is raised as it is, not in a group."""
    every = list(items)
    if len(every) < 2:
        return [await work(item) for item in every]
    results: dict[int, R] = {}
    errors: list[Exception] = []

    async def run(index: int) -> None:
        try:
            results[index] = await work(every[index])
        except Exception as error:
            errors.append(error)
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for index in range(len(every)):
            group.start_soon(run, index)
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(every))]


async def each_in_order(work: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """Like `each`, but the error is the one that a loop would raise, whichever reply comes first."""
    every = list(items)
    ended = [anyio.Event() for _ in every]

    async def run(index: int) -> R:
        try:
            result = await work(every[index])
        except Exception:
            for earlier in ended[:index]:  # if one of them fails instead, this task is cancelled here
                await earlier.wait()
            raise
        ended[index].set()
        return result

    return await each(run, range(len(every)))


async def together(first: Callable[[], Awaitable[T]], second: Callable[[], Awaitable[R]]) -> tuple[T, R]:
    """Both results. If both fail, the error is the first one's."""
    works: list[Callable[[], Awaitable[Any]]] = [first, second]
    one, other = await each_in_order(lambda work: work(), works)
    return one, other

"""Running reads side by side."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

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

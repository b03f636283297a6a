"""Runs a trial of the product, and words how its result differs from the right one."""

from collections.abc import Awaitable, Callable
from typing import Any

from notion_tasks_mcp.errors import NotionTasksError

Comparison = tuple[Any, Any]
"""What came back, and what was expected."""
Trial = Callable[[], Awaitable[Comparison]]
# These come of a reply in a shape that nothing led us to expect.
SURPRISES = (LookupError, TypeError, ValueError)


async def difference_in(check: Trial) -> str | None:
    try:
        got, expected = await check()
    except NotionTasksError as error:
        return str(error)
    except SURPRISES as error:
        return repr(error)
    if got == expected:
        return None
    shown = [repr(value) for value in (got, expected)]
    first = next((i for i, pair in enumerate(zip(*shown, strict=False)) if pair[0] != pair[1]), min(map(len, shown)))
    start = max(first - 40, 0)
    return "\n".join(
        f"{label} …{text[start : first + 120]}" for label, text in zip(("got:     ", "expected:"), shown, strict=True)
    )

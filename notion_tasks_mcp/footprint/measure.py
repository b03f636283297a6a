"""Turns targets into token counts, several at a time. One that fails does not stop the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import anyio

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.footprint.client import ServerFailed, list_tools, talk_to
from notion_tasks_mcp.footprint.costs import Footprint, count
from notion_tasks_mcp.footprint.describes import list_with_describes
from notion_tasks_mcp.footprint.listing import ToolList, read_listing
from notion_tasks_mcp.footprint.targets import Command, Endpoint, OfficialServer, OurServer, SavedList, Target, Unusable
from notion_tasks_mcp.footprint.tokens import count_tokens

_SERVERS_AT_ONCE = 8


@dataclass(frozen=True)
class Measurement:
    """With neither a footprint nor an error, the server is disabled in its configuration."""

    target: Target
    footprint: Footprint | None = None
    error: str | None = None

    @property
    def ours(self) -> bool:
        return isinstance(self.target, OurServer)

    @property
    def official(self) -> bool:
        return isinstance(self.target, OfficialServer)

    @property
    def is_yardstick(self) -> bool:
        return self.ours or self.official


def in_question(measurements: Sequence[Measurement]) -> list[Measurement]:
    """The servers that the user named. With none of those it is ours, and failing that the official one."""
    named = [each for each in measurements if not each.is_yardstick]
    return named or [each for each in measurements if each.ours] or list(measurements)


def total_of(measurements: Sequence[Measurement]) -> int:
    return sum(each.footprint.total for each in measurements if each.footprint)


async def measure_all(targets: Sequence[Target], timeout: float) -> list[Measurement]:
    """In the order given. Raises `VocabularyUnavailable` before any server is started."""
    count_tokens("")
    measurements = [Measurement(target) for target in targets]
    places = anyio.Semaphore(_SERVERS_AT_ONCE)

    async def measure(position: int, target: Target) -> None:
        try:
            async with places:
                listing = await _fetch(target, timeout)
        except (ServerFailed, InvalidInput) as error:
            measurements[position] = Measurement(target, error=str(error))
        else:
            measurements[position] = Measurement(target, count(listing, target) if listing else None)

    async with anyio.create_task_group() as group:
        for position, target in enumerate(targets):
            group.start_soon(measure, position, target)
    return measurements


async def _fetch(target: Target, timeout: float) -> ToolList | None:
    match target:
        case OurServer():
            return await talk_to(target, list_with_describes, timeout)
        case Command() | Endpoint():
            return await talk_to(target, list_tools, timeout)
        case SavedList():
            return read_listing(target.path)
        case Unusable():
            raise InvalidInput(target.problem)
    return None

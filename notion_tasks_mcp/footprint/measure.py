"""Turns targets into token counts, several at a time. One that fails does not stop the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import anyio

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.footprint.client import ServerFailed, list_tools, talk_to
from notion_tasks_mcp.footprint.describes import Scenario, list_with_describes, scenarios
from notion_tasks_mcp.footprint.listing import ToolList, read_listing
from notion_tasks_mcp.footprint.targets import Command, Endpoint, OurServer, SavedList, Target, Unusable
from notion_tasks_mcp.footprint.tokens import compact_json, count_tokens

_SERVERS_AT_ONCE = 8


@dataclass(frozen=True)
class Footprint:
    tools: list[tuple[str, int]]
    """Each tool counted alone. Tokens merge across the joins of a list, so these only nearly add up."""
    tool_tokens: int
    instruction_tokens: int
    describes: dict[str, int] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return self.tool_tokens + self.instruction_tokens

    @property
    def scenarios(self) -> list[Scenario]:
        return scenarios(self.total, self.describes) if self.describes else []


@dataclass(frozen=True)
class Measurement:
    """With neither a footprint nor an error, the server is disabled in its configuration."""

    target: Target
    footprint: Footprint | None = None
    error: str | None = None

    @property
    def ours(self) -> bool:
        return isinstance(self.target, OurServer)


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
            measurements[position] = Measurement(target, _count(listing, target) if listing else None)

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


def _count(listing: ToolList, target: Target) -> Footprint:
    tools = [tool for tool in listing.tools if target.shows(tool["name"])]
    return Footprint(
        tools=[(tool["name"], count_tokens(compact_json(tool))) for tool in tools],
        tool_tokens=count_tokens(compact_json(tools)) if tools else 0,
        instruction_tokens=count_tokens(listing.instructions),
        describes={topic: count_tokens(reply) for topic, reply in listing.describes.items()},
    )

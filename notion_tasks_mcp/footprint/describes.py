"""What this server's on-demand help adds to its footprint once a model has asked for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from mcp import Client

from notion_tasks_mcp.footprint.client import ServerFailed, list_tools, reply_text
from notion_tasks_mcp.footprint.listing import ToolList

INDEX = "(index)"

_DESCRIBE_TOOL = "notion_describe"
_TOPICS = ("markdown", "sql", "templates", "edits")
_FIRST_ASKED = ("queryDatabase", "mergePages", "copyAndModify", "editPage", "createPage")
_ACTION_LINE = re.compile(r"^([a-z][A-Za-z]*)[(:]", re.MULTILINE)


@dataclass(frozen=True)
class Scenario:
    topics: tuple[str, ...]
    tokens: int
    """The footprint plus the replies for these topics."""


async def list_with_describes(client: Client) -> ToolList:
    listing = await list_tools(client)
    replies = {INDEX: await _describe(client, {})}
    for topic in dict.fromkeys([*_ACTION_LINE.findall(replies[INDEX]), *_TOPICS]):
        replies[topic] = await _describe(client, {"topic": topic})
    return replace(listing, describes=replies)


def scenarios(footprint: int, costs: Mapping[str, int]) -> list[Scenario]:
    """After 1, 3 and 5 describes, headline actions first, and then with every one loaded."""
    ordered = [topic for topic in dict.fromkeys([*_FIRST_ASKED, *costs]) if topic in costs and topic != INDEX]
    loaded = [*(ordered[:number] for number in (1, 3, 5)), list(costs)]
    return [Scenario(tuple(topics), footprint + sum(costs[topic] for topic in topics)) for topics in loaded]


async def _describe(client: Client, arguments: dict[str, str]) -> str:
    result = await client.call_tool(_DESCRIBE_TOOL, arguments)
    if result.is_error:
        raise ServerFailed(f"{_DESCRIBE_TOOL} failed: {reply_text(result)}")
    return reply_text(result)

"""One task on one server, verified and counted."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.scripted.costs import Cost, Deferred, Exchange, cost_of
from benchmarks.scripted.servers import Server
from benchmarks.suite import Task, play, solution_for
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.footprint import compact_json, count_tokens
from notion_tasks_mcp.footprint.client import list_tools, reply_text
from notion_tasks_mcp.footprint.listing import ToolList


class ReferenceFailed(Exception):
    """A failed attempt has no cost worth comparing."""


@dataclass(frozen=True)
class Run:
    schema_tokens: int
    cost: Cost


async def run(task: Task, server: Server) -> Run:
    emulator = Emulator(VirtualClock())
    attempt = task.start(emulator)
    turns: list[list[Exchange]] = []
    first_requests: list[int] = []
    used_tools: set[str] = set()

    def begin_turn() -> None:
        turns.append([])
        first_requests.append(len(emulator.log))

    async def call(tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        result = await client.call_tool(tool, arguments)
        text = reply_text(result)
        used_tools.add(tool)
        turns[-1].append(Exchange(count_tokens(tool) + count_tokens(compact_json(arguments)), count_tokens(text)))
        return text, result.is_error

    with TemporaryDirectory() as folder:
        async with server.connect(emulator, task.id, attempt.write_files(Path(folder))) as client:
            listing = await list_tools(client)
            began = emulator.clock.time()
            answer = await play(solution_for(task.id, server.kind), attempt.prompt, call, begin_turn)
            elapsed = emulator.clock.time() - began
    if not (verdict := attempt.verify(answer)).passed:
        raise ReferenceFailed(f"{task.id} on {server.label()}: {verdict.diagnostic}")
    requests = [emulator.log[start:end] for start, end in pairwise([*first_requests, len(emulator.log)])]
    schemas = count_tokens(compact_json(listing.tools)) + count_tokens(listing.instructions)
    cost = cost_of(
        turns,
        prompt=count_tokens(attempt.prompt),
        schemas=schemas,
        requests=len(emulator.log),
        seconds=server.seconds(elapsed, requests),
        deferred=None if server.is_always_loaded else _deferred(listing, used_tools),
    )
    return Run(schemas, cost)


def _deferred(listing: ToolList, used_tools: set[str]) -> Deferred:
    names = "\n".join(tool["name"] for tool in listing.tools)
    used = [tool for tool in listing.tools if tool["name"] in used_tools]
    return Deferred(count_tokens(names) + count_tokens(listing.instructions), count_tokens(compact_json(used)))

"""One task on one server, verified and counted."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from mcp import Client

from benchmarks.scripted.costs import Cost, Exchange, cost_of
from benchmarks.scripted.servers import Server
from benchmarks.suite import Task, play, solution_for
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.footprint import compact_json, count_tokens
from notion_tasks_mcp.footprint.client import list_tools, reply_text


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

    def begin_turn() -> None:
        turns.append([])
        first_requests.append(len(emulator.log))

    async def call(tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        result = await client.call_tool(tool, arguments)
        text = reply_text(result)
        turns[-1].append(Exchange(count_tokens(tool) + count_tokens(compact_json(arguments)), count_tokens(text)))
        return text, result.is_error

    async with server.connect(emulator, task.id) as client:
        schemas = await _schema_tokens(client)
        began = emulator.clock.time()
        answer = await play(solution_for(task.id, server.kind), attempt.prompt, call, begin_turn)
        elapsed = emulator.clock.time() - began
    if not (verdict := attempt.verify(answer)).passed:
        raise ReferenceFailed(f"{task.id} on {server.label()}: {verdict.diagnostic}")
    requests = [emulator.log[start:end] for start, end in pairwise([*first_requests, len(emulator.log)])]
    seconds = server.seconds(elapsed, requests)
    prompt = count_tokens(attempt.prompt)
    return Run(schemas, cost_of(turns, prompt=prompt, schemas=schemas, requests=len(emulator.log), seconds=seconds))


async def _schema_tokens(client: Client) -> int:
    listing = await list_tools(client)
    return count_tokens(compact_json(listing.tools)) + count_tokens(listing.instructions)

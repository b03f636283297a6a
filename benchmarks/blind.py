"""Lets a model try tasks knowing only `tools/list` and each prompt: `python -m benchmarks.blind SET RESULTS.json`.

It serves, on loopback, a fresh emulator and MCP server for each task, and scores the task when it is answered:

    GET  /tools                the tool list
    GET  /N                    the prompt of the Nth task
    POST /N/TOOL               a tool call; the body is its arguments
    POST /N/answer             the final answer, as text

`python -m benchmarks.blind --report RESULTS.json...` prints the figures.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import uvicorn
from anyio.abc import TaskStatus
from mcp import Client
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from benchmarks.everyday import FIRST, SECOND
from benchmarks.hard.more_tuning import MORE_TUNING
from benchmarks.hard.tuning import TUNING
from benchmarks.hard.unseen import UNSEEN
from benchmarks.rig import workspace_on
from benchmarks.suite import REGRESSION, SUITE, Attempt, Task
from notion_tasks_mcp import Toolbox, Workspace, create_server
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.footprint import compact_json, count_tokens

Json = dict[str, Any]

FORMAT_VERSION = 1
SETS = {
    "suite": SUITE,
    "regression": REGRESSION,
    "first": FIRST,
    "second": SECOND,
    "hard-tuning": TUNING,
    "hard-more-tuning": MORE_TUNING,
    "hard-unseen": UNSEEN,
}


def build_app(tasks: Sequence[Task], results: Path) -> Starlette:
    tools = compact_json(Toolbox(Workspace()).definitions())
    by_id = {str(number): task for number, task in enumerate(tasks, 1)}  # a task's id would hint at the action
    started: dict[str, tuple[Attempt, Client]] = {}
    records: dict[str, Json] = {}

    async def hold(task: Task, *, task_status: TaskStatus[tuple[Attempt, Client]]) -> None:
        attempt = task.start(emulator := Emulator(clock := VirtualClock()))
        clock.advance(600)  # nobody asks in the very minute that the workspace was written
        with tempfile.TemporaryDirectory() as files:
            attempt.write_files(Path(files))
            async with (
                workspace_on(emulator, files=files) as notion,
                Client(create_server(notion), mode="legacy") as client,
            ):
                task_status.started((attempt, client))
                await anyio.sleep_forever()

    async def prompt(request: Request) -> PlainTextResponse:
        name = request.path_params["task"]
        if name not in by_id:
            return PlainTextResponse(tools) if name == "tools" else PlainTextResponse("No such task.", 404)
        if name not in started:
            started[name] = await request.state.group.start(hold, by_id[name])
            records[name] = {"task": by_id[name].id, "calls": []}
        return PlainTextResponse(started[name][0].prompt + "\n")

    async def act(request: Request) -> PlainTextResponse:
        name, tool, body = request.path_params["task"], request.path_params["tool"], (await request.body()).decode()
        if name not in started or "answer" in records[name]:
            return PlainTextResponse("That task is not open.\n", 409)
        attempt, client = started[name]
        if tool == "answer":
            verdict = attempt.verify(body)
            records[name] |= {"answer": body, "passed": verdict.passed, "damaged": verdict.damaged}
            records[name]["diagnostic"] = verdict.diagnostic
            answered = [record for record in records.values() if "answer" in record]
            saved = {"format": FORMAT_VERSION, "footprint": count_tokens(tools), "tasks": answered}
            results.write_text(json.dumps(saved, ensure_ascii=False, indent=1) + "\n", "utf-8")
            return PlainTextResponse("Recorded.\n")  # the verdict would teach the model
        try:
            arguments = dict(json.loads(body or "{}", strict=False))
        except (ValueError, TypeError) as error:  # a real client never sends these, so they are not counted
            return PlainTextResponse(f"Not sent: the arguments are not a JSON object ({error}).\n", 400)
        reply = await client.call_tool(tool, arguments)
        text = "".join(block.text for block in reply.content if block.type == "text")
        records[name]["calls"].append({"tool": tool, "arguments": arguments, "reply": text, "error": reply.is_error})
        return PlainTextResponse(f"{'[isError] ' * bool(reply.is_error)}{text}\n")

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[Json]:
        async with anyio.create_task_group() as group:
            yield {"group": group}
            group.cancel_scope.cancel()

    return Starlette(
        routes=[Route("/{task}", prompt), Route("/{task}/{tool}", act, methods=["POST"])], lifespan=lifespan
    )


def figures(paths: Sequence[Path]) -> Json:
    tasks = [task for path in paths for task in json.loads(path.read_text("utf-8"))["tasks"]]
    calls = [call for task in tasks for call in task["calls"]]
    return {
        "tasks": len(tasks),
        "passed": sum(task["passed"] for task in tasks),
        "damaged": sum(task["damaged"] for task in tasks),
        "calls": len(calls),
        "calls that succeeded": sum(not call["error"] for call in calls),
        "describes": sum(call["tool"] == "notion_describe" for call in calls),
        "tasks that end in a read-back": sum(_ends_in_a_read_back(task["calls"]) for task in tasks),
        "median calls": statistics.median(len(task["calls"]) for task in tasks),
    }


def _ends_in_a_read_back(calls: Sequence[Json]) -> bool:
    """Any read after the last write counts, even one that the request asked for."""
    tools = [call["tool"] for call in calls]
    return "notion_write" in tools and "notion_read" in tools[len(tools) - tools[::-1].index("notion_write") :]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", nargs="?", choices=SETS)
    parser.add_argument("results", nargs="?", type=Path)
    parser.add_argument("--port", type=int, default=8700)
    parser.add_argument("--report", nargs="+", type=Path, metavar="RESULTS")
    args = parser.parse_args()
    if args.report:
        print("\n".join(f"{name}: {value}" for name, value in figures(args.report).items()))
    elif args.results:
        uvicorn.run(build_app(SETS[args.set], args.results), host="127.0.0.1", port=args.port, log_level="warning")
    else:
        parser.error("give a set and a results file, or --report")

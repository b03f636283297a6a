"""Time from launch to the first `tools/list` reply, beside a bare `mcp` server: `python -m benchmarks.startup`."""

import json
import statistics
import subprocess
import sys
import time

RUNS = 21
# Our server pauses the garbage collector while it imports, so the bare one does too.
BARE = """
import gc
gc.disable()
import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
gc.freeze()
gc.enable()

async def list_tools(ctx, params):
    return types.ListToolsResult(tools=[types.Tool(name="one", input_schema={"type": "object"})])

async def main():
    server = Server("bare", on_list_tools=list_tools)
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())

anyio.run(main)
"""
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "startup", "version": "1"}}
MESSAGES: list[dict[str, object]] = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]


def seconds_to_list(arguments: list[str]) -> float:
    started = time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, *arguments], stdin=pipe, stdout=pipe, text=True, env={}) as server:
        assert server.stdin and server.stdout
        for message in MESSAGES:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline()) if "id" in message else {}
        seconds = time.perf_counter() - started
        server.kill()
    assert reply["result"]["tools"]
    return seconds


if __name__ == "__main__":
    # The two alternate, so that a busy machine slows both alike.
    pairs = [(seconds_to_list(["-m", "notion_tasks_mcp"]), seconds_to_list(["-c", BARE])) for _ in range(RUNS)]
    ours, bare = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratio = statistics.median(mine / theirs for mine, theirs in pairs)
    print(f"Medians of {RUNS} runs: ours {ours:.3f} s, bare {bare:.3f} s, ratio of each pair {ratio:.2f}")

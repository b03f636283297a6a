"""How work on a page grows from 2,000 to 20,000 blocks: `python -m benchmarks.large_pages`.

The time is this process's CPU time without the emulator's, so a ratio of 10 is linear. The pause is the longest
that a task on the same event loop had to wait for its turn, as a ping would. It is given by the wall clock, and in
this process's CPU time, which other programs on the machine do not lengthen.
"""

import argparse
import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import anyio
import httpx

from benchmarks.rig import workspace_on
from notion_tasks_mcp.emulator import Emulator, VirtualClock

TICK_SECONDS = 0.01

Call = tuple[str, dict[str, Any]]


def lines(size: int) -> list[str]:
    return [f"Paragraph {n} of the plan." for n in range(size)]


def replacing(paragraphs: list[str], **more: Any) -> Call:
    return "editPage", {"page": "Doc", "op": "replace", "markdown": "\n\n".join(paragraphs), "overwrite": True, **more}


def finding(wanted: str, markdown: str, **more: Any) -> Call:
    return "editPage", {"page": "Doc", "edits": [{"find": wanted, "markdown": markdown, "all": True}], **more}


@dataclass(frozen=True)
class Case:
    name: str
    call: Callable[[int], Call]
    before: Callable[[int], Call] | None = None
    """Not measured."""
    with_colleague: bool = False


def _halving(size: int) -> Call:
    return replacing(lines(size)[::2])


CASES = (
    Case("Remove every other block, dry run", lambda size: replacing(lines(size)[::2], dryRun=True)),
    Case("Remove every other block", _halving),
    Case("Undo of that removal", lambda size: ("undo", {}), before=_halving),
    Case("Reverse the order, dry run", lambda size: replacing(lines(size)[::-1], dryRun=True)),
    Case("`find` with `all` in every block, dry run", lambda size: finding("plan", "scheme", dryRun=True)),
    Case("`find` with `all` in every block", lambda size: finding("plan", "scheme")),
    Case("`diffPages`, every other block missing", lambda size: ("diffPages", {"pages": ["Doc", "Half"]})),
    Case(
        "Merge with a colleague's edit, dry run",
        lambda size: replacing(lines(size)[::2], dryRun=True),
        before=lambda size: ("getPage", {"page": "Doc"}),
        with_colleague=True,
    ),
)


@dataclass
class Figures:
    """All in seconds."""

    cpu: float = 0
    pause: float = 0
    cpu_in_pause: float = 0


class TimedEmulator(httpx.AsyncBaseTransport):
    """Counts the CPU time that the emulator takes to answer."""

    def __init__(self, emulator: Emulator) -> None:
        self.seconds = 0.0
        self._transport = emulator.transport()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await anyio.lowlevel.checkpoint()
        await request.aread()
        started = time.thread_time()
        response = self._transport.handle_request(request)
        self.seconds += time.thread_time() - started
        return response


async def measure(case: Case, size: int) -> Figures:
    emulator = Emulator(VirtualClock())
    page = emulator.add_page(None, "Doc", lines(size))
    emulator.add_page(None, "Half", lines(size)[::2])
    transport = TimedEmulator(emulator)
    figures = Figures()

    async def tick() -> None:
        while True:
            due, cpu_before = time.perf_counter() + TICK_SECONDS, time.process_time()
            await anyio.sleep(TICK_SECONDS)
            figures.pause = max(figures.pause, time.perf_counter() - due)
            figures.cpu_in_pause = max(figures.cpu_in_pause, time.process_time() - cpu_before)

    async with httpx.AsyncClient(transport=transport) as client, workspace_on(emulator, http_client=client) as notion:
        if case.before:
            await notion.run(*case.before(size))
        if case.with_colleague:
            emulator.add_blocks(page, ["A colleague's paragraph."])
        call = case.call(size)
        gc.collect()
        gc.freeze()  # a real server would not have the emulator's objects to look through
        async with anyio.create_task_group() as group:
            group.start_soon(tick)
            started = time.process_time() - transport.seconds
            await notion.run(*call)
            figures.cpu = time.process_time() - transport.seconds - started
            await anyio.sleep(2 * TICK_SECONDS)  # so that a pause at the very end is counted
            group.cancel_scope.cancel()
        gc.unfreeze()
    return figures


async def main(small: int, large: int, only: str) -> None:
    await measure(CASES[0], 10)  # the first call loads the markdown reader
    print(f"| Work | CPU, {small:,} blocks | CPU, {large:,} blocks | Ratio | Longest pause | In CPU time |")
    print("| --- | --- | --- | --- | --- | --- |")
    for case in (case for case in CASES if only in case.name):
        short, long = await measure(case, small), await measure(case, large)
        growth = f"{short.cpu:.2f} s | {long.cpu:.1f} s | {long.cpu / short.cpu:.1f}"
        pauses = f"{max(short.pause, long.pause):.2f} s | {max(short.cpu_in_pause, long.cpu_in_pause):.2f} s"
        print(f"| {case.name} | {growth} | {pauses} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[2000, 20_000], metavar="BLOCKS")
    parser.add_argument("--only", default="", help="only the cases whose name holds this")
    options = parser.parse_args()
    small, large = options.sizes
    anyio.run(main, small, large, options.only)

"""Ways to start the product for a benchmark: as a library on an emulator, or as an HTTP server."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import psutil

from notion_tasks_mcp import Workspace
from notion_tasks_mcp.emulator import Emulator


@asynccontextmanager
async def workspace_on(emulator: Emulator, **options: Any) -> AsyncIterator[Workspace]:
    with tempfile.TemporaryDirectory() as state:
        defaults: dict[str, Any] = {"http_client": emulator.client(), "clock": emulator.clock, "state_dir": state}
        async with Workspace("benchmark", base_url="http://127.0.0.1", **(defaults | options)) as notion:
            yield notion


@contextmanager
def http_server(*flags: str) -> Iterator[tuple[str, int]]:
    """The command in a process of its own, on loopback and with an empty environment: its URL and process id."""
    command = [sys.executable, "-m", "notion_tasks_mcp", "--transport", "http", "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={}) as process:
        try:
            urls = (re.search(r"http://\S+/mcp", line) for line in process.stderr or ())
            yield next(found[0] for found in urls if found), process.pid
        finally:
            process.terminate()


def megabytes(process: int | str, measure: str) -> float:
    """VmRSS (now) or VmHWM (the peak), from Linux's own count. Elsewhere, NaN."""
    status = Path(f"/proc/{process}/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith(measure)), float("nan"))


def processor_seconds() -> float:
    """Of this process, its SQL workers that have ended, and those that have not."""
    return sum(os.times()[:4]) + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())

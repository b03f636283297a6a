"""Finds signs that an agent reached the workspace other than through its one server."""

from collections.abc import Sequence

from benchmarks.agents.calls import Call
from notion_tasks_mcp.emulator import LogEntry

# A request that was under way can arrive just after its call was answered.
_STRAGGLER_SECONDS = 1
# Our server answers a long call early and carries on with the work.
_LONG_CALL_SECONDS = 30


def other_clients(log: Sequence[LogEntry], token: str, calls: Sequence[Call]) -> list[str]:
    flags = []
    # Hosted files are fetched without a token.
    if foreign := [entry for entry in log if entry.path.startswith("/v1/") and entry.token != token]:
        flags.append(f"another token: {_summary(foreign)}")
    if unasked := [entry for entry in log if not any(_explains(call, entry) for call in calls)]:
        flags.append(f"another client, outside any tool call: {_summary(unasked)}")
    return flags


def _explains(call: Call, entry: LogEntry) -> bool:
    carries_on = call.ended - call.started >= _LONG_CALL_SECONDS
    return call.started <= entry.time and (carries_on or entry.time <= call.ended + _STRAGGLER_SECONDS)


def _summary(entries: Sequence[LogEntry]) -> str:
    more = f" and {len(entries) - 1} more" if len(entries) > 1 else ""
    return f"{entries[0].method} {entries[0].path}{more}"

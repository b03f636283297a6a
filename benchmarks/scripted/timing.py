"""The simulated network, and the time that a perfectly paced client would need on it."""

from collections.abc import Iterable

from notion_tasks_mcp.emulator import LogEntry

LATENCY = 0.3
REQUESTS_PER_MINUTE = 180
QUERIES_PER_SECOND = 3


def ideal_seconds(turns: Iterable[Iterable[LogEntry]]) -> float:
    """All of a turn's requests leave at once, or as soon as the rate limits allow. None is ever refused."""
    now = 0.0
    requests: list[float] = []
    queries: list[float] = []
    for turn in turns:
        began = now
        for entry in turn:
            leaves = max(began, _opens(requests, REQUESTS_PER_MINUTE, 60))
            if entry.path.endswith("/query"):
                leaves = max(leaves, _opens(queries, QUERIES_PER_SECOND, 1))
                queries.append(leaves)
            requests.append(leaves)
            now = max(now, leaves + LATENCY)
    return now


def _opens(sent: list[float], limit: int, seconds: float) -> float:
    return sent[-limit] + seconds if len(sent) >= limit else 0

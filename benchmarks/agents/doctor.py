"""Audits a saved run: whether its figures can be trusted."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.agents.calls import read_traffic
from benchmarks.agents.history import History
from benchmarks.agents.watchdog import alarms


def problems(folder: Path, history: History) -> Iterator[str]:
    """What stands in the way of publishing the run."""
    yield from (f"Line {number} of the log is unreadable." for number in history.unreadable_lines)
    yield from map(str, alarms(history))
    if pending := history.pending():
        yield f"{len(pending)} of {len(history.slots())} trials are not scored. The first is {pending[0]}."
    yield from (f"{row.slot} does not belong to this manifest, and is left out." for row in history.foreign())
    filled = Counter(row.slot for row in history.rows if row.is_scored)
    yield from (f"{slot} has {count} rows; only the first counts." for slot, count in filled.items() if count > 1)
    for row in history.scored():
        if row.flags:
            yield f"{row.slot} used another route: {'; '.join(row.flags)}."
        if not (folder / row.evidence / "stdout.txt").is_file():
            yield f"{row.slot} has lost its evidence, {row.evidence}."
        elif (recorded := len(read_traffic(folder / row.evidence / "calls.jsonl").calls)) != row.tool_calls:
            yield f"{row.slot} claims {row.tool_calls} tool calls, and its evidence shows {recorded}."


def remarks(history: History) -> Iterator[str]:
    """What a reader of the figures should know."""
    rows = history.scored()
    if history.has_torn_line:
        yield "The log's last line is torn. It is ignored, and `resume` replaces it."
    if len({row.suite_digest for row in rows}) > 1:
        yield "The source of the suite's tasks was edited during the run, under one version."
    for name in history.manifest.configurations:
        own = [row for row in rows if row.slot.configuration == name]
        if len(identities := {row.agent_identity for row in own if row.agent_identity}) > 1:
            yield f"{name} changed its model or version during the run: {', '.join(sorted(identities))}."
        counts = {
            "timed out": sum(row.outcome == "timed_out" for row in own),
            "ended in an error of the agent": sum(bool(row.agent_error) and row.outcome != "timed_out" for row in own),
            "passed without a tool call": sum(row.succeeded and not row.tool_calls for row in own),
            "damaged the workspace": sum(row.damaged for row in own),
            "have unknown tokens": sum(None in (row.usage.input_tokens, row.usage.output_tokens) for row in own),
            "have unknown cost": sum(row.usage.cost_usd is None for row in own),
        }
        yield from (f"{name}: {count} of {len(own)} trials {what}." for what, count in counts.items() if count)
    for task in history.manifest.tasks:
        results = [row.succeeded for row in rows if row.slot.task == task]
        if results and not any(results):
            yield f"No trial of {task} succeeded."
    yield from (f"{each.task} was redone: {each.reason}" for each in history.retirements)
    yield from (f"{each.task} ({each.diagnostic}) was acknowledged: {each.reason}" for each in history.acknowledgements)

"""Measurements as text for people and as JSON for programs, and the limits that gate a build."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.footprint.measure import Footprint, Measurement
from notion_tasks_mcp.footprint.tokens import ENCODING

METHOD = f"{ENCODING} tokens in the compact JSON list of {{name, description, input_schema}}, plus instructions"


def as_text(measurements: Sequence[Measurement]) -> str:
    sections = [_details(each.target.name, each.footprint) for each in measurements if each.footprint]
    if len(measurements) > 1:
        sections.append(_comparison(measurements))
    sections.append([line for each in measurements for line in _remarks(each)])
    sections.append([f"Counted: {METHOD}."] if any(each.footprint for each in measurements) else [])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def as_json(measurements: Sequence[Measurement], breaches: Sequence[str]) -> dict[str, Any]:
    return {
        "encoding": ENCODING,
        "servers": [_server_json(each) for each in measurements],
        "total_tokens": _total(_in_question(measurements)),
        "over_limit": list(breaches),
    }


def limit_breaches(measurements: Sequence[Measurement], each_limit: int | None, total_limit: int | None) -> list[str]:
    gated = _in_question(measurements)
    checks = [(each.target.name, each.footprint.total, each_limit) for each in gated if each.footprint]
    checks.append(("All together", _total(gated), total_limit))
    return [
        f"{name}: {tokens:,} tokens, over the limit of {limit:,}"
        for name, tokens, limit in checks
        if limit is not None and tokens > limit
    ]


def _in_question(measurements: Sequence[Measurement]) -> list[Measurement]:
    """The servers that the user named. Ours is only the yardstick, unless it is alone."""
    return [each for each in measurements if not each.ours] or list(measurements)


def _total(measurements: Sequence[Measurement]) -> int:
    return sum(each.footprint.total for each in measurements if each.footprint)


def _details(name: str, footprint: Footprint) -> list[str]:
    rows = sorted(footprint.tools, key=lambda row: -row[1])
    if footprint.instruction_tokens:
        rows.append(("(instructions)", footprint.instruction_tokens))
    lines = [f"{name}: {footprint.total:,} tokens, {counted(len(footprint.tools), 'tool')}"]
    lines += [f"{tokens:>9,}  {label}" for label, tokens in rows]
    if footprint.describes:
        *typical, worst = footprint.scenarios
        lines.append("  With describe replies in context:")
        for each in typical:
            lines.append(f"{each.tokens:>9,}  after {counted(len(each.topics), 'describe')}: {', '.join(each.topics)}")
        lines.append(f"{worst.tokens:>9,}  worst case: all {len(worst.topics)} (every action, topic and the index)")
    return lines


def _comparison(measurements: Sequence[Measurement]) -> list[str]:
    ours = _total([each for each in measurements if each.ours])
    named = [each for each in _in_question(measurements) if each.footprint]
    rows = [(each.target.name, len(f.tools), f.total) for each in measurements if (f := each.footprint)]
    if len(rows) < 2:
        return []
    if len(named) > 1:
        tools = sum(len(each.footprint.tools) for each in named if each.footprint)
        rows.append((f"the other {len(named)} together" if ours else "together", tools, _total(named)))
    width = max(len("Server"), *(len(name) for name, _, _ in rows))
    lines = [f"{'Server':<{width}}  Tools   Tokens" + ("  Times ours" if ours else "")]
    for name, tools, tokens in rows:
        lines.append(f"{name:<{width}}  {tools:>5}  {tokens:>7,}" + (f"  {tokens / ours:>10.1f}" if ours else ""))
    return lines


def _remarks(measurement: Measurement) -> list[str]:
    name, notes = measurement.target.name, "; ".join(measurement.target.notes)
    if measurement.error:
        return [f"{name}: not measured: {measurement.error}" + (f" ({notes})" if notes else "")]
    if not measurement.footprint:
        return [f"{name}: skipped, disabled in its configuration"]
    return [f"{name}: measured, but {notes}"] if notes else []


def _server_json(measurement: Measurement) -> dict[str, Any]:
    footprint = measurement.footprint
    server: dict[str, Any] = {
        "name": measurement.target.name,
        "ours": measurement.ours,
        "status": "measured" if footprint else "failed" if measurement.error else "disabled",
        "error": measurement.error,
        "notes": list(measurement.target.notes),
    }
    if footprint:
        server |= {
            "tokens": footprint.total,
            "tool_tokens": footprint.tool_tokens,
            "instruction_tokens": footprint.instruction_tokens,
            "tools": [{"name": name, "tokens": tokens} for name, tokens in footprint.tools],
        }
    if footprint and footprint.describes:
        *typical, worst = map(asdict, footprint.scenarios)
        server |= {"describes": footprint.describes, "after_describes": typical, "worst_case": worst}
    return server

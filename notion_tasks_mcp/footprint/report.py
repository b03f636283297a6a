"""Measurements as text for people and as JSON for programs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from notion_tasks_mcp.errors import counted, shorten
from notion_tasks_mcp.footprint.baseline import FORMAT, INSTRUCTIONS, ServerChange, ToolChange
from notion_tasks_mcp.footprint.costs import Footprint
from notion_tasks_mcp.footprint.measure import Measurement, in_question, total_of
from notion_tasks_mcp.footprint.tokens import ENCODING

METHOD = f"{ENCODING} tokens in the compact JSON list of {{name, description, input_schema}}, plus instructions"
REPEATS_SHOWN = 5


def as_text(measurements: Sequence[Measurement], changes: Sequence[ServerChange] = ()) -> str:
    sections = [_details(each.target.name, each.footprint) for each in measurements if each.footprint]
    sections.append(_comparison(measurements))
    sections.append(["Since the baseline:", *(line for each in changes for line in _changed(each))] if changes else [])
    sections.append([line for each in measurements for line in _remarks(each)])
    sections.append([f"Counted: {METHOD}."] if any(each.footprint for each in measurements) else [])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def as_json(
    measurements: Sequence[Measurement], breaches: Sequence[str], changes: Sequence[ServerChange] = ()
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "encoding": ENCODING,
        "servers": [_server_json(each) for each in measurements],
        "total_tokens": total_of(in_question(measurements)),
        "changes": [asdict(change) for change in changes],
        "over_limit": list(breaches),
    }


def _details(name: str, footprint: Footprint) -> list[str]:
    heading = f"{name}: {footprint.total:,} tokens, {counted(len(footprint.tools), 'tool')}"
    return [heading, *_tool_table(footprint), *_repeats(footprint), *_deferred(footprint), *_describes(footprint)]


def _tool_table(footprint: Footprint) -> list[str]:
    tools = sorted(footprint.tools, key=lambda tool: -tool.tokens)
    rows = [(tool.name, tool.tokens, [tool]) for tool in tools]
    if len(tools) > 1:
        rows.append(("(all tools)", footprint.tool_tokens, tools))
    lines = ["   Tokens  Name  Description  Schema"] if tools else []
    for label, tokens, group in rows:
        name, schema = sum(tool.name_tokens for tool in group), sum(tool.schema_tokens for tool in group)
        description = sum(tool.description_tokens for tool in group)
        lines.append(f"{tokens:>9,}  {name:>4,}  {description:>11,}  {schema:>6,}  {label}")
    if footprint.instruction_tokens:
        lines.append(f"{footprint.instruction_tokens:>9,}  {INSTRUCTIONS}")
    return lines


def _repeats(footprint: Footprint) -> list[str]:
    if not footprint.repeats:
        return []
    share = footprint.repeated_tokens / footprint.total
    lines = [f"  Repeated from an earlier tool: {footprint.repeated_tokens:,} tokens, {share:.0%} of the whole"]
    for each in footprint.repeats[:REPEATS_SHOWN]:
        copies = counted(each.copies, "more copy", "more copies")
        lines.append(f"{each.tokens:>9,}  {copies} of {shorten(each.place, 80)} in {each.tools[0]}")
    if rest := footprint.repeats[REPEATS_SHOWN:]:
        lines.append(f"{sum(each.tokens for each in rest):>9,}  {len(rest)} more, which --json lists")
    return lines


def _deferred(footprint: Footprint) -> list[str]:
    if not footprint.tools:
        return []
    if footprint.median_deferred_tool is None:
        return ["  If the client defers loading: the same, since every tool is marked to load at once"]
    loaded = sum(tool.always_load for tool in footprint.tools)
    parts = [counted(len(footprint.tools) - loaded, "name")]
    parts += [f"{counted(loaded, 'tool')} marked to load at once"] if loaded else []
    parts += ["the instructions"] if footprint.instruction_tokens else []
    return [
        "  If the client defers loading:",
        f"{footprint.deferred_tokens:>9,}  at the start: {', '.join(parts)}",
        f"{footprint.median_deferred_tool:>+9,}  for each tool that the model then loads (the median)",
    ]


def _describes(footprint: Footprint) -> list[str]:
    if not footprint.describes:
        return []
    *typical, worst = footprint.scenarios
    lines = ["  With describe replies in context:"]
    for each in typical:
        lines.append(f"{each.tokens:>9,}  after {counted(len(each.topics), 'describe')}: {', '.join(each.topics)}")
    return [*lines, f"{worst.tokens:>9,}  worst case: all {len(worst.topics)} (every action, topic and the index)"]


def _comparison(measurements: Sequence[Measurement]) -> list[str]:
    ours = total_of([each for each in measurements if each.ours])
    groups = [(each.target.name, [each.footprint]) for each in measurements if each.footprint]
    if len(groups) < 2:
        return []
    if len(named := [each.footprint for each in in_question(measurements) if each.footprint]) > 1:
        groups.append((f"the other {len(named)} together" if len(named) < len(groups) else "together", named))
    width = max(len("Server"), *(len(name) for name, _ in groups))
    lines = [f"{'Server':<{width}}  Tools   Tokens  Deferred" + ("  Times ours" if ours else "")]
    for name, group in groups:
        tools, tokens = sum(len(each.tools) for each in group), sum(each.total for each in group)
        deferred = sum(each.deferred_tokens for each in group)
        times = f"  {tokens / ours:>10.1f}" if ours else ""
        lines.append(f"{name:<{width}}  {tools:>5}  {tokens:>7,}  {deferred:>8,}{times}")
    return lines


def _changed(server: ServerChange) -> list[str]:
    share = f" ({server.growth / server.before:+.1%})" if server.growth and server.before and server.after else ""
    return [
        f"{server.growth:>+9,}  {server.name}: {_from_to(server)}{share}",
        *(f"{tool.growth:>+9,}    {tool.name}: {_from_to(tool)}" for tool in server.tools),
    ]


def _from_to(change: ToolChange) -> str:
    if change.before is None:
        return "new"
    if change.after is None:
        return "gone"
    return f"{change.before:,} to {change.after:,}" if change.growth else f"still {change.after:,}"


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
        "official": measurement.official,
        "status": "measured" if footprint else "failed" if measurement.error else "disabled",
        "error": measurement.error,
        "notes": list(measurement.target.notes),
    }
    if footprint:
        server |= {
            "tokens": footprint.total,
            "tool_tokens": footprint.tool_tokens,
            "instruction_tokens": footprint.instruction_tokens,
            "tools": [asdict(tool) for tool in footprint.tools],
            "deferred_tokens": footprint.deferred_tokens,
            "repeated_tokens": footprint.repeated_tokens,
            "repeats": [asdict(repeat) for repeat in footprint.repeats],
        }
    if footprint and footprint.describes:
        *typical, worst = map(asdict, footprint.scenarios)
        server |= {"describes": footprint.describes, "after_describes": typical, "worst_case": worst}
    return server

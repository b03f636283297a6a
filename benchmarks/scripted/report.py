"""A comparison as markdown."""

from collections.abc import Iterable, Sequence

from benchmarks.scripted.comparison import INPUT_MEASURES, Comparison, Row, Target, Totals
from benchmarks.suite import VERSION

_COUNTS = {
    "turns": "Turns",
    "calls": "Calls",
    "argument_tokens": "Argument tokens",
    "reply_tokens": "Reply tokens",
    "api_requests": "API requests",
    "seconds": "Seconds of API time",
}
_INPUTS = {name: f"Input tokens {label[0].lower()}{label[1:]}" for name, label in INPUT_MEASURES.items()}


def summary(comparison: Comparison) -> str:
    ours, official, totals = comparison.ours, comparison.official, comparison.totals()
    groups = {"Study": totals["study"], "Whole suite": totals["all"]}
    header = [
        "",
        *(cell for name, each in groups.items() for cell in (f"{name} ({each.tasks}): ours", "official", "ratio")),
    ]
    measures = [
        [label, *(cell for each in groups.values() for cell in _beside(each, name))]
        for name, label in (_COUNTS | _INPUTS).items()
    ]
    left_out = [f"`{row.task}` ({row.official_cannot})" for row in comparison.rows if row.official_cannot]
    return "\n\n".join(
        [
            f"Suite version {VERSION}: `{ours.name}` ({ours.schema_tokens:,} tokens of schemas) against "
            f"`{official.name}` ({official.schema_tokens:,}). A ratio is the official server's figure over ours, so "
            f"below 1 it does better. Left out, because the official server cannot do it: {', '.join(left_out)}.",
            _table(header, measures),
            "The targets are for the study's tasks: the counts over all ten, the ratio over those that both can do.",
            _table(["Target", "Bound", "Measured", "Met"], map(_target_cells, comparison.targets())),
        ]
    )


def headline(comparison: Comparison) -> str:
    """For the README."""
    ours, official, totals = comparison.ours, comparison.official, comparison.totals()["all"]
    schemas = [
        f"{ours.schema_tokens:,}",
        f"{official.schema_tokens:,}",
        f"{official.schema_tokens / ours.schema_tokens:.1f}×",
    ]
    labels = {name: _COUNTS[name] for name in ("calls", "reply_tokens", "api_requests")} | _INPUTS
    rows = [["Tokens of tool schemas", *schemas], *([label, *_beside(totals, name)] for name, label in labels.items())]
    return _table([f"Over the {totals.tasks} tasks that both can do", "This server", "Official", "Ratio"], rows)


def full_report(comparison: Comparison) -> str:
    stages = [
        [group, str(each.tasks), *(f"{each.ratio(name):.1f}×" for name in INPUT_MEASURES)]
        for group, each in comparison.totals().items()
    ]
    sections = [
        "# Scripted comparison",
        "Written by `make benchmark`. The runs are scripted and on the emulator, and the comparison is with the "
        "open-source official server, not the hosted one. See the [method](../../docs/benchmark.md).",
        summary(comparison),
        "## Ratio of input tokens by stage",
        _table(["Stage", "Tasks", *INPUT_MEASURES.values()], stages),
        "## By task",
        "Each cell is ours / official.",
        *(
            _table(["Task", *measures.values()], (_task_cells(row, measures) for row in comparison.rows))
            for measures in (_COUNTS, _INPUTS)
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _beside(totals: Totals, measure: str) -> list[str]:
    figures = [_number(getattr(cost, measure)) for cost in (totals.ours, totals.official)]
    return [*figures, f"{totals.ratio(measure):.1f}×"]


def _target_cells(target: Target) -> list[str]:
    bound = f"at {'least' if target.is_minimum else 'most'} {target.bound:,}"
    return [target.name, bound, _number(target.measured), "yes" if target.is_met else "**no**"]


def _task_cells(row: Row, measures: Iterable[str]) -> list[str]:
    return [
        row.task,
        *(
            f"{_number(getattr(row.ours, name))} / {_number(getattr(row.official, name)) if row.official else 'cannot'}"
            for name in measures
        ),
    ]


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))

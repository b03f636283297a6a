"""A comparison as markdown."""

from collections.abc import Iterable, Sequence

from benchmarks.scripted.comparison import Comparison, Row, Target, Totals

_COUNTS = {
    "turns": "Turns",
    "calls": "Calls",
    "argument_tokens": "Argument tokens",
    "reply_tokens": "Reply tokens",
    "api_requests": "API requests",
    "seconds": "Seconds of API time",
}
_RATIOS = ("ratio of totals", "median task")


def summary(comparison: Comparison) -> str:
    ours, official, totals = comparison.ours, comparison.official, comparison.totals()
    groups = {"Study": totals["study"], "Whole suite": totals["all"]}
    header = [
        "",
        *(cell for name, each in groups.items() for cell in (f"{name} ({each.tasks}): ours", "official", *_RATIOS)),
    ]
    measures = [
        [label, *(cell for each in groups.values() for cell in _beside(each, name))]
        for name, label in (_COUNTS | _inputs(comparison)).items()
    ]
    left_out = [f"`{row.task}` ({row.official_cannot})" for row in comparison.rows if row.official_cannot]
    return "\n\n".join(
        [
            f"Suite version {comparison.suite_version}: `{ours.name}` ({ours.schema_tokens:,} tokens of schemas) "
            f"against `{official.name}` ({official.schema_tokens:,}). A ratio is the official server's figure "
            f"over ours, so below 1 it does better. "
            f"Left out, because the official server cannot do it: {', '.join(left_out)}.",
            _table(header, measures),
            "The targets are for the study's tasks: the counts over all ten, the ratio over those that both can do.",
            _table(["Target", "Bound", "Measured", "Met"], map(_target_cells, comparison.targets())),
        ]
    )


def headline(comparison: Comparison) -> str:
    """For the README."""
    totals = comparison.totals()["all"]
    counts = {name: label for name, label in _COUNTS.items() if name != "argument_tokens"}
    rows = [[label, *_beside(totals, name)] for name, label in (counts | _inputs(comparison)).items()]
    header = [f"Over the {totals.tasks} tasks that both can do", "This server", "Official"]
    return _table([*header, *map(str.capitalize, _RATIOS)], rows)


def full_report(comparison: Comparison) -> str:
    inputs = comparison.input_measures
    stages = [
        [group, str(each.tasks), *(f"{each.ratio(name):.1f}×" for name in inputs)]
        for group, each in comparison.totals().items()
    ]
    sections = [
        "# Scripted comparison",
        "Written by `make benchmark`. The runs are scripted and on the emulator, and the comparison is with the "
        "open-source official server, not the hosted one. See the [method](../../docs/benchmark.md).",
        summary(comparison),
        "## Ratio of input tokens by stage",
        _table(["Stage", "Tasks", *inputs.values()], stages),
        "## By task",
        "Each cell is ours / official.",
        *(
            _table(["Task", *measures.values()], (_task_cells(row, measures) for row in comparison.rows))
            for measures in (_COUNTS, _inputs(comparison))
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _inputs(comparison: Comparison) -> dict[str, str]:
    return {name: f"Input tokens {label[0].lower()}{label[1:]}" for name, label in comparison.input_measures.items()}


def _beside(totals: Totals, measure: str) -> list[str]:
    figures = [_number(getattr(cost, measure)) for cost in (totals.ours, totals.official)]
    return [*figures, f"{totals.ratio(measure):.1f}×", f"{totals.median_ratio(measure):.1f}×"]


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

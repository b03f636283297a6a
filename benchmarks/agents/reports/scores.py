"""The statistics."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from benchmarks.agents.history import History
from benchmarks.agents.records import Manifest, Row

_Z = NormalDist().inv_cdf(0.975)


def wilson(rate: float, trials: int) -> tuple[float, float]:
    """The 95% score interval."""
    weight = _Z**2 / trials
    centre = (rate + weight / 2) / (1 + weight)
    reach = _Z * math.sqrt(rate * (1 - rate) / trials + weight / (4 * trials)) / (1 + weight)
    return max(0.0, centre - reach), min(1.0, centre + reach)


@dataclass(frozen=True)
class Mean:
    """Over the `known` of `total` trials that have the figure."""

    value: float | None
    known: int
    total: int


def mean_of(values: Iterable[float | None]) -> Mean:
    every = list(values)
    known = [value for value in every if value is not None]
    return Mean(fmean(known) if known else None, len(known), len(every))


@dataclass(frozen=True)
class Score:
    trials: int
    average: float
    interval: tuple[float, float]
    all_pass: float | None
    turns: Mean
    tool_calls: Mean
    tool_errors: Mean
    input_tokens: Mean
    output_tokens: Mean
    cost_usd: Mean
    seconds: Mean
    intended: Mean
    damaged: int
    flagged: int


def score(rows: Sequence[Row], manifest: Manifest) -> Score:
    """Of one configuration's scored rows. Each task weighs the same, however many trials it has had."""
    by_task = defaultdict(list)
    for row in rows:
        by_task[row.slot.task].append(row.succeeded)
    average = fmean(map(fmean, by_task.values()))
    is_complete = all(len(results) == manifest.trials for results in by_task.values())
    return Score(
        trials=len(rows),
        average=average,
        interval=wilson(average, len(rows)),
        all_pass=fmean(map(all, by_task.values())) if is_complete else None,
        turns=mean_of(row.usage.turns for row in rows),
        tool_calls=mean_of(row.tool_calls for row in rows),
        tool_errors=mean_of(row.tool_errors for row in rows),
        input_tokens=mean_of(row.usage.input_tokens for row in rows),
        output_tokens=mean_of(row.usage.output_tokens for row in rows),
        cost_usd=mean_of(row.usage.cost_usd for row in rows),
        seconds=mean_of(row.seconds for row in rows),
        intended=mean_of(chose for row in rows if (chose := _chose_intended(row, manifest)) is not None),
        damaged=sum(row.damaged for row in rows),
        flagged=sum(bool(row.flags) for row in rows),
    )


def _chose_intended(row: Row, manifest: Manifest) -> bool | None:
    intended = manifest.tasks[row.slot.task].intended
    if not intended or manifest.configurations[row.slot.configuration]["server"] != "ours":
        return None
    return not set(intended).isdisjoint(row.actions)


def by_configuration(rows: Sequence[Row], manifest: Manifest) -> dict[str, Score]:
    groups = {name: [row for row in rows if row.slot.configuration == name] for name in manifest.configurations}
    return {name: score(group, manifest) for name, group in groups.items() if group}


def published(history: History) -> list[Row]:
    return [row for row in history.scored() if not history.manifest.tasks[row.slot.task].regression]

"""How each figure is named and written."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.agents.reports.scores import Mean, Score

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Figure:
    title: str
    of: Callable[[Score], Mean]
    pattern: str

    def text(self, score: Score) -> str:
        mean = self.of(score)
        if not mean.total:
            return "n/a"
        if mean.value is None:
            return UNKNOWN
        return self.pattern.format(mean.value) + (f" ({mean.known} of {mean.total})" if mean.known < mean.total else "")


TURNS = Figure("Turns", lambda score: score.turns, "{:.1f}")
INPUT_TOKENS = Figure("Input tokens", lambda score: score.input_tokens, "{:,.0f}")
COST = Figure("Cost", lambda score: score.cost_usd, "${:.4f}")
FIGURES = (
    TURNS,
    Figure("Tool calls", lambda score: score.tool_calls, "{:.1f}"),
    Figure("Tool errors", lambda score: score.tool_errors, "{:.2f}"),
    INPUT_TOKENS,
    Figure("Output tokens", lambda score: score.output_tokens, "{:,.0f}"),
    COST,
    Figure("Time", lambda score: score.seconds, "{:.1f} s"),
    Figure("Intended action", lambda score: score.intended, "{:.0%}"),
)


def average_text(score: Score) -> str:
    low, high = score.interval
    return f"{score.average:.0%} ({low * 100:.0f}–{high * 100:.0f})"

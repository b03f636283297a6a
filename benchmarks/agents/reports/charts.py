"""Bar charts by configuration, as SVG that stands alone or sits in the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from benchmarks.agents.history import History
from benchmarks.agents.reports.figures import COST, INPUT_TOKENS, TURNS, average_text
from benchmarks.agents.reports.scores import by_configuration, published

_COLOURS = {"ours": "#2f6fdb", "official": "#c77a1c"}
_BAR_WIDTH, _VALUE_WIDTH, _LINE, _TOP, _CHARACTER = 240, 140, 26, 36, 7.5


@dataclass(frozen=True)
class Chart:
    title: str
    file_name: str
    svg: str


@dataclass(frozen=True)
class _Bar:
    value: float | None
    text: str
    interval: tuple[float, float] | None = None


def charts(history: History) -> list[Chart]:
    manifest = history.manifest
    scores = by_configuration(published(history), manifest)
    labels = [(name, _COLOURS[manifest.configurations[name]["server"]]) for name in scores]
    passes = [_Bar(score.average, average_text(score), score.interval) for score in scores.values()]
    drawn = [_chart(f"avg@{manifest.trials}, with 95% intervals", "success.svg", labels, passes, 1)]
    for figure, file_name in ((TURNS, "turns.svg"), (INPUT_TOKENS, "tokens.svg"), (COST, "cost.svg")):
        bars = [_Bar(figure.of(score).value, figure.text(score)) for score in scores.values()]
        longest = max((bar.value or 0 for bar in bars), default=0)
        drawn.append(_chart(f"{figure.title} for a trial", file_name, labels, bars, longest or 1))
    return drawn


def _chart(title: str, file_name: str, labels: Sequence[tuple[str, str]], bars: Sequence[_Bar], full: float) -> Chart:
    left = round(max((len(name) for name, _ in labels), default=0) * _CHARACTER) + 20
    width, height, scale = left + _BAR_WIDTH + _VALUE_WIDTH, _TOP + _LINE * len(bars) + 6, _BAR_WIDTH / full
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#1f2328">',
        f'<title>{escape(title)}</title><rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="8" y="20" font-size="14" font-weight="bold">{escape(title)}</text>',
    ]
    for index, ((name, colour), bar) in enumerate(zip(labels, bars, strict=True)):
        y, end = _TOP + _LINE * index, left + (bar.value or 0) * scale
        parts.append(f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>')
        if bar.value is not None:
            parts.append(f'<rect class="bar" x="{left}" y="{y}" width="{end - left:.1f}" height="18" fill="{colour}"/>')
        if bar.interval:
            start, end = (left + bound * scale for bound in bar.interval)
            parts.append(f'<path d="M{start:.1f} {y + 4}v10m0 -5H{end:.1f}m0 -5v10" stroke="#1f2328" fill="none"/>')
        parts.append(f'<text x="{end + 6:.1f}" y="{y + 13}">{escape(bar.text)}</text>')
    return Chart(title, file_name, "\n".join([*parts, "</svg>\n"]))

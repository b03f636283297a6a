"""The chart of the study's tasks. It has its own background, so it reads whichever theme the page around it has."""

from html import escape

from benchmarks.scripted.comparison import INPUT_MEASURES, Comparison, Totals

_WIDTH, _MARGIN, _LONGEST_BAR, _BAR_HEIGHT = 760, 24, 530, 18
_BARS_LEFT, _PANELS_TOP, _PANEL_HEIGHT = 144, 92, 84
_STYLE = """
text{font:13px system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#1f2328}
.title{font-size:17px}.title,.strong{font-weight:600}.note{font-size:12px;fill:#59636e}
.card{fill:#fff;stroke:#d1d9e0}.ours{fill:#0969da}.official{fill:#8c959f}
@media (prefers-color-scheme:dark){
text{fill:#f0f6fc}.note{fill:#9198a1}.card{fill:#0d1117;stroke:#3d444d}.ours{fill:#4493f8}.official{fill:#656c76}}
"""


def chart(comparison: Comparison) -> str:
    study = comparison.totals()["study"]
    title = f"Input tokens for {study.tasks} everyday Notion tasks, summed over turns"
    bottom = _PANELS_TOP + _PANEL_HEIGHT * len(comparison.input_measures)
    height = bottom + 20
    caveat = (
        f"Scripted runs on the emulator, against the open-source {comparison.official.name}, not the hosted server."
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" role="img">',
        f"<title>{title}</title>",
        f"<style>{_STYLE}</style>",
        f'<rect class="card" x="0.5" y="0.5" width="{_WIDTH - 1}" height="{height - 1}" rx="8"/>',
        _text(_MARGIN, 36, title, "title"),
        _text(_MARGIN, 56, "Lower is better. Each pair of bars has its own scale.", "note"),
        *(
            part
            for index, measure in enumerate(comparison.input_measures)
            for part in _panel(study, measure, _PANELS_TOP + index * _PANEL_HEIGHT)
        ),
        _text(_MARGIN, bottom, caveat, "note"),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def _panel(totals: Totals, measure: str, top: int) -> list[str]:
    parts = [_text(_MARGIN, top, f"{INPUT_MEASURES[measure]}: {totals.ratio(measure):.1f}× fewer", "strong")]
    values = {"ours": getattr(totals.ours, measure), "official": getattr(totals.official, measure)}
    for index, (side, label) in enumerate({"ours": "notion-tasks-mcp", "official": "Official server"}.items()):
        y = top + 10 + index * (_BAR_HEIGHT + 4)
        length = round(_LONGEST_BAR * values[side] / max(values.values()))
        parts += [
            _text(_MARGIN, y + 14, label, "note"),
            f'<rect class="{side}" x="{_BARS_LEFT}" y="{y}" width="{length}" height="{_BAR_HEIGHT}" rx="2"/>',
            _text(_BARS_LEFT + length + 8, y + 14, f"{values[side]:,}", "value"),
        ]
    return parts


def _text(x: int, y: int, content: str, style: str) -> str:
    return f'<text class="{style}" x="{x}" y="{y}">{escape(content)}</text>'

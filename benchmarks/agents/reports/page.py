"""The report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape

from benchmarks.agents.reports.charts import Chart
from benchmarks.agents.reports.content import Report, Table

REFRESH_SECONDS = 5
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 1400px; margin: 0 auto;
  padding: 1rem 2rem; }
h1 { font-size: 1.5rem; }
h2 { font-size: 1.15rem; margin-top: 2rem; }
svg { max-width: 100%; height: auto; margin: 1rem 1rem 0 0; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 13px; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #d8dee4; text-align: left; vertical-align: top; }
th { background: #f3f5f7; vertical-align: bottom; }
td { max-width: 32rem; overflow-wrap: break-word; }
.figure { text-align: right; }
td.figure { white-space: nowrap; }
</style>"""


def page(report: Report, charts: Sequence[Chart]) -> str:
    parts = [
        _HEAD,
        f'<meta http-equiv="refresh" content="{REFRESH_SECONDS}">' if report.is_live else "",
        f"<title>{escape(report.title)}</title>",
        f"<h1>{escape(report.title)}</h1>",
        f'<p id="status">{"<br>".join(map(escape, report.status))}</p>',
        *(chart.svg for chart in charts),
        *map(_table, report.tables),
        "<h2>Notes</h2><ul>",
        *(f"<li>{escape(note)}</li>" for note in report.notes),
        "</ul></html>\n",
    ]
    return "\n".join(parts)


def _table(table: Table) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        openings = (tag if index < table.text_columns else f'{tag} class="figure"' for index in range(len(cells)))
        tagged = (f"<{opening}>{escape(cell)}</{tag}>" for opening, cell in zip(openings, cells, strict=True))
        return f"<tr>{''.join(tagged)}</tr>"

    lines = "\n".join([line("th", table.head), *(line("td", cells) for cells in table.rows)])
    return f'<h2>{escape(table.title)}</h2>\n<div class="table"><table>\n{lines}\n</table></div>'

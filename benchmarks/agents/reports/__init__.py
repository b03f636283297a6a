"""Turns a saved run into markdown, charts and one HTML page. It needs the run's folder alone, not the suite."""

from pathlib import Path

from benchmarks.agents.history import History
from benchmarks.agents.reports.charts import charts
from benchmarks.agents.reports.content import content
from benchmarks.agents.reports.markdown import markdown
from benchmarks.agents.reports.page import page
from benchmarks.agents.store import replace_file


def write_reports(folder: Path, history: History, activity: str | None = None) -> None:
    """`activity` says what a live run is doing. With it, the page reloads itself."""
    report, drawn = content(history, activity), charts(history)
    for chart in drawn:
        replace_file(folder / chart.file_name, chart.svg)
    replace_file(folder / "report.md", markdown(report, drawn))
    replace_file(folder / "report.html", page(report, drawn))

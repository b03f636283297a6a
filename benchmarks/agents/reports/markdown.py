"""The report as markdown, with its charts in files beside it."""

import re
from collections.abc import Sequence

from benchmarks.agents.reports.charts import Chart
from benchmarks.agents.reports.content import Report, Table

# The last two stop bare addresses from becoming links.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]|:(?=//)|(?<=www)\.")


def markdown(report: Report, charts: Sequence[Chart]) -> str:
    sections = [
        f"# {_escaped(report.title)}",
        *map(_escaped, report.status),
        "\n".join(f"![{chart.title}]({chart.file_name})" for chart in charts),
        *map(_table, report.tables),
        "## Notes",
        "\n".join(f"- {_escaped(note)}" for note in report.notes),
    ]
    return "\n\n".join(sections) + "\n"


def _table(table: Table) -> str:
    rule = ["---" if index < table.text_columns else "---:" for index in range(len(table.head))]
    lines = (f"| {' | '.join(map(_escaped, cells))} |" for cells in [table.head, rule, *table.rows])
    return "\n".join([f"## {table.title}", "", *lines])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)

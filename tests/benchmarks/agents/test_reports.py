import json
import shutil
from xml.etree import ElementTree

import mistune
import pytest

from benchmarks.agents.commands import main
from benchmarks.agents.records import Usage
from benchmarks.agents.reports import write_reports
from benchmarks.agents.reports.charts import charts
from benchmarks.agents.reports.content import content
from benchmarks.agents.reports.scores import wilson
from tests.benchmarks.agents.bench import HERE, add_rows, made_up_history


def table(history, title):
    [found] = (each for each in content(history).tables if each.title == title)
    return [dict(zip(found.head, row, strict=True)) for row in found.rows]


@pytest.mark.parametrize(
    ("passes", "trials", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (10, 10, (0.7225, 1))],
)
def test_wilson_intervals(passes, trials, interval):
    assert wilson(passes / trials, trials) == pytest.approx(interval, abs=5e-5)


@pytest.fixture
def history():
    history = made_up_history()
    usage = Usage(turns=2, input_tokens=1500, output_tokens=30, cost_usd=0.02)
    add_rows(history, "merge", "a", "+++", usage=usage, actions=["mergePages"], tool_calls=1, seconds=4)
    add_rows(history, "count", "a", "+-+", usage=Usage(turns=5), tool_calls=4, tool_errors=1, seconds=9)
    add_rows(history, "merge", "b", "-+-", usage=Usage(turns=7), damaged=True)
    return history


def test_every_figure_of_a_configuration(history):
    assert table(history, "By configuration")[0] == {
        "Configuration": "a",
        "Trials": "6",
        "avg@3 (95%)": "83% (44–97)",
        "pass^3": "50%",
        "Turns": "3.5",
        "Tool calls": "2.5",
        "Tool errors": "0.50",
        "Input tokens": "1,500 (3 of 6)",
        "Output tokens": "30 (3 of 6)",
        "Cost": "$0.0200 (3 of 6)",
        "Time": "6.5 s",
        "Intended action": "100%",
        "Damaged": "0",
        "Flagged": "0",
    }


def test_by_stage_and_task(history):
    for title, column, groups in (
        ("By stage", "Stage", ("building", "investigating")),
        ("By task", "Task", ("merge", "count")),
    ):
        assert [(row[column], row["Configuration"], row["avg@3 (95%)"]) for row in table(history, title)] == [
            (groups[0], "a", "100% (44–100)"),
            (groups[0], "b", "33% (6–79)"),
            (groups[1], "a", "67% (21–94)"),
        ]


def test_what_is_unknown_is_never_zero(history):
    official = table(history, "By configuration")[1]
    assert [official[name] for name in ("Input tokens", "Cost", "Intended action")] == ["unknown", "unknown", "n/a"]
    cost = ElementTree.fromstring(charts(history)[-1].svg)
    assert [bar.get("width") for bar in cost.findall("*[@class='bar']")] == ["240.0"]
    assert [text.text for text in cost.findall("{*}text")][-2:] == ["b", "unknown"]


def test_tasks_weigh_the_same_in_an_unfinished_run_and_a_flag_is_a_failure():
    history = made_up_history()
    add_rows(history, "merge", "a", "+++", actions=["createPage"])
    add_rows(history, "count", "a", "+", flags=["another tool: Bash"])
    [row] = table(history, "By configuration")
    assert (row["avg@3 (95%)"], row["pass^3"]) == ("50% (15–85)", "unknown")
    assert (row["Flagged"], row["Intended action"]) == ("1", "0%")


def test_regression_tasks_never_move_the_score(history):
    def published():
        return [table(history, title) for title in ("By configuration", "By stage", "By task")], charts(history)

    before = published()
    add_rows(history, "old-bug", "a", "---", seconds=100)
    assert published() == before
    assert table(history, "Regression tasks, outside the score")[0]["avg@3 (95%)"] == "0% (0–56)"


def test_tasks_beyond_the_official_server_are_also_shown_left_out(history):
    history.manifest.tasks["count"].official_cannot = "it has no such tool"
    assert table(history, "By configuration, on the tasks that both servers can do")[0]["pass^3"] == "100%"
    assert "The official server cannot do count: it has no such tool." in content(history).notes


def test_what_an_agent_wrote_stays_text(tmp_path):
    history = made_up_history()
    written = "<img src=x> | [link](x) ![i](x) `a` **b** &lt; http://127.0.0.1/\n\n# Title \x1b\ud800"
    add_rows(history, "merge", "a", "-", answer=written, diagnostic=written, agent_error=written, flags=[written])
    write_reports(tmp_path, history)
    shown = "&lt;img src=x&gt; | [link](x) ![i](x) `a` **b** &amp;lt; http://127.0.0.1/ # Title</td>"
    render = mistune.create_markdown(escape=False, plugins=["table", "url"])
    for page in ((tmp_path / "report.html").read_text(), render((tmp_path / "report.md").read_text())):
        assert page.count(shown) == 2
        assert "<img src=x" not in page


def test_a_run_saved_in_format_1_still_opens(tmp_path, capsys):
    """The sample is frozen. A new format gets a sample of its own."""
    folder = shutil.copytree(HERE / "saved_format_1", tmp_path / "run")
    assert main(["report", str(folder)]) == 0
    report = (folder / "report.md").read_text()
    assert "| a | 2 | 50% (9–91) | 0% | 1.5 | 0.5 | 0.00 | 3,210 | 40 | \\$0.0125 |" in report
    assert "| first | Redone | the verifier was fixed |" in report
    assert "| first | Acknowledged: the page has no icon | none of them tried |" in report
    assert "Halted" not in report
    manifest = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(manifest | {"format": 99}))
    assert main(["report", str(folder)]) == 1
    assert "has format 99" in capsys.readouterr().err

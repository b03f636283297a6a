import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.scripted import running
from benchmarks.scripted.__main__ import DOCUMENT, README, RESULTS, save
from benchmarks.scripted.comparison import Comparison, Row, Side, Totals
from benchmarks.scripted.costs import Cost, Deferred, Exchange, cost_of, total
from benchmarks.scripted.report import full_report, headline, summary
from benchmarks.scripted.servers import Ours
from benchmarks.scripted.timing import LATENCY, ideal_seconds
from benchmarks.suite import OFFICIAL_CANNOT, SUITE, VERSION, digest, solution_for, task_named
from notion_tasks_mcp.emulator import LogEntry

pytestmark = pytest.mark.anyio


def requests(count, path="/v1/pages"):
    return [LogEntry("POST", path, {}, None, "token", 0, is_write=False)] * count


def one_call(reply, schemas):
    return cost_of([[Exchange(20, reply)]], prompt=40, schemas=schemas, requests=2, seconds=0.6)


def test_every_turn_pays_for_all_that_came_before():
    turns = [[Exchange(10, 100), Exchange(20, 200)], [Exchange(5, 50)]]
    cost = cost_of(turns, prompt=7, schemas=1000, requests=4, seconds=0.9)
    history = 7 + 337 + 392
    assert cost == Cost(3, 3, 35, 350, 4, 0.9, history, history + 3000, history + 63_000, history + 3000)


def test_deferred_schemas_cost_a_turn_and_only_the_tools_in_use():
    cost = cost_of([[Exchange(10, 100)]], prompt=7, schemas=9000, requests=1, seconds=0.3, deferred=Deferred(50, 600))
    assert cost.input_with_deferred_schemas == (7 + 50) + (7 + 650) + (117 + 650)


def test_one_large_task_moves_the_ratio_of_totals_and_not_the_median():
    totals = Totals([(one_call(10, 0), one_call(reply, 0)) for reply in (10, 20, 3000)])
    assert (totals.ratio("reply_tokens"), totals.median_ratio("reply_tokens")) == (101, 2)


def test_results_of_format_1_and_suite_1_still_open():
    """The sample is frozen. A new format gets a sample of its own."""
    saved = json.loads(Path(__file__).with_name("scripted_format_1.json").read_bytes())
    comparison = Comparison.from_json(saved)
    report = full_report(comparison)
    assert "Suite version 1:" in report and "on demand" not in report
    assert comparison.as_json()["totals"]["all"]["ratios"] == saved["totals"]["all"]["ratios"]
    with pytest.raises(ValueError, match="has format 99"):
        Comparison.from_json(saved | {"format_version": 99})


@pytest.mark.parametrize(
    ("turns", "seconds"),
    [
        ([requests(50)], 0.3),
        ([requests(1), requests(1)], 0.6),
        ([requests(4, "/v1/data_sources/x/query")], 1.3),
        ([requests(100), requests(81)], 60.3),
    ],
)
def test_ideal_time_waits_only_for_turns_and_limits(turns, seconds):
    assert ideal_seconds(turns) == pytest.approx(seconds)


async def test_the_study_stays_within_its_budgets():
    costs = {task.id: (await running.run(task, Ours())).cost for task in SUITE if task.stage == "study"}
    cost = total(costs.values())
    simulated_seconds = total(each for task_id, each in costs.items() if task_id not in OFFICIAL_CANNOT).seconds
    assert round(simulated_seconds / LATENCY) <= 24  # round trips
    assert cost.calls <= 11
    assert cost.reply_tokens <= 1000
    assert cost.api_requests <= 85


async def test_our_time_is_the_simulated_latency():
    cost = (await running.run(task_named("add-comment"), Ours())).cost
    assert (cost.turns, cost.calls, cost.api_requests, cost.seconds) == (2, 1, 2, 0.6)


async def test_every_task_starts_cold():
    first, again = [(await running.run(task_named("search-content"), Ours())).cost for _ in range(2)]
    assert again.api_requests == first.api_requests > 12  # each of its twelve pages is read


async def test_a_failed_solution_is_never_costed(monkeypatch):
    monkeypatch.setattr(running, "solution_for", lambda task_id, kind: solution_for(task_id, "wrong"))
    with pytest.raises(running.ReferenceFailed, match=r"create-note on .*Shopping"):
        await running.run(task_named("create-note"), Ours())


def test_what_one_server_cannot_do_counts_for_our_budgets_but_for_no_ratio(tmp_path):
    rows = [
        Row("shared", "study", one_call(100, 400), one_call(300, 9800), None),
        Row("ours-alone", "study", one_call(950, 400), None, "it has no such tool"),
    ]
    save(Comparison(Side("ours 1", 400), Side("theirs <2>", 9800), rows), tmp_path)

    saved = json.loads((tmp_path / "scripted.json").read_text(encoding="utf-8"))
    assert saved["totals"]["all"]["ratios"] == {
        "input_with_schemas": 20,
        "input_with_deferred_schemas": 20,
        "input_without_schemas": 2,
        "input_with_host_prompt": 1.46,
    }
    targets = [(target["measured"], target["is_met"]) for target in saved["targets"]]
    assert targets == [(2, True), (1050, False), (4, True), (2, False)]
    report = (tmp_path / "scripted.md").read_text(encoding="utf-8")
    assert "| ours-alone | 2 / cannot |" in report
    assert "| Reply tokens | at most 1,000 | 1,050 | **no** |" in report
    picture = ElementTree.parse(tmp_path / "scripted.svg")
    ours, official = (int(picture.find(f"*[@class='{side}']").get("width")) for side in ("ours", "official"))
    assert ours == round(official / 20)


def test_the_published_files_agree_with_each_other_and_with_the_suite(tmp_path):
    saved = json.loads((RESULTS / "scripted.json").read_text(encoding="utf-8"))
    assert saved["suite"] == {"version": VERSION, "digest": digest()}
    assert [row["task"] for row in saved["tasks"]] == [task.id for task in SUITE]
    comparison = Comparison.from_json(saved)

    save(comparison, tmp_path)

    for path in tmp_path.iterdir():
        assert path.read_text(encoding="utf-8") == (RESULTS / path.name).read_text(encoding="utf-8")
    document = DOCUMENT.read_text(encoding="utf-8")
    assert headline(comparison) in README.read_text(encoding="utf-8")
    assert summary(comparison) in document
    assert [task.id for task in SUITE if f"`{task.id}`" not in document] == []

import json
from pathlib import Path

import httpx
import pytest

from benchmarks.blind import build_app, figures
from benchmarks.suite import play, solution_for, task_named
from tests.serving import served

ROOT = Path(__file__).parents[2]


@pytest.mark.anyio
async def test_trials_are_recorded_and_scored_without_telling_the_model(tmp_path):
    results = tmp_path / "results.json"
    app = build_app([task_named("merge-pages"), task_named("fix-typo")], results)
    async with served(app) as url, httpx.AsyncClient(base_url=url, trust_env=False) as http:

        async def call(tool, arguments):
            return (await http.post(f"/1/{tool}", json=arguments)).text, False

        assert len(json.loads((await http.get("/tools")).text)) == 3
        answer = await play(solution_for("merge-pages"), (await http.get("/1")).text.strip(), call)
        await http.get("/2")
        assert (await http.post("/2/notion_read", json={"action": "nope"})).text.startswith("[isError]")
        assert {(await http.post(f"/{number}/answer", content=answer)).text for number in (1, 2)} == {"Recorded.\n"}
        assert (await http.post("/2/answer", content="Again")).status_code == 409
    assert list(figures([results]).values()) == [2, 1, 0, 2, 1, 0, 0, 1]


def test_the_docs_give_the_saved_figures():
    tasks, passed, *others = figures([ROOT / "benchmarks/results/blind-hard.json"]).values()
    row = " | ".join([f"{passed} of {tasks}", *map(str, others)])
    assert f"| {row} |" in (ROOT / "docs/blind-trials.md").read_text("utf-8")


def test_results_of_the_first_release_still_open():
    assert list(figures([Path(__file__).with_name("blind_v1.json")]).values()) == [15, 15, 0, 60, 60, 7, 1, 3]

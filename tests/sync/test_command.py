import json
import re
import shlex
from pathlib import Path

import pytest

from notion_tasks_mcp.cli import main
from notion_tasks_mcp.emulator import Emulator
from tests.pages import body, ids, text


@pytest.fixture
def emulator(monkeypatch, tmp_path):
    emulator = Emulator()
    with emulator.serve() as url:
        for name, value in {"NOTION_BASE_URL": url, "NOTION_TOKEN": "ntn_test"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("NOTION_TASKS_STATE_DIR", str(tmp_path / "state"))
        monkeypatch.chdir(tmp_path)
        yield emulator


def test_the_exit_codes_and_the_example_for_ci(emulator, capsys):
    top = emulator.add_page(None, "Handbook")
    manual = (Path(__file__).parents[2] / "docs/sync.md").read_text("utf-8")
    publish = shlex.split(re.search(r"run: notion-tasks-mcp (sync .*)", manual)[1].replace("$NOTION_PAGE", top))
    assert main(publish) == 1
    assert "no folder" in capsys.readouterr().err

    Path("docs").mkdir()
    Path("docs/index.md").write_text("Hello")
    assert main(["sync", "docs", top, "--check"]) == 4
    assert main(publish) == 0
    assert main(["sync", "docs", top, "--check"]) == 0

    emulator.request("PATCH", f"blocks/{ids(emulator, top)[0]}", {"paragraph": {"rich_text": [text("Hi")]}})
    Path("docs/index.md").write_text("Welcome")
    capsys.readouterr()
    assert main(["sync", "docs", top, "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["data"]["conflicts"][0].startswith("index.md")
    assert (main(publish), body(emulator, top)) == (0, "Welcome")


def test_a_second_demo_does_not_pull_its_fresh_pages_over_the_files(tmp_path, capsys):
    (tmp_path / "note.md").write_text("Mine")
    assert [main(["sync", "--demo", str(tmp_path), "Acme", "--direction", "push"]) for _ in range(2)] == [0, 1]
    assert "earlier run" in capsys.readouterr().err

from pathlib import Path

import pytest

from benchmarks.official_footprint import TABLE, measure, table
from notion_tasks_mcp.footprint.targets import OFFICIAL_PACKAGE

pytestmark = pytest.mark.node


def test_the_official_server_measured_live(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)  # where npx finds the installed copy
    ours, official = measure()
    assert (official["tokens"], len(official["tools"])) == (17_163, 24)
    assert ours["tokens"] <= 400
    official_section = f"## {OFFICIAL_PACKAGE}"
    saved = TABLE.read_text(encoding="utf-8")
    assert table(ours, official).split(official_section)[1] == saved.split(official_section)[1]

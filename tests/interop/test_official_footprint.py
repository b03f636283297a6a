import shlex
from pathlib import Path

import pytest

from benchmarks.official_footprint import OFFICIAL, TABLE, measure, table

pytestmark = pytest.mark.node

INSTALLED = Path(__file__).parent / "node_modules" / ".bin" / "notion-mcp-server"


def test_the_official_server_measured_live():
    ours, official = measure(shlex.quote(str(INSTALLED)))
    assert (official["tokens"], len(official["tools"])) == (17_163, 24)
    assert ours["tokens"] <= 400
    official_section = f"## {OFFICIAL}"
    saved = TABLE.read_text(encoding="utf-8")
    assert table(ours, official).split(official_section)[1] == saved.split(official_section)[1]

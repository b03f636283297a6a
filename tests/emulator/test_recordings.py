"""Against traffic recorded from the real API."""

import json
import subprocess
import sys

import pytest

from notion_tasks_mcp.emulator import Emulator
from tests.emulator.builders import text_of


@pytest.fixture(scope="module")
def recorded_bodies(shared):
    files = sorted((shared / "notion/recordings").glob("*.jsonl"))
    replies = [json.loads(line)["response"] for file in files for line in file.read_bytes().splitlines()]
    return [reply["results"] for reply in replies if reply.get("object") == "list" and reply.get("type") == "block"]


def test_replies_agree_with_the_recordings(shared):
    with Emulator().serve() as url:
        replay = [sys.executable, shared / "bin/replay-recordings", url, "--at-least", "100"]
        outcome = subprocess.run(replay, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr


def test_recorded_bodies_load_with_their_text(notion, recorded_bodies):
    for blocks in recorded_bodies:
        loaded = notion.tree(notion.add_page(None, "Recorded", blocks))
        assert [(item["type"], text_of(item)) for item in loaded] == [(item["type"], text_of(item)) for item in blocks]


def test_writing_back_a_recorded_body_as_markdown_changes_nothing(notion, recorded_bodies):
    for blocks in recorded_bodies:
        if any(item["type"] in ("table", "table_row", "column") for item in blocks):
            continue  # one level of a table or of columns is not a page's body
        page = notion.add_page(None, "Recorded", blocks)
        before, markdown = notion.tree(page), notion.request("GET", f"pages/{page}/markdown")["markdown"]
        body = {"type": "replace_content", "replace_content": {"new_str": markdown}}
        notion.request("PATCH", f"pages/{page}/markdown", body)
        assert notion.tree(page) == before, markdown

"""What a read shows holds no template. MARKDOWN_SEEDS raises the number of seeds for a longer run."""

import os
import random

import pytest

from notion_tasks_mcp.markdown import to_markdown
from notion_tasks_mcp.markdown.template_syntax import pieces_in_markdown
from tests import trees

SEEDS = range(int(os.environ.get("MARKDOWN_SEEDS", "100")))
FRAGMENTS = ("{{", "}}", "select ", "{{select 1}}", "{{select ", "{{for select 1}}", "{{end}}", "\n{{end}}\n")


def kinds_in(markdown):
    return [piece.kind for piece in pieces_in_markdown(markdown)]


@pytest.mark.parametrize("markdown", ["# `{{end}} {{select 1}}`", "> ```\n> {{end}}\n> {{select 1}}\n> ```"])
def test_the_end_of_a_loop_does_not_end_the_code_that_it_is_in(markdown):
    assert kinds_in(markdown) == ["code", "code"]


def test_no_text_is_shown_as_a_query_or_a_loop(monkeypatch):
    monkeypatch.setattr(trees, "HAZARDS", (*trees.HAZARDS, *FRAGMENTS * 8))
    seen = set()
    for seed in SEEDS:
        markdown = to_markdown(trees.random_blocks(random.Random(seed)))
        seen |= set(kinds_in(markdown))
        assert seen <= {"code", "column"}, (seed, markdown)
    assert "code" in seen

"""Lining up long sequences, and the diff that is built on it."""

import difflib
import random
from itertools import pairwise

import pytest

from notion_tasks_mcp.editing import alignment
from notion_tasks_mcp.editing.line_diff import unified_lines


@pytest.mark.parametrize("most_compared", [alignment.MAX_BIT_COMPARISONS, 400])
@pytest.mark.parametrize("seed", range(10))
def test_pairs_are_equal_items_in_order(monkeypatch, seed, most_compared):
    monkeypatch.setattr(alignment, "MAX_BIT_COMPARISONS", most_compared)
    chance = random.Random(seed)
    kinds = chance.choice([2, 30, 1000])
    old, new = ([chance.randrange(kinds) for _ in range(200)] for _ in range(2))
    pairs = alignment.equal_in_order(old, new)
    assert pairs
    assert all(old[i] == new[j] for i, j in pairs)
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(pairs))


@pytest.mark.parametrize("most_compared", [alignment.MAX_BIT_COMPARISONS, 400])
def test_every_other_item_is_found(monkeypatch, most_compared):
    monkeypatch.setattr(alignment, "MAX_BIT_COMPARISONS", most_compared)
    assert alignment.equal_in_order(range(1000), range(1, 1000, 2)) == [(2 * n + 1, n) for n in range(500)]


@pytest.mark.parametrize("context", [0, 1])
@pytest.mark.parametrize("seed", range(10))
def test_the_diff_is_written_as_difflib_writes_it(seed, context):
    chance = random.Random(seed)
    old, new = ([str(n) for n in range(seed * 10) if chance.random() < 0.8] for _ in range(2))
    assert unified_lines(old, new, context=context) == list(difflib.unified_diff(old, new, lineterm="", n=context))[2:]

"""Pairing the items of two sequences without changing their order."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, pairwise

Pair = tuple[int, int]
MAX_COMPARISONS = 250_000


def heaviest_in_order(pairs: Sequence[tuple[int, int, float]]) -> list[Pair]:
    """Of weighted pairs sorted by their second index, the heaviest choice that rises in both indexes."""
    if all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(pairs)):
        return [(old, new) for old, new, _ in pairs]
    # A Fenwick tree over the first index: the heaviest chain that ends below it, and that chain's last pair.
    tree = [(0.0, -1)] * (max(old for old, _, _ in pairs) + 2)
    best: list[tuple[float, int]] = []
    for _, group in groupby(enumerate(pairs), key=lambda entry: entry[1][1]):
        rivals = list(group)
        for _, (old, _, weight) in rivals:
            total, previous = max((tree[node] for node in _nodes_below(old)), key=_rank, default=(0.0, -1))
            best.append((total + weight, previous))
        for index, (old, _, _) in rivals:
            node = old + 1
            while node < len(tree):
                tree[node] = max(tree[node], (best[index][0], index), key=_rank)
                node += node & -node
    chain = []
    index = max(range(len(best)), key=lambda i: best[i][0])
    while index >= 0:
        chain.append(pairs[index][:2])
        index = best[index][1]
    return chain[::-1]


def _nodes_below(node: int) -> Iterator[int]:
    while node:
        yield node
        node &= node - 1


def _rank(chain: tuple[float, int]) -> tuple[float, int]:
    return chain[0], -chain[1]


def equal_in_order(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old_middle) * len(new_middle) <= MAX_COMPARISONS:
        middle = best_in_order(len(old_middle), len(new_middle), lambda i, j: old_middle[i] == new_middle[j])
    else:
        matches = SequenceMatcher(None, old_middle, new_middle).get_matching_blocks()
        middle = [(i + step, j + step) for i, j, size in matches for step in range(size)]
    return [
        *((i, i) for i in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - i, len(new) - i) for i in range(tail, 0, -1)),
    ]


def best_in_order(olds: int, news: int, score: Callable[[int, int], float]) -> list[Pair]:
    """The pairs with the highest total score; a score of 0 forbids a pair. Huge inputs pair by position."""
    if olds * news > MAX_COMPARISONS:
        return [(i, i) for i in range(min(olds, news)) if score(i, i)]
    totals = [[0.0] * (news + 1) for _ in range(olds + 1)]
    for i in reversed(range(olds)):
        row, below = totals[i], totals[i + 1]
        for j in reversed(range(news)):
            row[j] = max(below[j], row[j + 1], below[j + 1] + score(i, j))
    pairs, i, j = [], 0, 0
    while i < olds and j < news:
        if (gain := score(i, j)) and totals[i][j] == totals[i + 1][j + 1] + gain:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif totals[i][j] == totals[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs

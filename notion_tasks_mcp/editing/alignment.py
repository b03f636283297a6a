"""Pairing the items of two sequences without changing their order."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import TypeVar

T = TypeVar("T", bound=Hashable)
Pair = tuple[int, int]
MAX_COMPARISONS = 250_000
MAX_COMPARISONS_BY_HAND = 2500
# The library compares 64 items at once, and keeps a bit for each comparison: this takes 50 MB at most.
MAX_BIT_COMPARISONS = 20_000**2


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
    if len(old_middle) * len(new_middle) <= MAX_COMPARISONS_BY_HAND:
        middle = best_in_order(len(old_middle), len(new_middle), lambda i, j: old_middle[i] == new_middle[j])
    else:
        middle = _common_subsequence(old_middle, new_middle)
    return [
        *((i, i) for i in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - i, len(new) - i) for i in range(tail, 0, -1)),
    ]


def _common_subsequence(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The longest one where that is affordable. Longer inputs are first divided into parts."""
    if len(old) * len(new) <= MAX_BIT_COMPARISONS:
        from rapidfuzz.distance import LCSseq  # imported here, since it would slow every start

        numbers = {item: number for number, item in enumerate({*old, *new})}
        edits = LCSseq.editops([numbers[item] for item in old], [numbers[item] for item in new])
        return [(run.a + step, run.b + step) for run in edits.as_matching_blocks() for step in range(run.size)]
    anchors = _unique_in_order(old, new)
    old_cut, new_cut = anchors[len(anchors) // 2] if anchors else (len(old) // 2, len(new) // 2)
    if not (old_cut or new_cut):
        return [(0, 0), *((i + 1, j + 1) for i, j in _common_subsequence(old[1:], new[1:]))]
    later = _common_subsequence(old[old_cut:], new[new_cut:])
    return [*_common_subsequence(old[:old_cut], new[:new_cut]), *((old_cut + i, new_cut + j) for i, j in later)]


def _unique_in_order(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The most pairs in order among the items that occur once on each side."""
    in_old, in_new = Counter(old), Counter(new)
    position = {item: index for index, item in enumerate(old) if in_old[item] == in_new[item] == 1}
    return heaviest_in_order([(position[item], j, 1) for j, item in enumerate(new) if item in position])


def woven(spine: Sequence[T], guide: Sequence[T], at_once: Callable[[list[T]], int] | None = None) -> list[T]:
    """The spine, and each run of other items of the guide after the item that it follows in the guide.

    A run waits for any items that only the spine has there, except for as many of its first as `at_once` says.
    """
    in_spine, in_guide = set(spine), set(guide)
    first_run: list[T] = []
    runs: dict[T, list[T]] = {}
    run = first_run
    for item in guide:
        if item in in_spine:
            run = runs[item] = []
        else:
            run.append(item)

    def split(whole: list[T]) -> tuple[list[T], list[T]]:
        count = at_once(whole) if at_once else 0
        return whole[:count], whole[count:]

    result, waiting = split(first_run)
    for item in spine:
        if item in in_guide:
            early, late = split(runs[item])
            result += [*waiting, item, *early]
            waiting = late
        else:
            result.append(item)
    return result + waiting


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

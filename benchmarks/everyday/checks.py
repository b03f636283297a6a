"""Checks that leave wording and layout to whoever does the work."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from benchmarks.everyday.content import TASKS
from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import Json, plain
from benchmarks.suite.tasks.outcome import Outcome, require, title_of


@dataclass(frozen=True)
class OpenGoal(Goal):
    """A goal with several right outcomes, between which `check` alone decides."""

    keeps: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Pages that may be edited, each with the lines that must stay."""
    frees: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Rows, each with the properties that may change or go."""

    def damage(self, outcome: Outcome) -> str | None:
        freed = {row: dict.fromkeys([*names, *self.values.get(row, ())]) for row, names in self.frees.items()}
        widened = replace(self, bodies={**self.bodies, **self.keeps}, values={**self.values, **freed})
        return Goal.damage(widened, outcome)


def bare(text: str) -> str:
    """Without case, emphasis, link targets or thousands separators."""
    return re.sub(r"\]\(\S+?\)|[*_`\[\]\\]|(?<=\d),(?=\d{3})", "", text).casefold()


def has_number(text: str, number: float) -> bool:
    return number in map(float, re.findall(r"(?<![\w.-])\d+(?:\.\d+)?(?![\d-])", bare(text)))


def require_words(text: str, *words: str) -> None:
    for word in words:
        require(bare(word) in bare(text), f'"{word}" is missing')


def require_tasks(text: str, names: Collection[str]) -> None:
    """The text names these tasks and no other."""
    require_words(text, *names)
    others = (task["Name"] for task in TASKS if task["Name"] not in names)
    require(not any(bare(name) in bare(text) for name in others), "a task is named that does not belong")


def page_titled(outcome: Outcome, parent_id: str, words: str) -> str:
    """The one new page or row whose title holds these words."""
    found = [page["id"] for page in outcome.created(parent_id) if bare(words) in bare(title_of(page))]
    require(len(found) == 1, f'there is not exactly one new page for "{words}" in the right place')
    return str(found[0])


def text_of(outcome: Outcome, page_id: str) -> str:
    return "\n".join(outcome.body(page_id))


def require_new_rows(outcome: Outcome, source_id: str, rows: Mapping[str, Json]) -> None:
    """Each row is found by words of its title. Properties that are not named may hold anything."""
    for words, wanted in rows.items():
        held = outcome.values(page_titled(outcome, source_id, words))
        for name, value in wanted.items():
            require(held[name] == value, f'the row for "{words}" has the wrong "{name}"')


def reply_on(outcome: Outcome, block_id: str) -> str:
    """What was added to the thread on this block."""
    threads = {item.get("discussion_id") for item in outcome.before.values()}
    replies = [new for new in outcome.created(block_id, "comment") if new["discussion_id"] in threads]
    require(replies, "the thread has no reply")
    return " ".join(plain(reply["rich_text"]) for reply in replies)


def options_of(snapshot: Json, source_id: str, column: str) -> set[str]:
    definition = snapshot[source_id]["properties"][column]
    return {option["name"] for option in definition[definition["type"]]["options"]}

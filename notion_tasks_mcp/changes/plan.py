"""What a write action returns: the steps to take, and what to say about them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.changes.condition import Condition
from notion_tasks_mcp.changes.steps import Step
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.result import Lasting

NOTES_SHOWN = 12
_PAST = {"carry": "carried", "copy": "copied", "split": "split", "set": "set", "undo": "undid"}


@dataclass
class Plan:
    """Ids of things still to be created are placeholders, in the steps and in the words alike."""

    steps: list[Step] = field(default_factory=list)
    summary: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Warnings, and what could not be done or cannot be undone."""
    preview: list[str] = field(default_factory=list)
    """Detail shown only in a dry run."""
    data: dict[str, Any] = field(default_factory=dict)
    foreseen: dict[str, Any] = field(default_factory=dict)
    """The part of `data` that a dry run gives too."""
    touches: set[str] = field(default_factory=set)
    """The existing pages and data sources that it changes. Two plans that share one never interleave."""
    uploads: dict[str, Json] = field(default_factory=dict)
    """Where each upload came from, so that it can be repeated if it expires before its step."""
    renames: dict[str, str] = field(default_factory=dict)
    """Blocks and comments that an undo rebuilds: the old id, and the new one's placeholder."""
    condition: Condition | None = None
    """What chose the rows that its steps change."""

    def say(self, verb: str, rest: str) -> None:
        """Add a line to the receipt. The verb is in its base form, so that a dry run can say "Would create"."""
        self.summary.append((verb, rest))

    def show(self, lines: Iterable[str]) -> None:
        """Add lines that show the result, and read the same in a dry run."""
        self.summary += (("", line) for line in lines)

    @property
    def lasting(self) -> list[str]:
        return list(dict.fromkeys(note for note in self.notes if isinstance(note, Lasting)))

    def receipt(self) -> list[str]:
        done = [f"{past_tense(verb).capitalize()} {rest}" if verb else rest for verb, rest in self.summary]
        return [*done, *self._distinct_notes()]

    def dry_receipt(self) -> list[str]:
        would = [f"Would {verb} {rest}" if verb else rest for verb, rest in self.summary]
        return [*would, *self.preview, *self._distinct_notes()]

    def _distinct_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.notes))
        if len(notes) > NOTES_SHOWN + 1:  # a loss is never among the notes that are cut
            notes = list(dict.fromkeys([*self.lasting, *notes]))
        if len(notes) <= NOTES_SHOWN + 1:
            return notes
        return [*notes[:NOTES_SHOWN], f"And {len(notes) - NOTES_SHOWN} more notes of these kinds."]


def past_tense(verb: str) -> str:
    return _PAST.get(verb) or verb.removesuffix("e") + "ed"


def effects(steps: Iterable[Step]) -> str:
    """Such as "1 page created, 40 blocks added"."""
    totals: Counter[tuple[str, str]] = Counter()
    for count, noun, verb in filter(None, (step.effect() for step in steps)):
        totals[noun, verb] += count
    return ", ".join(f"{counted(count, noun)} {verb}" for (noun, verb), count in totals.items())

"""A reply as the sweep compares it, and whether the age that it states can excuse it."""

import re
from dataclasses import dataclass

from benchmarks.mirror_testing.questions import Call
from notion_tasks_mcp import NotionTasksError, Workspace

_SPAN = r"(\d+) (minute|hour|day)s? ago.*$"
_AGE = re.compile(rf"^.*(?:last checked one by one|Unedited pages were read up to|mirror, read up to) {_SPAN}", re.M)
_DRIFT = re.compile(rf"^Synced blocks and mentions were read up to {_SPAN}", re.M)
_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400}
_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Answer:
    text: str
    """Without the lines that date it."""
    age: float | None
    """Of the whole answer."""
    drift_age: float | None
    """Of the synced blocks and mentions in it."""
    given_at: float

    @property
    def lines(self) -> set[str]:
        return set(self.text.splitlines())

    @property
    def pages(self) -> set[str]:
        """Their ids; or, in a tree that shows none, their titles."""
        return _ids_in(self.text) or {line.strip() for line in self.lines}

    def fits(self, truths: list["Answer"], drifting: set[str]) -> bool:
        """Whether its ages excuse it. `drifting` are the ids of the pages with a synced block or a mention."""
        differing = self.lines ^ truths[-1].lines
        if self.drift_age is not None and all(drifting & _ids_in(line) for line in differing):
            return True
        return self.age is not None and self._was_right_since(self.given_at - self.age, truths)

    def _was_right_since(self, time: float, truths: list["Answer"]) -> bool:
        """Whether it shows only pages that were right at some moment since then, and all that were throughout."""
        within = [truth.pages for truth in truths if truth.given_at >= time]
        return set.intersection(*within) <= self.pages <= set.union(*within)


def _ids_in(text: str) -> set[str]:
    return set(_ID.findall(text))


def _age_in(text: str, line: re.Pattern[str]) -> float | None:
    return max((int(number) * _SECONDS[unit] for number, unit in line.findall(text)), default=None)


async def answer_to(call: Call, notion: Workspace, now: float) -> Answer:
    try:
        text = (await notion.run(call.action, call.params | ({"dryRun": True} if call.writes else {}))).text
    except NotionTasksError as error:
        text = f"{type(error).__name__}: {error}"
    lines = _DRIFT.sub("", _AGE.sub("", text)).strip().splitlines()
    if call.action == "search":  # hits that rank alike come in any order
        lines.sort()
    return Answer("\n".join(lines), _age_in(text, _AGE), _age_in(text, _DRIFT), now)

"""A reply as the sweep compares it, and whether the age that it states can excuse it."""

import re
from dataclasses import dataclass

from benchmarks.mirror_testing.questions import Call
from notion_tasks_mcp import NotionTasksError, Workspace

_AGE = re.compile(r"^.*last checked .*?(\d+) (minute|hour|day)s? ago.*$", re.MULTILINE)
_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400}
_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Answer:
    text: str
    """Without the line that dates it."""
    age: float | None
    given_at: float

    @property
    def ids(self) -> set[str]:
        return set(_ID.findall(self.text))

    def fits(self, truths: list["Answer"]) -> bool:
        """Whether it shows only pages that were right at some time within its age, and all that were throughout."""
        if self.age is None:
            return False
        within = [truth.ids for truth in truths if truth.given_at >= self.given_at - self.age]
        return set.intersection(*within) <= self.ids <= set.union(*within)


async def answer_to(call: Call, notion: Workspace, now: float) -> Answer:
    try:
        text = (await notion.run(call.action, call.params | ({"dryRun": True} if call.writes else {}))).text
    except NotionTasksError as error:
        text = f"{type(error).__name__}: {error}"
    dated = _AGE.search(text)
    lines = _AGE.sub("", text).strip().splitlines()
    if call.action == "search":  # hits that rank alike come in any order
        lines.sort()
    return Answer("\n".join(lines), dated and int(dated[1]) * _SECONDS[dated[2]], now)

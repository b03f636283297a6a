"""Titles and paths among 20,000 pages: `python -m benchmarks.names`.

Each name is sent to a read and to the dry run of a write, and the answer is checked against the list of what was made.
"""

import random
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

import anyio

from benchmarks.rig import workspace_on
from notion_tasks_mcp import Ambiguous, NotFound, Workspace
from notion_tasks_mcp.emulator import Emulator, VirtualClock

PAGES = 20_000
NAMES_OF_A_KIND = 4
BEHAVIOURS = (
    ("any_word", "honoured"),
    ("any_word", "ignored"),
    ("any_word", "refused"),
    ("any_prefix", "ignored"),
    ("every_word", "ignored"),
    ("phrase", "ignored"),
)
COMMON = ("Meeting", "Notes", "Plan", "Review", "Weekly", "Design", "Budget", "Launch")
REPEATED = ("Retro", "Roadmap", "Onboarding", "Ideas")
FAILURES = ("wrong page", "false not found", "false ambiguity")


class World:
    """A workspace, and for each title and two-part path the pages that have it."""

    def __init__(self, size: int) -> None:
        self._clock = VirtualClock()
        self.emulator = Emulator(self._clock)
        self.pages: defaultdict[str, list[str]] = defaultdict(list)
        self.names: defaultdict[str, list[str]] = defaultdict(list)
        self._random = random.Random(0)
        self._teams = [
            (team, self.emulator.add_page(None, team)) for team in (self._rare() for _ in range(size // 100))
        ]
        # The pages that are asked for are made at even intervals, so the first of them are the oldest of all.
        for turn in range(NAMES_OF_A_KIND):
            self._add_targets(turn)
            for _ in range(size // NAMES_OF_A_KIND):
                self._add(self._ordinary_title())

    def _rare(self) -> str:
        return "".join(self._random.choice("bdfgklmnprtvz") + self._random.choice("aiou") for _ in range(4)).title()

    def _ordinary_title(self) -> str:
        if self._random.random() < 0.02:
            return self._random.choice(REPEATED)
        return f"{' '.join(self._random.sample(COMMON, 2))} {self._random.randrange(3000)}"

    def _add(self, title: str) -> str:
        """Returns its path."""
        team, team_id = self._random.choice(self._teams)
        self._clock.advance(60)
        page = self.emulator.add_page(team_id, title)
        self.pages[title].append(page)
        self.pages[f"{team}/{title}"].append(page)
        return f"{team}/{title}"

    def _add_targets(self, turn: int) -> None:
        common, twin = COMMON[turn], COMMON[-1 - turn]
        titles = {
            "A rare title": self._rare(),
            "One rare word among common ones": f"{common} review of {self._rare()}",
            "Common words and a number": f"{common} {twin} {3000 + turn}",
            "A unique title of one common word": common,
            "A common word that two pages have as title": twin,
            "A title that about 100 pages have": REPEATED[turn],
        }
        paths = {title: self._add(title) for title in titles.values()}
        for kind, title in titles.items():
            self.names[kind].append(title)
        self._add(COMMON[-1 - (turn + 2) % NAMES_OF_A_KIND])
        self.names["A path to a common word"].append(paths[common])
        self.names["A path to a repeated title"].append(paths[REPEATED[turn]])
        self.names["A title that no page has"].append(f"{common} {self._rare()}")


@dataclass(frozen=True)
class Answer:
    verdict: str
    requests: int
    """Until the page was in hand, or the call refused. An id costs one."""


async def ask(world: World, notion: Workspace, name: str, *, writes: bool) -> Answer:
    log, right = world.emulator.log, world.pages[name]

    async def call(page: str) -> str:
        log.clear()
        edit = {"op": "append", "markdown": "More", "dryRun": True}
        return (
            await (notion.run("editPage", {"page": page, **edit}) if writes else notion.run("getPage", {"page": page}))
        ).text

    try:
        reply = await call(name)
    except NotFound:
        return Answer("false not found" if right else "absent", len(log))
    except Ambiguous as error:
        if " may " in str(error).partition("\n")[0]:
            return Answer("refused in doubt", len(log))
        return Answer("ambiguous" if len(right) > 1 else "false ambiguity", len(log))
    requests = len(log)
    opened = [entry.path for entry in log if entry.path.endswith("/children")][-1].split("/")[-2]
    is_noted = "Others may match" in reply
    if opened not in right or (len(right) > 1 and not is_noted):
        return Answer("wrong page", requests)
    await call(opened)
    # A call by id starts by fetching the page, which a name has to do as well.
    return Answer("found, with a note" if is_noted else "found", requests - len(log) + 1)


async def measure(world: World, matching: str, sort: str) -> dict[str, tuple[list[Answer], list[Answer]]]:
    """For each kind of name, the answers to reads and to writes."""
    world.emulator.assume(search_matching=matching, relevance_sort=sort)
    async with workspace_on(world.emulator) as notion:
        await notion.run("search", {"query": "warm"})  # a refused sort costs one request in a server's life
        return {
            kind: (
                [await ask(world, notion, name, writes=False) for name in names],
                [await ask(world, notion, name, writes=True) for name in names],
            )
            for kind, names in world.names.items()
        }


async def requests_for_a_row(rows: int, number: int) -> tuple[int, int]:
    """To read `Invoices/Invoice N`, and to update that row by key."""
    emulator, title = Emulator(VirtualClock()), f"Invoice {number}"
    source = emulator.add_database(None, "Invoices", {"Name": "title", "Sum": "number"}).data_source_id
    emulator.add_rows(source, [{"Name": f"Invoice {n}"} for n in range(rows)])
    async with workspace_on(emulator) as notion:
        await notion.run("getPage", {"page": f"Invoices/{title}"})
        by_path = len(emulator.log)
        await notion.run("addRows", {"database": "Invoices", "key": "Name", "rows": [{"Name": title, "Sum": 1}]})
    return by_path, len(emulator.log) - by_path


def _tally(answers: list[Answer]) -> str:
    return "; ".join(f"{count} {verdict}" for verdict, count in Counter(a.verdict for a in answers).items())


async def main() -> None:
    world, verdicts = World(PAGES), Counter[str]()
    for matching, sort in BEHAVIOURS:
        print(f"\nMatching: {matching}. Relevance: {sort}.\n")
        print("| Name | Requests: median (most) | Reads | Writes |\n| --- | --- | --- | --- |")
        for kind, (reads, writes) in (await measure(world, matching, sort)).items():
            requests = [answer.requests for answer in reads]
            verdicts.update(answer.verdict for answer in reads + writes)
            cost = f"{statistics.median_high(requests)} ({max(requests)})"
            print(f"| {kind} | {cost} | {_tally(reads)} | {_tally(writes)} |", flush=True)
    print(f"\n{verdicts.total()} calls: " + ", ".join(f"{verdicts[failure]} {failure}" for failure in FAILURES))
    for number in (7, 471):
        for rows in (500, 5000):
            by_path, by_key = await requests_for_a_row(rows, number)
            print(f"Invoice {number} of {rows}: {by_path} requests by path, {by_key} by key")
    if any(verdicts[failure] for failure in FAILURES):
        raise SystemExit(1)


if __name__ == "__main__":
    anyio.run(main)

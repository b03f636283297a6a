"""People work between calls, and every answer from the mirror equals that of `--mirror off` or says how old it is."""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, suppress
from random import Random
from unittest import mock

import anyio

from benchmarks.mirror_testing import acts, questions
from benchmarks.mirror_testing.answers import Answer, answer_to
from benchmarks.mirror_testing.office import Office
from benchmarks.mirror_testing.questions import Call
from benchmarks.mirror_testing.switches import ROW_PROOFS, SWITCHES, replaced
from benchmarks.rig import workspace_on
from notion_tasks_mcp import NotionTasksError, Workspace
from notion_tasks_mcp.emulator import ApiError
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.workspace import dispatcher_of

STEPS = 12
# Half of the pauses leave the next edit in the same minute, and the longest outlasts search's lag.
PAUSES = (0, 1, 5, 100, 130, 400)
SEARCH_LAGS = (0, 30, 240)
SEARCH_COVERAGES = (1, 1, 0.6)
FEW_ROWS = 8
# A filtered query asks the mirror only if Notion's first reply does not hold every row.
MANY_ROWS = 120
# The mirror takes its short cuts only in a large workspace, so its thresholds are lowered to fit this one.
ALWAYS = {"rows.MIN_ROWS": 1}
AS_IF_LARGE = {"filling.CHEAP_REQUESTS": 0, "survey.FEWEST_PAGES": 1, "survey.PAGES_PER_SEARCH": 1}


class Stale(Exception):
    """An answer differs from Notion's, and does not own up to it."""


def _is_about_rows(seed: int) -> bool:
    return seed % 2 == 1


class Run:
    """One seed's workspace. It takes only a few kinds of act and question, so that these meet often."""

    def __init__(self, seed: int, *, rows: int) -> None:
        self._random = random = Random(seed)
        self._office = Office(random, rows)
        self._office.emulator.search_lag = random.choice(SEARCH_LAGS)
        self._office.emulator.search_coverage = random.choice(SEARCH_COVERAGES)
        self._passes_for_large = random.random() < 0.5
        self._root = random.choice([None, None, self._office.home])
        is_about_rows = _is_about_rows(seed)
        self._acts = random.sample(acts.ON_ROWS if is_about_rows else acts.ON_PAGES, 3)
        self._questions = random.sample(questions.ABOUT_ROWS if is_about_rows else questions.ABOUT_PAGES, 2)
        self._story: list[str] = []
        self._truths: defaultdict[str, list[Answer]] = defaultdict(list)
        self.tally: Counter[str] = Counter()

    async def play(self, steps: int) -> None:
        """Two servers share one file, and each call goes to either."""
        async with AsyncExitStack() as stack:
            for name, value in (ALWAYS | (AS_IF_LARGE if self._passes_for_large else {})).items():
                stack.enter_context(replaced(name, value)())
            state = stack.enter_context(tempfile.TemporaryDirectory())
            options = {"rate": 0, "root": self._root, "state_dir": state}
            plain, *mirrored = [
                await stack.enter_async_context(workspace_on(self._office.emulator, mirror=place, **options))
                for place in ("off", "disk", "disk")
            ]
            for _ in range(steps):
                for question in self._questions:
                    await self._ask(question(self._office), self._random.choice(mirrored), plain)
                self._let_people_work()

    def _let_people_work(self) -> None:
        for _ in range(self._random.randrange(3)):
            self._pause()
            act = self._random.choice(self._acts)
            try:
                act(self._office)
                self._story.append(act.__name__)
            except ApiError as refusal:
                if "failed validation" in str(refusal):  # a mistyped act would never test anything
                    raise
        self._pause()

    def _pause(self) -> None:
        seconds = self._random.choice(PAUSES)
        self._office.clock.advance(seconds)
        self._story.append(f"{seconds} s")

    async def _ask(self, call: Call, mirrored: Workspace, plain: Workspace) -> None:
        asked, now = f"{call.action} {call.params}", self._office.clock.time()
        self._story.append(asked)
        dispatcher_of(plain).catalog.read_call(call.action, call.params)  # a mistyped call would fail alike on both
        answer = await answer_to(call, mirrored, now)
        await dispatcher_of(mirrored).shared.background.finished()
        self._truths[asked].append(await answer_to(call, plain, now))
        self.tally[await self._verdict(call, answer, self._truths[asked], plain)] += 1
        if call.writes:
            with suppress(NotionTasksError):
                await mirrored.run(call.action, call.params)

    async def _verdict(self, call: Call, answer: Answer, truths: list[Answer], plain: Workspace) -> str:
        if answer.text == truths[-1].text:
            return "equal"
        if answer.fits(truths, {compact(self._office.plans), compact(self._office.notes)}):
            return "older, and dated"
        with mock.patch.multiple(self._office.emulator, search_lag=0, search_coverage=1):
            if answer.text == (await answer_to(call, plain, answer.given_at)).text:
                return "ahead of search"
        both = [f"-- With the mirror (age {answer.age}):", answer.text, "-- Without it:", truths[-1].text]
        raise Stale("\n".join([*self._story, *both]))


async def check(seed: int, *, steps: int = STEPS, rows: int = FEW_ROWS) -> Counter[str]:
    """How the answers compared. Raises `Stale`."""
    run = Run(seed, rows=rows)
    await run.play(steps)
    return run.tally


async def _sweep(seeds: range) -> int:
    tally: Counter[str] = Counter()
    for seed in seeds:
        try:
            tally += await check(seed, rows=MANY_ROWS if seed % 10 == 9 else FEW_ROWS)
        except Stale as stale:
            tally["STALE"] += 1
            print(f"STALE at seed {seed}:\n{stale}\n", flush=True)
    print(f"{len(seeds)} runs: {', '.join(f'{count} {name}' for name, count in tally.items())}")
    return int("STALE" in tally)


async def _first_to_catch(switch: str, seeds: range) -> int | None:
    with SWITCHES[switch]():
        for seed in (seed for seed in seeds if _is_about_rows(seed) == (switch in ROW_PROOFS)):
            try:
                await check(seed)
            except Stale:
                return seed
    return None


async def _sweep_without_proofs(seeds: range) -> int:
    missed = 0
    for switch in SWITCHES:
        seed = await _first_to_catch(switch, seeds)
        print(f"Without {switch}: {'NOT CAUGHT' if seed is None else f'caught by seed {seed}'}", flush=True)
        missed += seed is None
    return int(missed > 0)


def command() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=400, help="how many runs")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--without-proofs", action="store_true", help="switch off each proof in turn")
    args = parser.parse_args()
    sweep = _sweep_without_proofs if args.without_proofs else _sweep
    sys.exit(anyio.run(sweep, range(args.first, args.first + args.seeds)))

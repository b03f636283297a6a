"""Two people change a folder and its pages at random, and syncs with faults and kills run between and beside them.

After every run of sync, however it ended:

- Each side has every word, title and place that it had, but for those that a person took away on the other side.
- Nothing that a person took away is back, and no word is doubled, unless a sync was stopped or disturbed.

After a sync that ran to its end, the two sides are equal unless it names a conflict. Where only one side had changed,
it names none. The next sync writes nothing, and `undo` brings both sides back. No page is there twice, unless people
changed its name or place along with something else; the walk then ends.
"""

import argparse
import random
import re
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from benchmarks.fault_testing.sweep import KINDS, OUTAGE, WHENS
from benchmarks.fault_testing.sync.facts import Fact, Inventions, Twice, View, facts_of, view_of
from benchmarks.fault_testing.sync.in_folder import FolderPerson
from benchmarks.fault_testing.sync.in_notion import NotionPerson
from benchmarks.fault_testing.sync.mishaps import Run
from notion_tasks_mcp import InvalidInput, NotionError, PartialChange, Result
from notion_tasks_mcp.emulator import Emulator, Fault, VirtualClock

ROUNDS = 6
SIDES = ("folder", "notion")
OTHER = {"folder": "notion", "notion": "folder"}
RESHAPING = frozenset(("rename", "retitle", "move", "delete"))
MISHAPS = ("fault", "outage", "outage", "kill", "kill", "kill and lose the journal", "person", "person")


class Walk:
    def __init__(self, seed: int, scratch: Path) -> None:
        self.counts: Counter[str] = Counter()
        self.story: list[str] = []
        self._rng = rng = random.Random(seed)
        self._clock = VirtualClock()
        self._emulator = Emulator(self._clock)
        self._disk = scratch / "disk"
        self._folder = self._disk / "docs"
        self._folder.mkdir(parents=True)
        self._top = self._emulator.add_page(None, "Handbook")
        new = Inventions()
        self._people: dict[str, FolderPerson | NotionPerson] = {
            "folder": FolderPerson(self._folder, rng, new),
            "notion": NotionPerson(self._emulator, self._top, rng, new),
        }
        self._had: dict[str, set[Fact]] = {side: set() for side in SIDES}
        self._taken_away: dict[str, set[Fact]] = {side: set() for side in SIDES}
        self._acts: list[tuple[str, str]] = []
        """The side and the name of each since both sides were equal."""
        self._doubled: set[str] = set()
        self._was_cut_short = False
        """Since both were equal, a sync wrote something that the state may not know of."""

    async def go(self, rounds: int = ROUNDS) -> None:
        try:
            await self._go(rounds)
        except Twice:
            if len(self._acts) < 2 or RESHAPING.isdisjoint(name for _, name in self._acts):
                raise
            self.counts["walks that ended with a page twice"] += 1

    async def _go(self, rounds: int) -> None:
        rng = self._rng
        for side in SIDES:
            for _ in range(rng.randint(0, 3)):
                self._act(side, "add_page")
        for _ in range(rounds):
            sides = rng.choice((SIDES, SIDES, SIDES[:1], SIDES[1:]))
            for _ in range(rng.randint(1, 5)):
                self._act(rng.choice(sides))
            await self._disturbed_sync(rng.choice(MISHAPS))
            if rng.random() < 0.6:
                await self._settle(ends_conflicts=rng.random() < 0.7)
        await self._settle(ends_conflicts=True)

    def _act(self, side: str, name: str | None = None) -> None:
        person = self._people[side]
        act = getattr(person, name) if name else self._rng.choice(person.acts)
        before = facts_of(person.pages())
        act()
        after = facts_of(person.pages())
        self.story.append(f"{side}: {act.__name__} -{sorted(before - after)} +{sorted(after - before)}")
        self._had[side] = self._had[side] - (before - after) | (after - before)
        self._taken_away[side] = (self._taken_away[side] | before) - after
        self._acts.append((side, act.__name__))
        self.counts["acts"] += 1
        self._clock.advance(self._rng.choice((0, 0, 20, 90)))

    def _act_beside(self) -> None:
        self._act(self._rng.choice(SIDES))
        self._clock.advance(60)  # within ten seconds of reading, the product does not look again
        self._was_cut_short = True
        self.counts["acts during a sync"] += 1

    async def _disturbed_sync(self, mishap: str) -> None:
        rng = self._rng
        options = {"direction": rng.choice(("both", "both", "both", "push", "pull")), "prune": rng.random() < 0.6}
        waits_for_a_write = rng.random() < 0.75  # a mishap among the first reads tests little
        run = Run(self._emulator, self._disk, waits_for_a_write=waits_for_a_write)
        moment = rng.randint(1, 5 if waits_for_a_write else 12)
        self.story.append(f"{mishap} at {moment}")
        if mishap in ("fault", "outage"):
            fault = Fault(
                nth=1, kind=rng.choice(KINDS), when=rng.choice(WHENS), times=OUTAGE if mishap == "outage" else 1
            )
            run.cues[moment] = partial(self._emulator.faults.append, fault)
        else:
            run.cues[moment] = self._act_beside if mishap == "person" else run.kill
        sent = len(self._emulator.log)
        outcome = await run.call("sync", {"path": "docs", "page": self._top} | options)
        self._emulator.faults.clear()
        self.story.append(f"sync {options}: {getattr(outcome, 'text', outcome)}")
        self.counts["syncs"] += 1
        self.counts["kills"] += run.is_killed
        self.counts["faults"] += any(entry.status not in (200, 400, 404) for entry in self._emulator.log[sent:])
        if isinstance(outcome, InvalidInput):
            await self._resume_as_told(outcome)
        elif outcome is not None and not isinstance(outcome, Result | NotionError | PartialChange):
            raise outcome
        if not isinstance(outcome, Result):
            self._was_cut_short = True
        if mishap == "kill and lose the journal":
            shutil.rmtree(self._disk / "state", ignore_errors=True)
        self._require_no_loss()
        if not isinstance(outcome, Result) and mishap != "kill and lose the journal" and rng.random() < 0.5:
            await self._call("sync", **options)
            self._require_no_loss()

    async def _settle(self, *, ends_conflicts: bool) -> None:
        result = await self._sync_to_the_end()
        views = self._views()  # raises if a page is there twice
        if ("notion", "move") in self._acts and views["notion"].keys() - views["folder"].keys():
            # A new page that is moved into one without subpages may show in no edit time.
            self.counts["pages that took fresh to find"] += bool((await self._call("sync", fresh=True)).change)
            self._require_no_loss()
            result = await self._sync_to_the_end()
        assert not result.data["skipped"], "something could not be synced"
        if result.data["conflicts"]:
            self.counts["syncs that named a conflict"] += 1
            assert len(dict(self._acts)) == 2 or self._was_cut_short, "a conflict, though only one side had changed"
            if not ends_conflicts:
                return
            # What was added under a deleted page is never deleted with it, so that takes the other preference.
            for side in self._rng.sample(SIDES, 2):
                if not (await self._end_conflicts(side)).data["conflicts"]:
                    break
        views = self._views()
        assert views["folder"] == views["notion"], f"the sides differ: {_difference(views)}"
        words = Counter(word for seen in views["folder"].values() for word in seen.words)
        doubled = {word for word, count in words.items() if count > 1} - self._doubled
        assert not doubled or self._was_cut_short, f"there twice: {sorted(doubled)}"
        self.counts["blocks that were doubled"] += bool(doubled)
        self._doubled |= doubled
        self._acts, self._was_cut_short = [], False
        self._had = {side: facts_of(self._people[side].pages()) for side in SIDES}
        self._taken_away = {side: set() for side in SIDES}

    async def _sync_to_the_end(self) -> Result:
        while (await self._call("sync", prune=True)).data.get("repeated"):
            self._require_no_loss()
        self._require_no_loss()
        return await self._require_idle_sync()

    async def _require_idle_sync(self) -> Result:
        self._clock.advance(self._rng.choice((0, 90)))
        files, sent = self._bytes(), len(self._emulator.log)
        result = await self._call("sync", prune=True)
        assert not any(entry.is_write for entry in self._emulator.log[sent:]), "a second sync wrote to Notion"
        assert self._bytes() == files, f"a second sync changed {_changed_lines(files, self._bytes())}"
        return result

    async def _end_conflicts(self, side: str) -> Result:
        """A preference is meant to lose changes, so `undo` must bring them back."""
        settle = partial(self._call, "sync", prune=True, prefer=side)
        views, files = self._views(), self._bytes()
        if change := (await settle()).change:
            await self._call("undo", change=change)
            assert self._bytes() == files, f"undo did not restore {_changed_lines(files, self._bytes())}"
            assert self._views() == views, "undo did not restore the pages"
            self.counts["undos"] += 1
            await settle()
        return await self._require_idle_sync()

    async def _call(self, action: str, **params: Any) -> Result:
        where = {"path": "docs", "page": self._top} if action == "sync" else {}
        outcome = await Run(self._emulator, self._disk).call(action, where | params)
        self.story.append(f"{action} {params}: {getattr(outcome, 'text', outcome)}")
        self.counts["syncs"] += action == "sync"
        if isinstance(outcome, InvalidInput) and action == "sync":
            await self._resume_as_told(outcome)
            return await self._call(action, **params)
        assert isinstance(outcome, Result), "it failed"
        return outcome

    async def _resume_as_told(self, refusal: InvalidInput) -> None:
        if not (told := re.search(r"resume or undo change (\w+)", str(refusal))):
            raise refusal
        await self._call("resume", change=told[1])
        self.counts["resumes that a sync asked for"] += 1
        self._require_no_loss()

    def _require_no_loss(self) -> None:
        now = {side: facts_of(person.pages()) for side, person in self._people.items()}
        for side in SIDES:
            lost = self._had[side] - now[side] - self._taken_away[OTHER[side]]
            assert not lost, f"lost in {side}: {sorted(lost)}"
            back = {fact for fact in self._taken_away[side] & now[side] if fact[0] == "word"}
            assert not back or self._was_cut_short, f"back in {side}: {sorted(back)}"
            self.counts["removals that came back"] += bool(back)
            self._taken_away[side] -= back
        self._had = now

    def _views(self) -> dict[str, View]:
        return {side: view_of(person.pages()) for side, person in self._people.items()}

    def _bytes(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self._folder.rglob("*") if path.is_file()}


def _changed_lines(*versions: dict[Path, bytes]) -> list[tuple[str, bytes]]:
    old, new = ({(path.name, line) for path in files for line in files[path].split(b"\n")} for files in versions)
    return sorted(old ^ new)


def _difference(views: dict[str, View]) -> dict[str, Any]:
    pairs = {name: [views[side].get(name) for side in SIDES] for view in views.values() for name in view}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


async def walks(seeds: range, *, tells_story: bool) -> int:
    totals: Counter[str] = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            walk = Walk(seed, Path(scratch))
            try:
                await walk.go()
            except Exception as error:
                totals["broken"] += 1
                if tells_story:
                    print(*walk.story, traceback.format_exc(), sep="\n")
                print(f"BROKEN {seed}: {error!r:.400}", flush=True)
        totals += walk.counts
    print(f"{len(seeds)} walks: " + ", ".join(f"{count} {what}" for what, count in totals.most_common()))
    return 1 if totals["broken"] else 0


def command() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--walks", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0, help="of the first walk")
    parser.add_argument("--story", action="store_true", help="print every step of a walk that breaks")
    args = parser.parse_args()
    sys.exit(anyio.run(partial(walks, range(args.seed, args.seed + args.walks), tells_story=args.story)))

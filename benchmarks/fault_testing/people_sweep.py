"""Every write action, with a person at work beside it at each moment in turn: `python -m benchmarks.people_sweep`.

A run must end with that person's work in place. Where the call asked to write over it, it may instead end with the
holder named in the reply and the work back after `undo`. No `undo` may destroy it.
"""

import argparse
import sys
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal
from unittest import mock

import anyio

from benchmarks.fault_testing.collisions import COLLISIONS, SCENARIOS, Rule
from benchmarks.fault_testing.people_play import Moment, Record, Trial, Undisturbed, play, play_undisturbed
from benchmarks.fault_testing.person import Json, Scene, text_of
from benchmarks.fault_testing.scenarios import Scenario
from notion_tasks_mcp.changes.steps.base import SENT_AGAIN

NOTHING_TO_ACT_ON = "nothing to act on"
# A repeated call settles a write in doubt as `resume` does, so it is stopped in one way only.
STOPS: tuple[tuple[Moment, Literal["before", "after"]], ...] = (
    (Moment.BEFORE_RESUME, "before"),
    (Moment.BEFORE_RESUME, "after"),
    (Moment.BEFORE_REPEAT, "before"),
    (Moment.BEFORE_UNDO_OF_STOP, "before"),
    (Moment.BEFORE_UNDO_OF_STOP, "after"),
)


class Broken(AssertionError):
    def __init__(self, kind: str, record: Record) -> None:
        replies = [f"\n  reply: {record.reply.text!r}"] if record.reply else []
        replies += [f"\n  undo: {undo.text!r}" for undo in record.undos]
        super().__init__(kind + "".join(replies))
        self.kind = kind


def trials(scenario: Scenario, undisturbed: Undisturbed) -> Iterator[Trial]:
    for collision in COLLISIONS[scenario.name]:
        for nth, is_write in enumerate(undisturbed.call, 1):
            yield Trial(scenario, collision, Moment.IN_CALL, nth)
            if is_write:
                yield from (Trial(scenario, collision, moment, nth, when) for moment, when in STOPS)
        if undisturbed.undo is not None:
            yield from (Trial(scenario, collision, Moment.IN_UNDO, nth) for nth in range(len(undisturbed.undo) + 1))


def _was_planned(trial: Trial, undisturbed: Undisturbed, record: Record) -> bool:
    """Whether the plan was certainly made before the person acted."""
    if trial.moment is Moment.IN_CALL:
        return any(undisturbed.call[: trial.nth + 1])
    # A call that changed nothing may be planned afresh when it is repeated.
    return trial.moment is not Moment.BEFORE_REPEAT or record.stopped_midway


def _names(holder: Json, scene: Scene, *, is_exact: bool) -> list[str]:
    """What a reply may call the holder. A block may go by its page or the blocks around it.

    Work that was there before the plan is like any other content, so a row may then go by its database too.
    """
    names = []
    for item in scene.lineage(holder):
        names += [text_of(item), item["id"], item["id"].replace("-", "")]
        is_row = item["parent"]["type"] == "data_source_id"
        if item["object"] in ("page", "database") and (is_exact or not is_row):
            break
    return [name for name in names if name]


def judge(trial: Trial, undisturbed: Undisturbed, record: Record) -> str:
    """How the run ended. Raises `Broken` if the promise was broken."""
    work, reply, collision = record.work, record.reply, trial.collision
    if work is None or reply is None or record.before_work is None:
        return NOTHING_TO_ACT_ON
    is_undo = trial.moment in (Moment.IN_UNDO, Moment.BEFORE_UNDO_OF_STOP)
    rule = Rule.KEPT if is_undo else collision.rule
    was_planned = _was_planned(trial, undisturbed, record)
    names = _names(work.holder, record.before_work, is_exact=was_planned)
    is_named = any(name in reply.text for name in [*names, collision.named] if name)
    stands = work.stands(reply.scene)
    is_back = work.stands((record.undos or [reply])[-1].scene)

    # Nobody can tell a write that was saved unseen and then deleted from one that never arrived.
    was_sent_again = trial.stops == "after" and SENT_AGAIN in reply.text
    may_be_replaced = rule is Rule.REPLACED or (rule is Rule.LEFT_ALONE and not was_planned) or was_sent_again
    if not stands and not is_back:
        raise Broken("the work is lost", record)
    if not stands and not may_be_replaced:
        raise Broken("the work was not left in place", record)
    if not stands and not is_named:
        raise Broken("the work was replaced, and the reply does not name its holder", record)
    if not is_back:
        raise Broken("the following undo destroyed the work", record)
    if rule in (Rule.SKIPPED, Rule.LEFT_ALONE) and was_planned and not is_named:
        raise Broken("the reply does not name what was left alone", record)
    if collision.outcome and not is_undo and not collision.outcome(reply.scene):
        raise Broken("the intent was not applied to what is there now", record)

    if not stands:
        return "replaced, named and back after undo"
    return "in place after an error" if reply.error else "in place"


async def check(trial: Trial, undisturbed: Undisturbed) -> str:
    return judge(trial, undisturbed, await play(trial))


def confirmation_off() -> AbstractContextManager[Any]:
    """The product as it would be if it never looked again, which the sweep must catch."""
    return mock.patch("notion_tasks_mcp.changes.confirming.Confirmer.is_due", lambda *_, **__: False)


async def _ending(trial: Trial, undisturbed: Undisturbed) -> str:
    try:
        return await check(trial, undisturbed)
    except Broken as broken:
        print(f"BROKEN {trial}: {broken}", flush=True)
        return f"broken: {broken.kind}"
    except Exception:
        print(f"BROKEN {trial}: it crashed\n{traceback.format_exc(limit=-3)}", flush=True)
        return "broken: it crashed"


async def _sweep_one(scenario: Scenario) -> Counter[str]:
    endings: Counter[str] = Counter()
    undisturbed = await play_undisturbed(scenario)
    idle_acts = {collision.act.name for collision in COLLISIONS[scenario.name]}
    for trial in trials(scenario, undisturbed):
        ending = await _ending(trial, undisturbed)
        if ending != NOTHING_TO_ACT_ON:
            endings[ending] += 1
            idle_acts.discard(trial.collision.act.name)
    assert not idle_acts, f"{scenario.name}: at no moment could a person do this: {sorted(idle_acts)}"
    print(f"{scenario.name}: {endings.total()} runs", flush=True)
    return endings


async def sweep(names: list[str]) -> int:
    totals: Counter[str] = Counter()
    for scenario in SCENARIOS:
        if not names or scenario.name in names:
            totals += await _sweep_one(scenario)
    print(f"{totals.total()} runs")
    for ending, count in totals.most_common():
        print(f"{count:6} {ending}")
    return 1 if any(ending.startswith("broken") for ending in totals) else 0


def command() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="default: all")
    parser.add_argument("--without-confirming", action="store_true", help="switch the product's confirmation off")
    args = parser.parse_args()
    if unknown := set(args.scenarios) - COLLISIONS.keys():
        parser.error(f"no scenario is called {', '.join(sorted(unknown))}; there are: {', '.join(COLLISIONS)}")
    with confirmation_off() if args.without_confirming else nullcontext():
        sys.exit(anyio.run(sweep, args.scenarios))

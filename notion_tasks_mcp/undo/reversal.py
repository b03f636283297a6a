"""The plan that reverts one stage of a change: the inverses of its steps, in an order that Notion accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes.authorship import Authorship
from notion_tasks_mcp.changes.edit_times import EditTimes
from notion_tasks_mcp.changes.ledger import Ledger
from notion_tasks_mcp.changes.lookups import RowHint
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.steps import (
    BringBack,
    Create,
    EditComment,
    Move,
    MoveFile,
    Restore,
    SaveState,
    Step,
    Trash,
    Update,
    UpdateBlock,
    WriteFile,
)
from notion_tasks_mcp.changes.steps.base import PutBack, Reorder, TakeOut, Undoing
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import listing
from notion_tasks_mcp.undo.block_reversal import BlockReversal

# How long after it was sent one of our own writes usually lands.
LANDING_SECONDS = 10
AT_THE_END = "Notion returns a page, a database or a block that cannot be rebuilt at the end of its parent"

LocalInverse = WriteFile | MoveFile | SaveState
CommentInverse = Create | EditComment
Inverse = (
    Restore
    | Update
    | Move
    | Trash
    | UpdateBlock
    | TakeOut
    | PutBack
    | BringBack
    | Reorder
    | LocalInverse
    | CommentInverse
)


async def plan_reversal(draft: Draft, ledger: Ledger) -> Plan:
    steps = await ledger.taken_steps()
    outer = [step for step in steps if not step.inside_new]
    present = Present(draft.session, _row_hints(outer), set(ledger.renames.values()))
    await present.require_reach(target for step in outer for target in step.targets())
    work = ledger.own_work(steps)

    sent = [entry.sent_at for entry in ledger.entries if entry.sent_at] or [0]
    edits = EditTimes(present, min(sent), max(sent) + LANDING_SECONDS, lambda item_id: item_id in work.later_ids)
    undoing = Undoing(present, Authorship(present, work), edits, draft.notes)
    inverses = await _inverses(undoing, outer)
    is_redo = ledger.stage.about.reverts is not None
    await _arrange(draft, undoing, list(_without_vain_clearing(undoing, inverses)) if is_redo else inverses)
    plan = draft.plan
    plan.renames |= undoing.remade
    if undoing.displaced:
        plan.notes.append(f"{AT_THE_END}: {listing(undoing.displaced, 8)}.")
    if undoing.left_alone:
        plan.notes.append(f"Left alone, because changed since: {listing(undoing.left_alone, 8, '; ')}.")
        plan.data["leftAlone"] = undoing.left_alone
    plan.touches |= {*ledger.stage.about.touches, ledger.stage.change}
    return plan


def _row_hints(steps: Sequence[Step]) -> Iterator[RowHint]:
    """The rows that the inverses will read, in the order in which they will."""
    for step in reversed(steps):
        if isinstance(step, Update):
            for row in (row for row in (step, *step.implied, *step.fills) if row.source_id):
                yield RowHint(row.id, str(row.source_id), row.title, list(row.body.get("properties", ())))
        elif isinstance(step, Create) and step.source_id:
            yield RowHint(step.id, step.source_id, step.title, None)


async def _inverses(undoing: Undoing, steps: Sequence[Step]) -> list[Inverse]:
    # Whether a created page may go depends on whether what was moved into it can be moved back.
    moves = [step for step in steps if isinstance(step, Move)]
    moves_back = dict(zip(map(id, moves), await each(lambda move: move.inverse(undoing), moves), strict=True))

    async def inverse(step: Step) -> Sequence[Inverse]:
        return moves_back[id(step)] if isinstance(step, Move) else await step.inverse(undoing)

    # Pages come back in the order that they went, so that siblings keep theirs, but never before their parent.
    trashed = sorted((step for step in steps if isinstance(step, Trash)), key=lambda step: step.depth)
    # Steps on blocks share the listings of their parents, so they are taken one by one.
    on_blocks = [step for step in steps if getattr(step, "parent_id", None)]
    others = [step for step in reversed(steps) if not (isinstance(step, Trash) or getattr(step, "parent_id", None))]
    found = [*await each(inverse, [*trashed, *others]), *[await inverse(step) for step in on_blocks]]
    return [one for inverses in found for one in inverses]


def _without_vain_clearing(undoing: Undoing, inverses: Sequence[Inverse]) -> Iterator[Inverse]:
    """Redoing a drop empties the rows first, which must not happen if the drop itself is left alone."""
    for inverse in inverses:
        if isinstance(inverse, Update) and (staying := undoing.properties_left.get(inverse.source_id or "")):
            values = {name: value for name, value in inverse.body["properties"].items() if name not in staying}
            if values:
                replaced = {name: inverse.before["properties"][name] for name in values}
                yield replace(inverse, body={"properties": values}, before={"properties": replaced})
        else:
            yield inverse


async def _arrange(draft: Draft, undoing: Undoing, inverses: Sequence[Inverse]) -> None:
    """What was removed comes back first, and what was added goes last."""
    first: list[Step] = []
    between: list[Update | Move | Trash] = []
    refills: list[Update] = []
    last: list[Step] = []
    blocks = BlockReversal(draft, undoing)
    moved = {inverse.id for inverse in inverses if isinstance(inverse, Move)}
    for inverse in inverses:
        match inverse:
            case Restore() | Create() | EditComment():
                first.append(inverse)
            case BringBack():
                first.append(inverse)
                blocks.brought_back[inverse.parent_id].append(inverse)
            case Reorder():
                blocks.reordered[inverse.parent_id].append(inverse)
            case UpdateBlock():
                (last if inverse.closes else first).append(inverse)
            case Update() if inverse.id in moved and inverse.source_id:
                refills.append(inverse)  # a row can link to others only once they are back too
            case Update() | Move() | Trash():
                between.append(inverse)
            case SaveState():  # a sync that met a half-undone change would otherwise take it for new edits
                first.insert(0, inverse)
            case WriteFile() | MoveFile():
                first.append(inverse)
            case PutBack():
                blocks.returning[inverse.parent_id].append(inverse)
            case TakeOut():
                blocks.going[inverse.parent_id].add(inverse.block_id)
            case unknown:
                assert_never(unknown)
    draft.plan.steps += first
    await blocks.put_back(also_leaving={step.id for step in between if not isinstance(step, Update)})
    draft.plan.steps += [*between, *refills]
    await blocks.take_out()
    draft.plan.steps += last

"""A caller's own writes since a read, from the steps that the journal shows were really sent."""

from collections.abc import Sequence

from notion_tasks_mcp.changes.account import bound_ids
from notion_tasks_mcp.changes.encoding import decode
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.records import Entry, StepState
from notion_tasks_mcp.changes.steps import (
    START,
    AddLinkedView,
    Append,
    BringBack,
    Create,
    Move,
    RemoveBlock,
    Restore,
    Step,
    Trash,
    Update,
    UpdateBlock,
)
from notion_tasks_mcp.editing.own_writes import Added, OwnWrites, Updated
from notion_tasks_mcp.editing.reads import Write
from notion_tasks_mcp.notion.workload import computed

CHARACTERS_PER_BLOCK = 200


async def own_writes(journal: Journal, writes: Sequence[Write]) -> OwnWrites:
    own = OwnWrites()
    for write in writes:
        for stage in journal.stages(write.change):
            if stage.number == write.stage:
                entries = journal.entries(stage)
                await computed(_size(entries), _record_stage, own, write.moment, entries)
    return own


def _size(entries: list[Entry]) -> int:
    return sum(len(entry.text) for entry in entries) // CHARACTERS_PER_BLOCK


def _record_stage(own: OwnWrites, moment: int, entries: list[Entry]) -> None:
    ids = bound_ids(entries)
    for entry in entries:
        if entry.state is StepState.DONE:
            _record(own, moment, decode(entry.text, ids))


def _record(own: OwnWrites, moment: int, step: Step) -> None:
    match step:
        case Append():
            after = step.parent_id if step.after == START else step.after
            for block in step.blocks:
                own.added[step.parent_id].append(Added(moment, block, after))
                after = block.id
        case UpdateBlock():
            own.updated[str(step.old.id)].append(Updated(moment, step.old, step.new))
        case RemoveBlock():
            own.removed[str(step.block.id)] = moment
            own.removed_from[step.parent_id].append(step.block)
        case Trash():
            own.removed[step.id] = moment
        case Restore():
            own.removed.pop(step.id, None)
            own.restored[step.id] = moment
        case AddLinkedView():
            own.placed[step.block_id] = moment
        case BringBack():
            own.restored[step.block_id] = moment
        case Create() | Move():
            own.placed[step.id] = moment
        case Update(kind="view"):
            own.has_changed_a_view = True
        case Update():
            own.properties[step.id] |= dict.fromkeys(step.body.get("properties") or (), moment)
        case _:  # the other steps leave bodies as they are
            pass

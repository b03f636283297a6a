"""The steps that put a parent's children in another order. Each keeps its id, comments and content."""

from collections.abc import Sequence

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import CheckOrder, SetAside
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.editing.ordering import after_sending, sent_to_end
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.result import Lasting

# Two requests each, so about a minute of the token's budget.
MAX_SENT_TO_END = 100


class TooFarFromEnd(InvalidInput):
    """More blocks would have to be sent to the end than is reasonable."""


def plan_order(
    plan: Plan, parent_id: str, present: Sequence[Block], wanted: Sequence[Block], otherwise: str = ""
) -> list[Block]:
    """Returns the children as they will then stand. `otherwise` is the advice if there are too many to pass."""
    by_id = {str(block.id): block for block in present}
    old, new = list(by_id), [str(block.id) for block in wanted]
    sent = sent_to_end(old, new)
    if len(sent) > MAX_SENT_TO_END:
        raise TooFarFromEnd(
            f"The API puts a subpage or database only at the end, so the {len(sent)} blocks that are to follow would "
            f"each have to be sent behind it, and the limit is {MAX_SENT_TO_END}. {otherwise}".strip()
        )
    if not sent:
        return list(present)
    old_order = old[min(map(old.index, sent)) :]
    for block in (by_id[block_id] for block_id in sent):
        step = SetAside(
            parent_id=parent_id,
            block_id=str(block.id),
            name=name_of(block),
            is_page=block.type == "child_page",
            ticket=placeholder(),
            old_order=old_order,
        )
        plan.steps += [step, step.return_step(step.ticket)]
    plan.steps.append(CheckOrder(parent_id=parent_id, leader=new[-len(sent) - 1], followers=sent))
    result = after_sending(old, sent)
    if len(sent_to_end(result, old)) > MAX_SENT_TO_END:
        plan.notes.append(Lasting("undo cannot bring back the old order: too many blocks would have to follow."))
    return [by_id[block_id] for block_id in result]

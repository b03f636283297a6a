"""Before a stopped change goes on: the steps that would overwrite what someone has done meanwhile are skipped."""

from notion_tasks_mcp.changes.encoding import encode
from notion_tasks_mcp.changes.executor import Execution
from notion_tasks_mcp.changes.since import Present, is_same_value, require_reach
from notion_tasks_mcp.changes.steps import START, Append, Move, RemoveBlock, Step, Update, UpdateBlock
from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.identity import appearance, name_of
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.notion.session import Session


async def skip_overtaken(session: Session, execution: Execution) -> None:
    waiting = [(entry, execution.step(entry)) for entry in execution.entries if entry.state in ("pending", "sent")]
    await require_reach(session, [step for _, step in waiting])
    present = Present(session)
    moved = {step.id for _, step in waiting if isinstance(step, Move)}
    await present.load_rows([step for _, step in waiting if isinstance(step, Update)], None)
    for entry, step in waiting:
        if step.inside_new:
            continue
        if what := await _overtaken(present, step, moved):
            execution.skip(entry)
            execution.note(f"Left alone, because it has changed since: {what}.")
        elif isinstance(step, Append) and await _has_lost_its_anchor(present, step):
            step.after = None
            entry.text = encode(step)
            execution.note("The block that new content was to follow is gone, so that content is at the end.")


async def _overtaken(present: Present, step: Step, moved: set[str]) -> str | None:
    if isinstance(step, UpdateBlock):
        now = await present.block(step.parent_id, step.old.id)
        is_expected = now is not None and appearance(now) in (appearance(step.old), appearance(step.new))
        return None if is_expected else name_of(step.old)
    if isinstance(step, RemoveBlock) and (now := await present.block(step.parent_id, step.block.id)):
        await present.fill([now])
        known = {appearance(block) for block in walk([step.block])}
        inner = (block for block in walk([now], mirrors=False) if block.id not in moved)
        return None if all(appearance(block) in known for block in inner) else name_of(now)
    if isinstance(step, Update) and step.kind == "page":
        before, after = step.before.get("properties", {}), step.body.get("properties", {})
        page = await present.page(step.id, before)
        if page is None or page.in_trash:
            return f'"{step.title}"'
        held = await present.values(page, before)
        changed = (n for n in held if not is_same_value(before[n], held[n]) and not is_same_value(after[n], held[n]))
        return next((f"{name} of {page.label}" for name in changed), None)
    return None


async def _has_lost_its_anchor(present: Present, step: Append) -> bool:
    if step.after in (None, START) or is_placeholder(str(step.after)):
        return False
    return await present.block(step.parent_id, step.after) is None

"""Before a stopped change goes on: the steps that would overwrite what someone has done meanwhile are skipped."""

from notion_tasks_mcp.changes.encoding import encode
from notion_tasks_mcp.changes.executor import Execution
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.readback import own_author
from notion_tasks_mcp.changes.steps import START, Append, Move, RemoveBlock, Restore, Step, Trash, Update, UpdateBlock
from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.identity import KnownBlocks, is_unchanged, name_of
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.rows.comparing import is_same_value

# How long after its first try one of our own writes may still land.
LANDING_SECONDS = 120


async def skip_overtaken(session: Session, started: float, execution: Execution) -> None:
    waiting = [(entry, execution.step(entry)) for entry in execution.entries if entry.state.is_waiting]
    present = Present(session)
    await present.require_reach(target for _, step in waiting if not step.inside_new for target in step.targets())
    moved = {step.id for _, step in waiting if isinstance(step, Move)}
    await present.load_rows((step.source_id for _, step in waiting if isinstance(step, Update)), None)
    last_sent = max((entry.sent_at or 0 for entry in execution.entries), default=0)
    # Looking for each costs a request, so it is done only when the step that stopped the change was one.
    seeks_gone = bool(waiting) and await _gone(session, waiting[0][1]) is not None
    for entry, step in waiting:
        if step.inside_new:
            continue
        what = await _overtaken(present, step, moved) or await _edited(session, step, started, last_sent)
        if what := what or (await _gone(session, step) if seeks_gone else None):
            execution.skip(entry)
            execution.note(f"Left alone, because it has changed since: {what}.")
        elif isinstance(step, Append) and await _has_lost_its_anchor(present, step):
            step.after = None
            entry.text = encode(step)
            execution.note("The block that new content was to follow is gone, so that content is at the end.")


async def _overtaken(present: Present, step: Step, moved: set[str]) -> str | None:
    if isinstance(step, UpdateBlock):
        now = await present.block(step.parent_id, step.old.id)
        is_expected = now is not None and (is_unchanged(step.old, now) or is_unchanged(step.new, now))
        return None if is_expected else name_of(step.old)
    if isinstance(step, RemoveBlock) and (now := await present.block(step.parent_id, step.block.id)):
        await present.fill([now])
        known = KnownBlocks([step.block])
        inner = (block for block in walk([now], mirrors=False) if block.id not in moved)
        return None if all(block in known for block in inner) else name_of(now)
    if isinstance(step, Update) and step.kind == "page":
        before, after = step.before.get("properties", {}), step.body.get("properties", {})
        page = await present.page(step.id, before)
        if page is None or page.in_trash:
            return f'"{step.title}"'
        held = await present.values(page, before)
        changed = (n for n in held if not is_same_value(before[n], held[n]) and not is_same_value(after[n], held[n]))
        return next((f"{name} of {page.label}" for name in changed), None)
    return None


async def _edited(session: Session, step: Step, started: float, last_sent: float) -> str | None:
    """A page that was to be trashed, and that someone has worked on since the plan."""
    if not (isinstance(step, Trash) and step.kind == "page") or step.source_id:
        return None
    page = await session.objects.page(step.id)
    if page is None or page.in_trash or page.edited.at is None:
        return None
    edited = page.edited.at.timestamp()
    if edited <= started + session.api.notion_time() - session.api.clock.time() + 1:
        return None
    bot = await own_author(session.api)
    by_another = bot is not None and page.edited.by not in (None, bot)
    return page.label if by_another or edited > last_sent + LANDING_SECONDS else None


async def _gone(session: Session, step: Step) -> str | None:
    """Deleted for good or unshared, so that the step would be refused for ever."""
    if not isinstance(step, Restore | Trash) or step.kind in ("view", "comment") or is_placeholder(step.id):
        return None
    name = f'"{step.title}"' if step.title else f"a {step.noun}"
    return None if await session.objects.get(step.kind, step.id) else f"{name}, which is gone"


async def _has_lost_its_anchor(present: Present, step: Append) -> bool:
    if step.after in (None, START) or is_placeholder(str(step.after)):
        return False
    return await present.block(step.parent_id, step.after) is None

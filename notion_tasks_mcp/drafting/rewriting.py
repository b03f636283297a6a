"""From a page's tree and the same tree edited to the fewest steps."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field

from notion_tasks_mcp.changes.steps import UpdateBlock
from notion_tasks_mcp.document.blocks import Block, block_count, walk
from notion_tasks_mcp.document.fitting import fitted_alone
from notion_tasks_mcp.document.identity import irreplaceable, name_of, subpages_in
from notion_tasks_mcp.document.wire import content_to_api, lasting_settings, update_to_api
from notion_tasks_mcp.drafting.content import look_up, run_queries, upload_local_files
from notion_tasks_mcp.drafting.copy.copier import Copier, leave_out, require_movable
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.linked_views import cannot_nest, revise_views, without_linked_views
from notion_tasks_mcp.drafting.lost_comments import note_lost_comments, rebuilt_among
from notion_tasks_mcp.drafting.reordering import plan_order
from notion_tasks_mcp.editing.diff import Level, diff
from notion_tasks_mcp.editing.outcome import landings, shown_lines
from notion_tasks_mcp.editing.redoing import Find, explaining
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.notion.workload import computed, in_turns
from notion_tasks_mcp.result import Lasting

_NUMBERING = ("list_start_index", "list_format")


@dataclass
class Rewrite:
    page_id: str
    old: list[Block]
    new: list[Block]
    moved: Collection[str | None] = ()
    as_read: Mapping[str, Block] = field(default_factory=dict)
    """The blocks that the caller's last read showed, by id."""


@dataclass(frozen=True)
class Outcome:
    """What the receipt says of one page."""

    counts: str
    landings: list[str]
    shown: list[str]
    """The result, and where it landed."""


async def plan_rewrites(
    draft: Draft, rewrites: list[Rewrite], *, trash_children: bool, finds: Sequence[Find] = ()
) -> list[Outcome]:
    """Add the steps for several pages, all new content before any removal.

    `finds` are the call's replacements of text, which can be made again in a block that someone changes meanwhile.
    """
    for rewrite in rewrites:
        await run_queries(draft, rewrite.new)
    revised = [await revise_views(draft, rewrite.new, rewrite.as_read) for rewrite in rewrites]
    size = sum(max(block_count(rewrite.old), block_count(rewrite.new)) for rewrite in rewrites)
    by_page = await computed(size, _levels_by_page, rewrites)
    levels = [level for page in by_page for level in page]
    written = [block for level in levels for block in level.added]
    removed = [block for level in levels for block in level.removed]
    await draft.session.trees.fill([*written, *removed])
    rebuilt: dict[str | None, Block] = {block.id: block for block in walk(written, mirrors=False) if block.id}
    require_movable(rebuilt.values(), "Notion cannot move a block, and rebuilding this one", subpages_move=False)
    await _check_removals(draft, removed, trash_children)
    page_ids = {rewrite.page_id for rewrite in rewrites}
    if any(block.view for level in levels if level.parent_id not in page_ids for block in level.added):
        raise cannot_nest(None)
    originals = {block.id: block for block in walk(removed, mirrors=False) if block.id in rebuilt}
    gone = originals.keys()
    altered = {key for key, block in originals.items() if block.alone() != rebuilt[key].alone()}

    def outcome_of(rewrite: Rewrite, page: list[Level], view_words: list[str]) -> Outcome:
        counts = ", ".join(filter(None, [_counts(page, gone, altered), *view_words]))
        return Outcome(counts, landings(rewrite.new, page), shown_lines(rewrite.new, page, rebuilt))

    view_words = [[view.words for view in views] for views in revised]
    outcomes = await computed(size, lambda: list(map(outcome_of, rewrites, by_page, view_words)))
    await look_up(draft, [*written, *(_detached(level.new, i) for level in levels for i in level.changed)])
    await note_lost_comments(draft, await computed(size, rebuilt_among, removed, written))

    copier = Copier(draft, leave_out, removes_source="Rebuilding the moved blocks")
    await upload_local_files(draft, written)
    updates: list[UpdateBlock] = []
    async for level in in_turns(levels):
        existing = _reordered(draft, level) if level.carried else level.old
        children = await _final_children(draft, copier, level, updates)
        await computed(block_count(children), draft.writer.insert, level.parent_id, children, existing)
    await computed(size, draft.writer.finish)
    async for update in in_turns(updates):
        update.finds = explaining(update.old, update.new, finds)
    draft.plan.steps += [*updates, *(view.step for views in revised for view in views)]
    await computed(size, _plan_removals, draft, levels, gone)
    if gone:
        deed = "change these in place" if altered else "move blocks"
        draft.notes.append(f"Notion cannot {deed}, so {counted(len(gone), 'block')} got a new id.")
    return outcomes


def _levels_by_page(rewrites: list[Rewrite]) -> list[list[Level]]:
    return [list(diff(rewrite.page_id, rewrite.old, rewrite.new, rewrite.moved)) for rewrite in rewrites]


def _reordered(draft: Draft, level: Level) -> list[Block]:
    wanted = [level.kept[index] for index in sorted(level.kept)]
    advice = "Move the blocks between instead, which gives them new ids."
    return plan_order(draft.plan, level.parent_id, level.old, wanted, advice)


def _plan_removals(draft: Draft, levels: list[Level], copied: Set[str | None]) -> None:
    for level in levels:
        draft.writer.remove(level.parent_id, level.old, {block.id for block in level.removed}, copied=copied)


def _detached(siblings: list[Block], index: int) -> Block:
    """Leaves a childless copy in the list, so that working on it does not reach the blocks below."""
    siblings[index] = siblings[index].alone()
    return siblings[index]


async def _check_removals(draft: Draft, removed: list[Block], trash_children: bool) -> None:
    if not trash_children and (subpages := await without_linked_views(draft, subpages_in(removed))):
        raise InvalidInput(
            f"This would trash {listing(map(name_of, subpages), 6)}. Keep the references that getPage shows for "
            "them, edit a smaller part, or pass trashChildren:true."
        )
    if stuck := [block for block in irreplaceable(removed) if block.type != "child_database"]:
        draft.notes.append(
            f"Trashes {listing(map(name_of, stuck), 6)}; undo can return such blocks only to the end of their parent."
        )


async def _final_children(draft: Draft, copier: Copier, level: Level, updates: list[UpdateBlock]) -> list[Block]:
    children: list[Block] = []
    changed = set(level.changed)
    async for index, block in in_turns(enumerate(level.new)):
        if index not in level.kept:
            children += await copier.blocks([block])
            continue
        old = level.kept[index]
        children.append(old)
        if index in changed:
            numbering = {key: block.props.pop(key) for key in _NUMBERING if key in block.props}
            if numbering != {key: old.props[key] for key in _NUMBERING if key in old.props}:
                draft.notes.append("The API cannot change a list's first number or its letters.")
            draft.notes += map(Lasting, lasting_settings(old, block))
            # An update that sends no text cannot harm it, whatever it holds.
            sends_text = block.type != "to_do" or "rich_text" in update_to_api(old, block)["to_do"]
            new, *overflow = fitted_alone(block, draft.notes) if sends_text else [block]
            if new.type != old.type:
                raise InvalidInput(f"The new content of {name_of(old)} is not valid there. {draft.notes[-1]}")
            children += overflow
            if content_to_api(new) != content_to_api(old):
                # A heading must become a toggle before children can be added to it.
                opens = new.takes_children and not old.takes_children
                (draft.plan.steps if opens else updates).append(
                    UpdateBlock(old=old.alone(), new=new, parent_id=level.parent_id)
                )
    return children


def _counts(levels: list[Level], moved: Collection[str | None], altered: Collection[str | None]) -> str:
    """At every depth. A block that is rebuilt counts once: as changed if it is `altered` too, and else as moved."""
    added = [block.id for level in levels for block in _countable(level.added)]
    removed = [block.id for level in levels for block in _countable(level.removed)]
    changed = [(level.kept[index], level.new[index]) for level in levels for index in level.changed]
    rebuilt = {block_id for block_id in (*added, *removed) if block_id in moved}
    retyped = sum(block_id in altered for block_id in rebuilt)
    totals = {
        "added": sum(block_id not in moved for block_id in added),
        "changed": retyped + sum(content_to_api(old) != content_to_api(new) for old, new in changed),
        "moved": len(rebuilt) - retyped + sum(len(level.carried) for level in levels),
        "removed": sum(block_id not in moved for block_id in removed),
    }
    parts = [(count, verb) for verb, count in totals.items() if count]
    return ", ".join(f"{n if index else counted(n, 'block')} {verb}" for index, (n, verb) in enumerate(parts))


def _countable(blocks: list[Block]) -> list[Block]:
    """A whole table is one block; a row counts only when it comes or goes alone."""
    return [
        inner for top in blocks for inner in walk([top], mirrors=False) if inner is top or inner.type != "table_row"
    ]

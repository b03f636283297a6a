"""The two ends of a replace that follows a read: noting what the read showed, and merging with what came since."""

from collections.abc import Mapping, Sequence
from typing import Any

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.changes.steps import RemoveBlock, Step
from notion_tasks_mcp.document.blocks import Block, block_count, walk
from notion_tasks_mcp.document.identity import fingerprint
from notion_tasks_mcp.drafting.own_writes import own_writes
from notion_tasks_mcp.editing.merging import Merge
from notion_tasks_mcp.editing.own_writes import OwnWrites
from notion_tasks_mcp.editing.places import Stretch, matching_headings
from notion_tasks_mcp.editing.reads import PageRead, Shown
from notion_tasks_mcp.editing.since import Since
from notion_tasks_mcp.folders.front_matter import differing, front_matter
from notion_tasks_mcp.notion.excerpts import Excerpt
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.workload import computed
from notion_tasks_mcp.properties.values import type_of

# These change by themselves, so a new value in one is nobody's edit.
_COMPUTED = ("formula", "rollup", "last_edited_time", "last_edited_by")


async def note_read(
    ctx: Context, page: Page, asked: Stretch, excerpt: Excerpt | None, values: Mapping[str, Any] | None, moment: int
) -> None:
    """With no `excerpt`, all that was asked for was shown. `values` are given if the page's head was shown."""
    reads = ctx.runner.call.caller.reads
    shown = excerpt.shown if excerpt else asked.blocks
    is_whole = asked.parent is None and len(shown) == len(asked.siblings) and values is not None
    read = reads.begin(page.id, moment, afresh=is_whole)
    parent_id = str(asked.parent.id) if asked.parent else page.id
    if values is not None:
        read.title, read.values, read.values_moment = page.title, dict(values), moment
    for heading in asked.siblings[asked.stop : asked.stop + 1]:
        read.boundaries[str(heading.id)] = Shown(moment, heading.alone())
    if excerpt and excerpt.finished and (cut := read.cut_block) and cut.block.id == excerpt.finished.id:
        # Its first lines were shown by an earlier reply, so it counts as it was then.
        read.show(parent_id, asked.siblings, [cut.block], cut.moment)
        read.cut_block = None
    if excerpt and excerpt.begun:
        read.cut_block = Shown(moment, excerpt.begun)
        if excerpt.begun.id not in read.blocks:
            shown = [*shown, excerpt.begun]
    await computed(block_count(asked.siblings), read.show, parent_id, asked.siblings, shown, moment)
    reads.trim()


class AfterReading:
    """One page that the caller read earlier and now edits."""

    def __init__(self, read: PageRead, own: OwnWrites, merge: Merge, moment: int) -> None:
        self.read = read
        self.merge = merge
        self._own = own
        self._moment = moment

    @classmethod
    async def of(
        cls, ctx: Context, page: Page, blocks: list[Block], sections: Sequence[str], *, force: bool
    ) -> "AfterReading | None":
        """None if the caller has not read it. `sections` are those that it replaces."""
        reads = ctx.runner.call.caller.reads
        if (read := reads.get(page.id)) is None:
            return None
        moment, size = reads.moment, block_count(blocks)
        own = await own_writes(ctx.runner.journal, reads.writes_since(read.first_moment))
        since = await computed(size, Since, page.id, blocks, read, own)
        if since and (unread := await computed(size, _unread_in_known_sections, since, blocks, sections)):
            await ctx.trees.fill(unread)
            since = await computed(size, Since, page.id, blocks, read, own)
        return cls(read, own, Merge(since, force=force), moment)

    @property
    def shown_views(self) -> dict[str, Block]:
        """The linked views as the read showed them, by block id, unless the caller has changed a view since."""
        if self._own.has_changed_a_view:
            return {}
        return {block_id: shown.block for block_id, shown in self.read.blocks.items() if shown.block.view}

    def merged_values(self, page: Page, given: Mapping[str, Any], present: Mapping[str, Any]) -> dict[str, Any]:
        """Of front matter that differs from the present values, what the caller means to change."""
        read = self.read
        own = {name for name, moment in self._own.properties[page.id].items() if moment >= read.values_moment}
        changed_by_others = differing(present, read.values).keys() & read.values.keys() - own
        changed_by_caller = differing(given, read.values)
        values = {}
        for name, value in given.items():
            if name not in changed_by_others:
                values[name] = value
            elif name in changed_by_caller:
                line = front_matter({name: present[name]}).strip("-\n") or "(empty)"
                self.merge.conflict(f'changed the property "{name}"', line)
                values[name] = value
            elif type_of(page.properties[name]) not in _COMPUTED:
                self.merge.kept[f'changed the property "{name}"'] = None
        return values

    def note_plan(self, steps: Sequence[Step]) -> None:
        """What the caller has agreed with or overwritten is no longer a change that it has not seen."""
        read, since = self.read, self.merge.since
        for block in self.merge.accepted:
            read.learn_alone(block, self._moment)
        for block in self.merge.adopted:
            read.learn(block, self._moment)
            read.adopted.add(str(block.id))
        read.dismissed.update(self.merge.dismissed)
        if not (since.added or since.changed):
            return
        for block in walk(step.block for step in steps if isinstance(step, RemoveBlock)):
            if block.words and (block.id in since.added or block.id in since.changed):
                read.displaced[fingerprint(block)] = since.changed.get(block.id)


def _unread_in_known_sections(since: Since, blocks: list[Block], sections: Sequence[str]) -> list[Block]:
    """A section as it was read runs on past a heading that someone has since put into it."""
    known = since.as_known(since.page_id, blocks) if sections else []
    bodies = [place.body() for name in sections for place in matching_headings(known, name)]
    unread = {block.id for body in bodies for block in walk(body.blocks) if block.unread}
    return [block for block in walk(blocks) if block.id in unread]

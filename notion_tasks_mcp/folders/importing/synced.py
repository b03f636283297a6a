"""The synced blocks in the files of an `export`."""

from collections.abc import Sequence

from notion_tasks_mcp.document.blocks import Block, short_ref, walk
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.file_content import readable_blocks
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.reading import FilePage
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.markdown.files.references import detach_references
from notion_tasks_mcp.notion.workload import in_turns


async def restore_synced_blocks(draft: Draft, pages: Sequence[FilePage], problems: Problems) -> None:
    """A mirror follows its original if that is imported too. Otherwise it mirrors the old one, or holds its content."""
    synced: dict[FilePage, list[Block]] = {}
    async for page in in_turns(pages):
        if blocks := [block for block in walk(page.blocks, mirrors=False) if block.ref]:
            synced[page] = blocks
    every = [block for blocks in synced.values() for block in blocks]
    originals = {block.ref: block for block in every if block.is_synced_original}
    elsewhere = set()
    for mirror in (block for block in every if block.is_mirror):
        if original := originals.get(short_ref(mirror.props["synced_from"])):
            original.id = original.id or placeholder()
            draft.writer.wanted.add(original.id)
            mirror.id, mirror.ref, mirror.children = placeholder(), None, []
            mirror.props["synced_from"] = original.id
        else:
            elsewhere.add(mirror.props["synced_from"])
    still_there = await readable_blocks(draft.session, elsewhere)
    for page in synced:
        problems.add_notes(detach_references(page.blocks, originals=still_there), page.path)
        for mirror in (block for block in walk(page.blocks) if block.is_mirror):
            mirror.children = []  # they are the original's, so nothing in them is linked or uploaded

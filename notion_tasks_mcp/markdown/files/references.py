"""What a file says with `ref="…"`, where the block that it stands for is not to be had."""

from collections.abc import Container

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import Span, merged
from notion_tasks_mcp.errors import listing


def detach_references(blocks: list[Block], known: Container[str] = (), originals: Container[str] = ()) -> list[str]:
    """Replaces each reference that is not `known` by what the file shows of its block, and returns notes on that.

    A synced block is made anew. A mirror stays one if its original's id is among `originals`.
    """
    copied: list[str] = []
    lost: list[str] = []

    def detached(block: Block) -> list[Block]:
        if block.ref is None or block.ref in known:
            return [block]
        block.ref = None
        if block.is_synced_original or (block.is_mirror and block.props["synced_from"] in originals):
            return [block]
        if block.is_mirror:
            copied.append(f'"{block.children[0].words[:30]}"' if block.children else "an empty one")
            return [part for child in block.children for part in detached(child)]
        if block.type == "link_preview" and "url" in block.props:
            return [Block("bookmark", props={"url": block.props["url"]})]
        lost.append(name_of(block))
        label = block.text or block.caption or merged([Span(block.words or f"[{block.type.replace('_', ' ')}]")])
        return [Block("paragraph", label, children=block.children)]

    pending = [Block("page", children=blocks)]
    while pending:
        children = pending.pop().children
        children[:] = [part for child in children for part in detached(child)]
        pending += (child for child in children if not child.is_mirror)
    problems = {
        "Synced copies whose original is not at hand became ordinary blocks": copied,
        "The file only refers to these blocks of another page, so they became text": lost,
    }
    return [f"{problem}: {listing(cases, 4)}." for problem, cases in problems.items() if cases]

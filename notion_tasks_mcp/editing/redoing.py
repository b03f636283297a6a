"""Making our change to a block again, after someone else has changed the same block."""

from collections.abc import Sequence
from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.fitting import fitted_alone
from notion_tasks_mcp.document.identity import is_unchanged
from notion_tasks_mcp.editing.finding import find_text, replace_hits
from notion_tasks_mcp.editing.places import Place
from notion_tasks_mcp.errors import InvalidInput


@dataclass(frozen=True)
class Find:
    """One `find` edit, with what replaces the text."""

    text: str
    markdown: str
    every: bool


def explaining(old: Block, new: Block, finds: Sequence[Find]) -> list[Find]:
    """Those of the edits that turned the old text into the new, or none if something else did."""
    block = old.alone()
    applied = [find for find in finds if _apply(block, find)]
    return applied if list(block.texts()) == list(new.texts()) else []


def redone(old: Block, new: Block, now: Block, finds: Sequence[Find]) -> Block | None:
    """`now` with the change from `old` to `new`. None if that would overwrite what someone changed."""
    if (now.type, len(now.cells)) != (old.type, len(old.cells)):
        return None
    block = now.alone()
    for key in old.props.keys() | new.props.keys():
        before, ours, theirs = (each.props.get(key) for each in (old, new, now))
        if ours == before:
            continue
        if theirs not in (before, ours):
            return None
        block.props = {name: value for name, value in (block.props | {key: ours}).items() if value is not None}

    applied = [find for find in finds if _apply(block, find)]
    has_text = bool(applied) if finds else _take_our_texts(block, old, new)
    # What cannot be sent whole and as it is would lose part of their work.
    losses: list[str] = []
    can_be_sent = has_text and len(fitted_alone(block, losses)) == 1 and not losses
    names_a_mention = any(span.mention and not span.mention.value for text in block.texts() for span in text)
    return block if can_be_sent and not names_a_mention else None


def _take_our_texts(block: Block, old: Block, new: Block) -> bool:
    """Each text, caption or cell that we changed must be one that they did not."""
    texts = []
    for before, ours, theirs in zip(old.texts(), new.texts(), block.texts(), strict=True):
        if ours != before and not is_unchanged(Block("paragraph", before), Block("paragraph", theirs)):
            return False
        texts.append(theirs if ours == before else ours)
    block.set_texts(texts)
    return True


def _apply(block: Block, find: Find) -> bool:
    try:
        hits = find_text([Place(block, [block], (), 0)], find.text)
    except InvalidInput:
        return False
    if not hits or (len(hits) > 1 and not find.every):
        return False
    replace_hits(hits, find.markdown)
    return True

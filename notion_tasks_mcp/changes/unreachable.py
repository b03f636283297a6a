"""Notion may refuse a whole request for one mention of something unshared. Such mentions become plain links."""

from dataclasses import replace

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.changes.steps import Step
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import Mention, RichText, Span, merged
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import compact, is_placeholder, url_of
from notion_tasks_mcp.notion.objects import PATHS, is_absent

_TARGET_KINDS = ("page", "database", "user")


async def unlink_unreachable(api: Api, step: Step) -> list[str]:
    """Rewrite the step's blocks in place, and return a note for each target. No note means no change."""
    blocks = list(walk(step.written_blocks()))
    mentioned = [span.mention for block in blocks for text in block.texts() for span in text] + [
        _link_target(block) for block in blocks
    ]
    targets = dict.fromkeys(m for m in mentioned if m and m.kind in _TARGET_KINDS and not is_placeholder(m.value))
    lost = [target for target in targets if not await _is_reachable(api, target)]

    def relinked(text: RichText) -> RichText:
        return merged(_as_text(span, span.mention) if span.mention and span.mention in lost else span for span in text)

    for block in blocks:
        block.map_texts(relinked)
        if (target := _link_target(block)) and target in lost:
            block.type, block.props, block.text = "paragraph", {}, (_as_text(Span(""), target),)
    return [f"The {m.kind} {compact(m.value)} cannot be seen with this token, so its mention is text." for m in lost]


def _link_target(block: Block) -> Mention | None:
    kinds = [kind for kind in ("page", "database") if block.type == "link_to_page" and f"{kind}_id" in block.props]
    return Mention(kinds[0], block.props[f"{kinds[0]}_id"]) if kinds else None


def _as_text(span: Span, target: Mention) -> Span:
    link = None if target.kind == "user" else url_of(target.value)
    return replace(span, text=span.text or link or "@someone", mention=None, link=link)


async def _is_reachable(api: Api, target: Mention) -> bool:
    try:
        await api.get(f"{PATHS[target.kind]}/{target.value}")
    except NotionError as error:
        if not (is_absent(error) or error.status == 403):
            raise
        return error.status == 403  # a missing capability says nothing about the target
    return True

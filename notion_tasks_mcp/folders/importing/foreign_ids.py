"""People, pages and custom emoji that files name by an id, as an `export` of another workspace does.

Notion refuses a whole request for one id that it does not know, so each is looked for first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import RichText, merged, rich
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.reading import FilePage
from notion_tasks_mcp.ids import parse_id, url_of
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.workload import in_turns
from notion_tasks_mcp.rows.views import unless_refused

NOT_HERE = "Mentions, link blocks and icons of what this workspace lacks became text or were left out"

Named = tuple[str, str]
"""A kind of mention, and an id."""


async def drop_foreign_ids(session: Session, pages: Sequence[FilePage], problems: Problems) -> None:
    naming: list[tuple[FilePage, Block, set[Named]]] = []
    async for page in in_turns(pages):
        naming += ((page, block, named) for block in walk(page.blocks) if (named := set(_named_by(block))))
    wanted = {one for _, _, named in naming for one in named}
    missing = wanted - await _present(session, wanted)
    for page, block, named in naming:
        if named & missing:
            for label in _drop(block, missing):
                problems.add(NOT_HERE, page.path, label)


def _named_by(block: Block) -> Iterator[Named]:
    for mention in (span.mention for text in block.texts() for span in text if span.mention):
        if mention.kind in ("page", "database", "user", "custom_emoji") and parse_id(mention.value):
            yield mention.kind, mention.value
    yield from filter(None, (_target_of(block), _icon_of(block)))


def _target_of(block: Block) -> Named | None:
    kinds = ("page", "database") if block.type == "link_to_page" else ()
    targets = ((kind, str(block.props.get(f"{kind}_id"))) for kind in kinds)
    return next((target for target in targets if parse_id(target[1])), None)


def _icon_of(block: Block) -> Named | None:
    emoji = (block.props.get("icon") or {}).get("custom_emoji")
    return ("custom_emoji", emoji["id"]) if emoji else None


async def _present(session: Session, wanted: set[Named]) -> set[Named]:
    async def is_there(named: Named) -> bool:
        getting = session.objects.get("page" if named[0] == "page" else "database", named[1])
        return await unless_refused(getting) is not None

    items = sorted(named for named in wanted if named[0] in ("page", "database"))
    present = {named for named, found in zip(items, await each(is_there, items), strict=True) if found}
    if users := {user_id for kind, user_id in wanted if kind == "user"}:
        people = People(session)
        await people.everyone()
        await people.names_of(users)  # the list leaves guests out
        known = {user["id"] for user in await people.everyone()} if people.can_list else users
        present |= {("user", user_id) for user_id in known}
    if any(kind == "custom_emoji" for kind, _ in wanted):
        listed = await unless_refused(session.api.results("GET", "custom_emojis")) or []
        present |= {("custom_emoji", emoji["id"]) for emoji in listed}
    return present


def _drop(block: Block, missing: set[Named]) -> list[str]:
    """Returns what a receipt may call each."""
    labels: list[str] = []

    def as_text(text: RichText) -> RichText:
        gone = [span for span in text if span.mention and (span.mention.kind, span.mention.value) in missing]
        labels.extend(span.text for span in gone)
        return merged(replace(span, mention=None) if span in gone else span for span in text)

    block.map_texts(as_text)
    if _icon_of(block) in missing:
        del block.props["icon"]
        labels.append("a custom icon")
    if (target := _target_of(block)) and target in missing:
        block.type, block.text, block.props = "paragraph", rich(url_of(target[1])), {}
        labels.append(block.words)
    return labels

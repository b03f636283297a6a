"""One document file as the content of a page, with no other file imported beside it."""

from collections.abc import Callable, Container, Iterable
from functools import partial

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.document.richtext import Mention
from notion_tasks_mcp.drafting.content import media_as_text, refuse_cut_read
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotionError, listing, shorten
from notion_tasks_mcp.ids import url_of
from notion_tasks_mcp.local.attachments import Attachments
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.markdown import DocumentFile, parse_file
from notion_tasks_mcp.markdown.files.links import FileLink, file_links, resolve_links
from notion_tasks_mcp.markdown.files.references import detach_references
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.text.decoding import decode_text

MAX_FILE_BYTES = 20 * 2**20
MAX_TITLES_LOOKED_UP = 100


async def file_text(session: Session, path: str, encoding: str | None, notes: list[str]) -> str:
    data = await run_sync(Folder(session.settings.files).read, path, MAX_FILE_BYTES)
    decoded = await run_sync(decode_text, data, encoding)
    notes += decoded.notes
    refuse_cut_read(decoded.text)
    return decoded.text


def file_parser(session: Session, path: str) -> Callable[[str], DocumentFile]:
    is_in_vault = any((above / ".obsidian").is_dir() for above in Folder(session.settings.files).folders_above(path))
    return partial(parse_file, name=path, keeps_newlines=is_in_vault, runs_queries=True)


async def read_document(draft: Draft, path: str, encoding: str | None) -> DocumentFile:
    """The file as the body of a new page."""
    text = await file_text(draft.session, path, encoding, draft.notes)
    document = await run_sync(file_parser(draft.session, path), text)
    await settle(draft.session, path, document, draft.notes)
    return document


async def settle(
    session: Session, path: str, document: DocumentFile, notes: list[str], known_refs: Container[str] = ()
) -> None:
    """Resolves what the file points at. Whatever is not to be had becomes text, and is named."""
    notes += document.warnings
    blocks = document.blocks
    mirrors = [block for block in walk(blocks) if block.is_mirror and block.ref and block.ref not in known_refs]
    originals = await readable_blocks(session, {block.props["synced_from"] for block in mirrors})
    notes += detach_references(blocks, known_refs, originals)
    await _link_by_title(session, blocks, notes)
    await run_sync(_find_media, Attachments(Folder(session.settings.files), path), blocks, notes)


async def pages_titled(session: Session, links: Iterable[FileLink]) -> dict[str, Mention]:
    """For the names of the wikilinks that exactly one page or database has."""

    async def titled(name: str) -> Mention | None:
        try:
            item = await session.names.find(name, prefer="page")
        except (InvalidInput, NotAllowed):
            return None
        if isinstance(item, Page):
            return Mention("page", item.id)
        return Mention("database", item.page_or_database_id)

    names = list(dict.fromkeys(link.name for link in links if link.is_wikilink and link.name))[:MAX_TITLES_LOOKED_UP]
    return {name: found for name, found in zip(names, await each(titled, names), strict=True) if found}


async def _link_by_title(session: Session, blocks: list[Block], notes: list[str]) -> None:
    links = await run_sync(list, file_links(blocks))
    pages = await pages_titled(session, links)

    def target_of(link: FileLink) -> Mention | str | None:
        page = pages.get(link.name) if link.is_wikilink else None
        return page if page is None or link.may_be_mention else url_of(page.value)

    broken = await run_sync(resolve_links, blocks, target_of)
    by_name = [link for link in broken if link.is_wikilink and link.name]
    to_parts = [link for link in links if link.is_wikilink and link.anchor and link.name in pages]
    was_cut = len({link.name for link in by_name} | pages.keys()) > MAX_TITLES_LOOKED_UP
    tried = f" (only {MAX_TITLES_LOOKED_UP} were looked up; importPages links any number)" if was_cut else ""
    problems = {
        f"No single page has these titles{tried}, so the links became text": by_name,
        "These lead to their page, not to the part": to_parts,
        "Notion takes only absolute links, so these became plain text": [
            link for link in broken if not (link.is_wikilink and link.name)
        ],
    }
    for problem, cases in problems.items():
        if cases:
            notes.append(f"{problem}: {listing(dict.fromkeys(shorten(link.written, 40) for link in cases), 4)}.")


def _find_media(attachments: Attachments, blocks: list[Block], notes: list[str]) -> None:
    for block in walk(blocks):
        path = block.props.get("path")
        if path is None or is_data_url(path):
            continue
        if found := attachments.find(path):
            block.props["path"] = found
        else:
            media_as_text(block, path, "there is no such file", notes)


async def readable_blocks(session: Session, block_ids: set[str]) -> set[str]:
    async def is_readable(block_id: str) -> bool:
        try:
            block = await session.api.get(f"blocks/{block_id}")
        except NotionError as error:
            if error.status not in (400, 403, 404):
                raise
            return False
        return not block.get("in_trash") and await session.reach.holds_id("block", block_id)

    ordered = sorted(block_ids)
    return {key for key, readable in zip(ordered, await each(is_readable, ordered), strict=True) if readable}

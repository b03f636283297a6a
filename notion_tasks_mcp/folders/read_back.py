"""Markdown or a file that is to stand for a page's body, and may be that very page's export."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from anyio.to_thread import run_sync

from notion_tasks_mcp.document.blocks import Block, block_count, short_ref, walk
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.drafting.content import parse_content
from notion_tasks_mcp.drafting.file_content import file_parser, settle
from notion_tasks_mcp.editing.reconcile import references
from notion_tasks_mcp.errors import NotAllowed, NotFound
from notion_tasks_mcp.folders.written_back import Recognised, has_relative_links, recognised_blocks
from notion_tasks_mcp.local.attachments import Attachments
from notion_tasks_mcp.local.folder import Folder, given_path
from notion_tasks_mcp.markdown import Parsed, parse_markdown
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import MAX_LOCAL_BYTES, file_name
from notion_tasks_mcp.notion.workload import computed


async def markdown_over(session: Session, markdown: str, present: Sequence[Block], notes: list[str]) -> Parsed:
    parsed = await parse_content(markdown)
    await _restore_own(session, markdown, parsed, present, parse_markdown, lambda path: path)
    notes += parsed.warnings
    return parsed


async def file_as_part(session: Session, path: str, text: str, kept: Sequence[Block], notes: list[str]) -> Parsed:
    """`kept` are the blocks that its references may stand for."""
    document = await run_sync(file_parser(session, path), text)
    await settle(session, path, document, notes, references(kept))
    return document


async def file_over(session: Session, path: str, text: str, present: Sequence[Block], notes: list[str]) -> Parsed:
    """`present` is the whole body that the file replaces, or is compared with."""
    parse = file_parser(session, path)
    document = await run_sync(parse, text)
    if present and has_relative_links(text):
        find = Attachments(Folder(session.settings.files), path).find
        await _restore_own(session, text, document, present, parse, find)
    await settle(session, path, document, notes, references(present))
    await _keep_uploads(session, document.blocks, present)
    return document


async def _keep_uploads(session: Session, blocks: list[Block], present: Sequence[Block]) -> None:
    """A local file that the page already shows, by that name and with those bytes, is not uploaded again."""
    referred_to = {block.ref for block in walk(blocks)}
    uploads: defaultdict[tuple[str, str], list[Block]] = defaultdict(list)
    for block in walk(present, mirrors=False):
        if "hosted" in block.props and block.file_url and short_ref(str(block.id)) not in referred_to:
            uploads[block.type, _letters(file_name(block.file_url))].append(block)
    for block in walk(blocks):
        path = block.props.get("path")
        namesakes = uploads[block.type, _letters(given_path(path).name)] if path and not is_data_url(path) else []
        if namesakes and not await _is_another_file(session, Recognised(block, namesakes[0]), str):
            original = namesakes.pop(0)
            block.ref, block.props = short_ref(str(original.id)), dict(original.props)


def _letters(name: str) -> str:
    """A link to an upload may have its name with other punctuation."""
    return "".join(filter(str.isalnum, name))


async def _restore_own(
    session: Session,
    text: str,
    parsed: Parsed,
    present: Sequence[Block],
    parse: Callable[[str], Parsed],
    find: Callable[[str], str | None],
) -> None:
    size = block_count(present) + block_count(parsed.blocks)
    for match in await computed(size, partial(recognised_blocks, text, parsed, present, parse)):
        if not await _is_another_file(session, match, find):
            match.restore()


async def _is_another_file(session: Session, match: Recognised, find: Callable[[str], str | None]) -> bool:
    """A local image may have the name of the page's own and yet be meant to replace it."""
    written, url = match.written.props.get("path"), match.original.file_url
    if not (written and url and session.settings.files and (path := await run_sync(find, written))):
        return False
    try:
        local = await run_sync(Folder(session.settings.files).read, path, MAX_LOCAL_BYTES)
    except (NotFound, NotAllowed):  # an export's paths start from its own folder, which may be any
        return False
    return local != (await session.api.download(url))[0]

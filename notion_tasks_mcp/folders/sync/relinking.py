"""Keeping a file's links and images right when it, or what they lead to, moves."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from urllib.parse import quote

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.folders.sync.documents import FileText
from notion_tasks_mcp.folders.sync.site import Site
from notion_tasks_mcp.markdown.files.links import FileLink, file_links

# A target in `](…)`, in the definition of a link, or in an attribute of HTML.
_TARGET = r"""(\]\(\s*<?|\]:[ \t]*<?|(?:src|href)=["'])(?:{})(?=[#?)>"'\s]|\Z)"""
_WIKILINK = r"(!?)\[\[{}(#[^\]|\n]*)?(\\?\|[^\]\n]*)?\]\]"


def relinked(
    text: FileText, path: PurePosixPath, before: Site, after: Site, moves: Mapping[PurePosixPath, PurePosixPath]
) -> str:
    """Only the paths change. `moves` has every file and folder that gets another path."""
    source, new_path = text.decoded.text, moves.get(path, path)
    addresses: dict[str, str] = {}
    for link in dict.fromkeys(_links(text)) if moves else ():
        target = before.index.target(path, link)
        if target is None and link.path.startswith("../") and path.parent != new_path.parent:
            target = PurePosixPath(posixpath.normpath(path.parent / link.path))  # it may lie above the folder
        elif target is None or after.index.target(new_path, link) == moves.get(target, target):
            continue
        target = moves.get(target, target)
        if link.is_wikilink or f"[[{link.path}" in source:
            source = _with_wikilink(source, link, _note_name(after, new_path, target))
        if not link.is_wikilink:
            addresses |= dict.fromkeys(_spellings(link.path), quote(after.path_from(new_path, target)))
    if not addresses:
        return source
    pattern = _TARGET.format("|".join(map(re.escape, sorted(addresses, key=len, reverse=True))))
    return re.sub(pattern, lambda found: found[1] + addresses[found[0].removeprefix(found[1])], source)


def _links(text: FileText) -> Iterator[FileLink]:
    blocks = text.page.document.blocks
    yield from (link for link in file_links(blocks) if link.path)
    paths = (block.props["path"] for block in walk(blocks) if "path" in block.props)
    yield from (FileLink(path, path) for path in paths if not is_data_url(path))


def _spellings(path: str) -> list[str]:
    return [path, quote(path), path.replace(" ", "%20")]


def _note_name(site: Site, origin: PurePosixPath, target: PurePosixPath) -> str:
    """The shortest that Obsidian would take for it."""
    whole = str(target).removesuffix(".md")
    short = whole.rpartition("/")[2]
    return short if site.index.named(origin, short) == target else whole


def _with_wikilink(source: str, link: FileLink, name: str) -> str:
    """One that had no label keeps its old words as that, so that the text reads as it did."""

    def renamed(found: re.Match[str]) -> str:
        embed, anchor, label = (group or "" for group in found.groups())
        return f"{embed}[[{name}{anchor}{label or ('' if embed else f'|{link.shown}')}]]"

    return re.sub(_WIKILINK.format(re.escape(link.path)), renamed, source)

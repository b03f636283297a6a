"""What the target of an image, a file or a bookmark stands for."""

import re
from urllib.parse import unquote

from notion_tasks_mcp.document.blocks import MEDIA, Block
from notion_tasks_mcp.document.richtext import RichText, is_writable_link, rich
from notion_tasks_mcp.markdown.parsed import Warnings

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]++:")  # two letters at least, so that `C:` is a drive
_HOST_WITHOUT_SCHEME = re.compile(r"www\.[\w-]+\.\w|//[\w-]+\.\w")
_EMAIL = re.compile(r"[\w.+-]++@[\w-]++(?:\.[\w-]++)++")


def web_url(target: str) -> str | None:
    """The link that Notion accepts for a target, completed where only its scheme is missing."""
    target = target.strip().replace(" ", "%20")
    if _HOST_WITHOUT_SCHEME.match(target):
        target = "https://" + target.removeprefix("//")
    elif _EMAIL.fullmatch(target):
        target = "mailto:" + target
    return target if is_writable_link(target) else None


def linked_block(kind: str, target: str, caption: RichText, warnings: Warnings) -> Block:
    """A block for a URL or a local file; or, if Notion could not use the target, a paragraph with the caption."""
    target = target.strip()
    if not _EMAIL.fullmatch(target) and (url := web_url(target)):  # `logo@2x.png` is a file
        return Block(kind, props={"url": url}, caption=caption)
    path = target.removeprefix("file://")
    if kind in MEDIA and path and not _SCHEME.match(path):
        return Block(kind, props={"path": unquote(path)}, caption=caption)
    warnings.add("Media without a usable URL or path became text", target)
    return Block("paragraph", caption or rich(f"[{kind}]"))

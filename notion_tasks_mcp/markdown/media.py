"""What the target of an image, a file or a bookmark stands for."""

import mimetypes
import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from notion_tasks_mcp.document.blocks import MEDIA, Block
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.document.richtext import MAX_URL_LENGTH, RichText, is_writable_link, rich
from notion_tasks_mcp.markdown.parsed import Warnings

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]++:")  # two letters at least, so that `C:` is a drive
_HOST_WITHOUT_SCHEME = re.compile(r"www\.[\w-]+\.\w|//[\w-]+\.\w")
_EMAIL = re.compile(r"[\w.+-]++@[\w-]++(?:\.[\w-]++)++")
_AFTER_FILE_NAME = re.compile(r"(\.[A-Za-z0-9]{2,5})[?#][^/.]*+\Z")  # as in `bed.png?raw=true`
_NEWER_PICTURES = ("webp", "avif", "heic")  # which Python may not know
_LAZY_SOURCES = ("data-src", "data-original", "data-lazy-src")


def web_url(target: str) -> str | None:
    """The link that Notion accepts for a target, completed where only its scheme is missing."""
    if len(target := target.strip()) > MAX_URL_LENGTH:
        return None
    target = target.replace(" ", "%20")
    if _HOST_WITHOUT_SCHEME.match(target):
        target = "https://" + target.removeprefix("//")
    elif _EMAIL.fullmatch(target):
        target = "mailto:" + target
    return target if is_writable_link(target) else None


def path_as_target(path: str) -> str:
    return path if is_data_url(path) else quote(path)


def has_scheme(target: str) -> bool:
    return _SCHEME.match(target) is not None


def media_kind(path: str) -> str | None:
    """The block that shows or plays a file of that name, if there is one."""
    _, dot, suffix = path.lower().rpartition(".")
    if suffix in _NEWER_PICTURES and dot:
        return "image"
    family, _, subtype = (mimetypes.guess_type(f"file{dot}{suffix}")[0] or "").partition("/")
    return family if family in MEDIA else "pdf" if subtype == "pdf" else None


def image_source(attributes: Mapping[str, str]) -> str | None:
    """The address of an `<img>`. A page that loads its images late keeps only a placeholder in `src`."""
    candidates = (*map(attributes.get, _LAZY_SOURCES), attributes.get("src"), *attributes.get("srcset", "").split()[:1])
    return next(filter(None, candidates), attributes.get("src"))


def linked_block(kind: str, target: str, caption: RichText, warnings: Warnings) -> Block:
    """A block for a URL or a local file; or, if Notion could not use the target, a paragraph with the caption."""
    target = target.strip()
    if kind in MEDIA and is_data_url(target):
        return Block(kind, props={"path": target}, caption=caption)
    if not _EMAIL.fullmatch(target) and (url := web_url(target)):  # `logo@2x.png` is a file
        return Block(kind, props={"url": url}, caption=caption)
    path = target.removeprefix("file://")
    if kind in MEDIA and path and not has_scheme(path):
        return Block(kind, props={"path": unquote(_AFTER_FILE_NAME.sub(r"\1", path))}, caption=caption)
    warnings.add("Media without a usable URL or path became text", target)
    return Block("paragraph", caption or rich(f"[{kind}]"))

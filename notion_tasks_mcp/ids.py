"""Notion ids, and the links that hold them."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit
from uuid import UUID, uuid4

_AS_A_READ_SHOWS = re.compile(r"""(?:<!--|(?:<[\w-]+ )?ref[=:] ?["']?)([0-9a-f-]{8,36})(?:-->|["'].*)?""")
ANY_ID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}", re.IGNORECASE)
_ID_AT_END = re.compile(f"({ANY_ID.pattern})$", re.IGNORECASE)
_NOTION_HOST = re.compile(r"(^|\.)notion\.(so|com|site)$")
_HOST_WITHOUT_SCHEME = re.compile(r"([\w-]+\.)?notion\.(so|com|site)/")
_ID_SCHEMES = ("collection", "user", "agent", "view", "page", "database", "block")
# Notion's hosted server prints every address in double braces.
_IN_BRACES = re.compile(r"\{\{\s*(\S+://\S+?)\s*\}\}")

# No Notion id starts like this, so a placeholder cannot be mistaken for one.
PLACEHOLDER_PREFIX = "feedface-0000-0000"


@dataclass(frozen=True)
class Link:
    id: str
    view: str | None = None
    """The same as `id` where only a view was named."""
    block: str | None = None


def parse_id(text: str) -> str | None:
    """The dashed form of an id, or None if the text is anything else."""
    text = text.strip()
    return str(UUID(text)) if ANY_ID.fullmatch(text) else None


def shown_name(text: str) -> str | None:
    """The short ref or the id in a name, which may be quoted with the tag or the mark in which a read shows it."""
    found = _AS_A_READ_SHOWS.fullmatch(text.strip())
    return found[1] if found else None


def is_short_ref(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{8}", text.strip()) is not None


def parse_link(text: str) -> Link | None:
    """What an id or a Notion URL points at, or None if the text is neither."""
    text = text.strip()
    if braced := _IN_BRACES.fullmatch(text):
        text = braced[1]
    if bare := parse_id(text):
        return Link(bare)
    try:
        url = urlsplit(f"https://{text}" if _HOST_WITHOUT_SCHEME.match(text) else text)
    except ValueError:
        return None
    if url.scheme in _ID_SCHEMES:
        named = parse_id(url.netloc + url.path.rstrip("/"))
        return Link(named, view=named if url.scheme == "view" else None) if named else None
    on_notion = url.scheme in ("http", "https") and _NOTION_HOST.search(url.hostname or "")
    if not (on_notion or url.scheme == "notion"):
        return None
    query = {name: parse_id(values[0]) for name, values in parse_qs(url.query).items()}
    if opened_row := query.get("p"):
        return Link(opened_row, block=parse_id(url.fragment))
    found = _ID_AT_END.search(url.path.rstrip("/") or url.netloc)
    return Link(str(UUID(found[1])), query.get("v"), parse_id(url.fragment)) if found else None


def compact(notion_id: str) -> str:
    """The form shown in replies, which costs the fewest tokens."""
    return notion_id.replace("-", "")


def url_of(notion_id: str) -> str:
    return f"https://www.notion.so/{compact(notion_id)}"


def placeholder() -> str:
    """A stand-in for the id of something that a plan has yet to create."""
    return PLACEHOLDER_PREFIX + str(uuid4())[len(PLACEHOLDER_PREFIX) :]


def is_placeholder(notion_id: str) -> bool:
    return notion_id.startswith(PLACEHOLDER_PREFIX)

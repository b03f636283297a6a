"""Recognising a block again, and telling whether it could be made again."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, LIST_ITEMS, SUBPAGES, Block, walk
from notion_tasks_mcp.document.richtext import Json, Mention, RichText, Span, merged, writable
from notion_tasks_mcp.document.wire import is_writable_picture, writable_settings
from notion_tasks_mcp.errors import counted, shorten

Fingerprint = tuple[object, ...]
_PLAIN_MARKDOWN = (*LIST_ITEMS, "paragraph", "quote", "code", "divider", "table", "table_row", "column_list")


def fingerprint(block: Block) -> Fingerprint:
    """Equal for a block as it was sent and as Notion returns it, which normalises runs, links and labels."""
    props = block.props
    return (block.type, *map(wording, block.texts()), props.get("checked", False), props.get("expression"))


def is_unchanged(expected: Block, now: Block) -> bool:
    """Whether a block still is as it was read or sent: its text, its styles and every writable setting."""
    # Notion names a file that was sent without a name, and adds the extension to a name that lacks it.
    name, name_now = expected.props.get("name"), now.props.get("name", "")
    has_its_name = name is None or name in (name_now, name_now.rpartition(".")[0])
    return has_its_name and _appearance(expected) == _appearance(now)


def content_key(block: Block) -> Fingerprint:
    """Equal for two reads of a block that nobody changed in between."""
    return (*_appearance(block), block.props.get("name"))


class KnownBlocks:
    """Blocks as they were read or sent, at every depth, in which to look a present one up by its content."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._by_appearance: defaultdict[Fingerprint, list[Block]] = defaultdict(list)
        for block in walk(blocks):
            self._by_appearance[_appearance(block)].append(block)

    def __contains__(self, now: Block) -> bool:
        return any(is_unchanged(known, now) for known in self._by_appearance.get(_appearance(now), ()))


def _appearance(block: Block) -> Fingerprint:
    settings = (_comparable(value) for key, value in writable_settings(block).items() if key != "name")
    address = _comparable(block.props.get("url"))  # media keep theirs outside the settings
    return (*fingerprint(block), *map(_styles, block.texts()), *settings, address)


def is_same_picture(sent: Json | bool | None, held: Json | bool | None) -> bool:
    """For an icon, a cover or a lock. An upload reads back as a hosted file, of which nothing more can be told."""
    if held == {"type": "file"}:
        return isinstance(sent, dict) and sent["type"] in ("file", "file_upload")
    return bool(sent) == bool(held) and (not sent or _comparable(sent) == _comparable(held))


def _comparable(setting: object) -> object:
    """Without what Notion normalises: a slash after a bare host, a ratio's last digits, a built-in icon's form."""
    if isinstance(setting, str):
        return setting.rstrip("/")
    if isinstance(setting, float):
        return round(setting, 6)
    if not isinstance(setting, dict):
        return setting
    url = picture_url(setting)
    return _comparable(url) if url else str(setting.get(setting["type"]))


def picture_url(picture: Json) -> str | None:
    """The lasting address of an external picture. Notion turns that of one of its own icons into a name and colour."""
    if built_in := picture.get("icon"):
        return f"https://www.notion.so/icons/{built_in['name']}_{built_in.get('color', 'gray')}.svg"
    url: str | None = (picture.get("external") or {}).get("url")
    return url


def _styles(text: RichText) -> tuple[Span, ...]:
    spans = (replace(span, link=span.link and span.link.rstrip("/")) for span in map(writable, text))
    return merged(_unlabelled(span) for span in spans if span.mention or span.text.strip())


def _unlabelled(span: Span) -> Span:
    if span.mention is None:
        return replace(span, text="".join(span.text.split()))
    target = span.mention.value[:10] if span.mention.kind == "date" else span.mention.value
    return replace(span, text="", mention=Mention(span.mention.kind, target))


def wording(text: RichText) -> str:
    return "".join("\0" if span.mention else span.text for span in map(writable, text)).strip()


def can_create(block: Block) -> bool:
    """Whether an append can make this block, leaving aside its children and its hosted files."""
    if block.type == "link_to_page":
        return any(key in block.props for key in ("page_id", "database_id", "comment_id"))
    return block.type in CREATABLE_TYPES and not block.unreadable


def has_hosted_icon(block: Block) -> bool:
    return "icon" in block.props and not is_writable_picture(block.props["icon"])


def irreplaceable(blocks: Iterable[Block]) -> list[Block]:
    """The blocks whose copy could not stand in for them. Mirrors elsewhere hang on a synced original's id."""
    return [b for b in walk(blocks, mirrors=False) if not can_create(b) or b.is_synced_original or has_hosted_icon(b)]


def subpages_in(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in walk(blocks, mirrors=False) if block.type in SUBPAGES]


def size_in_words(blocks: Iterable[Block]) -> str:
    """As a reader would count: a table is one block, and its header is not one of its rows."""
    every = [block for block in walk(blocks, mirrors=False) if block.type != "table_row"]
    tables = [block for block in every if block.type == "table"]
    rows = sum(len(table.children) - bool(table.props.get("has_column_header")) for table in tables)
    size = counted(len(every), "block")
    return f"{size}, {counted(rows, 'table row')}" if tables else size


def markup_in_words(blocks: Iterable[Block]) -> list[str]:
    """Such as "1 callout" and "2 date mentions": what shows that a caller's tags were understood."""
    every = list(walk(blocks, mirrors=False))
    kinds = Counter(kind_of(block) for block in every if block.type not in _PLAIN_MARKDOWN and not block.heading_level)
    spans = (span for block in every for text in block.texts() for span in text)
    kinds.update(f"{span.mention.kind.replace('_', ' ')} mention" for span in spans if span.mention)
    return [counted(count, kind) for kind, count in kinds.items()]


def kind_of(block: Block) -> str:
    if block.is_synced_original:
        return "synced original"
    if block.view is not None or block.is_new_linked_database:
        return "linked view"
    kinds = {"child_page": "subpage", "child_database": "database"}
    return kinds.get(block.type) or str(block.props.get("block_type") or block.type).replace("_", " ")


def name_of(block: Block) -> str:
    """How a receipt or an error refers to a block."""
    words = block.words or next((inner.words for inner in walk(block.children) if inner.words), "")
    detail = " with an uploaded icon" if has_hosted_icon(block) else ""
    if block.unreadable and block.type in CREATABLE_TYPES:
        detail = " whose content is not shared"
    return f'{kind_of(block)} "{shorten(words, 40)}"{detail}' if words else kind_of(block) + detail

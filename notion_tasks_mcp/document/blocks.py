"""A page's body as a tree of blocks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Literal

from notion_tasks_mcp.document.richtext import Json, RichText, plain

HEADINGS = ("heading_1", "heading_2", "heading_3", "heading_4")
LIST_ITEMS = ("bulleted_list_item", "numbered_list_item", "to_do")
MEDIA = ("image", "video", "audio", "pdf", "file")
SUBPAGES = ("child_page", "child_database")
TEXT_TYPES = frozenset(("paragraph", "quote", "toggle", "callout", "code", "template", *HEADINGS, *LIST_ITEMS))
CAPTIONED_TYPES = frozenset(("code", "bookmark", "embed", *MEDIA))
CREATABLE_TYPES = (TEXT_TYPES - {"template"} | CAPTIONED_TYPES) | {
    *("equation", "divider", "breadcrumb", "table_of_contents", "link_to_page", "synced_block"),
    *("table", "table_row", "column_list", "column", "tab"),
}
BLOCK_TYPES = CREATABLE_TYPES | {*SUBPAGES, "link_preview", "meeting_notes", "template", "unsupported"}
_PARENT_TYPES = frozenset(
    ("paragraph", "quote", "toggle", "callout", "template", "synced_block", "column", *LIST_ITEMS)
)


@dataclass(slots=True)
class Block:
    """One block. Two blocks are equal when their content is, whatever their ids.

    `props` holds Notion's own fields, but only those that differ from their default (no `color: default`, no
    `checked: false`, no null), and with these changes:

    - `icon` is in the shape of a request, or `{"type": "file"}` for a hosted one.
    - Media hold one of `url` (external), `hosted: True`, `upload` (an upload's id) or `path` (a local file).
    - `synced_from` is the original's id. A mirror's `children` are the original's.
    - `link_to_page` holds one of `page_id`, `database_id` or `comment_id`.
    - A linked database that is still to be made holds `views`, each in the shape of a request. For views of a data
      source that is new too, `new_properties` has that source's property names by their placeholders.
    """

    type: str
    text: RichText = ()
    props: Json = field(default_factory=dict)
    children: list["Block"] = field(default_factory=list)
    caption: RichText = ()
    cells: tuple[RichText, ...] = ()
    id: str | None = field(default=None, compare=False)
    ref: str | None = field(default=None, compare=False)
    """Set by the markdown reader: this stands for the page's existing block whose `short_ref` it is."""
    file_url: str | None = field(default=None, compare=False)
    """The signed link of hosted media or a hosted icon. It expires, and is never shown."""
    view: dict[str, str] | None = field(default=None, compare=False)
    """The attributes of `<view>`, for a linked database that a read shows or that the caller wrote."""
    unread: bool = field(default=False, compare=False)
    """It has children that have not been fetched."""
    unreadable: bool = field(default=False, compare=False)
    """It has children that Notion would not list."""

    @property
    def heading_level(self) -> int | None:
        return int(self.type[-1]) if self.type in HEADINGS else None

    @property
    def object_kind(self) -> Literal["page", "database", "block"]:
        """What its id names: a subpage's block has the id of that page or database."""
        if self.type == "child_page":
            return "page"
        return "database" if self.type == "child_database" else "block"

    @property
    def is_mirror(self) -> bool:
        return self.type == "synced_block" and "synced_from" in self.props

    @property
    def is_new_linked_database(self) -> bool:
        return self.type == "child_database" and "views" in self.props

    @property
    def is_synced_original(self) -> bool:
        return self.type == "synced_block" and not self.is_mirror

    @property
    def takes_children(self) -> bool:
        """Whether ordinary blocks may go directly inside it."""
        return self.type in _PARENT_TYPES or bool(self.props.get("is_toggleable"))

    @property
    def words(self) -> str:
        """The text by which a person would know the block."""
        if self.cells:
            return " | ".join(plain(cell) for cell in self.cells)
        named = (self.props.get(key) for key in ("title", "expression", "name", "url"))
        return plain(self.text) or plain(self.caption) or next((n for n in named if isinstance(n, str)), "")

    def texts(self) -> Iterator[RichText]:
        yield from (self.text, self.caption, *self.cells)

    def set_texts(self, texts: Iterable[RichText]) -> None:
        """In the order of `texts`."""
        self.text, self.caption, *cells = texts
        self.cells = tuple(cells)

    def map_texts(self, change: Callable[[RichText], RichText]) -> None:
        self.set_texts(map(change, self.texts()))

    def alone(self) -> "Block":
        """A copy without the children."""
        return replace(self, props=dict(self.props), children=[])

    def clone(self) -> "Block":
        return replace(self, props=dict(self.props), children=[child.clone() for child in self.children])


def walk(blocks: Iterable[Block], *, mirrors: bool = True) -> Iterator[Block]:
    """Every block, in reading order. With `mirrors` false, content that belongs to a synced original is skipped."""
    stack = list(blocks)[::-1]
    while stack:
        block = stack.pop()
        yield block
        if mirrors or not block.is_mirror:
            stack += block.children[::-1]


def holders(blocks: list[Block], *, mirrors: bool = True) -> list[Block]:
    """Every block, after a stand-in for the page whose `children` is this very list, so that it can be edited too."""
    return [Block("page", children=blocks), *walk(blocks, mirrors=mirrors)]


def block_count(blocks: Iterable[Block]) -> int:
    """As receipts count them: at every depth, but without what a mirror only shows."""
    return sum(1 for _ in walk(blocks, mirrors=False))


def short_ref(block_id: str) -> str:
    """A short name for a block in markdown. A hash, because real ids share long prefixes."""
    return blake2b(block_id.replace("-", "").encode(), digest_size=4).hexdigest()

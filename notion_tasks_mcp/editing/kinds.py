"""Types of block by Notion's names and by plain ones."""

import re
from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import BLOCK_TYPES, HEADINGS, LIST_ITEMS, Block
from notion_tasks_mcp.errors import InvalidInput, shorten

_PLAIN_NAMES = {
    "p text": ("paragraph",),
    "heading header": HEADINGS,
    "bullet bulleted bulletlist bulletedlist bulletpoint": ("bulleted_list_item",),
    "number numbered numberedlist": ("numbered_list_item",),
    "checkbox checklist task todolist": ("to_do",),
    "list listitem item": LIST_ITEMS,
    "togglelist": ("toggle",),
    "blockquote": ("quote",),
    "codeblock": ("code",),
    "columns": ("column_list",),
    "row": ("table_row",),
    "rule hr": ("divider",),
    "toc": ("table_of_contents",),
    "synced": ("synced_block",),
    "page subpage": ("child_page",),
    "database": ("child_database",),
}
_TYPES: dict[str, tuple[str, ...]] = {
    **{name.replace("_", ""): (name,) for name in BLOCK_TYPES},
    **{f"h{name[-1]}": (name,) for name in HEADINGS},
    **{name: types for names, types in _PLAIN_NAMES.items() for name in names.split()},
}


@dataclass(frozen=True)
class Kind:
    name: str
    """As the caller wrote it."""
    types: tuple[str, ...]
    is_toggle_heading: bool = False

    def fits(self, block: Block) -> bool:
        return block.type in self.types and (block.takes_children or not self.is_toggle_heading)


def kind_named(name: str) -> Kind:
    word = re.sub(r"[\s_<>/-]", "", name).lower()
    for form in (word, word.removesuffix("s"), word.removesuffix("es")):
        if form in _TYPES:
            return Kind(name, _TYPES[form])
        heading = _TYPES.get(form.removeprefix("toggle"), ())
        if heading and heading[0] in HEADINGS:
            return Kind(name, heading, is_toggle_heading=True)
    raise InvalidInput(
        f'"{shorten(name, 30)}" is no kind of block. Use Notion\'s name for one, or text, heading, h1 to h4, '
        "toggle h2, bullet, numbered, todo, toggle, quote, callout, code, table, row, columns, column, image."
    )

"""The tables that describe the workspace itself: notion.pages, notion.blocks, notion.links and notion.comments."""

from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import BLOCK_TYPES
from notion_tasks_mcp.document.richtext import COLORS, fold
from notion_tasks_mcp.properties.schema import CREATED, PAGE_ID, Field, Schema, best_name


@dataclass(frozen=True, eq=False)
class WorkspaceTable(Schema):
    extras: tuple[Field, ...] = ()
    """Columns that `*` leaves out."""

    @property
    def rows_are_pages(self) -> bool:
        return PAGE not in self.fields

    @property
    def page_column(self) -> Field:
        """The one that says which page a row comes from."""
        return PAGE_ID if self.rows_are_pages else PAGE

    def column(self, name: str) -> Field | None:
        """Its rows need not be pages, so it has only those facts of a page that it lists."""
        every = {each.name: each for each in (*self.fields, *self.extras)}
        found = every.get(best_name(name, every) or "") or super().column(name)
        return found if found in every.values() else None


def names_a_page(field: Field) -> bool:
    """It holds the id of a page, and is compared with a title or a path as with that page's id."""
    return bool(field.config.get("names_a_page"))


def is_a_page_name(field: Field) -> bool:
    return field.type == "title" or field in (PATH, _PAGE_TITLE)


def _page(name: str) -> Field:
    return Field(name, "id", config={"names_a_page": True})


def _text(name: str) -> Field:
    return Field(name, "rich_text")


def _fact(name: str) -> Field:
    return Field(name, name)


def _one_of(name: str, options: frozenset[str]) -> Field:
    return Field(name, "select", config={"options": [{"name": option} for option in sorted(options)]})


def _table(name: str, *fields: Field, extras: tuple[Field, ...] = ()) -> WorkspaceTable:
    return WorkspaceTable(f"notion.{name}", name, fields, extras=extras)


PAGE = _page("page")
PATH = _text("path")
BLOCK = Field("block", "id")
TYPE = _one_of("type", BLOCK_TYPES)
_EDIT = (_fact("last_edited_time"), _fact("last_edited_by"))
_PAGE_TITLE = _text("page_title")

PAGES = _table(
    "pages",
    *(PAGE_ID, _fact("title"), PATH, _page("parent"), _page("database"), _fact("url")),
    *(CREATED, _fact("created_by"), *_EDIT),
)
BLOCKS = _table(
    "blocks",
    *(PAGE_ID, PAGE, _text("heading"), TYPE, _text("text"), Field("checked", "checkbox"), _one_of("color", COLORS)),
    *(_fact("people"), *_EDIT),
    extras=(_PAGE_TITLE,),
)
LINKS = _table("links", PAGE, BLOCK, _page("target"), _fact("url"), extras=(_PAGE_TITLE,))
COMMENTS = _table(
    "comments",
    *(PAGE_ID, PAGE, BLOCK, Field("thread", "id"), Field("author", "created_by"), _text("text"), CREATED),
    extras=(_PAGE_TITLE,),
)
WORKSPACE_TABLES = {table.id: table for table in (PAGES, LINKS, BLOCKS, COMMENTS)}


def workspace_table(name: str) -> WorkspaceTable | None:
    return WORKSPACE_TABLES.get(fold(name))

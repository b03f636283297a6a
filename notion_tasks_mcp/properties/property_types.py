"""The one table of Notion's property types. The rest of the package asks it, and keeps no list of types."""

from dataclasses import dataclass, replace
from typing import Literal, assert_never, get_args

# fmt: off
TypeName = Literal[
    "title", "rich_text", "number", "select", "multi_select", "status", "date", "people", "checkbox", "url",
    "email", "phone_number", "files", "relation", "rollup", "formula", "unique_id", "place",
    "created_time", "created_by", "last_edited_time", "last_edited_by", "verification", "button",
    "id",  # not a property: the page's own id, which queries show as a column
    "unknown",  # any type that Notion adds later
]
SelfContainedShape = Literal["string", "number", "checkbox", "place", "verification"]
"""The shapes that are made from a caller's value alone, with nothing looked up."""
Shape = Literal[
    SelfContainedShape, "text", "option", "date", "options", "people", "relation", "files",
    "timestamp", "author", "serial", "computed", "page_id", "opaque",
]
# fmt: on
Kind = Literal["text", "number", "bool", "date", "serial", "any"]


@dataclass(frozen=True, kw_only=True)
class PropertyType:
    shape: Shape
    """The form of its values in JSON, by which `values.py` reads, writes, clears and compares them."""
    kind: Kind
    """How SQL compares its values, or the items of its lists."""
    filled_by: Literal["caller", "notion", "computation", "nobody"]
    creatable: bool
    reads_back: bool
    """Whether a page object shows all of a value that was sent, and in the same form."""
    operators: tuple[str, ...]
    """The tests of Notion's filters. With none, we make no filter on it and pass a caller's on unchecked."""
    pushdown: Literal["text", "equality", "order"] | None
    """Which of SQL's comparisons Notion's filters can stand in for. With "order", Notion also sorts as SQL does."""
    grouping: tuple[str, str | None] | None
    """What a view that is grouped by it calls the type, and the unit of its groups."""
    spellings: str = ""
    """Other words that callers use for it."""
    settings: tuple[str, ...] = ()
    """What a caller may set in its definition."""
    takes_values_of: TypeName | None = None
    """Another type whose values fit it, when they are given in Notion's own shape."""
    max_length: int = 2000
    """The most characters that a value of the shape "string" holds."""

    @property
    def writable(self) -> bool:
        return self.filled_by == "caller"

    @property
    def computed(self) -> bool:
        return self.filled_by == "computation"

    @property
    def is_list(self) -> bool:
        return self.shape in ("options", "people", "relation", "files")

    @property
    def has_options(self) -> bool:
        return self.shape in ("option", "options")

    @property
    def holds_people(self) -> bool:
        return self.shape in ("people", "author")

    @property
    def holds_ids(self) -> bool:
        return self.shape == "relation" or self.holds_people

    @property
    def can_be_empty(self) -> bool:
        """Whether some rows may lack a value, and a filter can find them."""
        return self.writable and "is_empty" in self.operators


EMPTINESS = ("is_empty", "is_not_empty")
_EQUALITY = ("equals", "does_not_equal")
_MEMBERSHIP = ("contains", "does_not_contain")
_SIZES = ("greater_than", "less_than", "greater_than_or_equal_to", "less_than_or_equal_to")
_PERIODS = ("this_week", *(f"{side}_{span}" for side in ("past", "next") for span in ("week", "month", "year")))


def _entry(name: TypeName) -> PropertyType:
    """A type is written out in full, or as its differences from a close relative."""
    match name:
        case "title":
            return PropertyType(
                shape="text",
                kind="text",
                filled_by="caller",
                creatable=True,
                reads_back=True,
                operators=(*_EQUALITY, *_MEMBERSHIP, "starts_with", "ends_with", *EMPTINESS),
                pushdown="text",
                grouping=(name, "exact"),
                takes_values_of="rich_text",
            )
        case "rich_text":
            words = "text string str longtext"
            return replace(_entry("title"), grouping=("text", "exact"), spellings=words, takes_values_of="title")
        case "url":
            link = replace(_entry("title"), shape="string", takes_values_of=None)
            return replace(link, grouping=(name, "exact"), spellings="link")
        case "email":
            return replace(_entry("url"), grouping=(name, "exact"), spellings="", max_length=100)
        case "phone_number":
            return replace(_entry("email"), grouping=(name, "exact"), spellings="phone")
        case "number":
            return PropertyType(
                shape="number",
                kind="number",
                filled_by="caller",
                creatable=True,
                reads_back=True,
                operators=(*_EQUALITY, *_SIZES, *EMPTINESS),
                pushdown="order",
                grouping=(name, None),
                spellings="int integer float decimal numeric real",
                settings=("format",),
            )
        case "unique_id":
            serial = replace(_entry("number"), shape="serial", kind="serial", filled_by="notion", grouping=None)
            return replace(serial, spellings="id autoincrement", settings=("prefix",))
        case "checkbox":
            return PropertyType(
                shape="checkbox",
                kind="bool",
                filled_by="caller",
                creatable=True,
                reads_back=True,
                operators=_EQUALITY,
                pushdown="equality",
                grouping=(name, None),
                spellings="boolean bool",
            )
        case "select":
            return PropertyType(
                shape="option",
                kind="text",
                filled_by="caller",
                creatable=True,
                reads_back=True,
                operators=(*_EQUALITY, *EMPTINESS),
                pushdown="equality",
                grouping=(name, None),
                spellings="singleselect enum dropdown",
                settings=("options", "removeOptions", "renameOptions", "colors"),
                takes_values_of="status",
            )
        case "status":
            status = replace(_entry("select"), grouping=(name, "option"), spellings="", takes_values_of="select")
            return replace(status, settings=(*status.settings, "groups"))
        case "multi_select":
            tags = replace(_entry("select"), shape="options", operators=(*_MEMBERSHIP, *EMPTINESS))
            words = "tags list multi multipleselect"
            return replace(tags, grouping=(name, None), spellings=words, takes_values_of="select")
        case "date":
            return PropertyType(
                shape="date",
                kind="date",
                filled_by="caller",
                creatable=True,
                reads_back=True,
                operators=("equals", "before", "after", "on_or_before", "on_or_after", *_PERIODS, *EMPTINESS),
                pushdown="order",
                grouping=(name, "month"),
                spellings="datetime",
            )
        case "created_time":
            timestamp = replace(_entry("date"), shape="timestamp", filled_by="notion")
            return replace(timestamp, grouping=(name, "month"), spellings="created createdat")
        case "last_edited_time":
            words = "lastedited updatedat editedtime"
            return replace(_entry("created_time"), grouping=(name, "month"), spellings=words)
        case "people":
            return PropertyType(
                shape="people",
                kind="text",
                filled_by="caller",
                creatable=True,
                reads_back=False,
                operators=(*_MEMBERSHIP, *EMPTINESS),
                pushdown="equality",
                grouping=("person", None),
                spellings="person user users",
            )
        case "created_by" | "last_edited_by":
            author = replace(_entry("people"), shape="author", filled_by="notion", reads_back=True)
            return replace(author, grouping=(name, None), spellings="")
        case "relation":
            links = replace(_entry("people"), shape="relation", settings=("database", "twoWay"))
            return replace(links, grouping=(name, None), spellings="")
        case "verification":
            return replace(_entry("unknown"), shape="verification", filled_by="caller", reads_back=False)
        case "place":
            return replace(_entry("verification"), shape="place", creatable=True, spellings="location")
        case "files":
            words = "file attachment attachments media filesmedia"
            return replace(_entry("place"), shape="files", operators=EMPTINESS, spellings=words)
        case "formula":
            computed = replace(_entry("unknown"), shape="computed", kind="any", filled_by="computation", creatable=True)
            return replace(computed, operators=("string", "checkbox", "number", "date"), settings=("expression",))
        case "rollup":
            operators = ("any", "every", "none", "number", "date")
            return replace(_entry("formula"), operators=operators, settings=("relation", "property", "function"))
        case "id":
            return replace(_entry("unknown"), shape="page_id")
        case "button" | "unknown":
            return PropertyType(
                shape="opaque",
                kind="text",
                filled_by="nobody",
                creatable=False,
                reads_back=True,
                operators=(),
                pushdown=None,
                grouping=None,
            )
        case _:
            assert_never(name)


PROPERTY_TYPES: dict[TypeName, PropertyType] = {name: _entry(name) for name in get_args(TypeName)}
_NAMES: dict[str, TypeName] = {name: name for name in PROPERTY_TYPES}


def type_named(notion_type: str) -> TypeName:
    return _NAMES.get(notion_type, "unknown")


def traits_of(notion_type: str) -> PropertyType:
    return PROPERTY_TYPES[type_named(notion_type)]

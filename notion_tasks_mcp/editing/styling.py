"""The `style` edit: changing how blocks and text look, in place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, MEDIA, Block
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import Json, RichText, Span, merged
from notion_tasks_mcp.document.wire import WRITABLE_PROPS
from notion_tasks_mcp.editing.columns import set_widths
from notion_tasks_mcp.editing.finding import Hit, by_text
from notion_tasks_mcp.editing.places import Place, places
from notion_tasks_mcp.editing.text import mapped
from notion_tasks_mcp.errors import InvalidInput

# For each of Notion's settings: the caller's word for it, and the blocks that have it.
_SETTINGS = {
    "icon": ("icon", ("callout",)),
    "language": ("language", ("code",)),
    "url": ("url", ("bookmark", "embed", *MEDIA)),
    "has_column_header": ("headerRow", ("table",)),
    "has_row_header": ("headerColumn", ("table",)),
}


@dataclass(frozen=True)
class Style:
    color: str | None = None
    marks: Json = field(default_factory=dict)
    """New values for the fields of a `Span`."""
    settings: Json = field(default_factory=dict)
    """New values for a block's `props`. A false one clears it."""
    ratios: tuple[float, ...] = ()

    @property
    def text_marks(self) -> Json:
        """For text that is styled apart from its block, which then takes the colour too."""
        return ({"color": self.color} if self.color else {}) | self.marks


def style_blocks(targets: Sequence[Place], style: Style, *, chosen_by: str | None = None) -> None:
    """Where a colour chose the targets, and only some text of a block has it, only that text is styled."""
    has_styled = False
    for place in targets:
        block = place.block
        if chosen_by and chosen_by != "default":
            for_colored = style.text_marks
            block.set_texts([_marked(text, for_colored, only=chosen_by) for text in block.texts()])
        if chosen_by is None or block.props.get("color", "default") == chosen_by:
            has_styled |= _style_block(block, style)
        else:
            has_styled = True
    if style.text_marks and not has_styled:
        raise InvalidInput(f"There is no text or colour to style in {name_of(targets[0].block)}.")
    apply_settings(targets, style)


def style_text(hits: Sequence[Hit], style: Style) -> None:
    for group in by_text(hits):
        first = group[0]
        first.set_text(mapped(first.text, [hit.span for hit in group], lambda text: _marked(text, style.text_marks)))


def apply_settings(targets: Sequence[Place], style: Style) -> None:
    """A setting goes to the target, or to the nearest block around it that has such a setting."""
    for key, value in style.settings.items():
        word, types = _SETTINGS[key]
        for place in _owners(targets, word, types):
            props = place.block.props
            if key == "url":
                for source in ("hosted", "upload", "path"):
                    props.pop(source, None)
            if value:
                props[key] = value
            else:
                props.pop(key, None)
    if len(style.ratios) > 1:
        for place in _owners(targets, "a list of ratios", ("column_list",)):
            set_widths(place.block.children, style.ratios)
    elif style.ratios:
        for place in _owners(targets, "ratio", ("column",)):
            set_widths(place.siblings, _with_share(place, style.ratios[0]))


def _with_share(column: Place, ratio: float) -> list[float]:
    """The widths of a row of columns in which one has this share or percentage, and the others divide the rest."""
    share = ratio if ratio < 1 else ratio / 100
    if share >= 1:
        raise InvalidInput("A column's ratio is a share between 0 and 1, or a percentage.")
    widths = [block.props.get("width_ratio", 1 / len(column.siblings)) for block in column.siblings]
    others = sum(widths) - widths[column.index]
    return [share if index == column.index else (1 - share) * width / others for index, width in enumerate(widths)]


def _owners(targets: Iterable[Place], word: str, types: tuple[str, ...]) -> list[Place]:
    found: dict[int, Place] = {}
    for target in targets:
        is_tab_label = word == "icon" and target.parent is not None and target.parent.type == "tab"
        if owner := target if is_tab_label else target.nearest(*types):
            found.setdefault(id(owner.block), owner)
    if not found:
        kinds = ", ".join(kind.replace("_", " ") for kind in types)
        raise InvalidInput(f"The target is not, and is not in, a block that takes {word}: {kinds}.")
    return list(found.values())


def _style_block(block: Block, style: Style) -> bool:
    """Returns whether there was anything to style."""
    takes_color = "color" in WRITABLE_PROPS.get(block.type, ())
    if style.color and takes_color:
        block.props.pop("color", None)
        if style.color != "default":
            block.props["color"] = style.color
    marks = style.marks if takes_color else style.text_marks
    # A table, a column or a callout without text of its own stands for the text inside it.
    inside = [block] if any(block.texts()) else [place.block for place in places([block]) if not place.mirror]
    worded = [inner for inner in inside if inner.type in CREATABLE_TYPES and any(inner.texts())]
    for inner in worded if marks else ():
        inner.map_texts(lambda text: _marked(text, marks))
    return takes_color or bool(worded)


def _marked(text: RichText, marks: Json, only: str | None = None) -> RichText:
    """With `only`, just the text of that colour."""
    return merged(_marked_span(span, marks) if only in (None, span.color) else span for span in text)


def _marked_span(span: Span, marks: Json) -> Span:
    marked = replace(span, **marks)
    return marked if span.is_text else replace(marked, link=span.link)

"""The `turnInto` and `wrap` edits: the same content in another form."""

from collections.abc import Sequence
from dataclasses import replace

from notion_tasks_mcp.document.blocks import HEADINGS, MEDIA, SUBPAGES, TEXT_TYPES, Block
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.editing.kinds import Kind
from notion_tasks_mcp.editing.places import Place, Stretch
from notion_tasks_mcp.editing.targets import Target
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.markdown import parse_inline

_WORDED = TEXT_TYPES - {"template"}
_LINKED = ("bookmark", "embed", *MEDIA)
_USUAL_HEADING = "heading_2"
_LOST_SETTINGS = {"icon": "Only a callout has an icon", "checked": "Only a to-do has a tick"}


def turn_into(target: Target, kind: Kind, notes: list[str]) -> list[Block]:
    """Returns the blocks that were turned. Each carries its old id, by which later edits of the call may name it."""
    place, whole = target.place, target.whole()
    if target.is_section and target.last:
        raise InvalidInput("turnInto takes one section, or several as a list. For a run of blocks, start with block.")
    has_a_body = target.is_section or target.last is not None
    is_folded = kind.is_toggle_heading or (has_a_body and kind.types == ("toggle",))
    is_a_run_of_headings = target.last is not None and all(block.heading_level for block in whole.blocks)
    if is_folded and place.block.heading_level and not is_a_run_of_headings:
        _fold(place, kind, whole if target.last else without_footer(place.section(), notes))
        return [place.block]
    if target.is_section and kind.types[0] not in HEADINGS:
        raise InvalidInput(
            "A section turns into a toggle or another level of heading. Add kind and all:true to turn the blocks "
            "in it, use block for its heading alone, or use wrap."
        )
    stretch = place.alone() if target.is_section else whole
    turned = stretch.blocks
    stretch.become([new for block in turned for new in _turned(block, kind, notes)])
    return turned


def without_footer(section: Stretch, notes: list[str]) -> Stretch:
    """By headings alone, a section would take in a divider and all that follows, and any subpages at its end."""
    blocks = section.blocks
    end = next((index for index, block in enumerate(blocks) if block.type == "divider"), len(blocks))
    has_other_content = any(block.type not in SUBPAGES for block in blocks[1:end])
    while has_other_content and blocks[end - 1].type in SUBPAGES:
        end -= 1
    if end < len(blocks):
        notes.append(
            f'"{shorten(blocks[0].words, 30)}" was taken to end before the {name_of(blocks[end])}. '
            "block with through names any other run."
        )
    return replace(section, stop=section.start + end)


def _fold(heading: Place, kind: Kind, section: Stretch) -> None:
    block, body = heading.block, replace(section, start=section.start + 1)
    block.children = [*block.children, *body.blocks]
    body.become([])
    if not block.takes_children:
        block.props["is_toggleable"] = True
    if kind.is_toggle_heading:
        block.type = _type_for(block, kind)


def _type_for(block: Block, kind: Kind) -> str:
    if block.type in kind.types:
        return block.type
    return _USUAL_HEADING if kind.types == HEADINGS else kind.types[0]


def _turned(block: Block, kind: Kind, notes: list[str]) -> list[Block]:
    """The block itself, changed, and after it whatever its new type cannot hold."""
    new_type = _type_for(block, kind)
    if block.type in _LINKED and new_type in _LINKED and "url" in block.props:
        if new_type != block.type:
            block.type, block.props = new_type, {"url": block.props["url"]}
        return [block]
    if block.type not in _WORDED or new_type not in _WORDED:
        raise InvalidInput(
            f'{name_of(block).capitalize()} cannot turn into "{shorten(kind.name, 30)}". Text, headings, list items, '
            "toggles, quotes, callouts and code turn into one another, as do bookmarks, embeds and linked media. "
            "wrap puts blocks in a toggle, a callout or columns."
        )
    changes_level = bool(block.heading_level) and new_type in HEADINGS and new_type != block.type
    is_toggle_heading = kind.is_toggle_heading or (changes_level and block.takes_children)
    following: list[Block] = []
    if new_type != block.type:
        notes += [f"{why}, so it was dropped." for key, why in _LOST_SETTINGS.items() if key in block.props]
        if block.caption:
            following.append(Block("paragraph", block.caption))
        has_color = "color" in block.props and new_type != "code"
        block.type, block.caption = new_type, ()
        block.props = {"color": block.props["color"]} if has_color else {}
        if new_type == "code":
            block.props["language"] = "plain text"
    block.props.pop("is_toggleable", None)
    if is_toggle_heading:
        block.props["is_toggleable"] = True
    if not block.takes_children:
        following += block.children
        block.children = []
    return [block, *following]


def wrapper_for(parts: Sequence[list[Block]], kind: Kind, title: str) -> Block:
    """A block that holds the parts: each in a column of its own, or all in a row."""
    if kind.types[0] in ("column_list", "column"):
        if len(parts) < 2 or title:
            raise InvalidInput('Columns take two targets or more, as in section:["A","B"], and no markdown.')
        return Block("column_list", children=[Block("column", children=part) for part in parts])
    wrapper = Block(_USUAL_HEADING if kind.types == HEADINGS else kind.types[0], parse_inline(title.strip()))
    if kind.is_toggle_heading:
        wrapper.props["is_toggleable"] = True
    if wrapper.type not in _WORDED or not wrapper.takes_children:
        raise InvalidInput(f'wrap goes into a toggle, a toggle h2, a callout, a quote or columns, not "{kind.name}".')
    wrapper.children = [block for part in parts for block in part]
    return wrapper


def put_in_place_of(sources: Sequence[Stretch], wrapper: Block) -> None:
    """The sources are in reading order, and the wrapper stands where the first did."""
    for source in reversed(sources[1:]):
        source.become([])
    sources[0].become([wrapper])

"""Recognising a page's own export when it is written back.

An export turns files, subpages, mentions and links to exported pages into relative links, and puts the icon and cover
in the front matter. Read as ordinary markdown, those would replace the things that they stand for with text.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from notion_tasks_mcp.document.blocks import SUBPAGES, Block, short_ref, walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import Json, RichText, Span, merged, plain
from notion_tasks_mcp.document.wire import hosted_url
from notion_tasks_mcp.editing.alignment import best_in_order
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.page_files import attachment_name, picture_address
from notion_tasks_mcp.folders.relative_links import can_be_relative, target_of
from notion_tasks_mcp.local.bundle import FileNames
from notion_tasks_mcp.markdown import Parsed, parse_markdown, to_markdown
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.properties.values import as_list

# An export percent-encodes its paths, and puts each in a folder unless it names another markdown file or a table.
_PATH = r"[\w.%~-]+(?:/[\w.%~-]+)+|[\w.%~-]+\.(?:md|markdown|txt|csv)"
_RELATIVE_LINK = re.compile(rf"\]\(((?:{_PATH})(?:#[\w%-]+)?)\)", re.ASCII)
_NAMESAKE_NUMBER = re.compile(r" \(\d+\)(?=(\.\w+)?\Z)")
_ANY_TARGET = "https://exported.invalid/"


@dataclass(frozen=True)
class _Linking:
    """A block of the markdown that holds a relative link."""

    block: Block
    form: str
    """Its markdown, with every relative link made the same."""
    path: PurePosixPath
    is_lone_link: bool


@dataclass(frozen=True)
class Recognised:
    """A block of the markdown, and the block of the page that it is the export of."""

    written: Block
    original: Block

    def restore(self) -> None:
        if self.original.type in SUBPAGES or "hosted" in self.original.props:
            self.written.ref = short_ref(str(self.original.id))
        self.written.type, self.written.props = self.original.type, dict(self.original.props)
        self.written.set_texts(self.original.texts())


def has_relative_links(markdown: str) -> bool:
    return _RELATIVE_LINK.search(markdown) is not None


def recognised_blocks(
    markdown: str, parsed: Parsed, present: Sequence[Block], parse: Callable[[str], Parsed]
) -> list[Recognised]:
    """The blocks of `parsed` that read just as the export of a present block does.

    `parse` is what made `parsed` of the markdown.
    If that accounts for every relative link, `parsed` loses its warnings about them.
    """
    # The reader drops a relative link, so the text is read again with each one under a made-up host.
    origin = f"https://{uuid4().hex}.invalid/"
    with_links = parse(_RELATIVE_LINK.sub(rf"]({origin}\1)", markdown))
    blocks, twins = list(walk(parsed.blocks)), list(walk(with_links.blocks))
    if len(blocks) != len(twins):
        return []
    linking = list(filter(None, (_linking(block, twin, origin) for block, twin in zip(blocks, twins, strict=True))))
    exported = _exported_forms(present, blocks)
    _require_told_apart(linking, exported)

    def likeness(i: int, j: int) -> float:
        return _likeness(*exported[i], linking[j])

    pairs = best_in_order(len(exported), len(linking), likeness)
    if len(pairs) == len(linking):
        parsed.warnings = [warning.replace(origin, "") for warning in with_links.warnings]
    return [Recognised(linking[j].block, exported[i][0]) for i, j in pairs]


def without_own_files(page: Page, front_matter: Mapping[str, Any], shown: Mapping[str, Any]) -> dict[str, Any]:
    """The front matter without an icon, a cover or a list of files that only says what the page has."""
    values = dict(front_matter)
    for key in ("icon", "cover"):
        picture = page.picture(key)
        if picture and key in values and key not in shown and _names(values[key], picture, picture_address(picture)):
            del values[key]
    for name, files in page.bodies("files").items():
        given = as_list(values.get(name))
        if given and len(given) == len(files) and all(map(_names, given, files, shown.get(name, ()))):
            del values[name]
    return values


def is_saved_as(path: PurePosixPath, name: str) -> bool:
    """Whether an export may have given that path to a file of that name."""
    first = FileNames().file(path.parent, name).name
    return path.name == first or _NAMESAKE_NUMBER.sub("", path.name) == first


def _names(given: object, file: Json, as_shown: object) -> bool:
    url = hosted_url(file)
    if url and isinstance(given, str) and "://" not in given:
        return given == as_shown or is_saved_as(PurePosixPath(given), attachment_name(file.get("name"), url))
    return given == as_shown


def _linking(block: Block, twin: Block, origin: str) -> _Linking | None:
    spans = [span for text in twin.texts() for span in text]
    targets = [twin.props.get("url"), *(span.link for span in spans)]
    path = next((target.removeprefix(origin) for target in targets if target and target.startswith(origin)), None)
    if path is None:
        return None
    is_lone_link = twin.type == "paragraph" and len(spans) == 1 and not twin.children
    return _Linking(block, _form(twin.alone(), origin), PurePosixPath(unquote(path)), is_lone_link)


def _form(block: Block, origin: str) -> str:
    def alike(span: Span) -> Span:
        if span.link and span.link.startswith(origin):
            return replace(span, link=_ANY_TARGET)
        return replace(span, text=span.text.replace(origin, ""))

    block.map_texts(lambda text: merged(map(alike, text)))
    if block.props.get("url", "").startswith(origin):
        block.props["url"] = _ANY_TARGET
    return to_markdown([block])


def _exported_forms(present: Sequence[Block], written: Sequence[Block]) -> list[tuple[Block, str]]:
    """The present blocks that an export may have turned into links, each as it would then be read.

    An export links all that points at one target or none of it, so what the markdown still names was not linked.
    """
    references = {block.ref for block in written}
    still_named = {_target(block) for block in written if block.type == "link_to_page"}
    still_named |= {target for block in written for text in block.texts() for target in _linkable_targets(text)}

    def linked(text: RichText) -> RichText:
        return tuple(replace(s, mention=None, link=_ANY_TARGET) if is_linked(text, s) else s for s in text)

    def is_linked(text: RichText, span: Span) -> bool:
        target = target_of(span)
        return target is not None and target.id not in still_named and can_be_relative(text, span)

    forms = []
    for block in walk(present):
        exported = block.alone()
        exported.map_texts(linked)
        has_own_file = block.type in SUBPAGES or "hosted" in block.props
        if has_own_file and short_ref(str(block.id)) not in references:
            markdown = to_markdown([exported], link=lambda _: "exported/file")
            forms.append((block, _form_once_read(markdown.replace("](exported/file)", f"]({_ANY_TARGET})"))))
        elif block.type == "link_to_page" and _target(block) not in still_named:
            forms.append((block, ""))
        elif any(is_linked(text, span) for text in block.texts() for span in text):
            form = _form(exported, _ANY_TARGET)
            forms.append((block, _form_once_read(form) if has_own_file else form))
    return forms


def _linkable_targets(text: RichText) -> list[str]:
    return [target.id for span in text if can_be_relative(text, span) and (target := target_of(span))]


def _form_once_read(markdown: str) -> str:
    return _form(parse_markdown(markdown).blocks[0], _ANY_TARGET)


def _target(block: Block) -> str | None:
    return block.props.get("page_id") or block.props.get("database_id")


def _likeness(original: Block, form: str, written: _Linking) -> float:
    if original.type == "link_to_page":  # it is exported under its target's file name, which the block does not hold
        return 1 if written.is_lone_link and plain(written.block.text) == written.path.stem else 0
    if original.type in SUBPAGES and not original.words:
        return 2 if written.is_lone_link and plain(written.block.text) == written.path.name else 0
    if form != written.form:
        return 0
    is_known_by_its_path = original.type == "image" and "hosted" in original.props and not written.block.ref
    return 0 if is_known_by_its_path and not is_saved_as(written.path, _file_name(original)) else 2


def _file_name(block: Block) -> str:
    return attachment_name(block.props.get("name"), block.file_url or "")


def _require_told_apart(linking: Sequence[_Linking], exported: Sequence[tuple[Block, str]]) -> None:
    """Of several files or subpages that read alike, only their order says which is which."""
    written = Counter(each.form for each in linking)
    present = Counter(form for _, form in exported)
    names = Counter(_file_name(block) for block, _ in exported if "hosted" in block.props)
    for block, form in exported:
        has_namesake = block.type in SUBPAGES or ("hosted" in block.props and names[_file_name(block)] > 1)
        if has_namesake and 0 < written[form] < present[form]:
            raise InvalidInput(
                f"The markdown links to only some of the blocks that an export shows just as it does {name_of(block)}, "
                "so it does not say which to remove. Edit the text of getPage instead."
            )

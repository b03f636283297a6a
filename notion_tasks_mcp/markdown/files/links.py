"""Links to other files, which stay in a span's `link` until whoever knows those files resolves them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import Mention, RichText, Span, is_writable_link, merged

_NO_ADDRESS = r"(?!\([^\s()\[./#:]{0,200}+[./#:])"  # `[[1]](https://…)` is a link, and `[[Leek]](young)` a remark
WIKILINK = re.compile(
    rf"(?P<wiki_embed>!?)\[\[(?P<wiki_inside>(?:[^\[\]\n]|\[[^\[\]\n]*+\]){{1,500}}+)\]\]{_NO_ADDRESS}"
)


@dataclass(frozen=True)
class FileLink:
    written: str
    """The target as the file has it, for a receipt: `../beds.md#north`, or `[[Beds#North]]`."""
    path: str
    """Decoded, and without its query. Empty for a place in the same file. A wikilink's often has no extension."""
    anchor: str = ""
    is_wikilink: bool = False
    """Its path may be just the name of a file, in any folder."""
    label: str | None = None
    """A wikilink's own label. Without one it shows its target's name, as a mention does."""

    @property
    def may_be_mention(self) -> bool:
        return self.is_wikilink and self.label is None and not self.anchor

    @property
    def name(self) -> str:
        """The title of the note that it names."""
        return self.path.rpartition("/")[2].removesuffix(".md")

    @property
    def shown(self) -> str:
        """The text of a wikilink."""
        return self.label or " > ".join(filter(None, (self.path, *self.anchor.split("#"))))


Resolver = Callable[[FileLink], Mention | str | None]
"""Gives a link's page as a mention, or its URL, or None if it leads nowhere."""


def file_link(target: str | None) -> FileLink | None:
    """What a span's `link` stands for, unless it is an address on the web. It also reads `[[Note]]` in front matter."""
    if not target or is_writable_link(target):
        return None
    if wikilink := WIKILINK.fullmatch(target):
        place, bar, label = wikilink["wiki_inside"].replace("\\|", "|").partition("|")
        path, _, anchor = place.partition("#")
        return FileLink(target, path.strip(), anchor.strip(), is_wikilink=True, label=label.strip() if bar else None)
    place, _, anchor = target.partition("#")
    return FileLink(unquote(target), unquote(place.partition("?")[0]), unquote(anchor))


def file_links(blocks: Iterable[Block]) -> Iterator[FileLink]:
    spans = (span for block in walk(blocks) for text in block.texts() for span in text)
    return filter(None, (file_link(span.link) for span in spans))


def resolve_links(blocks: Iterable[Block], resolver: Resolver) -> list[FileLink]:
    """Points each link to a file where the resolver says. Returns those that lead nowhere, which become text."""
    broken: dict[FileLink, None] = {}

    def resolved(span: Span) -> Span:
        if not (link := file_link(span.link)):
            return span
        target = resolver(link)
        if isinstance(target, Mention):
            return replace(span, link=None, mention=target)
        if target is None:
            broken[link] = None
        return replace(span, link=target)

    def with_links(text: RichText) -> RichText:
        return merged(map(resolved, text)) if any(span.link for span in text) else text

    for block in walk(blocks):
        block.map_texts(with_links)
    return list(broken)


def wikilinks_in(value: object) -> list[FileLink]:
    """The links of a value in front matter that is nothing but wikilinks: one, a list, or several in one string."""
    texts = [str(item) for item in (value if isinstance(value, list) else [value])]
    if any(WIKILINK.sub("", text).strip(" ,;") for text in texts):
        return []
    return list(filter(None, (file_link(found[0]) for text in texts for found in WIKILINK.finditer(text))))

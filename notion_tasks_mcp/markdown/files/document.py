"""The result of reading a file."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.markdown.parsed import Parsed

_NOT_ALPHANUMERIC = re.compile(r"[\W_]++")


@dataclass
class DocumentFile(Parsed):
    """Links to other files are still in the blocks (see `links`), and so are the `path`s of local media."""

    anchors: dict[str, Block] = field(default_factory=dict)
    """The blocks that the file names itself: by `{#id}`, `^id` (the key keeps its caret), or an `id` in HTML."""
    lines: list[range] = field(default_factory=list)
    """For each of `blocks` as they were read, its lines in the file, counted from 0. Empty for HTML.

    Blocks that share a line, such as a paragraph and the image taken out of it, have the same range.
    """
    body_line: int = 0
    """The first line after the front matter."""
    problems: list[tuple[str, str]] = field(default_factory=list)
    """Every case behind `warnings`, which name only the first few."""

    def block_at(self, anchor: str) -> Block | None:
        """The block that a link's `#anchor` means: one named so, or a heading by its text or by any site's slug."""
        innermost = anchor.rpartition("#")[2]  # Obsidian names a heading under another as `Beds#North`
        block_id = parse_id(anchor) or ""  # Notion's export leaves the dashes out of some links to its blocks
        return self.anchors.get(anchor) or self.anchors.get(block_id) or self._headings.get(_squashed(innermost))

    @cached_property
    def _headings(self) -> dict[str, Block]:
        """Sites differ in what they do with punctuation, so it is ignored. All of them number repeats from 1."""
        firsts: dict[str, Block] = {}
        repeats: dict[str, Block] = {}
        seen: Counter[str] = Counter()
        for heading in (block for block in walk(self.blocks) if block.heading_level):
            slug = _squashed(heading.words)
            if seen[slug]:
                repeats[f"{slug}{seen[slug]}"] = heading
            firsts.setdefault(slug, heading)
            seen[slug] += 1
        return {slug: heading for slug, heading in (repeats | firsts).items() if slug}


def _squashed(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", fold(text))

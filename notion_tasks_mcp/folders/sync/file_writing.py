"""The new content of one file. Whatever is proposed is read back, and counts only if it says what the merge does."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from anyio.to_thread import run_sync

from notion_tasks_mcp.document.blocks import Block, block_count
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import fold, rich
from notion_tasks_mcp.editing.alignment import equal_in_order
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.outline import Entry
from notion_tasks_mcp.folders.sync.comparing import title_heading, top_titles_of
from notion_tasks_mcp.folders.sync.documents import FileText
from notion_tasks_mcp.folders.sync.file_bytes import saved_like
from notion_tasks_mcp.folders.sync.nodes import Node, nodes_of
from notion_tasks_mcp.folders.sync.site import Site
from notion_tasks_mcp.folders.sync.splicing import Effort, Piece, Run, Splice
from notion_tasks_mcp.folders.sync.verdicts import Verdict
from notion_tasks_mcp.markdown.files.links import FileLink
from notion_tasks_mcp.notion.workload import computed

_TITLE_ENTRY = re.compile(
    r"""^(?P<key>["']?title["']?[ \t]*:)(?P<gap>[ \t]*)
    (?:(?P<quoted>"(?:\\.|[^"\\])*"|'(?:''|[^'])*')|.*?)
    (?P<comment>[ \t]+\#.*|)$
    (?:\n+[ \t]+[^\#\s].*)*  # the further lines of a long title""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_BARE_IN_YAML = re.compile(r"[^\W\d_][\w .,()/+&-]*")
_CONSTANTS_OF_YAML = ("true", "false", "yes", "no", "on", "off", "null")


class _Titling(Enum):
    """How the file comes to have its title."""

    AS_BEFORE = auto()
    NEW_HEADING = auto()
    FRONT_MATTER = auto()


@dataclass(frozen=True)
class Written:
    data: bytes
    nodes: list[Node]
    """As they read back."""
    is_reformatted: bool
    """A block that the file had is written anew, in our markdown."""


@dataclass(frozen=True)
class FileWriter:
    site: Site
    verdict: Verdict
    entry: Entry
    """Where the file will be."""
    old: FileText
    source: str
    """The old text, with its links already right for that place."""
    broken: Sequence[FileLink]
    """The links that led nowhere. If a new file mends one, that is for the next sync to find."""

    async def write(self, pieces: list[Piece]) -> Written:
        """Raises `InvalidInput` if the file cannot be made to say that."""
        wanted = nodes_of([piece.block for piece in pieces], "file", self.site.marker)
        misfit: Block | None = None
        for titling in self._titlings():
            outcome = await self._attempt(titling, pieces, wanted)
            if isinstance(outcome, Written):
                return outcome
            misfit = misfit or outcome
        what = f"the {name_of(misfit)}" if misfit else "its title"
        why = "" if self.old.decoded.is_unicode else f" in {self.old.decoded.encoding}; save it as UTF-8"
        raise InvalidInput(f"{what} cannot be written to the file{why}")

    def _titlings(self) -> Iterator[_Titling]:
        is_new = not self.old.data
        if not is_new or self.site.tree.is_vault:  # Obsidian shows the name of a file as its title
            yield _Titling.AS_BEFORE
        if self.verdict.body.heading is None:
            yield _Titling.NEW_HEADING
        yield _Titling.FRONT_MATTER

    async def _attempt(self, titling: _Titling, pieces: list[Piece], wanted: list[Node]) -> Written | Block | None:
        """If it fails: the block at fault, or None if the title is."""
        splice = self._splice(titling, pieces)
        runs = {id(piece): run for run in splice.runs for piece in run.pieces}
        size = block_count(piece.block for piece in pieces)
        while True:
            text = self._with_front_matter(await computed(size, splice.text), titling)
            data = await computed(size, saved_like, self.old.data, self.old.decoded.encoding, text)
            nodes = await self._read_back(data)
            if nodes is None:
                return None
            same = equal_in_order([node.whole_common for node in wanted], [node.whole_common for node in nodes])
            found = {index for index, _ in same}
            misfits = [piece for index, piece in enumerate(pieces) if index not in found]
            has_extra_blocks = len(nodes) > len(wanted) and not misfits
            suspects = splice.runs if has_extra_blocks else [runs[id(piece)] for piece in misfits]
            if not _try_harder(suspects, only_changed=has_extra_blocks):
                break
        if not _has_same_words(wanted, nodes):
            return next((piece.block for piece in (*misfits, *pieces)), None)
        return Written(data, nodes, any(run.lines and run.effort is Effort.REWRITE for run in splice.runs))

    def _splice(self, titling: _Titling, pieces: list[Piece]) -> Splice:
        body, new = self.verdict.body, list(pieces)
        old = [Piece(node.block, body.lines[node]) for node in body.nodes]
        title = Block("heading_1", rich(self.verdict.title))
        if body.heading:
            lines = self.old.lines[id(body.heading)]
            is_changed = self.verdict.changes_title("file")
            _insert_by_line(old, Piece(body.heading, lines))
            _insert_by_line(new, Piece(title if is_changed else body.heading, lines, is_changed))
        elif titling is _Titling.NEW_HEADING:
            new.insert(0, Piece(title, None))
        render = partial(self.site.markdown, self.entry.path)
        return Splice(self.source, self.old.page.document.body_line, old, new, render)

    def _with_front_matter(self, text: str, titling: _Titling) -> str:
        document, title = self.old.page.document, self.verdict.title
        has_title = any(fold(key) == "title" for key in document.front_matter)
        if has_title and self.verdict.changes_title("file"):
            return _TITLE_ENTRY.sub(partial(_retitled, title), text, count=1)
        if has_title or titling is not _Titling.FRONT_MATTER:
            return text
        line = f"title: {_in_yaml(title, is_quoted=False)}\n"
        return (
            re.sub(r"---[ \t]*\n", lambda found: found[0] + line, text, count=1)
            if document.body_line
            else f"---\n{line}---\n\n{text}"
        )

    async def _read_back(self, data: bytes) -> list[Node] | None:
        """None if it has the wrong title."""
        text = await run_sync(FileText.of, data, self.entry, self.site.tree)
        top_titles = top_titles_of(self.verdict.pair)
        if top_titles is None and text.title != self.verdict.title:
            return None
        body = await self.site.body(self.entry.path, text, title_heading(text, top_titles), self.broken)
        body.set_aside(self.verdict.body.subpage_lines)
        return body.nodes


def _try_harder(runs: Sequence[Run], *, only_changed: bool) -> bool:
    """A block that was to stay as it is may only be the victim of a neighbour, so it is touched last."""
    chosen = [run for run in runs if run.effort is Effort.PATCH]
    if not (chosen or only_changed):
        chosen = [run for run in runs if run.effort is Effort.KEEP]
    for run in chosen:
        run.effort = Effort.REWRITE
    return bool(chosen)


def _has_same_words(wanted: Sequence[Node], found: Sequence[Node]) -> bool:
    """What markdown cannot tell apart is no reason to leave a file out of date."""
    return len(wanted) == len(found) and all(
        (first.common == second.common or first.block.words.split() == second.block.words.split())
        and _has_same_words(first.children, second.children)
        for first, second in zip(wanted, found, strict=True)
    )


def _insert_by_line(pieces: list[Piece], heading: Piece) -> None:
    """After any logo that stands above it."""
    assert heading.lines
    above = [index for index, piece in enumerate(pieces) if piece.lines and piece.lines.start < heading.lines.start]
    pieces.insert(above[-1] + 1 if above else 0, heading)


def _retitled(title: str, entry: re.Match[str]) -> str:
    return entry["key"] + (entry["gap"] or " ") + _in_yaml(title, is_quoted=bool(entry["quoted"])) + entry["comment"]


def _in_yaml(title: str, *, is_quoted: bool) -> str:
    is_bare = not is_quoted and _BARE_IN_YAML.fullmatch(title) and title.lower() not in _CONSTANTS_OF_YAML
    return title if is_bare else json.dumps(title, ensure_ascii=False)

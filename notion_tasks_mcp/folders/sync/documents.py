"""The folder side of a sync: its files, read into titles and blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.folders.outline import Entry
from notion_tasks_mcp.folders.reading import MAX_DOCUMENT_BYTES, FilePage, parse_entry, titled
from notion_tasks_mcp.folders.sync.page_tree import tidy_title
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.markdown.files.references import detach_references
from notion_tasks_mcp.text.decoding import Decoded, decode_text


@dataclass(frozen=True)
class FileText:
    """One version of a file. A folder that has no file of its own has an empty one."""

    data: bytes
    decoded: Decoded
    page: FilePage
    """Its links to other files are not yet resolved."""
    lines: dict[int, range] = field(default_factory=dict)
    """By the `id()` of each top-level block. HTML has none."""

    @classmethod
    def of(cls, data: bytes, entry: Entry, tree: FileTree) -> "FileText":
        """Raises `InvalidInput` if it is no text, or is past the limits of one page. It blocks."""
        decoded = decode_text(data)
        document = parse_entry(tree, entry, decoded.text)
        blocks: list[Block] = []
        lines: dict[int, range] = {}
        for index, block in enumerate(document.blocks):
            document.warnings += detach_references(parts := [block])
            blocks += parts
            lines |= dict.fromkeys(map(id, parts), document.lines[index]) if document.lines else {}
        document.blocks = blocks
        return cls(data, decoded, titled(entry, document, dict(document.front_matter), is_vault=tree.is_vault), lines)

    @classmethod
    def empty(cls, entry: Entry) -> "FileText":
        return cls(b"", Decoded("", "utf-8"), FilePage(entry.path, entry.name))

    @property
    def title(self) -> str:
        return tidy_title(self.page.title)


@dataclass(eq=False)
class Document:
    """A file, a folder, or a file together with the folder of its subpages."""

    entry: Entry
    parent: "Document | None"
    text: FileText
    problem: str | None = None
    children: list["Document"] = field(default_factory=list)

    @property
    def path(self) -> PurePosixPath:
        return self.entry.path

    @property
    def title(self) -> str:
        return self.text.title

    def walk(self) -> Iterator["Document"]:
        yield self
        for child in self.children:
            yield from child.walk()


def read_documents(tree: FileTree, entry: Entry, parent: Document | None = None) -> Document:
    """A file that cannot be read stays in the outline, so that it is not taken for a deleted one. It blocks."""
    document = Document(entry, parent, FileText.empty(entry))
    if entry.file:
        try:
            document.text = FileText.of(tree.read(entry.file, MAX_DOCUMENT_BYTES), entry, tree)
        except (InvalidInput, NotAllowed) as error:
            document.problem = str(error).partition(" Unless")[0].rstrip(".")
    document.children = [read_documents(tree, child, document) for child in entry.children]
    return document

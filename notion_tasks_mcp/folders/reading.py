"""One entry of an outline as a page: its title, its body and its front matter."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.document.blocks import MEDIA, Block, walk
from notion_tasks_mcp.document.fitting import fitted, fitted_field
from notion_tasks_mcp.document.richtext import fold, rich
from notion_tasks_mcp.folders.file_names import notion_id
from notion_tasks_mcp.folders.outline import Entry
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.row_lines import RowLines
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.markdown import DocumentFile, parse_file
from notion_tasks_mcp.markdown.files.references import detach_references
from notion_tasks_mcp.text.decoding import decode_text

MAX_DOCUMENT_BYTES = 20 * 2**20


@dataclass(eq=False)
class FilePage:
    path: PurePosixPath
    """Of its entry. Its links are relative to this."""
    title: str
    blocks: list[Block] = field(default_factory=list)
    """Without the heading that is its title."""
    values: dict[str, Any] = field(default_factory=dict)
    """The front matter, without the title."""
    document: DocumentFile = field(default_factory=lambda: DocumentFile([]))
    """The file as it was read, which knows the anchors."""
    heading: Block | None = None
    """The block of `document` that only says the title."""
    id: str = field(default_factory=placeholder)


def read_page(
    tree: FileTree, entry: Entry, problems: Problems, row_lines: RowLines | None = None, *, keeps_synced: bool = False
) -> FilePage:
    """Raises `InvalidInput` for a file that is no text, or is past the limits of one page. It blocks.

    With `keeps_synced`, synced blocks still have their `ref`, and the caller must detach them.
    """
    if entry.file is None:
        return FilePage(entry.path, entry.name)
    decoded = decode_text(tree.read(entry.file, MAX_DOCUMENT_BYTES))
    values, text = row_lines.split(decoded.text) if row_lines else ({}, decoded.text)
    document = parse_entry(tree, entry, text)
    synced = {block.ref for block in walk(document.blocks) if block.ref and block.type == "synced_block"}
    notes = detach_references(document.blocks, synced if keeps_synced else ())
    page = titled(entry, document, document.front_matter | values, is_vault=tree.is_vault)
    # What no request can hold is found now, when it costs only this file.
    fitted(page.blocks, [])
    fitted_field(rich(page.title), [])
    if decoded.notes:
        problems.add("Not in UTF-8; if the letters look wrong, save it so", entry.file, f"read as {decoded.encoding}")
    for kind, case in document.problems:
        problems.add(kind, entry.file, case)
    problems.add_notes(notes, entry.file)
    return page


def parse_entry(tree: FileTree, entry: Entry, text: str) -> DocumentFile:
    keeps_newlines = tree.is_vault or notion_id(entry.path.stem) is not None
    return parse_file(text, entry.path.name, keeps_newlines=keeps_newlines)


def titled(entry: Entry, document: DocumentFile, values: dict[str, Any], *, is_vault: bool) -> FilePage:
    key = next((key for key in values if fold(key) == "title" and isinstance(values[key], str | int | float)), None)
    stated = str(values.pop(key)).strip() if key else ""
    heading = _opening_heading(document.blocks)
    if heading and is_vault and sum(block.type == heading.type for block in document.blocks) > 1:
        stated = stated or entry.name  # Obsidian shows the file's name, and these headings are its sections
    title = stated or (heading.words.strip() if heading else "") or entry.name
    if heading and (fold(heading.words) != fold(title) or _says_more_than_words(heading)):
        heading = None
    blocks = [block for block in document.blocks if block is not heading]
    return FilePage(entry.path, title, blocks, values, document, heading)


def _opening_heading(blocks: list[Block]) -> Block | None:
    """A first-level heading with no text above it. A logo or badges may stand there."""
    first = next((block for block in blocks if block.type not in MEDIA and block != Block("paragraph")), None)
    return first if first and first.type == "heading_1" else None


def _says_more_than_words(heading: Block) -> bool:
    return bool(heading.children) or any(span.link for span in heading.text)

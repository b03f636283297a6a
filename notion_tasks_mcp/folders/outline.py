"""Which files of a folder are pages, and which page holds which. Only names are looked at."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from notion_tasks_mcp.folders.file_names import (
    ALL_ROWS,
    INDEX_NAMES,
    MARKDOWN_SUFFIXES,
    is_document,
    is_table,
    name_key,
    natural_order,
    notion_id,
    title_from_name,
)

TOP = PurePosixPath()
_SITEMAP = "index.html"


@dataclass(eq=False)
class Entry:
    """A page to be: a document, a table, or a folder that has no file of its own."""

    name: str
    """Its title, unless its file gives another."""
    file: PurePosixPath | None = None
    folder: PurePosixPath | None = None
    """The folder whose files are its subpages or rows."""
    children: list["Entry"] = field(default_factory=list)

    @property
    def path(self) -> PurePosixPath:
        return self.file or self.folder or TOP

    @property
    def is_table(self) -> bool:
        return self.file is not None and is_table(self.file)

    @property
    def is_beside_its_folder(self) -> bool:
        """As `Guide.md` is beside `Guide/`, and `Guide/index.md` is not."""
        return self.file is not None and self.folder is not None and self.file.parent != self.folder

    def walk(self) -> Iterator["Entry"]:
        """Itself and all under it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass
class Outline:
    top: Entry
    """The folder itself."""
    attachments: list[PurePosixPath]
    """The files that are no pages."""
    is_notion_export: bool


def outline_of(paths: Iterable[PurePosixPath], name: str, *, with_tables: bool = True) -> Outline:
    """`name` is the folder's. Without tables, a CSV is an attachment. A folder that holds no page is none itself."""
    pages: list[PurePosixPath] = []
    attachments: list[PurePosixPath] = []
    for path in paths:
        (pages if is_document(path) or (with_tables and is_table(path)) else attachments).append(path)
    exported = [path for path in pages if notion_id(path.stem)]
    is_notion_export = 2 * len(exported) >= len(pages) > 0
    if is_notion_export:
        pages, uploaded = _exported_pages(pages)
        attachments += uploaded
    return Outline(_Folders(pages).entry(TOP, name), attachments, is_notion_export)


def _exported_pages(files: list[PurePosixPath]) -> tuple[list[PurePosixPath], list[PurePosixPath]]:
    """The pages of Notion's export, and the documents and tables that were only uploaded to those pages."""
    whole_tables = {notion_id(path.stem) for path in files if is_table(path) and path.stem.endswith(ALL_ROWS)}
    present = set(files)
    pages: list[PurePosixPath] = []
    uploaded: list[PurePosixPath] = []
    least_depth = min(len(path.parts) for path in files if notion_id(path.stem))
    for path in files:
        is_at_the_top = len(path.parts) <= least_depth
        if is_table(path) and path.with_stem(path.stem + ALL_ROWS) in present:
            continue
        if not notion_id(path.stem):
            (pages if is_at_the_top and path.name != _SITEMAP else uploaded).append(path)
        elif not is_table(path) or path.stem.endswith(ALL_ROWS) or notion_id(path.stem) not in whole_tables:
            pages.append(path)
    return pages, uploaded


class _Folders:
    def __init__(self, pages: list[PurePosixPath]) -> None:
        self._files: defaultdict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
        self._inner: defaultdict[PurePosixPath, set[PurePosixPath]] = defaultdict(set)
        for path in sorted(pages, key=_precedence):
            self._files[path.parent].append(path)
            for folder in path.parents[:-1]:
                self._inner[folder.parent].add(folder)

    def entry(self, folder: PurePosixPath, name: str) -> Entry:
        """Of a folder that has no file beside it."""
        documents = {name_key(path.stem): path for path in reversed(self._files[folder]) if is_document(path)}
        index = next((documents[stem] for stem in INDEX_NAMES if stem in documents), None)
        return Entry(title_from_name(name), index, folder, self._children(folder, index))

    def _children(self, folder: PurePosixPath, index: PurePosixPath | None) -> list[Entry]:
        entries = [Entry(title_from_name(path.stem), path) for path in self._files[folder] if path != index]
        by_folder_name: dict[str, Entry] = {}
        for entry in entries:
            for name in _folder_names(entry.path):
                by_folder_name.setdefault(name_key(name), entry)
        self._leave_short_names_to_namesakes(folder, entries, by_folder_name)
        # Where names differ only in case or in Unicode form, a folder goes to the file that is spelt as it is.
        by_stem = {entry.path.stem: entry for entry in reversed(entries)}
        for inner in sorted(self._inner[folder], key=lambda inner: (inner.name not in by_stem, inner)):
            owner = by_stem.get(inner.name) or by_folder_name.get(name_key(inner.name))
            if owner and owner.folder is None:
                owner.folder, owner.children = inner, self._children(inner, None)
                if owner.name == inner.name + ALL_ROWS:  # an exported database whose id someone has taken off
                    owner.name = title_from_name(inner.name)
            else:
                entries.append(self.entry(inner, inner.name))
        return sorted(entries, key=lambda entry: (natural_order(entry.name), entry.path))

    def _leave_short_names_to_namesakes(
        self, folder: PurePosixPath, entries: list[Entry], by_folder_name: dict[str, Entry]
    ) -> None:
        """Of two exported pages with one title, `Notes/` belongs to the one that has no folder under its id."""
        present = {name_key(inner.name) for inner in self._inner[folder]}
        for entry in reversed(entries):
            *with_id, short = map(name_key, _folder_names(entry.path))
            if notion_id(entry.path.stem) and present.isdisjoint(with_id):
                by_folder_name[short] = entry


def _precedence(path: PurePosixPath) -> tuple[bool, bool, PurePosixPath]:
    """Of files that differ only in their suffix, the first has the folder of that name."""
    return is_table(path), path.suffix.lower() not in MARKDOWN_SUFFIXES, path


def _folder_names(file: PurePosixPath) -> list[str]:
    """What the folder of a file's subpages may be called. Notion has left out all or most of the id at times."""
    page_id = notion_id(file.stem)
    if page_id is None:
        return [file.stem, file.stem.removesuffix(ALL_ROWS)] if is_table(file) else [file.stem]
    title = title_from_name(file.stem)
    return [file.stem.removesuffix(ALL_ROWS), f"{title} {page_id[:4]}-{page_id[-4:]}", title]

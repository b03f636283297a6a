"""Where each file goes, once the new pages, the moves and the new titles of Notion are followed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import PurePosixPath

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.file_names import INDEX_NAMES, is_document, name_key, title_from_name
from notion_tasks_mcp.folders.outline import Entry, outline_of
from notion_tasks_mcp.folders.sync.structure import Structure
from notion_tasks_mcp.folders.sync.verdicts import Fate, Verdict
from notion_tasks_mcp.local.bundle import safe_stem, safe_suffix, with_suffix
from notion_tasks_mcp.local.file_tree import FileTree, is_ignored

NEW_SUFFIX = ".md"
NEW_INDEX = "index.md"


class Layout:
    """A new page is `Title.md`, with its subpages in the folder `Title` beside it, as in an export."""

    def __init__(self, tree: FileTree, structure: Structure) -> None:
        self.entries: dict[Verdict, Entry] = {}
        self.moves: dict[PurePosixPath, PurePosixPath] = {}
        self._tree = tree
        self._structure = structure
        self._children = structure.children("file")
        self._stems: set[str] = set()
        """The path of each page that is placed, without a suffix."""
        self._taken: defaultdict[str, set[str]] = defaultdict(set)
        for path in (*tree.sizes, *tree.unfollowed):
            self._take(path)
        order = structure.top_down("file")
        top = order[0]
        assert top.pair.document
        self._note(top, top.pair.document.entry.file, top.pair.document.entry.folder)
        for verdict in order:
            self._place_children(verdict)
        self._move_attachments()
        self._require_same_outline()

    def free_file(self, folder: PurePosixPath, name: str) -> PurePosixPath:
        """For an attachment."""
        whole = PurePosixPath(safe_stem(name.removesuffix(safe_suffix(name))) + safe_suffix(name))
        suffix = whole.suffix + (".txt" if is_document(whole) else "")  # it would otherwise become a page
        names = (f"{stem}{suffix}" for stem in _numbered(whole.stem))
        path = folder / next(name for name in names if self._is_free(folder, name))
        self._take(path)
        return path

    def _place_children(self, parent: Verdict) -> None:
        folder = self.entries[parent].folder
        kept = [child for child in self._children[parent] if self._keeps_its_name(child)]
        for child in kept:
            assert folder and child.pair.document
            self._place(child, folder, _stem(child.pair.document.entry))
        for child in (child for child in self._children[parent] if child not in self.entries):
            assert folder
            self._place(child, folder, self._free_stem(child, folder))

    def _keeps_its_name(self, verdict: Verdict) -> bool:
        return not (verdict.fate is Fate.NEW_FILE or self._structure.moves(verdict, "file") or self._renames(verdict))

    def _renames(self, verdict: Verdict) -> bool:
        """A name follows the title if it was the title."""
        document = verdict.pair.document
        if not (document and verdict.fate is Fate.MERGE and verdict.changes_title("file")):
            return False
        return document.entry.name in (document.title, safe_stem(document.title))

    def _free_stem(self, verdict: Verdict, folder: PurePosixPath) -> str:
        if former := self._former_stem(verdict, folder):
            return former
        own = _stem(verdict.pair.document.entry) if verdict.pair.document else None
        wanted = own if own and not self._renames(verdict) else safe_stem(verdict.title)
        is_new_case_only = own and name_key(own) == name_key(wanted) and not self._structure.moves(verdict, "file")
        if is_new_case_only and not self._has_namesake(verdict):
            return wanted
        return next(
            stem for stem in _numbered(wanted) if self._is_free(folder, stem) and name_key(stem) not in INDEX_NAMES
        )

    def _has_namesake(self, verdict: Verdict) -> bool:
        """Whether a neighbour's name differs from its own only in case or in Unicode form."""
        document = verdict.pair.document
        assert document and document.parent
        names = [name_key(_stem(neighbour.entry)) for neighbour in document.parent.children]
        return names.count(name_key(_stem(document.entry))) > 1

    def _former_stem(self, verdict: Verdict, folder: PurePosixPath) -> str | None:
        """A deleted file comes back under its old name, even where its images have kept a folder of that name."""
        record = verdict.pair.record
        if verdict.fate is not Fate.NEW_FILE or record is None or record.own_folder is None:
            return None
        is_free = name_key(str(record.own_folder)) not in self._stems
        return record.own_folder.name if is_free and record.own_folder.parent == folder else None

    def _place(self, verdict: Verdict, holder: PurePosixPath, stem: str) -> None:
        old = verdict.pair.document.entry if verdict.pair.document else None
        self._stems.add(name_key(str(holder / stem)))
        folder: PurePosixPath | None = holder / stem
        if old is None:
            file: PurePosixPath | None = with_suffix(holder / stem, NEW_SUFFIX)
        elif old.file and _is_named_file(old):
            file = with_suffix(holder / stem, old.file.suffix)
            if old.folder and old.file.stem == stem:  # the folder may be spelt in another case
                folder = holder / old.folder.name
        else:
            file = old.file and holder / stem / old.file.name
        has_folder = self._children[verdict] or file is None or file.parent != holder
        self._note(verdict, file, folder if has_folder else None)

    def _note(self, verdict: Verdict, file: PurePosixPath | None, folder: PurePosixPath | None) -> None:
        old = verdict.pair.document.entry if verdict.pair.document else None
        if old and old.file and file and old.file != file:
            self.moves[old.file] = file
        entry = self.entries[verdict] = Entry("", file, folder)
        entry.name = title_from_name(_stem(entry) or self._tree.name)
        if file is None and folder is not None and self._needs_a_file(verdict, entry):
            entry.file = folder / NEW_INDEX
        self._take(entry.path)

    def _needs_a_file(self, verdict: Verdict, bare: Entry) -> bool:
        """A folder alone can have no body and no title but its name, and is gone once it is empty."""
        is_top = verdict.pair.page is not None and verdict.pair.page.parent is None
        is_emptied = not is_top and all(child.fate is Fate.REMOVE_FILE for child in self._children[verdict])
        has_other_title = not is_top and bare.name != verdict.title
        return verdict.fate is Fate.MERGE and bool(verdict.merged or is_emptied or has_other_title)

    def _move_attachments(self) -> None:
        """They go along with the nearest folder above them that is a page's."""
        folders = {}
        for verdict, entry in self.entries.items():
            if (document := verdict.pair.document) and (old := _own_folder(document.entry)):
                new = _own_folder(entry)
                folders[old] = old if new is None or entry.path == document.path else new
        for path in (path for path in self._tree.sizes if not is_document(path)):
            if holder := next((above for above in path.parents if above in folders), None):
                target = folders[holder] / path.relative_to(holder)
                if target != path and self._is_free(target.parent, target.name):
                    self.moves[path] = target
                    self._take(target)

    def _require_same_outline(self) -> None:
        """The next sync must read the new files as the pages that they are written for."""
        planned = {entry.file for entry in self.entries.values() if entry.file}
        present = {self.moves.get(path, path) for path in self._tree.sizes}
        if self.moves or not planned <= present:
            found = {entry.file for entry in outline_of(present | planned, "", with_tables=False).top.walk()}
            if lost := planned - found:
                raise InvalidInput(
                    f'"{min(lost)}" would not count as a page in this folder, which is an export of Notion\'s. '
                    "Bring it in with importPages, and sync that page with an empty folder."
                )

    def _take(self, path: PurePosixPath) -> None:
        for each in (path, *path.parents[:-1]):
            self._taken[name_key(str(each.parent))].add(name_key(each.name))
        if is_document(path):
            self._taken[name_key(str(path.parent))].add(name_key(path.stem))

    def _is_free(self, folder: PurePosixPath, name: str) -> bool:
        return name_key(name) not in self._taken[name_key(str(folder))] and not is_ignored(name)


def _is_named_file(entry: Entry) -> bool:
    """As `Guide.md` is, and `Guide/index.md` is not."""
    return entry.file is not None and entry.file.parent != entry.folder


def _stem(entry: Entry) -> str:
    return entry.path.stem if _is_named_file(entry) else (entry.folder or entry.path).name


def _own_folder(entry: Entry) -> PurePosixPath | None:
    return entry.folder or (entry.file and entry.file.with_suffix(""))


def _numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem} ({number})" for number in count(2))

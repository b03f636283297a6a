"""Which file a link in another file means, by the rules of GitHub, MkDocs, Docusaurus, Obsidian and Notion's export."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.folders.file_names import (
    DOCUMENT_SUFFIXES,
    INDEX_NAMES,
    name_key,
    notion_id,
    without_number_prefix,
)
from notion_tasks_mcp.folders.outline import Outline
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.markdown.files.links import FileLink
from notion_tasks_mcp.properties.values import as_list

_SITE_ROOT = "@site"  # as Docusaurus names it
_BASE_VARIABLE = re.compile(r"\A\{\{[\w. ]++\}\}(?=/)")  # Jekyll's `{{site.baseurl}}`
_LANGUAGE_OR_VERSION = re.compile(r"[a-z]{2}(?:-[A-Za-z]{2,4})?|v?\d[\d.x]*+|latest|stable|next")
_USUAL_BASE = "docs"
_ADDRESS_KEYS = ("slug", "id", "permalink")
_ALIAS_KEYS = ("aliases", "alias")


class LinkIndex:
    """`folder_name` is the name of the outline's folder, with which absolute links often begin."""

    def __init__(self, outline: Outline, folder_name: str, *, is_vault: bool = False) -> None:
        self._bases = {name_key(folder_name), _USUAL_BASE}
        self._is_vault = is_vault
        self._exact: dict[str, PurePosixPath] = {}
        self._by_route: dict[str, PurePosixPath] = {}
        self._by_ending: dict[tuple[str, str], PurePosixPath] = {}
        """By a folder and the last names of a path, the shortest such path in it; `.` stands for anywhere."""
        self._by_folder_name: dict[str, PurePosixPath] = {}
        self._by_alias: dict[str, PurePosixPath] = {}
        self._by_notion_id: dict[str, PurePosixPath] = {}
        entries = list(outline.top.walk())
        files = [*(entry.file for entry in entries if entry.file), *outline.attachments]
        for path in sorted(files, key=lambda path: len(path.parts)):
            self.add_file(path)
        for entry in entries:
            if entry.folder:
                self._by_route.setdefault(_route(str(entry.folder)), entry.path)
                self._by_folder_name.setdefault(name_key(entry.folder.name), entry.path)
            if page_id := notion_id(entry.file.stem if entry.file else entry.path.name):
                self._by_notion_id.setdefault(page_id, entry.path)
        for route, path in list(self._by_route.items()):
            self._by_route.setdefault("/".join(map(without_number_prefix, route.split("/"))), path)

    def learn(self, path: PurePosixPath, front_matter: Mapping[str, Any]) -> None:
        """The other names that a file gives itself: its aliases, and its address on a site."""
        for key in _ALIAS_KEYS:
            for alias in as_list(front_matter.get(key)):
                self._by_alias.setdefault(name_key(str(alias).strip()), path)
        folder = "/".join(map(without_number_prefix, path.parent.parts))
        for key in _ADDRESS_KEYS:
            if isinstance(address := front_matter.get(key), str):
                base = "" if key == "permalink" else folder
                self._by_route.setdefault(_route(posixpath.join(base, address).lstrip("/")), path)

    def target(self, origin: PurePosixPath, link: FileLink) -> PurePosixPath | None:
        """What a link in the file `origin` means: the `path` of an entry of the outline, or an attachment."""
        link = self.as_meant(origin, link)
        if not link.path:
            return origin
        return self.named(origin, link.path) if link.is_wikilink else self.file(origin, link.path)

    def as_meant(self, origin: PurePosixPath, link: FileLink) -> FileLink:
        """The name of a file can hold `#` or `?`, which Notion's export does not escape."""
        is_cut = not link.is_wikilink and link.written != link.path
        if is_cut and posixpath.normpath(f"{origin.parent}/{link.written}") in self._exact:
            return FileLink(link.written, link.written)
        return link

    def exported(self, page_id: str) -> PurePosixPath | None:
        """The file that Notion's export made of that page or database."""
        return self._by_notion_id.get(compact(page_id))

    def file(self, origin: PurePosixPath, path: str) -> PurePosixPath | None:
        """For a path that has no escapes and no anchor."""
        path = _BASE_VARIABLE.sub("", path.replace("\\", "/"))
        places = _absolute_places(path, self._bases) if path.startswith(("/", _SITE_ROOT)) else _places(origin, path)
        for place in places:
            if found := self._file_at(place) or self._by_route.get(_route(place)):
                return found
        if found := self.exported(notion_id(PurePosixPath(path).stem) or ""):
            return found
        return self.named(origin, path) if self._is_vault else None

    def named(self, origin: PurePosixPath, name: str) -> PurePosixPath | None:
        """As Obsidian looks: at that very path, beside `origin`, and then at the shortest path that ends so."""
        name = name.strip().lstrip("/")
        beside = posixpath.normpath(f"{origin.parent}/{name}")
        places = (name, beside) if "/" in name else (beside, name)
        ending = _without_suffix(name_key(name))
        found = next(filter(None, map(self._file_at, places)), None) or self._nearest(origin, ending)
        found = found or self._by_alias.get(name_key(name)) or self._by_folder_name.get(name_key(name))
        return found or next(filter(None, (self._by_route.get(_route(place)) for place in places)), None)

    def _nearest(self, origin: PurePosixPath, ending: str) -> PurePosixPath | None:
        """The shortest path that ends so: in the folder of `origin` or one below it, or else anywhere."""
        return self._by_ending.get((name_key(str(origin.parent)), ending)) or self._by_ending.get((".", ending))

    def _file_at(self, place: str) -> PurePosixPath | None:
        return self._exact.get(place) or self._exact.get(f"{place}.md")

    def add_file(self, path: PurePosixPath) -> None:
        self._exact[str(path)] = path
        parts = _without_suffix(name_key(str(path))).split("/")
        self._by_route.setdefault("/".join(parts), path)
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            for folder in {".", "/".join(parts[:start]) or ".", "/".join(parts[: max(start - 1, 0)]) or "."}:
                self._by_ending.setdefault((folder, ending), path)


def _places(origin: PurePosixPath, path: str) -> Iterator[str]:
    yield posixpath.normpath(f"{origin.parent}/{path}")
    if not path.lower().endswith(DOCUMENT_SUFFIXES):
        # A site serves `guide.md` as `guide/`, so an address that it does not rewrite starts one level down.
        yield posixpath.normpath(f"{origin.with_suffix('')}/{path}")
    if not path.startswith("."):  # Docusaurus tries the top of the docs next
        yield posixpath.normpath(path)


def _absolute_places(path: str, bases: Iterable[str]) -> Iterator[str]:
    """The folder may be served under a prefix, which ends in its name, but for a language or a version."""
    parts = [part for part in path.split("/") if part]
    yield "/".join(parts)
    is_after_base = False
    for start, name in enumerate(parts, 1):
        is_after_base = name_key(name) in bases or (is_after_base and bool(_LANGUAGE_OR_VERSION.fullmatch(name)))
        is_telling = len(parts) - start > 1  # one name alone may well be that of a page of another site
        if is_telling or is_after_base:
            yield "/".join(parts[start:])


def _without_suffix(key: str) -> str:
    stem, suffix = posixpath.splitext(key)
    return stem if suffix in DOCUMENT_SUFFIXES else key


def _route(place: str) -> str:
    """One form for `guide/index.md`, `guide.html` and `Guide/`."""
    route = _without_suffix(name_key(posixpath.normpath(place)))
    folder, _, name = route.rpartition("/")
    return "" if route == "." else folder if name == INDEX_NAMES[0] else route

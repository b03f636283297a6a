"""The faults of one page against its file: lost words, links that do not work, and raw markers."""

import html
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from benchmarks.import_trial.pages import Shown
from benchmarks.import_trial.sources import EXPORTED_ID, Link, Source

_WORD = re.compile(r"[^\W_]+")
_MARKER = re.compile(
    r"\[\[|\]\(|\]\[(?![\^\d])|\[[!^](?=\w)|\*\*|(?<!\w)__\w|~~|==\w|%%|\{[{%]|\{: |\{ ?[.#][a-z]|```|\$\$"
    r"|--8<--|\\[(\[]"
    r"|</[A-Za-z]+>|<[A-Za-z]+ [\w-]+=|<[A-Za-z]+ ?/>|&[a-z]{2,6};|(?<!\w):[a-z]+[-_][a-z_-]+:(?!\w)"
    r"|^(?:!!!|\?\?\?|:::|///|=== |#{1,6} |\|? ?:?---+:? ?\|)",
    re.MULTILINE,
)
_PAGE_SUFFIX = re.compile(r"\.(?:mdx?|markdown|html?|csv)$", re.IGNORECASE)


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def lost_words(source: Source, shown: Shown) -> Counter[str]:
    """Those that the page has less often than the file, even where styles or tags have joined or split them."""
    present = words_of(shown.text)
    run_together = "".join(present)
    wanted = Counter(words_of(source.text))
    return +Counter({word: wanted[word] - run_together.count(word) for word in wanted - Counter(present)})


def raw_markers(source: Source, shown: Shown) -> Iterator[tuple[str, str]]:
    """How each starts, and its context. One that is escaped in the file, or is HTML's text, is meant as text."""
    unescaped = html.unescape(source.prose).replace("\\", "")
    for text in shown.prose:
        for found in _MARKER.finditer(text):
            context = text[found.start() : found.end() + 4].partition("\ufffc")[0].partition("\n")[0]
            is_as_written = not source.is_html and re.search(rf"(?<!\\){re.escape(context)}", source.prose)
            if is_as_written or context.replace("\\", "") not in unescaped:
                yield found[0].split()[0], text[found.start() : found.end() + 30]


class Links:
    """A link is internal if its path is that of a document, or else if its last name is that of any."""

    def __init__(self, sources: Mapping[PurePosixPath, Source], ids: Mapping[PurePosixPath, str]) -> None:
        self._sources = sources
        self._ids = ids
        self._by_name: defaultdict[str, list[PurePosixPath]] = defaultdict(list)
        for path in ids:
            is_index = path.stem.lower() in ("index", "readme")
            for name in (path.name, *([path.parent.name] if is_index else [])):
                self._by_name[_name_key(name)].append(path)

    def candidates(self, origin: PurePosixPath, link: Link) -> list[PurePosixPath]:
        if not link.path:
            return [origin]
        exact = PurePosixPath(posixpath.normpath(origin.parent / link.path))
        if exact in self._ids:
            return [exact]
        if link.path.startswith(".") and link.path.endswith(".md") and not EXPORTED_ID.search(link.path):
            return []  # it can mean only the one file
        return self._by_name.get(_name_key(PurePosixPath(link.path).name), [])

    def works(self, link: Link, origin: Shown, target: PurePosixPath, page: Shown) -> bool:
        """It must lead to the page; and to the very block, if the file has that anchor."""
        blocks = {block for page_id, block in origin.targets if page_id == self._ids[target].replace("-", "")}
        source, slug = self._sources[target], _slug(link.anchor)
        if "" in blocks and slug == _slug(source.title):
            return True
        if link.anchor in source.named_places:
            return bool(blocks & page.blocks.keys())
        if slug and slug in map(_slug, source.headings):
            return any(slug in _slug(page.blocks.get(block, "")) for block in blocks)
        return bool(blocks)


def _slug(text: str) -> str:
    return "".join(words_of(text))


def _name_key(name: str) -> str:
    exported = EXPORTED_ID.search(name)
    return exported[1] if exported else unicodedata.normalize("NFC", _PAGE_SUFFIX.sub("", name)).casefold()

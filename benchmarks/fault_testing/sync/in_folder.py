"""A person who works on the files."""

import os
import random
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

from benchmarks.fault_testing.sync.facts import TOP, WORD, Inventions, Pages, Seen, name_in

INDEX = "index.md"
# Each `@` becomes a new word. Most are not as the product would write them.
SHAPES = (
    *["Some @ text"] * 3,
    "A line with _stress_ @\nthat is wrapped @",
    "## Heading @",
    "* item @\n* item @",
    "1) step @\n   - inner @\n     - deep @\n       - deeper @",
    "- [ ] task @",
    "> quoted @",
    "~~~python\nprint('@')\n~~~",
    "| a @ | b |\n| --- | --- |\n| c @ | d @ |",
    "Same as ever",
)


class FolderPerson:
    def __init__(self, top: Path, rng: random.Random, new: Inventions) -> None:
        self._top = top
        self._rng = rng
        self._new = new
        self.acts: list[Callable[[], None]] = [
            *[self.add_word, self.replace_word, self.add_block] * 2,
            *(self.delete_block, self.move_block, self.add_link, self.add_image),
            *(self.add_page, self.add_folder, self.retitle, self.rename, self.move, self.delete),
        ]

    def pages(self) -> Pages:
        return [(TOP, Seen(TOP, TOP, _words(self._top / INDEX))), *self._pages_in(self._top, TOP)]

    def _pages_in(self, folder: Path, parent: str) -> Iterator[tuple[str, Seen]]:
        for path in _pages_at(folder):
            inner = path.with_suffix("")
            file = path if path.is_file() else path / INDEX
            heading = re.search(r"^# (.*)", _text(file), re.MULTILINE)
            title = heading[1] if heading else inner.name
            yield name_in(title), Seen(title, parent, _words(file))
            yield from self._pages_in(inner, name_in(title))

    def add_word(self) -> None:
        self._reword(lambda word: f"{word} {self._new.word()}")

    def replace_word(self) -> None:
        self._reword(lambda _: self._new.word())

    def add_block(self) -> None:
        self._insert(self._file(), self._block())

    def add_link(self) -> None:
        file, target = self._file(), self._file()
        self._insert(file, f"{self._new.word()} is [there]({quote(os.path.relpath(target, file.parent))})")

    def add_image(self) -> None:
        file, word = self._file(), self._new.word()
        file.with_name(f"image_{word}.png").write_text(word)
        self._insert(file, f"![{word}](image_{word}.png)")

    def delete_block(self) -> None:
        self._take_block(self._file())

    def move_block(self) -> None:
        file = self._file()
        if block := self._take_block(file):
            self._insert(file, block)

    def add_page(self) -> None:
        title = self._new.title()
        self._create(self._folder() / f"{self._rng.choice((title, name_in(title)))}.md", title)

    def add_folder(self) -> None:
        title, inner = self._new.title(), self._new.title()
        folder = self._folder() / title
        self._create(folder / f"{inner}.md", inner)
        if self._rng.random() < 0.5:
            self._create(folder / INDEX, title)

    def retitle(self) -> None:
        file = self._file()
        _save(file, re.sub(r"^# (P\d+).*", lambda old: f"# {self._new.title(old[1])}", _text(file), flags=re.MULTILINE))

    def rename(self) -> None:
        if page := self._page():
            _move(page, page.with_name(self._new.title(name_in(page.stem))))

    def move(self) -> None:
        page, folder = self._page(), self._folder()
        if page and folder != page.parent and not folder.is_relative_to(page.with_suffix("")):
            _move(page, folder / page.stem)

    def delete(self) -> None:
        if page := self._page():
            if page.is_dir() or self._rng.random() < 0.7:
                shutil.rmtree(page.with_suffix(""), ignore_errors=True)
            page.unlink(missing_ok=True)

    def _create(self, file: Path, title: str) -> None:
        line_end = self._rng.choice(("\n", "\n", "\r\n"))
        file.parent.mkdir(parents=True, exist_ok=True)
        blocks = [f"# {title}", *(self._block() for _ in range(self._rng.randint(1, 4)))]
        file.write_text("\n\n".join(blocks) + "\n", newline=line_end)

    def _block(self) -> str:
        return re.sub("@", lambda _: self._new.word(), self._rng.choice(SHAPES))

    def _reword(self, change: Callable[[str], str]) -> None:
        text = _text(file := self._file())
        if found := list(WORD.finditer(text)):
            word = self._rng.choice(found)
            _save(file, text[: word.start()] + change(word[0]) + text[word.end() :])

    def _insert(self, file: Path, block: str) -> None:
        heading, blocks = _split(file)
        blocks.insert(self._rng.randint(0, len(blocks)), block)
        _save(file, "\n\n".join([*heading, *blocks]) + "\n")

    def _take_block(self, file: Path) -> str | None:
        heading, blocks = _split(file)
        if not blocks:
            return None
        block = blocks.pop(self._rng.randrange(len(blocks)))
        _save(file, "\n\n".join([*heading, *blocks]) + "\n")
        return block

    def _file(self) -> Path:
        return self._rng.choice(sorted(self._top.rglob("*.md")) or [self._top / INDEX])

    def _page(self) -> Path | None:
        pages = _all_pages(self._top)
        return self._rng.choice(pages) if pages else None

    def _folder(self) -> Path:
        return self._rng.choice([self._top, self._top, *(page.with_suffix("") for page in _all_pages(self._top))])


def _pages_at(folder: Path) -> list[Path]:
    """Each is a file, or a folder that has no file beside it."""
    files = [path for path in folder.glob("*.md") if path.name != INDEX]
    inner = [path for path in folder.glob("*") if path.is_dir() and any(path.rglob("*.md"))]
    return sorted([*files, *(path for path in inner if path.with_suffix(".md") not in files)])


def _all_pages(folder: Path) -> list[Path]:
    return [each for page in _pages_at(folder) for each in (page, *_all_pages(page.with_suffix("")))]


def _move(page: Path, stem: Path) -> None:
    """A file goes together with the folder of its subpages."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for suffix in ("", ".md"):
        if page.with_suffix(suffix).exists() and not stem.with_suffix(suffix).exists():
            page.with_suffix(suffix).rename(stem.with_suffix(suffix))


def _text(file: Path) -> str:
    return file.read_text() if file.exists() else ""


def _words(file: Path) -> tuple[str, ...]:
    return tuple(WORD.findall(_text(file)))


def _split(file: Path) -> tuple[list[str], list[str]]:
    """The title, if it has one, and the blocks after it."""
    blocks = [block for block in re.split(r"\n\n+(?! )", _text(file).strip("\n")) if block]
    has_title = bool(blocks) and blocks[0].startswith("# ")
    return blocks[:has_title], blocks[has_title:]


def _save(file: Path, text: str) -> None:
    file.write_text(text, newline="\r\n" if file.exists() and b"\r\n" in file.read_bytes() else "\n")

"""A person who works on the pages."""

import random
from collections.abc import Callable, Iterator

from benchmarks.fault_testing.person import Json, Person
from benchmarks.fault_testing.sync.facts import TOP, WORD, Inventions, Pages, Seen, name_in
from notion_tasks_mcp.emulator import Emulator

KINDS = ("paragraph", "paragraph", "heading_2", "bulleted_list_item", "numbered_list_item", "to_do", "quote")
NESTING = ("bulleted_list_item", "numbered_list_item")


class NotionPerson:
    def __init__(self, emulator: Emulator, top: str, rng: random.Random, new: Inventions) -> None:
        self._emulator = emulator
        self._person = Person(emulator)
        self._top = top
        self._rng = rng
        self._new = new
        self.acts: list[Callable[[], None]] = [
            *[self.add_word, self.replace_word, self.add_block] * 2,
            *(self.delete_block, self.move_block, self.nest_block, self.add_mention, self.add_image),
            *(self.add_page, self.retitle, self.move, self.delete),
        ]

    def pages(self) -> Pages:
        return [(name, Seen(title, parent, self._words(page))) for page, name, title, parent in self._outline()]

    def add_word(self) -> None:
        self._reword(lambda word: f"{word} {self._new.word()}")

    def replace_word(self) -> None:
        self._reword(lambda _: self._new.word())

    def add_block(self) -> None:
        self._insert(self._block(self._rng.choice(KINDS)))

    def add_mention(self) -> None:
        block = self._block("paragraph")
        block["paragraph"]["rich_text"].append({"mention": {"page": {"id": self._page()}}})
        self._insert(block)

    def add_image(self) -> None:
        word = self._new.word()
        upload = {"id": self._emulator.add_file("photo.png", word.encode())}
        self._insert({"image": {"type": "file_upload", "file_upload": upload, "caption": _runs(word)}})

    def nest_block(self) -> None:
        if items := [block for block in self._blocks(self._page()) if block["type"] in NESTING]:
            children = [self._block("bulleted_list_item")]
            self._person.send("PATCH", f"blocks/{self._rng.choice(items)['id']}/children", {"children": children})

    def delete_block(self) -> None:
        if blocks := [block for block in self._blocks(self._page()) if block["type"] != "table_row"]:
            self._person.send("DELETE", f"blocks/{self._rng.choice(blocks)['id']}")

    def move_block(self) -> None:
        page = self._page()
        if blocks := [block for block in self._emulator.tree(page) if block["type"] != "child_page"]:
            self._person.drag(self._rng.choice(blocks)["id"], page)

    def add_page(self) -> None:
        children = [self._block(self._rng.choice(KINDS)) for _ in range(self._rng.randint(0, 3))]
        title = {"title": {"title": _runs(self._new.title())}}
        self._person.send(
            "POST", "pages", {"parent": {"page_id": self._page()}, "properties": title, "children": children}
        )

    def retitle(self) -> None:
        page, name, _, _ = self._rng.choice(self._outline())
        if page != self._top:
            title = {"title": {"title": _runs(self._new.title(name))}}
            self._person.send("PATCH", f"pages/{page}", {"properties": title})

    def move(self) -> None:
        page, parent = self._page(), self._page()
        if parent not in [inner for inner, *_ in self._under(page, "", "", "")]:
            self._person.send("POST", f"pages/{page}/move", {"parent": {"page_id": parent}})

    def delete(self) -> None:
        if (page := self._page()) != self._top:
            self._person.send("PATCH", f"pages/{page}", {"in_trash": True})

    def _block(self, kind: str) -> Json:
        return {kind: {"rich_text": _runs(f"Typed {self._new.word()} here ")}}

    def _insert(self, block: Json) -> None:
        page = self._page()
        places = [{"type": "after_block", "after_block": {"id": each["id"]}} for each in self._emulator.tree(page)]
        position = self._rng.choice([{"type": "start"}, *places])
        self._person.send("PATCH", f"blocks/{page}/children", {"children": [block], "position": position})

    def _reword(self, change: Callable[[str], str]) -> None:
        runs = [(block, run) for block in self._blocks(self._page()) for run in _runs_in(block)]
        if worded := [(block, run) for block, run in runs if "text" in run and WORD.search(run["plain_text"])]:
            block, run = self._rng.choice(worded)
            run["text"]["content"] = WORD.sub(lambda word: change(word[0]), run["plain_text"], count=1)
            content = block[block["type"]]
            texts = {key: content[key] for key in ("rich_text", "cells", "caption") if key in content}
            self._person.send("PATCH", f"blocks/{block['id']}", {block["type"]: texts})

    def _page(self) -> str:
        return self._rng.choice(self._outline())[0]

    def _outline(self) -> list[tuple[str, str, str, str]]:
        """The id, name, title and parent of each."""
        return list(self._under(self._top, TOP, TOP, TOP))

    def _under(self, page: str, name: str, title: str, parent: str) -> Iterator[tuple[str, str, str, str]]:
        yield page, name, title, parent
        for block in self._emulator.tree(page):
            if inner := block.get("child_page"):
                yield from self._under(block["id"], name_in(inner["title"]), inner["title"], name)

    def _blocks(self, page: str) -> list[Json]:
        return list(_walk(self._emulator.tree(page)))

    def _words(self, page: str) -> tuple[str, ...]:
        texts = (run["plain_text"] for block in self._blocks(page) for run in _runs_in(block))
        return tuple(WORD.findall(" ".join(texts)))


def _walk(blocks: list[Json]) -> Iterator[Json]:
    for block in blocks:
        if block["type"] != "child_page":
            yield block
            yield from _walk(block.get("children") or [])


def _runs(text: str) -> list[Json]:
    return [{"text": {"content": text}}]


def _runs_in(block: Json) -> list[Json]:
    content = block[block["type"]]
    return [
        run
        for text in (content.get("rich_text", []), content.get("caption", []), *content.get("cells", []))
        for run in text
    ]

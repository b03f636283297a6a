"""What a sync costs, and how exactly it writes files: `python -m benchmarks.sync [FOLDER]`.

With a folder, it works on a copy of that. Without, it makes up 300 and 3,000 files.
"""

import argparse
import random
import re
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import anyio

from benchmarks.rig import workspace_on
from notion_tasks_mcp import Workspace
from notion_tasks_mcp.emulator import Emulator, VirtualClock

FILES_A_FOLDER = 30
WORD = re.compile(r"(?<= )[a-z]{4,}(?= )")
NEW_WORD = "zucchini"

Json = dict[str, Any]


class Bench:
    def __init__(self, emulator: Emulator, clock: VirtualClock, notion: Workspace, folder: Path) -> None:
        self._emulator = emulator
        self._clock = clock
        self._notion = notion
        self._folder = folder
        self._top = emulator.add_page(None, "Docs")

    async def sync(self, name: str) -> None:
        self._clock.advance(120)
        self._emulator.log.clear()
        before, started = self._files(), time.process_time()
        result = await self._notion.run("sync", {"path": str(self._folder), "page": self._top})
        seconds, log = time.process_time() - started, self._emulator.log
        changed = sum(content != before.get(path) for path, content in self._files().items())
        writes, unsynced = sum(entry.is_write for entry in log), result.data["conflicts"] + result.data["skipped"]
        print(
            f"| {name} | {len(log)} | {writes} | {changed} | {len(unsynced)} | {seconds:.1f} |", *unsynced, flush=True
        )

    async def costs(self) -> None:
        documents = sorted(self._folder.rglob("*.md"))
        print(f"\n{len(documents)} files in {len({path.parent for path in documents})} folders")
        print("| Sync | Requests | Writes | Files changed, with the state | Out of step | CPU seconds |")
        for name in ("First", "Second", "Third"):
            await self.sync(name)
        with documents[len(documents) // 2].open("a") as file:
            file.write("\n\nOne more paragraph.\n")
        await self.sync("One new paragraph")

    async def exactness(self, rng: random.Random) -> None:
        """One word of every page is replaced in Notion, and then put back in its file."""
        before = self._files()
        words = [word for page in self._pages(self._top) if (word := self._replace_a_word(page, rng))]
        await self.sync(f"A word changed in each of {len(words)} pages")
        changed = {path: now for path, now in self._files().items() if path.suffix == ".md" and now != before[path]}
        exact = [path for path, now in changed.items() if _differs_by_one_word(before[path], now, words)]
        for path in changed:
            path.write_bytes(before[path])
        await self.sync(f"A word changed in each of {len(changed)} files")
        print(f"{len(exact)} of {len(changed)} files changed in that word and no other byte.", *changed.keys() - exact)

    def _replace_a_word(self, page: str, rng: random.Random) -> str | None:
        blocks = _walk(self._emulator.tree(page))
        runs = [(block, run) for block in blocks for run in block[block["type"]].get("rich_text", ())]
        worded = [(block, run) for block, run in runs if "text" in run and WORD.search(run["plain_text"])]
        if not worded:
            return None
        block, run = rng.choice(worded)
        word = rng.choice(list(WORD.finditer(run["plain_text"])))
        run["text"]["content"] = word.string[: word.start()] + NEW_WORD + word.string[word.end() :]
        content = {"rich_text": [_writable(each) for each in block[block["type"]]["rich_text"]]}
        self._emulator.request("PATCH", f"blocks/{block['id']}", {block["type"]: content})
        return word[0]

    def _pages(self, page: str) -> list[str]:
        subpages = (block["id"] for block in self._emulator.tree(page) if block["type"] == "child_page")
        return [page, *(inner for subpage in subpages for inner in self._pages(subpage))]

    def _files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self._folder.rglob("*") if path.is_file()}


def _walk(blocks: list[Json]) -> list[Json]:
    return [each for block in blocks for each in (block, *_walk(block.get("children") or []))]


def _writable(run: Json) -> Json:
    """Notion gives links to its own pages as paths, and takes only whole addresses."""
    if (link := run.get("text", {}).get("link")) and link["url"].startswith("/"):
        link["url"] = f"https://www.notion.so{link['url']}"
    return run


def _differs_by_one_word(before: bytes, after: bytes, words: list[str]) -> bool:
    return any(after.replace(NEW_WORD.encode(), word.encode()) == before for word in words)


def make_up(folder: Path, count: int) -> None:
    for number in range(count):
        path = folder / f"part {number // FILES_A_FOLDER}" / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        paragraphs = "\n\n".join(f"Paragraph {index} of page {number}." for index in range(8))
        path.write_text(f"# Page {number}\n\n{paragraphs}\n\n- See [the first](../part%200/0.md)\n")


async def measure(source: Path | int) -> None:
    emulator = Emulator(clock := VirtualClock())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "docs"
        if isinstance(source, Path):
            shutil.copytree(source, folder)
        else:
            make_up(folder, source)
        async with workspace_on(emulator, files=scratch) as notion:
            bench = Bench(emulator, clock, notion, folder)
            await bench.costs()
            if isinstance(source, Path):
                await bench.exactness(random.Random(0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    given = parser.parse_args().folder
    for each in [given] if given else [300, 3000]:
        anyio.run(measure, each)

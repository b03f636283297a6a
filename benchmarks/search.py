"""Text search: `python -m benchmarks.search further | index | questions FOLDER`. docs/search.md has the method."""

import argparse
import csv
import random
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate, product
from multiprocessing import get_context
from pathlib import Path

import anyio

from benchmarks.rig import megabytes, workspace_on
from benchmarks.scripted.timing import LATENCY, REQUESTS_PER_MINUTE
from notion_tasks_mcp import Workspace
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.document.wire import block_to_api
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.markdown.files.reader import read_file
from notion_tasks_mcp.mirror.ranking import Among, ranked
from notion_tasks_mcp.mirror.records import Edit, Listing, StoredPage
from notion_tasks_mcp.mirror.search_terms import read_query
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.workspace import dispatcher_of

QUESTIONS = Path(__file__).with_name("search_questions")
VOCABULARY = 50_000
SUBPAGES_OF_A_PAGE = 20
FURTHER_SEARCHES = 10
EDITS_BETWEEN_SEARCHES = 2
QUERIES_OF_A_LENGTH = 25
QUERY_LENGTHS = (1, 2, 3, 8)
CALL_SECONDS = 45
TARGET_MILLISECONDS = 100


class Prose:
    """Made-up words, as unevenly common as real ones (Zipf's law). None is a stop word, so the commonest count too."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
        self._words = random.Random(0).sample(list(map("".join, product(syllables, repeat=3))), VOCABULARY)
        self._frequencies = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._frequencies, k=count))

    def body(self) -> list[Block]:
        """Twelve blocks and 279 words."""
        section = (("heading_2", 3), ("paragraph", 40), ("paragraph", 40), ("bulleted_list_item", 10))
        return [Block(kind, rich(self.words(count))) for kind, count in section * 3]


async def further_searches(pages: int) -> str:
    clock, prose = VirtualClock(), Prose(1)
    emulator = Emulator(clock, rate_limit=REQUESTS_PER_MINUTE, latency=LATENCY)
    people = [emulator.add_user(name) for name in ("Ada", "Ben", "Cy")]
    page_ids: list[str] = []
    for number in range(pages):
        parent = page_ids[(number - 1) // SUBPAGES_OF_A_PAGE] if number else None
        blocks = map(block_to_api, prose.body())
        page_ids.append(emulator.add_page(parent, prose.words(3), blocks, user=prose.random.choice(people)))
        clock.advance(600)
    async with workspace_on(emulator, mirror="disk") as notion:

        async def search() -> tuple[int, float, float, dict[str, int]]:
            requests, began, processor = len(emulator.log), clock.time(), time.process_time()
            found = await notion.run("search", {"query": prose.words(3), "content": True}, wait=CALL_SECONDS)
            assert found.data["hits"], found.text
            spent = clock.time() - began, time.process_time() - processor
            return len(emulator.log) - requests, *spent, found.data["read"]

        began = clock.time()
        _, first_seconds, _, read = await search()
        await _filled(notion)
        first = f"{first_seconds:.0f} s, from {read['pages'] - read['unread']} pages"
        filling = f"{len(emulator.log):,} requests, {(clock.time() - began) / 60:.0f} minutes"
        further = []
        for _ in range(FURTHER_SEARCHES):
            clock.advance(120)
            for page_id in prose.random.sample(page_ids, EDITS_BETWEEN_SEARCHES):
                emulator.add_blocks(page_id, [prose.words(20)], user=prose.random.choice(people))
            clock.advance(120)
            further.append(await search())
            await _filled(notion)
    assert all(read["complete"] for *_, read in further)
    requests, seconds, processor, _ = zip(*further, strict=True)
    spreads = [_spread(requests, ".0f"), _spread(seconds, ".1f"), _spread(processor, ".2f")]
    return _row(f"{pages:,}", first, filling, *spreads)


async def _filled(notion: Workspace) -> None:
    await dispatcher_of(notion).shared.background.finished()


async def _build(path: Path, pages: int) -> tuple[float, int]:
    """The processor time and the bytes that it takes to store and index so many pages."""
    mirror, prose, seconds = Mirror(path), Prose(2), 0.0
    edit: Edit = ("2027-03-01T09:00:00.000Z", str(uuid.UUID(int=1)))
    for number in range(pages):
        page_id, blocks = str(uuid.UUID(int=prose.random.getrandbits(128))), prose.body()
        for block in blocks:
            block.id = str(uuid.UUID(int=prose.random.getrandbits(128)))
        page = StoredPage(page_id, "page", prose.words(3), 1, last_edited_time=edit[0], last_edited_by=edit[1])
        began = time.process_time()
        mirror.put_pages([page])
        edits = {str(block.id): edit for block in blocks}
        mirror.put_body(page_id, [Listing.of(page_id, blocks, edits, 1, is_provable=True)], 1)
        if number % 1000 == 999 or number == pages - 1:
            await mirror.derive()
        seconds += time.process_time() - began
    assert mirror.read("select count(*) from pages where is_derived and body_at")[0][0] == pages
    size = mirror.file.size
    mirror.file.close()
    return seconds, size


async def _index_alone(pages: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mirrors", "mirror.sqlite")
        seconds, size = await _build(path, pages)
        mirror, prose, milliseconds, answered = Mirror(path), Prose(3), [], 0
        for length in QUERY_LENGTHS * QUERIES_OF_A_LENGTH:
            query, began = prose.words(length), time.process_time()
            ranking = await ranked(mirror, read_query(query), Among(), 10)
            snippets = [passage.snippet() for match in ranking.matches[:10] for passage in match.passages[:3]]
            milliseconds.append((time.process_time() - began) * 1000)
            answered += bool(snippets)
        mirror.file.close()
    assert answered > 0.9 * len(milliseconds)  # a rare word may be on no page
    peak = megabytes("self", "VmHWM")
    queries = _spread(milliseconds, ".0f"), str(sum(each >= TARGET_MILLISECONDS for each in milliseconds))
    return _row(f"{pages:,}", f"{seconds:.0f}", f"{size / 2**20:.0f}", *queries, f"{peak:.0f}")


def index_alone(pages: int) -> str:
    return anyio.run(_index_alone, pages)


def _seed_folder(emulator: Emulator, folder: Path) -> dict[str, str]:
    """A page for each markdown file, titled by its front matter or else by its name. Gives each id's path."""
    paths = {}
    for file in sorted(folder.rglob("*.md")):
        document = read_file(file.read_text("utf-8"), file.name, keeps_newlines=False, runs_queries=False)
        blocks = [block_to_api(block) for block in document.blocks if "path" not in block.props]
        title = str(document.front_matter.get("title") or file.stem)
        paths[emulator.add_page(None, title, blocks)] = file.relative_to(folder).as_posix()
    return paths


async def questions(folder: Path, name: str) -> None:
    emulator = Emulator(clock := VirtualClock())
    paths = _seed_folder(emulator, folder)
    clock.advance(3600)
    with (QUESTIONS / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        asked = list(csv.DictReader(file, delimiter="\t"))
    if missing := {each["page"] for each in asked} - set(paths.values()):
        raise SystemExit(f"{folder} lacks {min(missing)}. Give the folder `pages` of the 18F handbook.")
    places = []
    async with workspace_on(emulator, rate=0) as notion:
        for each in asked:
            found = await notion.run("search", {"query": each["question"], "content": True})
            assert found.data["read"]["complete"]
            hits = [paths[hit["id"]] for hit in found.data["hits"]]
            places.append(hits.index(each["page"]) + 1 if each["page"] in hits else None)
            if each["page"] not in hits[:5]:
                print(f"Missed (place {places[-1] or 'over 10'}): {each['question']}")
    counts = [f"{sum(place <= first for place in places if place)} in the first {first}" for first in (1, 5, 10)]
    print(f"{len(asked)} questions on {len(paths)} pages: {', '.join(counts)}")


def _spread(values: list[float] | tuple[float, ...], form: str) -> str:
    return f"{statistics.median(values):{form}} ({max(values):{form}})"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("further").add_argument("pages", type=int, nargs="*", default=[300, 5000])
    commands.add_parser("index").add_argument("pages", type=int, nargs="*", default=[5000, 50_000])
    asking = commands.add_parser("questions")
    asking.add_argument("folder", type=Path)
    asking.add_argument("--set", choices=("scored", "later", "tuning"), default="scored")
    args = parser.parse_args()
    if args.command == "questions":
        anyio.run(questions, args.folder, args.set)
    elif args.command == "further":
        print(_row("Pages", "First search", "Filling", "Further: requests", "Seconds", "CPU seconds"))
        for pages in args.pages:
            print(anyio.run(further_searches, pages), flush=True)
    else:
        print(_row("Pages", "CPU seconds to build", "MB on disk", "Query, CPU ms", "Slow queries", "Peak MB"))
        for pages in args.pages:  # each in a process of its own, for its peak of memory
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print(process.submit(index_alone, pages).result(), flush=True)


if __name__ == "__main__":
    main()

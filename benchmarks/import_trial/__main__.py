"""Imports each folder or zip into an empty emulator, and counts what went wrong.

Run: python -m benchmarks.import_trial PATH... [--files DIR] [--show N]

It exits with 1 if a document is refused, a word is lost, under 99% of the internal links work, or a raw marker is left
that the receipt does not name.
"""

import argparse
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import anyio

from benchmarks.import_trial.comparing import Links, lost_words, raw_markers, words_of
from benchmarks.import_trial.pages import shown_by
from benchmarks.import_trial.sources import EXPORTED_ID, Source, source_of
from benchmarks.rig import workspace_on
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.folders.importing.tree_reader import UNREADABLE
from notion_tasks_mcp.local.file_tree import open_tree
from notion_tasks_mcp.local.folder import Folder

DOCUMENTS = (".md", ".mdx", ".markdown", ".html", ".htm", ".csv")
LEAST_WORKING = 0.99
COLUMNS = (
    *("documents", "refused", "words", "words lost", "internal links", "links broken", "links to no document"),
    *("markers named", "markers unnamed", "requests"),
)


@dataclass
class Trial:
    receipt: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    cases: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, kind: str, path: PurePosixPath, case: object, count: int = 1) -> None:
        self.counts[kind] += count
        self.cases[kind].append(f"{path}: {case}")

    @property
    def has_passed(self) -> bool:
        links_work = self.counts["links broken"] <= (1 - LEAST_WORKING) * self.counts["internal links"]
        return links_work and not any(self.counts[kind] for kind in ("refused", "words lost", "markers unnamed"))


async def trial_of(path: Path, files: Path) -> Trial:
    emulator = Emulator(clock=VirtualClock())
    async with workspace_on(emulator, files=files) as notion:
        result = await notion.run("importPages", {"path": str(path), "parent": emulator.add_page(None, "Trial")})
    with open_tree(Folder(files), str(path)) as tree:
        documents = [each for each in tree.sizes if each.suffix.lower() in DOCUMENTS]
        sources = {each: source_of(each, tree.read(each, tree.sizes[each])) for each in documents}
    trial = compared(emulator, sources, result.data)
    trial.receipt, trial.counts["requests"] = result.text, len(emulator.log)
    return trial


def compared(emulator: Emulator, sources: dict[PurePosixPath, Source], reply: dict[str, Any]) -> Trial:
    trial = Trial()
    unread = " ".join(reply["problems"].get(UNREADABLE, ()))
    made = (path for path in sources if str(path) in reply["byFile"] and f"({path})" not in unread)
    ids = {path: reply["byFile"][str(path)] for path in made}
    pages = {path: shown_by(emulator, node_id) for path, node_id in ids.items()}
    trial.counts["documents"] = len(sources)
    for path in sources.keys() - ids.keys():
        if str(path) in reply["byFile"] or not _is_there_otherwise(emulator, path, ids):
            trial.add("refused", path, "not read")
    links = Links(sources, ids)
    for path, shown in pages.items():
        source = sources[path]
        trial.counts["words"] += len(words_of(source.text))
        if lost := lost_words(source, shown):
            trial.add("words lost", path, dict(lost.most_common(12)), lost.total())
        for link in source.links:
            if targets := links.candidates(path, link):
                trial.counts["internal links"] += 1
                if not any(links.works(link, shown, target, pages[target]) for target in targets):
                    trial.add("links broken", path, link)
            elif PurePosixPath(link.path).suffix in ("", *DOCUMENTS):
                trial.add("links to no document", path, link)
        named = _named_in(reply["problems"], path)
        for marker, context in raw_markers(source, shown):
            trial.add("markers named" if marker in named else "markers unnamed", path, repr(context))
    return trial


def _is_there_otherwise(emulator: Emulator, path: PurePosixPath, ids: dict[PurePosixPath, str]) -> bool:
    """Notion exports a database as two CSV files and adds a list of its files. An attachment may be a document."""
    is_list_of_files = path.name == "index.html" and any(EXPORTED_ID.search(other.name) for other in ids)
    if is_list_of_files or path.with_stem(f"{path.stem}_all") in ids:
        return True
    uploads = (entry.body for entry in emulator.log if entry.path == "/v1/file_uploads")
    return any(isinstance(body, dict) and body.get("filename") == path.name for body in uploads)


def _named_in(problems: dict[str, list[str]], path: PurePosixPath) -> str:
    """All that the receipt says about one file."""
    said = [f"{kind} {case}" for kind, cases in problems.items() for case in cases if str(path) in case]
    return " ".join(said).replace("footnotes", "[^")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a folder or a zip")
    parser.add_argument("--files", type=Path, help="the server's --files; default: the folder above each path")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print the receipt, and N cases of each fault")
    args = parser.parse_args()
    print(f"| Input | {' | '.join(COLUMNS)} |\n{'| --- ' * (len(COLUMNS) + 1)}|")
    all_passed = True
    for path in args.paths:
        trial = anyio.run(trial_of, path.resolve(), args.files or path.resolve().parent)
        all_passed &= trial.has_passed
        print(f"| {path} | {' | '.join(f'{trial.counts[column]:,}' for column in COLUMNS)} |", flush=True)
        if args.show:
            print(trial.receipt)
            for kind, cases in trial.cases.items():
                print(f"{kind}:", *cases[: args.show], sep="\n  ")
    return 0 if all_passed else 1


if __name__ == "__main__":
    sys.exit(main())

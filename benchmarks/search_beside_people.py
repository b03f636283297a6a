"""Text search and the `notion.` tables while people work: `python -m benchmarks.search_beside_people [SEEDS]`.

Between calls they edit, rename, move, trash, restore and unshare pages, often twice in a minute, and search lags.
Each answer is compared with that of a server without a mirror. It must be the same, or say how old it is.
"""

import random
import sys
from collections import Counter
from typing import Any

import anyio

from benchmarks.rig import workspace_on
from notion_tasks_mcp import Result
from notion_tasks_mcp.emulator import Emulator, VirtualClock

WORDS = ("beans", "peas", "leeks", "kale")
ACTS = ("edit", "edit", "rename", "move", "trash", "restore", "unshare", "share", "add")
PAUSES = (1, 1, 40, 200)
QUERIES = (
    "select path, parent, last_edited_time, last_edited_by from notion.pages",
    "select page, text, checked from notion.blocks",
    "select page, target from notion.links",
)


class People:
    def __init__(self, seed: int, pages: int) -> None:
        self.clock = VirtualClock()
        self.emulator = Emulator(self.clock, search_lag=30)
        self.random = random.Random(seed)
        self.home = self.emulator.add_page(None, "Home")
        self._users = [self.emulator.add_user("Ada"), self.emulator.add_user("Ben")]
        self._trashed: list[str] = []
        self._unshared: list[str] = []
        for _ in range(pages):
            self._add(self.random.choice(self._live()))
        self.clock.advance(600)

    def act(self) -> None:
        live, word = self._live(), [{"text": {"content": self.random.choice(WORDS)}}]
        page, other = self.random.choice(live), self.random.choice(live)
        match "add" if page == self.home else self.random.choice(ACTS):
            case "edit":
                inner = self.emulator.tree(page)[0]["children"][0]["id"]
                self._send("PATCH", f"blocks/{inner}", {"to_do": {"rich_text": word, "checked": True}})
            case "rename":
                self._send("PATCH", f"pages/{page}", {"properties": {"title": {"title": word}}})
            case "move" if page not in self._lineage(other):
                self._send("POST", f"pages/{page}/move", {"parent": {"page_id": other}})
            case "trash":
                self._send("PATCH", f"pages/{page}", {"in_trash": True})
                self._trashed.append(page)
            case "restore" if self._trashed and self._lineage(self._trashed[-1])[1] in live:
                self._send("PATCH", f"pages/{self._trashed.pop()}", {"in_trash": False})
            case "unshare":
                self.emulator.unshare(page)
                self._unshared.append(page)
            case "share" if self._unshared:
                self.emulator.share(self._unshared.pop())
            case _:
                self._add(other)
        self.clock.advance(self.random.choice(PAUSES))

    def _live(self) -> list[str]:
        return [key for key, item in self.emulator.snapshot().items() if item["object"] == "page"]

    def _send(self, method: str, path: str, body: dict[str, Any]) -> None:
        self.emulator.request(method, path, body, user=self.random.choice(self._users))

    def _add(self, parent: str) -> None:
        outer, inner = self.random.choices(WORDS, k=2)
        link = {"text": {"content": inner, "link": {"url": f"https://www.notion.so/{parent.replace('-', '')}"}}}
        to_do = {"type": "to_do", "to_do": {"rich_text": [link]}}
        toggle = {"type": "toggle", "toggle": {"rich_text": outer}, "children": [to_do]}
        self.emulator.add_page(parent, f"Page {self.random.randrange(1000)}", [toggle])

    def _lineage(self, page: str) -> list[str]:
        parent = self.emulator.request("GET", f"pages/{page}")["parent"].get("page_id")
        return [page, *(self._lineage(parent) if parent else ())]


def _hits(result: Result) -> set[tuple[str, ...]]:
    return {(hit["id"], hit["title"], hit["excerpt"], hit["edited"], hit["editor"]) for hit in result.data["hits"]}


def _verdict(found: Result, is_same: bool) -> str:
    if is_same:
        return "same"
    return "older, and dated" if "last checked" in found.text else "wrong"


async def play(seed: int, pages: int, rounds: int) -> Counter[str]:
    """How often each verdict fell. Odd seeds play under a root."""
    people, verdicts = People(seed, pages), Counter[str]()
    options = {"rate": 0, "root": people.home if seed % 2 else None}
    async with (
        workspace_on(people.emulator, **options) as mirrored,
        workspace_on(people.emulator, mirror="off", **options) as live,
    ):
        for number in range(rounds):
            search = {"query": people.random.choice(WORDS), "content": True, "limit": 200}
            found, true = await mirrored.run("search", search), await live.run("search", search)
            is_confirmed = _hits(found) <= _hits(true)  # even a dated search may only lack hits
            verdicts[_verdict(found, _hits(found) == _hits(true)) if is_confirmed else "wrong"] += 1
            people.act()
            query = {"sql": QUERIES[number % len(QUERIES)]}
            found, true = await mirrored.run("queryDatabase", query), await live.run("queryDatabase", query)
            verdicts[_verdict(found, found.data["rows"] == true.data["rows"])] += 1
            people.act()
    return verdicts


async def main(seeds: int) -> None:
    verdicts = Counter[str]()
    for seed in range(seeds):
        played = await play(seed, pages=(3, 3, 12, 12)[seed % 4], rounds=15)
        if played["wrong"]:
            print(f"Seed {seed}: {played['wrong']} wrong")
        verdicts += played
    print(f"{verdicts.total()} answers: " + "; ".join(f"{count} {name}" for name, count in verdicts.most_common()))
    if verdicts["wrong"]:
        raise SystemExit(1)


if __name__ == "__main__":
    anyio.run(main, int(sys.argv[1]) if sys.argv[1:] else 40)

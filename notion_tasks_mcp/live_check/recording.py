"""Keeps the exchanges that concern the scratch page, and reads and writes them as a file of JSON lines.

The first line has the format's version, the scratch page, the time of the start and each probe's outcome. Every
other line is an exchange.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import httpx

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.live_check.anonymising import ID, Anonymiser
from notion_tasks_mcp.settings import NOTION_VERSION

FORMAT = 1
_THROTTLED = (429, 529)


@dataclass(frozen=True)
class Exchange:
    seconds: float
    """Since the start."""
    method: str
    path: str
    query: list[list[str]]
    body: Json | None
    status: int
    reply: Json


@dataclass(frozen=True)
class Recording:
    notion_version: str
    started: float
    scratch: str
    outcomes: dict[str, str | None]
    exchanges: list[Exchange]

    def save(self, path: Path) -> None:
        heading = {"format": FORMAT, **asdict(self)}
        lines = [heading, *heading.pop("exchanges")]
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")

    @classmethod
    def load(cls, path: Path) -> "Recording":
        try:
            heading, *lines = map(json.loads, path.read_bytes().splitlines())
            if (version := heading.pop("format")) != FORMAT:
                raise InvalidInput(f"{path} is in format {version}, and this release reads format {FORMAT}.")
            return cls(**heading, exchanges=[Exchange(**line) for line in lines])
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InvalidInput(f"{path} is not a recording made by `live-check --record`.") from None


class Recorder:
    """Keeps only what is known to be inside: the scratch page, and what requests about something inside give back."""

    def __init__(self) -> None:
        self.outcomes: dict[str, str | None] = {}
        self._exchanges: list[Exchange] = []
        self._inside: set[str] = set()
        self._anonymiser = Anonymiser()

    @property
    def has_started(self) -> bool:
        return bool(self._inside)

    def start(self, scratch: str, me: Json, now: Callable[[], float]) -> None:
        """`me` is the token's user, whose names an error's message may quote."""
        self._scratch, self._now, self._started = scratch, now, now()
        self._inside.add(compact(scratch))
        self._anonymiser.learn_names(me)

    async def note(self, response: httpx.Response) -> None:
        request = response.request
        _, is_api, path = request.url.raw_path.decode().partition("?")[0].partition("/v1/")
        is_download = "notion-version" not in request.headers
        if is_download or not is_api or response.status_code in _THROTTLED:
            return
        try:
            reply = json.loads(await response.aread())
        except ValueError:
            return  # such as a firewall's page, which is not the API's answer
        self._anonymiser.learn_names(reply)
        is_json = request.headers.get("content-type") == "application/json"
        body = json.loads(request.content) if is_json else None
        query = [list(pair) for pair in request.url.params.multi_items()]
        seconds = round(self._now() - self._started, 3)
        exchange = Exchange(seconds, request.method, path, query, body, response.status_code, reply)
        if isinstance(reply, dict) and self._concerns_the_inside(exchange):
            self._exchanges.append(exchange)
            if path != "search" and response.is_success:
                self._inside.update(map(compact, _ids_given(reply)))

    def _concerns_the_inside(self, exchange: Exchange) -> bool:
        if exchange.path == "search":
            return "start_cursor" not in (exchange.body or {})
        if (exchange.method, exchange.path) == ("POST", "file_uploads"):
            return True
        body = exchange.body or {}
        subjects = [exchange.path, *(value for name, value in exchange.query if name.endswith("_id"))]
        subjects += [json.dumps(body.get(key)) for key in ("parent", "data_source_id", "discussion_id")]
        ids = {compact(found) for subject in subjects for found in ID.findall(subject)}
        return bool(ids) and ids <= self._inside

    def finish(self) -> Recording:
        scratch = self._anonymiser.text(self._scratch)
        exchanges = [self._made_safe(exchange) for exchange in self._exchanges]
        return Recording(NOTION_VERSION, self._started, scratch, self.outcomes, exchanges)

    def _made_safe(self, exchange: Exchange) -> Exchange:
        reply = exchange.reply
        if exchange.path == "search" and "results" in reply:
            hits = [hit for hit in reply["results"] if compact(hit["id"]) in self._inside]
            reply = {"object": "list", "results": hits}
        hide = self._anonymiser.value
        return replace(
            exchange,
            path=self._anonymiser.text(exchange.path),
            query=hide(exchange.query),
            body=hide(exchange.body),
            reply=hide(self._without_surroundings(reply)),
        )

    def _without_surroundings(self, value: Any) -> Any:
        """A page in a wiki or a database has the properties of that, and the scratch page has a parent outside."""
        if isinstance(value, list):
            return [self._without_surroundings(item) for item in value]
        if not isinstance(value, dict):
            return value
        kept = {key: self._without_surroundings(item) for key, item in value.items()}
        parent = value.get("parent") or {}
        is_our_row = compact(parent.get("data_source_id", "")) in self._inside
        if value.get("object") == "page" and "properties" in value and not is_our_row:
            title = next((held for held in value["properties"].values() if held["id"] == "title"), None)
            kept["properties"] = {"title": title}
        if parent and compact(value.get("id", "")) == compact(self._scratch):
            kept["parent"] = {"type": "workspace", "workspace": True}
        return kept


def _ids_given(reply: Json) -> Iterator[str]:
    for item in (reply, *reply.get("results", ()), *reply.get("data_sources", ())):
        if item.get("object") != "user" and ID.fullmatch(item.get("id", "")):
            yield item["id"]
        if "discussion_id" in item:
            yield item["discussion_id"]

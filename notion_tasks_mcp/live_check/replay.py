"""Sends a recording's requests to the emulator, and lists where its replies differ from the recorded ones."""

import json
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote
from uuid import UUID

import httpx

from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.live_check.anonymising import ID, Anonymiser
from notion_tasks_mcp.live_check.checks import PIXEL
from notion_tasks_mcp.live_check.lab import SCRATCH_TITLE
from notion_tasks_mcp.live_check.recording import Exchange, Recording

# These differ between two runs on one Notion. `expression` names properties by their random ids.
_UNCOMPARED = ("created_time", "last_edited_time", "expiry_time", "expires_at", "message", "expression")
# Notion makes these up, so the recorded one stands for whatever the emulator gives in the same place.
_MADE_UP = ("id", "next_cursor", "database_id", "discussion_id", "synced_property_id")


def replay(recording: Recording, assumptions: Mapping[str, str] | None = None) -> list[str]:
    """One line for each difference. `assumptions` sets the emulator's switches."""
    clock = VirtualClock(recording.started)
    emulator = Emulator(clock, assumptions=assumptions)
    ids = _Ids()
    ids.pair(recording.scratch, emulator.add_page(None, SCRATCH_TITLE))
    headers = {"Authorization": "Bearer replay", "Notion-Version": recording.notion_version}
    differences: list[str] = []
    with httpx.Client(transport=emulator.transport(), base_url="http://127.0.0.1/v1/", headers=headers) as client:
        for line, exchange in enumerate(recording.exchanges, start=2):
            clock.advance(max(recording.started + exchange.seconds - clock.time(), 0))
            response = _send(client, exchange, ids)
            where = f"line {line}, {exchange.method} {exchange.path}"
            differences += (f"{where}: {difference}" for difference in _compare(exchange, response, ids))
    return differences


class _Ids:
    """The emulator's id for each recorded one."""

    def __init__(self) -> None:
        self._ours: dict[str, str] = {}

    def pair(self, recorded: str, ours: str) -> None:
        if ID.fullmatch(recorded) and ID.fullmatch(ours):
            self._ours.setdefault(UUID(recorded).hex, UUID(ours).hex)
            self._ours.setdefault(str(UUID(recorded)), str(UUID(ours)))
        else:  # a property's id is used both as it is given and decoded
            self._ours[unquote(recorded)] = unquote(ours)
            self._ours[recorded] = ours

    def learn(self, recorded: Any, ours: Any) -> None:
        if isinstance(recorded, list) and isinstance(ours, list):
            for items in zip(recorded, ours, strict=False):
                self.learn(*items)
        elif isinstance(recorded, dict) and isinstance(ours, dict) and recorded.get("object") != "user":
            for key in recorded.keys() & ours.keys():
                if key in _MADE_UP and isinstance(recorded[key], str) and isinstance(ours[key], str):
                    self.pair(recorded[key], ours[key])
                self.learn(recorded[key], ours[key])

    def translated(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.translated(item) for item in value]
        if isinstance(value, dict):
            return {self.translated(key): self.translated(item) for key, item in value.items()}
        return self._ours.get(value, value) if isinstance(value, str) else value


def _send(client: httpx.Client, exchange: Exchange, ids: _Ids) -> httpx.Response:
    path = "/".join(ids.translated(exchange.path.split("/")))
    if path.endswith("/send"):  # the check uploads nothing else
        return client.post(path, files={"file": ("pixel.png", PIXEL, "image/png")})
    query = tuple((name, value) for name, value in ids.translated(exchange.query))
    return client.request(exchange.method, path, params=query, json=ids.translated(exchange.body))


def _compare(exchange: Exchange, response: httpx.Response, ids: _Ids) -> Iterator[str]:
    ours = Anonymiser(keep_ids=True).value(response.json())
    if response.status_code != exchange.status:
        yield f"status was {exchange.status}, and is {response.status_code}. {ours.get('message', '')}".strip()
    elif exchange.path == "search" and response.is_success:
        # Notion's index lags, so a hit that it had must be found, in its order, and others may be found too.
        recorded = [ids.translated(hit["id"]) for hit in exchange.reply["results"]]
        found = [hit["id"] for hit in ours["results"] if hit["id"] in recorded]
        yield from _differences(recorded, found, "hits")
    else:
        ids.learn(exchange.reply, ours)
        yield from _differences(ids.translated(exchange.reply), ours, "reply")


def _differences(recorded: Any, ours: Any, at: str) -> Iterator[str]:
    if isinstance(recorded, dict) and isinstance(ours, dict):
        is_option = {"id", "name", "color"} <= recorded.keys()  # Notion picks its colour at random
        for key in sorted(recorded.keys() | ours.keys()):
            if key not in _UNCOMPARED and not (is_option and key == "color"):
                yield from _differences(recorded.get(key), ours.get(key), f"{at}.{key}")
    elif isinstance(recorded, list) and isinstance(ours, list) and len(recorded) == len(ours):
        for index, (recorded_item, our_item) in enumerate(zip(recorded, ours, strict=True)):
            yield from _differences(recorded_item, our_item, f"{at}[{index}]")
    elif _decoded(recorded) != _decoded(ours):
        yield f"{at} was {shorten(json.dumps(recorded))}, and is {shorten(json.dumps(ours))}"


def _decoded(value: Any) -> Any:
    """Of two paired property ids, only one may hold a character that needs encoding."""
    return unquote(value) if isinstance(value, str) else value

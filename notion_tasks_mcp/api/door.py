"""The one door to Notion: pacing, retries and pagination."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
import anyio.lowlevel

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.failures import NO_TOKEN, Failure
from notion_tasks_mcp.api.pacing import Pacer
from notion_tasks_mcp.api.timeline import Timeline
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import AuthError, NotionError
from notion_tasks_mcp.settings import Settings

if TYPE_CHECKING:
    import httpx

    from notion_tasks_mcp.api.connection import Connection

T = TypeVar("T")

PAGE_SIZE = 100
MAX_DOWNLOAD_BYTES = 500 * 2**20
MAX_TRIES = 4
MAX_THROTTLED_TRIES = 10
REQUESTS_IN_FLIGHT = 8


def backoff(tries: int) -> float:
    return min(0.5 * 2.0**tries, 30)


@dataclass(frozen=True)
class Exchange:
    """A request and how it ended. `sent_at` is Notion's time, and no later than the first try."""

    path: str
    query: Mapping[str, Any]
    is_write: bool
    sent_at: float
    outcome: Json | NotionError


class Door:
    """What the calls of one token share."""

    def __init__(self, token: str | None, settings: Settings, clock: Clock, http: "httpx.AsyncClient | None") -> None:
        self._token = token
        self._base_url = settings.base_url
        self._http = http
        self.clock = clock
        self.pacer = Pacer(settings.rate, clock)
        self.timeline = Timeline(clock)

    @cached_property
    def connection(self) -> "Connection":
        if not self._token:
            raise AuthError(NO_TOKEN)
        if not (self._token.isascii() and self._token.isprintable()) or " " in self._token:
            raise AuthError("The token holds a space or a stray character. Copy the secret again into NOTION_TOKEN.")
        from notion_tasks_mcp.api.connection import Connection

        return Connection(self._token, self._base_url, self.clock, self._http)

    async def aclose(self) -> None:
        if connection := self.__dict__.pop("connection", None):
            await connection.aclose()


class Api:
    """One call's way through the door. Paths are relative to /v1 and hold only ids that were parsed."""

    def __init__(self, door: Door, activity: Activity, censor: Callable[[Json], Awaitable[None]] | None = None) -> None:
        self._door = door
        self._censor = censor
        self._in_flight = anyio.Semaphore(REQUESTS_IN_FLIGHT)
        self.activity = activity
        self.clock = door.clock
        self.timeline = door.timeline
        self.watcher: Callable[[Exchange], None] = lambda _: None
        """Is shown each exchange, after the censor."""

    def notion_time(self) -> float:
        return self.clock.time() + self._door.connection.clock_skew

    async def get(self, path: str, query: Mapping[str, Any] | None = None) -> Json:
        return await self.repeatable("GET", path, None, query)

    async def repeatable(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: Mapping[str, Any] | None = None,
        *,
        form: Json | None = None,
        on_failure: Callable[[Failure], None] | None = None,
    ) -> Json:
        """A request that does no harm if it arrives twice: a read, a query, a search, an unattached upload.

        `on_failure` may change `body` for the next try.
        """

        async def attempt() -> Json | Failure:
            async with self._in_flight:
                await self._take_turn(path)
                outcome = await self._door.connection.send(method, path, body, query, form)
            if on_failure and isinstance(outcome, Failure):
                on_failure(outcome)
            return outcome

        async def censored() -> Json:
            reply = await self._retrying(attempt, lambda failure: failure.is_passing, of_write=False)
            if self._censor:
                await self._censor(reply)
            return reply

        return await self._watched(censored(), path, query, is_write=False)

    async def write(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: Mapping[str, Any] | None = None,
        *,
        before_send: Callable[[], Awaitable[None]] | None = None,
    ) -> Json:
        """A change, sent once. Raises `UnknownOutcome` unless Notion clearly took or refused it.

        `before_send` runs after any wait for the rate limit, and can call the request off by raising.
        """

        async def attempt() -> Json | Failure:
            await anyio.lowlevel.checkpoint()  # the one place where a run of writes can be stopped
            await self._take_turn(path, before_send)
            with anyio.CancelScope(shield=True):  # a write under way is seen to its end, so that it can be recorded
                outcome = await self._door.connection.send(method, path, body, query, None)
            return outcome  # noqa: RET504  mypy takes the scope for one that may swallow the return

        tries = self._retrying(attempt, lambda failure: failure.never_sent and failure.is_passing, of_write=True)
        return await self._watched(tries, path, query, is_write=True)

    async def download(self, url: str, max_bytes: int = MAX_DOWNLOAD_BYTES) -> tuple[bytes, str]:
        connection = self._door.connection
        return await self._retrying(lambda: connection.download(url, max_bytes), lambda f: f.is_passing, of_write=False)

    async def pages(
        self, method: str, path: str, body: Json | None = None, query: Mapping[str, Any] | None = None
    ) -> AsyncGenerator[Json, None]:
        """Each reply of a paginated listing, fetched only when the one before has been used."""
        paging: Json = {}
        while True:
            if method == "GET":
                reply = await self.get(path, {"page_size": PAGE_SIZE, **(query or {}), **paging})
            else:
                reply = await self.repeatable(method, path, {"page_size": PAGE_SIZE, **(body or {}), **paging}, query)
            yield reply
            if not reply.get("has_more"):
                return
            if reply.get("next_cursor") in (None, "", paging.get("start_cursor")):
                raise NotionError("Notion said that a listing has more, and gave no way to it. Try again.")
            paging = {"start_cursor": reply["next_cursor"]}

    async def results(
        self, method: str, path: str, body: Json | None = None, query: Mapping[str, Any] | None = None
    ) -> list[Json]:
        return [item async for reply in self.pages(method, path, body, query) for item in reply["results"]]

    async def _watched(
        self, request: Awaitable[Json], path: str, query: Mapping[str, Any] | None, *, is_write: bool
    ) -> Json:
        began = self.timeline.tick()

        def show(outcome: Json | NotionError) -> None:
            if "connection" in vars(self._door):
                self.timeline.note_skew(self._door.connection.clock_skew)
                self.watcher(Exchange(path, query or {}, is_write, began + self.timeline.skew, outcome))

        try:
            reply = await request
        except NotionError as error:
            show(error)
            raise
        show(reply)
        return reply

    async def _take_turn(self, path: str, then: Callable[[], Awaitable[None]] | None = None) -> None:
        self._door.connection  # noqa: B018  a missing token fails here, before any wait
        await self._door.pacer.take_turn(self.activity, is_query=path.endswith("/query"))
        try:
            if then:
                await then()
        except BaseException:
            self._door.pacer.give_turn_back()
            raise
        self.activity.count_request()

    async def _retrying(
        self, attempt: Callable[[], Awaitable[T | Failure]], may_retry: Callable[[Failure], bool], *, of_write: bool
    ) -> T:
        tries = 0
        while isinstance(outcome := await attempt(), Failure):
            tries += 1
            if outcome.is_throttled:
                self._door.pacer.hold(backoff(tries) if outcome.retry_after is None else outcome.retry_after)
            if not may_retry(outcome) or tries >= (MAX_THROTTLED_TRIES if outcome.is_throttled else MAX_TRIES):
                raise outcome.error(of_write=of_write)
            if not outcome.is_throttled:
                await self.clock.sleep(backoff(tries - 1))
        return outcome

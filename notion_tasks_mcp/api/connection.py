"""One token's HTTP connection: a single try at a single request."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from notion_client import AsyncClient
from notion_client.errors import HTTPResponseError, RequestTimeoutError

from notion_tasks_mcp.api.failures import Failure, TooLarge
from notion_tasks_mcp.api.network import NotConnected, new_client
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.settings import NOTION_VERSION

# Notion itself gives up near 60 seconds; waiting a little longer gets its answer instead of a guess.
TIMEOUT_SECONDS = 65


class Connection:
    def __init__(self, token: str, base_url: str, clock: Clock, http: httpx.AsyncClient | None) -> None:
        self._token = token
        self._clock = clock
        self._base = httpx.URL(base_url.rstrip("/").removesuffix("/v1"))
        self.clock_skew = 0.0
        """Notion's time less ours."""
        self._http = new_client(self._base, http)
        self.watch(self._note_time)
        self._sdk = AsyncClient(
            client=self._http,
            base_url=str(self._base).rstrip("/"),
            notion_version=NOTION_VERSION,
            timeout_ms=TIMEOUT_SECONDS * 1000,
            retry=False,
            logger=logging.getLogger("notion_tasks_mcp.sdk"),
            log_level=logging.ERROR,
        )

    def watch(self, listener: Callable[[httpx.Response], Awaitable[None]]) -> None:
        """Shows the listener each reply from now on, before its body is read."""
        self._http.event_hooks["response"].append(listener)

    async def send(
        self, method: str, path: str, body: Json | None, query: Mapping[str, Any] | None, form: Json | None
    ) -> Json | Failure:
        params = {name: value for name, value in (query or {}).items() if value is not None}
        try:
            reply = await self._sdk.request(path, method, params or None, body, form, auth=self._token)
        except HTTPResponseError as error:
            return Failure.from_reply(error.status, error.headers, self._redacted(error.body))
        except NotConnected as error:
            return error.failure
        except RequestTimeoutError:
            return Failure(0, message="timed out")
        except httpx.HTTPError as error:
            return Failure(0, message=type(error).__name__)  # its text may quote a header
        except UnicodeEncodeError:
            return Failure(400, "invalid_text", "The text holds half of a surrogate pair.", never_sent=True)
        except ValueError:
            reply = None
        return reply if isinstance(reply, dict) else Failure(0, message="the reply was not JSON")

    async def download(self, url: str, max_bytes: int) -> tuple[bytes, str] | Failure:
        """A hosted file and its content type. The token is not sent."""
        target = httpx.URL(url)
        if target.scheme != "https" and (target.scheme, target.netloc) != (self._base.scheme, self._base.netloc):
            raise NotionError("Notion gave a file link that is not HTTPS, so it was not fetched.")
        content = bytearray()
        try:
            async with self._http.stream("GET", target) as reply:
                if reply.status_code != 200:
                    return Failure(reply.status_code, "download_failed", "A hosted file could not be downloaded.")
                async for chunk in reply.aiter_bytes():
                    content += chunk
                    if len(content) > max_bytes:
                        raise TooLarge(f"A hosted file is over {max_bytes >> 20} MB, too large to copy.")
        except NotConnected as error:
            return error.failure
        except httpx.HTTPError as error:
            return Failure(0, message=type(error).__name__)
        return bytes(content), reply.headers.get("content-type", "").split(";")[0]

    def _redacted(self, text: str) -> str:
        return re.sub(rf"(?<![\w-]){re.escape(self._token)}(?![\w-])", "[token]", text)

    async def _note_time(self, reply: httpx.Response) -> None:
        with suppress(KeyError, ValueError):
            self.clock_skew = parsedate_to_datetime(reply.headers["date"]).timestamp() - self._clock.time()

    async def aclose(self) -> None:
        await self._http.aclose()

"""The HTTP client, which follows the machine's trust store and proxies, and knows whether a request ever left."""

import math
import ssl
from typing import Any

import anyio
import httpx

from notion_tasks_mcp.api.failures import Failure
from notion_tasks_mcp.api.unconnected import UNREADABLE_CERTIFICATES, misspelt_proxy, why_unconnected
from notion_tasks_mcp.errors import NotionError

# httpx sets no limit on a SOCKS handshake, so the whole of connecting gets one here.
CONNECT_SECONDS = 30
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)


class NotConnected(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class _Progress:
    """How far one request has come, as httpx's `trace` extension reports it."""

    def __init__(self, url: httpx.URL) -> None:
        self._destination = (url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))
        self.limit = anyio.CancelScope()
        self.has_dialled = False
        self.is_proxied = False
        self.is_sent = False

    async def note(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.started"):
            self.has_dialled = True
            self.is_proxied = (details["host"], details["port"]) != self._destination
            self.limit.deadline = anyio.current_time() + CONNECT_SECONDS
        elif event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
            self.is_sent = True
            self.limit.deadline = math.inf


class _Client(httpx.AsyncClient):
    """Raises `NotConnected` for a request that failed before any of it was sent."""

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        progress = _Progress(request.url)
        request.extensions["trace"] = progress.note
        cause: Exception = TimeoutError()
        try:
            with progress.limit:
                return await super().send(request, **options)
        except Exception as error:  # httpx lets through the errors of the libraries beneath it, such as SOCKS's
            is_unsent = not progress.is_sent and (progress.has_dialled or isinstance(error, _BEFORE_SENDING))
            if not is_unsent:
                raise
            cause = error
        if progress.is_sent:  # the limit ran out just as the connection was made
            raise httpx.WriteTimeout("timed out", request=request)
        raise NotConnected(why_unconnected(cause, request.url, is_proxied=progress.is_proxied))


class _Borrowed(httpx.AsyncBaseTransport):
    """Sends through a caller's client. notion-client overwrites the URL and headers of any client it is given."""

    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await self._client.send(request, auth=None, follow_redirects=False, stream=True)


def new_client(base: httpx.URL, borrowed: httpx.AsyncClient | None) -> httpx.AsyncClient:
    """A caller's client is used as it is, and loopback is never reached through a proxy."""
    if borrowed:
        return _Client(transport=_Borrowed(borrowed), trust_env=False)
    is_local = base.host in _LOOPBACK
    if is_local and base.scheme == "http":
        return _Client(trust_env=False)
    trust = _trust_store()
    try:
        return _Client(verify=trust, trust_env=not is_local)
    except (ValueError, httpx.InvalidURL):
        raise NotionError(misspelt_proxy()) from None  # httpx's text may quote the proxy's password


def _trust_store() -> ssl.SSLContext:
    """That of SSL_CERT_FILE or SSL_CERT_DIR, or else the system's. httpx alone would use a bundled list."""
    import httpx2  # here, since only a connection to Notion itself needs it

    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise NotionError(UNREADABLE_CERTIFICATES) from None

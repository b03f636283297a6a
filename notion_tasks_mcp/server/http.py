"""MCP over Streamable HTTP, as an ASGI app."""

from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from notion_tasks_mcp import __version__
from notion_tasks_mcp.changes.runner import Caller
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.server.factory import RequestContext, build_server
from notion_tasks_mcp.server.guard import Guard, bearer, refusal
from notion_tasks_mcp.server.tenants import Tenants
from notion_tasks_mcp.toolbox import Toolbox
from notion_tasks_mcp.workspace import Workspace

MAX_BODY_BYTES = 4 * 2**20
MAX_TOKENS = 100
MAX_SESSIONS = 10_000
MAX_TOKEN_LENGTH = 300
_SESSION_HEADER = "mcp-session-id"
_CLIENT_KEY = "notion_tasks_mcp.client"
_NOTION_PREFIXES = ("ntn_", "secret_")


@dataclass(frozen=True)
class _Client:
    token: str | None = field(repr=False)
    """None stands for the server's own workspace."""
    caller: Caller


class _Endpoint:
    """`/mcp`. A session belongs to the token that opened it."""

    def __init__(self, guard: Guard, manager: StreamableHTTPSessionManager, passthrough: bool, has_secret: bool):
        self._guard = guard
        self._manager = manager
        self._passthrough = passthrough
        self._has_secret = has_secret
        self._sessions: OrderedDict[str, _Client] = OrderedDict()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        client = self._guard.check(headers) or self._client(headers)
        if isinstance(client, JSONResponse):
            await client(scope, receive, send)
            return

        async def send_noting_session(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._note_session(scope["method"], headers, message, client)
            await send(message)

        await self._manager.handle_request({**scope, _CLIENT_KEY: client}, receive, send_noting_session)

    def _client(self, headers: Headers) -> _Client | JSONResponse:
        token = headers.get("notion-token")
        if token is not None and not self._passthrough:
            return refusal(400, "Notion-Token needs --enable-token-passthrough; the server's own token was not used.")
        if token is not None and not 0 < len(token := token.strip()) <= MAX_TOKEN_LENGTH:
            return refusal(401, "The Notion-Token header does not hold a token.")
        if token is None and self._passthrough and not self._has_secret:
            token = given if (given := bearer(headers) or "").startswith(_NOTION_PREFIXES) else None
        if (session := headers.get(_SESSION_HEADER)) is None:
            return _Client(token, Caller("none"))
        known = self._sessions.get(session)
        if known is None or token not in (None, known.token):
            return refusal(404, "No such session for this token. Initialize a new one.")
        self._sessions.move_to_end(session)
        return known

    def _note_session(self, method: str, asked: Headers, response: Message, client: _Client) -> None:
        if session := asked.get(_SESSION_HEADER):
            if response["status"] == 404 or (method == "DELETE" and response["status"] < 300):
                self._sessions.pop(session, None)
        elif response["status"] == 200 and (opened := Headers(raw=response["headers"]).get(_SESSION_HEADER)):
            self._sessions[opened] = _Client(client.token, Caller())
            if len(self._sessions) > MAX_SESSIONS:
                self._sessions.popitem(last=False)


class App:
    """Serves `/mcp` and `/health`. Mounted in another app, it needs that app's lifespan to enter `running()`."""

    def __init__(self, endpoint: _Endpoint, manager: StreamableHTTPSessionManager, tenants: Tenants | None) -> None:
        self._manager = manager
        self._tenants = tenants
        health = JSONResponse({"status": "healthy", "version": __version__})
        routes = [Route("/mcp", endpoint), Route("/mcp/", endpoint), Route("/health", health, methods=["GET"])]
        self._app = Starlette(routes=routes, lifespan=lambda _: self.running())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Can be entered once."""
        try:
            async with self._manager.run():
                yield
        finally:
            if self._tenants:
                await self._tenants.aclose()


def create_app(
    workspace: Workspace,
    *,
    auth_token: str | None = None,
    unsafe_disable_auth: bool = False,
    passthrough: Callable[[str], Workspace] | None = None,
    tools: Sequence[str] | None = None,
    defer_tools: bool = False,
    allowed_hosts: Sequence[str] = (),
    allowed_origins: Sequence[str] = (),
    max_body_bytes: int = MAX_BODY_BYTES,
    max_tokens: int = MAX_TOKENS,
) -> App:
    """The caller keeps `workspace`, and closes it.

    `passthrough` makes a workspace for each token sent in a `Notion-Token` header; the app closes those. Requests
    without one use `workspace`, which need not have a token.
    """
    if not (auth_token or "").strip() and not unsafe_disable_auth:
        raise InvalidInput("Give auth_token, the secret that clients must send, or pass unsafe_disable_auth=True.")
    if max_tokens < 1 or max_body_bytes < 1:
        raise InvalidInput("The limits on tokens and on a request's size must be at least 1.")
    own = Toolbox(workspace, tools)
    tenants = Tenants(passthrough, tools, max_tokens) if passthrough else None

    @asynccontextmanager
    async def route(ctx: RequestContext) -> AsyncIterator[tuple[Toolbox, Caller]]:
        assert ctx.request is not None
        client: _Client = ctx.request.scope[_CLIENT_KEY]
        if tenants is None or client.token is None:
            yield own, client.caller
        else:
            async with tenants.toolbox(client.token) as toolbox:
                yield toolbox, client.caller

    manager = StreamableHTTPSessionManager(
        build_server(own, route, defer_tools=defer_tools),
        security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # the guard does that
        max_request_body_size=max_body_bytes,
        max_sessions=MAX_SESSIONS,
    )
    secret = None if unsafe_disable_auth else auth_token
    guard = Guard(secret, allowed_hosts, allowed_origins)
    return App(_Endpoint(guard, manager, tenants is not None, secret is not None), manager, tenants)

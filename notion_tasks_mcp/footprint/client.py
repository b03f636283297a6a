"""Talks to a server as a real MCP client, within a time limit, and words any failure in one line."""

import re
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TextIO, TypeVar

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import METHOD_NOT_FOUND, UNSUPPORTED_PROTOCOL_VERSION, CallToolResult, TextContent
from pydantic import ValidationError

from notion_tasks_mcp.errors import NotionTasksError, shorten
from notion_tasks_mcp.footprint.listing import ToolList
from notion_tasks_mcp.footprint.redaction import redact
from notion_tasks_mcp.footprint.targets import Command, Endpoint

T = TypeVar("T")

_LONGEST_LOG = 1_000_000
_EXCEPTION_LINE = re.compile(r"[\w.]*(Error|Exception)\b.*:")
_TERMINAL_CODES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f]")


class ServerFailed(NotionTasksError):
    """The message is one line, without the server's secrets."""


async def talk_to(target: Command | Endpoint, work: Callable[[Client], Awaitable[T]], timeout: float) -> T:
    """Runs `work` on a connected client. By the time this returns or raises, the server has been stopped."""
    done: list[T] = []
    problem = f"no answer within {timeout:g} s"
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        with anyio.move_on_after(timeout):
            # The handshake goes first because some older servers exit on any other opening message.
            for mode in ("legacy", "auto"):
                connected = False
                try:
                    async with Client(_transport(target, stderr), mode=mode, cache=None) as client:
                        connected = True
                        done.append(await work(client))
                except Exception as error:
                    cause = _innermost(error)
                    if mode == "legacy" and not connected and _refuses_handshake(cause):
                        continue
                    problem = _explain(cause, target)
                break
        if done:
            return done[0]
        stderr.seek(0)
        said = _telling_line(redact(_TERMINAL_CODES.sub("", stderr.read(_LONGEST_LOG)), target.secrets))
    problem = shorten(redact(problem, target.secrets), 200)
    raise ServerFailed(f"{problem}; it said: {shorten(said, 200)}" if said else problem)


async def list_tools(client: Client) -> ToolList:
    listing = ToolList([], client.instructions or "")
    cursor: str | None = None
    followed: set[str] = set()
    while True:
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if error.code == METHOD_NOT_FOUND and client.server_capabilities.tools is None:
                return listing
            raise
        for tool in page.tools:
            listing.add(tool.name, tool.description, tool.input_schema, tool.meta)
        if not (cursor := page.next_cursor):
            return listing
        if cursor in followed:
            raise ServerFailed("its tools/list repeats a cursor, so it never ends")
        followed.add(cursor)


def reply_text(result: CallToolResult) -> str:
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


@asynccontextmanager
async def _transport(target: Command | Endpoint, stderr: TextIO) -> AsyncIterator[Any]:
    if isinstance(target, Command):
        program, *arguments = target.argv
        server = StdioServerParameters(command=program, args=arguments, env=dict(target.env), cwd=target.cwd)
        async with stdio_client(server, errlog=stderr) as streams:
            yield streams
    elif target.sse:
        async with sse_client(target.url, headers=dict(target.headers)) as streams:
            yield streams
    else:
        hooks = {"response": [_raise_for_refusal]}
        async with (
            httpx2.AsyncClient(headers=dict(target.headers), timeout=None, event_hooks=hooks) as http,
            streamable_http_client(target.url, http_client=http) as streams,
        ):
            yield streams


async def _raise_for_refusal(response: httpx2.Response) -> None:
    """The SDK would drop the status, which is the clue. A 400 may carry a version offer, so it passes."""
    is_json_rpc = response.status_code == 404 and b'"jsonrpc"' in await response.aread()
    if response.request.method == "POST" and response.status_code > 400 and not is_json_rpc:
        response.raise_for_status()


def _innermost(error: BaseException) -> BaseException:
    if isinstance(error, BaseExceptionGroup):
        return _innermost(error.exceptions[0])
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        return _innermost(error.__cause__)
    return error


def _refuses_handshake(error: BaseException) -> bool:
    return isinstance(error, MCPError) and error.code in (METHOD_NOT_FOUND, UNSUPPORTED_PROTOCOL_VERSION)


def _explain(error: BaseException, target: Command | Endpoint) -> str:
    match error:
        case ServerFailed():
            return str(error)
        case ConnectionClosedError():
            return "exited before answering" if isinstance(target, Command) else "closed the connection"
        case MCPError():
            return f"answered with an error: {error}"
        case ValidationError():
            first = error.errors()[0]
            return f"its reply is not valid MCP: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        case httpx2.HTTPStatusError(response=response):
            status = f"HTTP {response.status_code} {response.reason_phrase}"
            if response.status_code in (401, 403):
                return f"{status}; it needs a valid token in a header (OAuth sign-in is not supported)"
            return f"{status}; check the URL, which often ends in /mcp" if response.status_code < 500 else status
        case httpx2.ConnectError():
            return f"cannot connect: {error}"
        case OSError() if isinstance(target, Command):
            return f"cannot start: {error.filename or target.argv[0]}: {error.strerror}"
    return f"{type(error).__name__}: {error}"


def _telling_line(log: str) -> str:
    """Python ends on the exception, Node follows it with a stack, and npm opens with the error."""
    lines = [line for line in map(str.strip, log.splitlines()) if line]
    exceptions = [line for line in lines if _EXCEPTION_LINE.match(line)]
    errors = [line for line in lines if "error" in line.lower()]
    return "".join(exceptions[-1:] or errors[:1] or lines[-1:])

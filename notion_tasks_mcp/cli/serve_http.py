"""`notion-tasks-mcp --transport http`."""

import argparse
import secrets
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.server.guard import LOOPBACK_NAMES
from notion_tasks_mcp.server.http import create_app
from notion_tasks_mcp.workspace import Workspace

SHUTDOWN_SECONDS = 5


async def serve_http(args: argparse.Namespace, workspace_for: Callable[[str | None], Workspace]) -> None:
    host = args.host.strip("[]")
    async with workspace_for(None) as workspace:
        with _listening(host, args.port) as listener, _secret(args) as secret:
            app = create_app(
                workspace,
                auth_token=secret,
                unsafe_disable_auth=args.unsafe_disable_auth,
                passthrough=workspace_for if args.enable_token_passthrough else None,
                tools=args.tools,
                defer_tools=args.defer_tools,
                allowed_hosts=[host, *args.allowed_hosts],
                allowed_origins=args.allowed_origins,
                max_tokens=args.max_tokens,
            )
            server = uvicorn.Server(
                uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=SHUTDOWN_SECONDS)
            )
            # uvicorn raises the signal again once it has stopped, which would skip the closing of the workspace.
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, server.handle_exit)
            shown = f"[{host}]" if ":" in host else host
            _say(f"Serving MCP at http://{shown}:{listener.getsockname()[1]}/mcp")
            if host not in LOOPBACK_NAMES:
                _say("This address can be reached from other machines: put TLS in front of it.")
            await server.serve([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
        # asyncio turns off Nagle's algorithm only on sockets that name their protocol.
        return socket.socket(family, kind, protocol, listener.detach())
    except (OSError, OverflowError) as error:
        raise InvalidInput(f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port.") from None


@contextmanager
def _secret(args: argparse.Namespace) -> Iterator[str | None]:
    if args.unsafe_disable_auth:
        _say("WARNING: no secret is asked for. Whoever can reach this port can use the Notion token.")
    if args.unsafe_disable_auth or args.auth_token:
        yield args.auth_token
        return
    with TemporaryDirectory(prefix="notion-tasks-mcp-") as private:  # a file, so that the secret is in no log
        path = Path(private) / "auth-token"
        path.touch(mode=0o600)
        path.write_text(secret := secrets.token_hex(32))
        _say(f"Generated auth token written to: {path}")
        yield secret


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

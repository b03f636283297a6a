"""`notion-tasks-mcp serve`."""

import argparse
import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from notion_tasks_mcp.cli.options import add_flag, add_workspace_flags, comma_list, workspaces


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workspace_flags(parser)
    flag = partial(add_flag, parser)
    flag("--tools", "list these actions as tools of their own", type=comma_list, default=[], metavar="A,B")
    flag("--defer-tools", "let a client hide the tools behind its tool search", action="store_true")
    flag("--transport", "stdio (default) or http", type=_transport, default="stdio")
    flag("--host", "HTTP: the address to bind (default 127.0.0.1)", default="127.0.0.1")
    flag("--port", "HTTP: default 3000; 0 picks one", type=int, default=3000)
    flag("--auth-token", "HTTP: the secret that clients send; default: a new one", "AUTH_TOKEN", metavar="SECRET")
    flag("--unsafe-disable-auth", "HTTP: ask for no secret", action="store_true")
    parser.add_argument(
        "--disable-auth",
        dest="unsafe_disable_auth",
        action="store_true",
        help=argparse.SUPPRESS,
        default=argparse.SUPPRESS,
    )
    flag(
        "--enable-token-passthrough",
        "HTTP: let each client send its own token as Notion-Token",
        "ENABLE_TOKEN_PASSTHROUGH",
        action="store_true",
    )
    flag("--allowed-hosts", "HTTP: host names besides localhost", type=comma_list, default=[], metavar="A,B")
    flag("--allowed-origins", "HTTP: web origins besides localhost", type=comma_list, default=[], metavar="A,B")
    flag("--max-tokens", "HTTP: passed-through tokens kept at once (default 100)", type=int, default=100, metavar="N")


def _transport(name: str) -> str:
    if name not in ("stdio", "http"):
        raise argparse.ArgumentTypeError("must be stdio or http")
    return name


@contextmanager
def _no_collection() -> Iterator[None]:
    """What the imports make lives as long as the process, so searching it for garbage only delays the first reply."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def run(args: argparse.Namespace) -> int:
    with ExitStack() as stack:
        with _no_collection():
            import anyio

            workspace_for = stack.enter_context(workspaces(args))
            if args.transport == "http":
                from notion_tasks_mcp.cli.serve_http import serve_http

                serve = partial(serve_http, args, workspace_for)
            else:
                from notion_tasks_mcp.server.stdio import serve_stdio

                serve = partial(serve_stdio, workspace_for(None), args.tools, args.defer_tools)
        anyio.run(serve)
    return 0

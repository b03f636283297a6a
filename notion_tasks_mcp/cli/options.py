"""The flags and variables that shape a workspace."""

import argparse
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, get_args

import notion_tasks_mcp as library
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.settings import DEFAULT_RATE, DEMO_URL, NOTION_URL, MirrorPlace

FLAGS_WITH_VALUES = (
    "--root",
    "--files",
    "--state-dir",
    "--mirror",
    "--under",
    "--auth-token",
    "--host",
    "--allowed-hosts",
    "--record",
)
_TRUE, _FALSE = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")


def add_flag(parser: argparse.ArgumentParser, flag: str, about: str, *variables: str, **options: Any) -> None:
    """A flag whose default comes from its variable: `--read-only` has NOTION_TASKS_READ_ONLY, after any named here."""
    variables = (*variables, "NOTION_TASKS_" + flag.removeprefix("--").replace("-", "_").upper())
    name = next((variable for variable in variables if os.environ.get(variable)), None)
    if name and options.get("action") == "store_true":
        if (value := os.environ[name].strip().lower()) not in (*_TRUE, *_FALSE):
            parser.error(f"{name} must be true or false")
        options["default"] = value in _TRUE
    elif name:
        options["default"] = os.environ[name]
    parser.add_argument(flag, help=f"{about} [{variables[0]}]", **options)


def add_workspace_flags(parser: argparse.ArgumentParser) -> None:
    flag = partial(add_flag, parser)
    flag("--demo", "use an embedded sample workspace; needs no token", action="store_true")
    flag("--read-only", "refuse every write", action="store_true")
    flag("--root", "confine every read and write to this page's subtree", metavar="PAGE")
    flag("--files", "allow local files to be read and written under this folder", metavar="DIR")
    flag("--allow-api", "offer the api action, for raw requests", action="store_true")
    flag("--state-dir", "the folder of the undo journal and the mirror", metavar="DIR")
    flag(
        "--mirror",
        "keep a copy of what was read: disk (default), memory, off",
        choices=get_args(MirrorPlace),
        metavar="PLACE",
    )
    flag("--rate", f"requests a minute (default {DEFAULT_RATE}); 0 turns pacing off", type=int, metavar="N")
    flag("--base-url", "where Notion's API is", "NOTION_BASE_URL", default=NOTION_URL, metavar="URL")


def notion_token() -> str | None:
    if (token := os.environ.get("NOTION_TOKEN", "").strip()) or not os.environ.get("OPENAPI_MCP_HEADERS", "").strip():
        return token or None
    try:
        headers = {name.lower(): value for name, value in json.loads(os.environ["OPENAPI_MCP_HEADERS"]).items()}
        return str(headers["authorization"].split()[-1])
    except (ValueError, LookupError, AttributeError):
        raise InvalidInput(
            'OPENAPI_MCP_HEADERS must be JSON such as {"Authorization": "Bearer ntn_…"}. Or set NOTION_TOKEN.'
        ) from None


@contextmanager
def workspaces(
    args: argparse.Namespace, clock: Clock | None = None
) -> Iterator[Callable[[str | None], "library.Workspace"]]:
    """Yields a function that makes a workspace for a token, or for the environment's token when given None."""
    options = {name: getattr(args, name) for name in ("read_only", "root", "files", "allow_api")}
    options["clock"] = clock

    def mirror_for(passed_token: str | None) -> MirrorPlace:
        """Other people's pages go to this machine's disk only if that was asked for."""
        return args.mirror or ("memory" if passed_token else "disk")

    if not args.demo:
        options |= {"base_url": args.base_url, "state_dir": args.state_dir}
        rate = DEFAULT_RATE if args.rate is None else args.rate
        yield lambda token: library.Workspace(token or notion_token(), rate=rate, mirror=mirror_for(token), **options)
        return

    from notion_tasks_mcp.emulator import Emulator, seed_demo

    emulator = Emulator(clock)
    seed_demo(emulator)
    with TemporaryDirectory() as state_dir:  # the sample workspace ends with the process, and so must its journal
        options |= {"http_client": emulator.client(), "state_dir": state_dir, "base_url": DEMO_URL}
        yield lambda token: library.Workspace(token or "demo", rate=args.rate or 0, mirror=mirror_for(token), **options)


def comma_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]

"""The command line. Only this package reads the environment.

So that `--help` is quick, commands reach the library through its public names, which load on first use, and import
whatever needs mcp or the emulator only when they run.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from notion_tasks_mcp import __version__
from notion_tasks_mcp.cli.options import FLAGS_WITH_VALUES
from notion_tasks_mcp.errors import NotionTasksError

COMMANDS = {
    "serve": "serve MCP (the default command)",
    "call": "run one action from the shell",
    "sync": "keep a folder of markdown files and a page tree in step",
    "describe": "show the actions, or the manual of one",
    "demo": "watch a real MCP client run the three headline actions on a sample workspace",
    "footprint": "count the tokens that a server's tool list costs",
    "doctor": "check the token, what it can see and what it may do",
    "mirror": "show, fill or clear the local copy of what the token has read",
    "live-check": "try the main actions and probe our assumptions on a scratch page, and clean up",
    "emulator": "serve a local Notion on loopback",
}
INTERRUPTED = 130
READER_GONE = 141


def main(argv: Sequence[str] | None = None) -> int:
    _survive_any_locale()
    words = list(sys.argv[1:] if argv is None else argv)
    name = _take_command(words)
    command = import_module(f"{__package__}.{(name or 'serve').replace('-', '_')}")
    parser = _parser(name)
    command.add_arguments(parser)
    args, unknown = parser.parse_known_args(words)
    if unknown:
        may_be_an_action = name is None and not unknown[0].startswith("-")
        hint = f". An action is run by: notion-tasks-mcp call {unknown[0]} JSON" if may_be_an_action else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    try:
        status = int(command.run(args))
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
        return status
    except BrokenPipeError:  # as after `| head`; Python would flush once more at exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_GONE
    except NotionTasksError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _survive_any_locale() -> None:
    """A reply that cannot be printed would make a write that succeeded look as if it had failed."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.encoding.lower().startswith("utf"):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _take_command(words: list[str]) -> str | None:
    """Flags may come before the command, as in `--demo call search`."""
    for index, word in enumerate(words):
        if word in COMMANDS and (index == 0 or words[index - 1] not in FLAGS_WITH_VALUES):
            return words.pop(index)
    return None


def _parser(name: str | None) -> argparse.ArgumentParser:
    if name:
        return argparse.ArgumentParser(prog=f"notion-tasks-mcp {name}", description=COMMANDS[name])
    parser = argparse.ArgumentParser(
        prog="notion-tasks-mcp",
        usage="%(prog)s [COMMAND] [options]",
        description="A task-level MCP server for Notion. The token comes from NOTION_TOKEN.\n\ncommands:\n"
        + "\n".join(f"  {command:<12}{about}" for command, about in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    return parser

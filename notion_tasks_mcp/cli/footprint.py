"""Measure the tokens that MCP servers put in a model's context before any call."""

import argparse
import json
import logging
import math
import os
import re
import sys
from decimal import Decimal
from pathlib import Path

import anyio

from notion_tasks_mcp.errors import InvalidInput, NotionTasksError
from notion_tasks_mcp.footprint import configs, targets

OVER_LIMIT = 1
NOT_MEASURED = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def repeatable(*flags: str, dest: str, metavar: str, help: str) -> None:
        parser.add_argument(*flags, dest=dest, action="append", default=[], metavar=metavar, help=help)

    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help="a command in quotes, a URL, a saved tools/list or a configuration"
    )
    repeatable("--command", dest="commands", metavar="COMMAND", help='a stdio server: "npx -y some-server"')
    repeatable("--url", dest="urls", metavar="URL", help="a Streamable HTTP server, or SSE if the path ends in /sse")
    repeatable("--file", dest="saved_lists", metavar="FILE", help="a saved tools/list reply")
    repeatable(
        "--config",
        dest="configs",
        metavar="FILE",
        help="start every server in a configuration of Claude Code, Claude Desktop, Cursor, VS Code or Codex",
    )
    repeatable("-H", "--header", dest="headers", metavar='"NAME: VALUE"', help="sent to each URL on the command line")
    parser.add_argument("--official", action="store_true", help="also measure Notion's open-source server, with npx")
    parser.add_argument("--without-ours", action="store_true", help="measure only the servers named")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--max-tokens", type=_tokens, metavar="N", help="exit 1 if a named server (ours, if none is) costs more"
    )
    parser.add_argument("--max-total-tokens", type=_tokens, metavar="N", help="exit 1 if together they cost more")
    parser.add_argument(
        "--baseline", metavar="FILE", help="compare with a run saved by --json; exit 1 if a server grew"
    )
    parser.add_argument("--max-growth", type=_growth, metavar="N|N%", help="what --baseline lets it gain (default 0)")
    parser.add_argument("--timeout", type=_seconds, default=60.0, metavar="SECONDS", help="per server (default 60)")


def run(args: argparse.Namespace) -> int:
    from notion_tasks_mcp.footprint.baseline import changes_since, read_baseline
    from notion_tasks_mcp.footprint.limits import growth_breaches, limit_breaches
    from notion_tasks_mcp.footprint.measure import measure_all
    from notion_tasks_mcp.footprint.report import as_json, as_text

    # The SDK logs tracebacks that quote a server's output and its URL, secrets included.
    logging.disable()
    try:
        if args.max_growth is not None and args.baseline is None:
            raise InvalidInput("--max-growth needs --baseline, a run saved by --json.")
        baseline = None if args.baseline is None else read_baseline(Path(os.path.expanduser(args.baseline)))
        measurements = anyio.run(measure_all, _targets(args), args.timeout)
    except NotionTasksError as error:
        print(error, file=sys.stderr)
        return NOT_MEASURED
    finally:
        logging.disable(logging.NOTSET)

    changes = [] if baseline is None else changes_since(baseline, measurements)
    breaches = limit_breaches(measurements, args.max_tokens, args.max_total_tokens)
    breaches += growth_breaches(changes, args.max_growth or 0)
    if args.json:
        print(json.dumps(as_json(measurements, breaches, changes), indent=2), flush=True)
    else:
        print(as_text(measurements, changes), flush=True)
    for breach in breaches:
        print(breach, file=sys.stderr)
    if any(measurement.error for measurement in measurements):
        return NOT_MEASURED
    return OVER_LIMIT if breaches else 0


def _targets(args: argparse.Namespace) -> list[targets.Target]:
    headers = targets.parse_headers(args.headers)
    named: list[targets.Target] = []
    config_paths = [Path(os.path.expanduser(path)) for path in args.configs]
    for text in targets.rejoin_unquoted_command(args.targets):
        target = targets.guess_target(text, os.environ, headers)
        if isinstance(target, targets.SavedList) and configs.is_config(target.path):
            config_paths.append(target.path)
        else:
            named.append(target)
    named += [targets.command_target(line, os.environ) for line in args.commands]
    named += [targets.url_target(url, headers) for url in args.urls]
    named += [targets.file_target(Path(os.path.expanduser(path))) for path in args.saved_lists]
    if headers and not any(isinstance(target, targets.Endpoint) for target in named):
        raise InvalidInput("--header applies to URLs on the command line, and there is none.")
    named += [target for path in config_paths for target in configs.read_config(path, os.environ)]
    if args.official:
        named.insert(0, targets.official_server(os.environ))
    if args.without_ours and not named:
        raise InvalidInput("--without-ours leaves nothing to measure. Name a command, a URL or a file.")
    return named if args.without_ours else [targets.our_server(os.environ), *named]


def _tokens(text: str) -> int:
    digits = text.replace(",", "").replace("_", "")
    if not digits.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number of tokens, got {text!r}")
    return int(digits)


def _growth(text: str) -> int | Decimal:
    if percent := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?%", text):
        return Decimal(percent[1])
    try:
        return _tokens(text)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"expected tokens or a percentage, such as 50 or 2.5%, got {text!r}") from None


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text.removesuffix("s"))) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number of seconds above 0, got {text!r}")

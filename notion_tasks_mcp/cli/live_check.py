"""`notion-tasks-mcp live-check`."""

import argparse
import time
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import TYPE_CHECKING

import anyio

import notion_tasks_mcp as library
from notion_tasks_mcp.cli.options import add_workspace_flags, comma_list, workspaces
from notion_tasks_mcp.clock import Clock, SystemClock
from notion_tasks_mcp.errors import InvalidInput, counted, did_you_mean

if TYPE_CHECKING:
    from notion_tasks_mcp.live_check import CheckResult
    from notion_tasks_mcp.live_check.probes.declaration import Probe
    from notion_tasks_mcp.live_check.recording import Recorder

_MARGIN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("page", help="a scratch page; the check works in a new subpage of it, then trashes that")
    parser.add_argument("--record", type=Path, metavar="FILE", help="save the exchanges, anonymised, to a new file")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--no-probes", action="store_true", help="only try the main actions")
    choice.add_argument("--probes", type=comma_list, metavar="A,B", help="only run these probes")
    add_workspace_flags(parser)


def run(args: argparse.Namespace) -> int:
    from notion_tasks_mcp.live_check.recording import Recorder

    probes, clock = _chosen_probes(args), _clock(args)
    path = args.record.expanduser() if args.record else None
    if path:
        _claim(path)
    recorder = Recorder()
    try:
        with TemporaryDirectory() as folder:
            # Its own journal, so that the check's changes do not join the user's history.
            args.files, args.state_dir = folder, str(Path(folder) / "state")
            with workspaces(args, clock) as workspace_for:
                return anyio.run(_report, workspace_for(None), args, probes, clock, recorder if path else None)
    finally:
        if path:
            _save(recorder, path)


def _chosen_probes(args: argparse.Namespace) -> list["Probe"]:
    from notion_tasks_mcp.live_check.probes import PROBES

    if args.no_probes:
        return []
    for name in args.probes or ():
        if name not in PROBES:
            raise InvalidInput(f'No probe is "{name}".{did_you_mean(name, PROBES)} Probes: {", ".join(PROBES)}.')
    return [PROBES[name] for name in dict.fromkeys(args.probes or PROBES)]


def _clock(args: argparse.Namespace) -> Clock:
    """The probes wait for minutes to pass, which the sample workspace need not really do."""
    if not args.demo:
        return SystemClock()
    from notion_tasks_mcp.emulator import VirtualClock

    return VirtualClock(time.time())


def _claim(path: Path) -> None:
    """Fails before the long run, and not after it."""
    try:
        path.touch(exist_ok=False)
    except OSError as error:
        raise InvalidInput(f"Cannot record to {path} ({error.strerror}). Name a new file in a folder.") from None


def _save(recorder: "Recorder", path: Path) -> None:
    if not recorder.has_started:
        path.unlink()
        return
    recording = recorder.finish()
    recording.save(path)
    print(f"Recorded {counted(len(recording.exchanges), 'exchange')} in {path}.")


async def _report(
    workspace: "library.Workspace",
    args: argparse.Namespace,
    probes: list["Probe"],
    clock: Clock,
    recorder: "Recorder | None",
) -> int:
    from notion_tasks_mcp.live_check import ProbeResult, live_check

    differed = unsettled = 0
    running = live_check(
        workspace, args.page, Path(args.files), clock, with_checks=not args.probes, probes=probes, recorder=recorder
    )
    async with workspace, aclosing(running) as results:
        async for result in results:
            label, headline, details = _wording(result)
            print(f"{label:<{_MARGIN}}{headline}", flush=True)
            for detail in filter(None, details):
                print(indent(detail, " " * _MARGIN), flush=True)
            if result.difference:
                differed += 1
            elif isinstance(result, ProbeResult) and result.outcome is None:
                unsettled += 1
    if unsettled:
        print(f"{counted(unsettled, 'probe')} could not tell what Notion does.")
    print(f"{differed or 'None'} differed from expectation. The check's page is in the trash.")
    return int(differed > 0)


def _wording(result: "CheckResult") -> tuple[str, str, list[str | None]]:
    """A label, a headline and the lines under it."""
    from notion_tasks_mcp.live_check import ProbeResult
    from notion_tasks_mcp.live_check.probes import PROBES

    if not isinstance(result, ProbeResult):
        return "DIFFERS" if result.difference else "ok", result.name, [result.difference]
    if result.outcome is None:
        return "unsure", result.name, [result.remark]
    assumed = PROBES[result.name].outcomes[0]
    met = f"{result.name}: {result.outcome}, " + ("as assumed" if result.outcome == assumed else f"not {assumed}")
    if result.difference:
        return "DIFFERS", f"{met}; the product does not cope", [result.remark, result.difference]
    verdict = "the product copes" if result.was_tried else "this harms no action"
    return "probed", f"{met}; {verdict}", [result.remark]

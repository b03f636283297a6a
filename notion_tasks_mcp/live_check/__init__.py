"""Tries the main actions on a real workspace, and probes what no recording of Notion settles.

Everything happens under one new page, which goes to the trash at the end.
"""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from pathlib import Path

import anyio

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.errors import NotionTasksError
from notion_tasks_mcp.live_check.checks import PIXEL, checks
from notion_tasks_mcp.live_check.comparing import SURPRISES, difference_in
from notion_tasks_mcp.live_check.lab import SCRATCH_TITLE, Lab
from notion_tasks_mcp.live_check.probes.declaration import Probe
from notion_tasks_mcp.live_check.recording import Recorder
from notion_tasks_mcp.workspace import Workspace, dispatcher_of


@dataclass(frozen=True)
class CheckResult:
    name: str
    difference: str | None
    """How the product went wrong, if it did."""


@dataclass(frozen=True)
class ProbeResult(CheckResult):
    outcome: str | None
    """What Notion did, or None if that could not be told."""
    remark: str = ""
    was_tried: bool = False
    """Whether an action was run that has to cope with the outcome."""


async def live_check(
    notion: Workspace,
    parent: str,
    files: Path,
    clock: Clock,
    *,
    with_checks: bool = True,
    probes: Sequence[Probe] = (),
    recorder: Recorder | None = None,
) -> AsyncGenerator[CheckResult, None]:
    """`files` is the workspace's own folder of local files."""
    (files / "pixel.png").write_bytes(PIXEL)
    door = dispatcher_of(notion).shared.door
    api = Api(door, Activity())
    scratch = (await notion.run("createPage", {"parent": parent, "title": SCRATCH_TITLE})).data["id"]
    try:
        if recorder:
            recorder.start(scratch, await api.get("users/me"), api.notion_time)
            door.connection.watch(recorder.note)
        if with_checks:
            for name, check in checks(notion, scratch, clock).items():
                yield CheckResult(name, await difference_in(check))
        lab = Lab(notion, api, scratch, clock)
        for probe in probes:
            result = await _run_probe(probe, lab)
            if recorder:
                recorder.outcomes[probe.name] = result.outcome
            yield result
    finally:
        with anyio.CancelScope(shield=True):
            await notion.run("trashPages", {"pages": [scratch]})


async def _run_probe(probe: Probe, lab: Lab) -> ProbeResult:
    try:
        met = await probe.run(lab)
    except NotionTasksError as error:
        return ProbeResult(probe.name, None, None, str(error))
    except SURPRISES as error:
        return ProbeResult(probe.name, None, None, repr(error))
    difference = await difference_in(met.trial) if met.trial else met.harm
    return ProbeResult(probe.name, difference, met.outcome, met.remark, was_tried=met.trial is not None)

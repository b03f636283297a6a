"""Compares a run with one that `--json` saved earlier."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, NonNegativeInt, ValidationError

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.footprint.costs import Footprint
from notion_tasks_mcp.footprint.files import read_documents
from notion_tasks_mcp.footprint.measure import Measurement, in_question
from notion_tasks_mcp.footprint.tokens import ENCODING

# Format 1 had no `format` key. Format 2 only adds keys, so one model reads both.
FORMAT = 2
INSTRUCTIONS = "(instructions)"


class _SavedTool(BaseModel):
    name: str
    tokens: NonNegativeInt


class SavedServer(BaseModel):
    name: str
    status: Literal["measured", "failed", "disabled"]
    ours: bool = False
    official: bool = False
    tokens: NonNegativeInt | None = None
    instruction_tokens: NonNegativeInt = 0
    tools: list[_SavedTool] = []

    @property
    def is_yardstick(self) -> bool:
        return self.ours or self.official


class _SavedRun(BaseModel):
    encoding: str
    servers: list[SavedServer]


@dataclass(frozen=True)
class ToolChange:
    name: str
    before: int | None
    after: int | None
    """Either is None where the tool is absent."""

    @property
    def growth(self) -> int:
        return (self.after or 0) - (self.before or 0)


@dataclass(frozen=True)
class ServerChange(ToolChange):
    tools: list[ToolChange]
    gated: bool


def read_baseline(path: Path) -> list[SavedServer]:
    """The servers that were measured in it."""
    documents = read_documents(path)
    saved = documents[0]
    if len(documents) > 1:
        raise InvalidInput(f"{path} holds more than one JSON value; a baseline is one run of footprint --json.")
    if isinstance(saved, dict) and saved.get("format", 1) not in range(1, FORMAT + 1):
        raise InvalidInput(f"{path} has a format that this version cannot read. Upgrade, or save it again with --json.")
    try:
        run = _SavedRun.model_validate(saved)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
        raise InvalidInput(f"{path} is not a run saved by footprint --json: {place} is missing or wrong.") from None
    if run.encoding != ENCODING:
        raise InvalidInput(f"{path} was counted in {run.encoding}, and cannot be compared with {ENCODING}.")
    enabled = [server for server in run.servers if server.status != "disabled"]
    if unmeasured := next((server for server in enabled if server.tokens is None), None):
        raise InvalidInput(f"{path} has no figure for {unmeasured.name}. Save a run in which every server answers.")
    return enabled


def changes_since(baseline: Sequence[SavedServer], measurements: Sequence[Measurement]) -> list[ServerChange]:
    """One for each server in either run. A yardstick that only one of them has is left out, unless it is gated."""
    enabled = [each for each in measurements if each.footprint or each.error]
    gated, unmatched = in_question(measurements), list(baseline)
    # The command of a lone server often holds its version, so its name need not stay the same.
    are_lone = [sum(not each.is_yardstick for each in run) for run in (baseline, enabled)] == [1, 1]

    def is_same(saved: SavedServer, now: Measurement) -> bool:
        has_same_role = (saved.ours, saved.official) == (now.ours, now.official)
        return has_same_role and (now.is_yardstick or are_lone or saved.name == now.target.name)

    changes = []
    for now in enabled:
        saved = next((each for each in unmatched if is_same(each, now)), None)
        if saved:
            unmatched.remove(saved)
        is_gated = any(now is each for each in gated)
        if now.footprint and (saved or is_gated):
            changes.append(_change(now.target.name, saved, now.footprint, is_gated))
    gone = [ServerChange(saved.name, saved.tokens, None, [], False) for saved in unmatched if not saved.is_yardstick]
    return changes + gone


def _change(name: str, saved: SavedServer | None, now: Footprint, gated: bool) -> ServerChange:
    if saved is None:
        return ServerChange(name, None, now.total, [], gated)
    before = {tool.name: tool.tokens for tool in saved.tools} | {INSTRUCTIONS: saved.instruction_tokens}
    after = {tool.name: tool.tokens for tool in now.tools} | {INSTRUCTIONS: now.instruction_tokens}
    tools = [ToolChange(tool, before.get(tool), after.get(tool)) for tool in before | after]
    changed = sorted((tool for tool in tools if tool.growth), key=lambda tool: -abs(tool.growth))
    return ServerChange(name, saved.tokens, now.total, changed, gated)

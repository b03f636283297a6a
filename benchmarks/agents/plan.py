"""From a configuration file and a suite to a run's manifest, and the check that the two still agree."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks import suite
from benchmarks.agents.config import Config, Configuration
from benchmarks.agents.environment import cleared
from benchmarks.agents.errors import RunError
from benchmarks.agents.presets import PRESETS
from benchmarks.agents.records import Manifest, TaskEntry
from benchmarks.agents.servers import launch_in, server_command
from notion_tasks_mcp import __version__


@dataclass(frozen=True)
class Suite:
    version: str = suite.VERSION
    scored: Sequence[suite.Task] = suite.SUITE
    regression: Sequence[suite.Task] = suite.REGRESSION
    digest: str = field(default_factory=suite.digest)

    @property
    def tasks(self) -> Mapping[str, suite.Task]:
        return {task.id: task for task in (*self.scored, *self.regression)}


def manifest_for(config: Config, source: Suite) -> Manifest:
    if unknown := [name for name in config.tasks if name not in source.tasks]:
        raise RunError(f"No task is named {', '.join(unknown)}. Tasks: {', '.join(source.tasks)}.")
    scored, regression = [task.id for task in source.scored], [task.id for task in source.regression]
    chosen = [*(config.tasks or scored), *(regression if config.regression else ())]
    return Manifest(
        suite_version=source.version,
        product_version=__version__,
        trials=config.trials,
        timeout_seconds=config.timeout_seconds,
        tasks={name: _entry(source.tasks[name], name in regression) for name in chosen},
        left_out=len(set(scored).difference(chosen)),
        configurations={name: _saved(each) for name, each in config.configurations.items()},
    )


def _entry(task: suite.Task, is_regression: bool) -> TaskEntry:
    cannot = suite.OFFICIAL_CANNOT.get(task.id)
    return TaskEntry(stage=task.stage, intended=list(task.intended), regression=is_regression, official_cannot=cannot)


def _saved(configuration: Configuration) -> dict[str, Any]:
    """With the preset's own flags, which a later release may change."""
    launch = launch_in(Path("<scratch>"), Path("<evidence>"), "<prompt>", recorder=["<python>", "<recorder>"])
    preset = PRESETS[configuration.agent]
    started = {"command_line": preset.command(configuration, launch), "preset_env": preset.ENVIRONMENT}
    return configuration.model_dump(exclude_defaults=True) | started


def require_same(saved: Manifest, config: Config, source: Suite) -> None:
    if saved.suite_version != source.version:
        raise RunError(
            f"The run used suite {saved.suite_version}, and this is suite {source.version}. Start a new run."
        )
    current = manifest_for(config, source)
    if config.regression:
        # Regression tasks that were added since do not join the run.
        current.tasks = {
            name: task for name, task in current.tasks.items() if name in saved.tasks or not task.regression
        }
    if changed := list(_differences(saved.model_dump(), current.model_dump())):
        raise RunError(f"Changed since the run began: {', '.join(changed)}. Change it back, or start a new run.")


def _differences(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key in old | new:
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from _differences(old[key], new[key], f"{prefix}{key}.")
        elif old.get(key) != new.get(key):
            yield prefix + key


def obstacles(config: Config) -> list[str]:
    """Why a trial could not start on this machine."""
    found = []
    for name, each in config.configurations.items():
        for program in (_saved(each)["command_line"][0], server_command(each)[0]):
            if os.sep in program and not os.path.isabs(program):
                found.append(f"{name}: {program} must be an absolute path, since each trial has a new folder.")
            elif not shutil.which(program, path=each.env.get("PATH")):
                found.append(f"{name}: the program {program} was not found.")
        try:
            cleared(os.environ, each.pass_env)
        except RunError as error:
            found.append(f"{name}: {error}")
    return found


def describe(config: Config) -> Iterator[str]:
    for name, each in config.configurations.items():
        variables = {*cleared(os.environ), *each.pass_env, *PRESETS[each.agent].ENVIRONMENT, *each.env}
        yield name
        yield f"  agent:     {shlex.join(_saved(each)['command_line'])}"
        yield f"  server:    {shlex.join(server_command(each))}"
        yield f"  variables: {' '.join(sorted(variables))}"

"""The command line."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.agents import doctor, watchdog
from benchmarks.agents.config import Config, load_config
from benchmarks.agents.errors import RunError
from benchmarks.agents.history import History
from benchmarks.agents.plan import Suite, describe, manifest_for, obstacles, require_same
from benchmarks.agents.records import Retirement
from benchmarks.agents.reports import write_reports
from benchmarks.agents.reports.content import excerpt
from benchmarks.agents.runner import Runner
from benchmarks.agents.store import RunFolder

_COMMANDS = {
    "run": "start a run in a new folder",
    "resume": "run the trials that are not scored yet",
    "redo": "retire a task's rows, and run its trials again",
    "ack": "acknowledge a failure that halted the run",
    "doctor": "audit a run",
    "report": "write a run's reports again",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.agents", description="Runs agents on the task suite.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, about in _COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        if name in ("run", "resume", "redo"):
            command.add_argument("config", type=Path, help="the configuration file")
            command.add_argument("--dry-run", action="store_true", help="show what would run, and change nothing")
        command.add_argument("folder", type=Path, help="the run's folder")
        if name in ("redo", "ack"):
            command.add_argument("task")
            command.add_argument("--reason", required=True, help="why; it appears in the report")
    return parser


@dataclass(frozen=True)
class _Commands:
    args: argparse.Namespace
    folder: RunFolder
    suite: Suite
    sleep: Callable[[float], None]

    def run(self) -> None:
        config = load_config(self.args.config)
        self.folder.require_unused()
        history = History(manifest_for(config, self.suite))
        if self._may_start(config, history):
            self.folder.create(history.manifest)
            self._finish(config)

    def resume(self) -> None:
        config, history = self._reopen()
        if self._may_start(config, history):
            self._finish(config)

    def redo(self) -> None:
        config, history = self._reopen()
        if self.args.task not in history.manifest.tasks:
            raise RunError(f"The run has no task {self.args.task}. Tasks: {', '.join(history.manifest.tasks)}.")
        retirement = Retirement(task=self.args.task, reason=self.args.reason, time=time.time())
        history.add(retirement)
        if self._may_start(config, history, retirement.task):
            self._finish(config, retirement)

    def ack(self) -> None:
        with self.folder.locked():
            for record in watchdog.acknowledge(self.folder.history(), self.args.task, self.args.reason, time.time()):
                self.folder.append(record)
                print(f"Acknowledged for {record.task}: {excerpt(record.diagnostic)}")
            write_reports(self.folder.path, self.folder.history())

    def doctor(self) -> None:
        history = self.folder.history()
        problems = list(doctor.problems(self.folder.path, history))
        for label, findings in (("Problem", problems), ("Note", doctor.remarks(history))):
            for finding in findings:
                print(f"{label}: {excerpt(finding)}")
        if problems:
            raise RunError(f"Problems: {len(problems)}.")
        print(f"No problems in {len(history.scored())} scored trials.")

    def report(self) -> None:
        write_reports(self.folder.path, self.folder.history(), "Running." if self.folder.is_running() else None)
        print(self.folder.path / "report.md", self.folder.path / "report.html", sep="\n")

    def _reopen(self) -> tuple[Config, History]:
        config, history = load_config(self.args.config), self.folder.history()
        require_same(history.manifest, config, self.suite)
        return config, history

    def _may_start(self, config: Config, history: History, task: str | None = None) -> bool:
        if self.args.dry_run:
            slots = [slot for slot in history.pending() if task in (None, slot.task)]
            print(*slots, *describe(config), f"Trials to run: {len(slots)}.", sep="\n")
        if found := obstacles(config):
            raise RunError("\n".join(found))
        return not self.args.dry_run

    def _finish(self, config: Config, retirement: Retirement | None = None) -> None:
        with self.folder.locked():
            if retirement:
                self.folder.append(retirement)
            print(f"Report: {(self.folder.path / 'report.html').as_uri()}", flush=True)
            Runner(self.folder, config, self.suite, self.sleep).finish(retirement.task if retirement else None)


def main(argv: Sequence[str], suite: Suite | None = None, sleep: Callable[[float], None] = time.sleep) -> int:
    args = _parser().parse_args(argv)
    try:
        getattr(_Commands(args, RunFolder(args.folder), suite or Suite(), sleep), args.command)()
    except RunError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Finished trials are saved, and `resume` continues.", file=sys.stderr)
        return 130
    return 0

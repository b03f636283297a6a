"""Runs of stand-in agents on light tasks, and rows made up for the reports."""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from benchmarks.agents.commands import main
from benchmarks.agents.history import History, setup_digest
from benchmarks.agents.plan import Suite
from benchmarks.agents.records import Manifest, Row, Slot, TaskEntry
from benchmarks.agents.store import RunFolder
from benchmarks.suite import Verdict

HERE = Path(__file__).parent
LIGHT_SERVER = [sys.executable, "-IS", str(HERE / "light_server.py")]
SET_ICON = ["set_icon", {"page": "$PROMPT", "emoji": "🌱"}]
RIGHT, IDLE = {"calls": [SET_ICON]}, {}


class IconTask:
    stage, intended = "building", ("set_icon",)

    def __init__(self, id, broken=None):
        self.id, self.broken = id, broken

    def start(self, emulator):
        if self.broken == "fixture":
            raise KeyError("parent")
        page = emulator.add_page(None, "Garden")

        def verify(answer):
            if self.broken == "verifier":
                raise KeyError("icon")
            has_icon = emulator.request("GET", f"pages/{page}")["icon"] is not None
            return Verdict(has_icon, "" if has_icon else "the page has no icon")

        return SimpleNamespace(prompt=page, verify=verify, write_files=lambda folder: None)


class Bench:
    def __init__(self, folder):
        self.root, self.file, self.folder = folder, folder / "agents.toml", folder / "run"
        self.suite = Suite("1", [IconTask("first")], [], "digest")
        self.settings, self.configurations, self.pauses = {"trials": 1}, {}, []

    def add(self, name, *scripts, agent="command", **options):
        script = self.root / f"{name}.json"
        script.write_text(json.dumps(scripts))
        isolation = "-I" if "solution" in scripts[0] else "-IS"
        command = [sys.executable, isolation, str(HERE / "stand_in.py"), agent, str(script)]
        args = ["{mcp_config}"] if agent == "command" else []
        defaults = {"server": "ours", "server_command": LIGHT_SERVER}
        self.configurations[name] = {"agent": agent, "command": command, "args": args, **defaults, **options}

    def argv(self, command, *rest):
        settings = self.settings | {"configurations": self.configurations}
        self.file.write_text("\n".join(f"{key} = {toml(value)}" for key, value in settings.items()))
        config = [str(self.file)] if command in ("run", "resume", "redo") else []
        return [command, *config, str(self.folder), *rest]

    def __call__(self, command, *rest):
        return main(self.argv(command, *rest), self.suite, self.pauses.append)

    @property
    def history(self):
        return RunFolder(self.folder).history()

    def only_row(self):
        assert self("run") == 0
        [row] = self.history.rows
        return row


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {toml(item)}' for key, item in value.items()) + "}"
    return json.dumps(value)


def eventually(observe, patience=60):
    """The first true value. The patience only keeps a broken test from hanging."""
    deadline = time.monotonic() + patience
    while not (value := observe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def made_up_history(trials=3):
    tasks = {
        "merge": TaskEntry(stage="building", intended=["mergePages"]),
        "count": TaskEntry(stage="investigating", intended=[]),
        "old-bug": TaskEntry(stage="repairing", intended=[], regression=True),
    }
    servers = {"a": {"server": "ours"}, "b": {"server": "official"}, "c": {"server": "ours"}}
    shared = {"suite_version": "1", "product_version": "0.1.0", "timeout_seconds": 60}
    return History(Manifest(trials=trials, tasks=tasks, configurations=servers, **shared))


def add_rows(history, task, configuration, results, **fields):
    """`results` has a + for each trial that passed, and a - for each that failed."""
    for trial, result in enumerate(results, 1):
        slot = Slot(trial=trial, task=task, configuration=configuration)
        identity = {"setup": setup_digest(history.manifest, configuration), "suite_digest": "", "evidence": "trials/1"}
        history.add(Row(slot=slot, started=0, outcome="passed" if result == "+" else "failed", **identity, **fields))

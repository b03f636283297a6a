"""One agent's attempt at one task, from a fresh emulator to a row."""

import json
import os
import secrets
import time
import traceback
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.agents.calls import estimated_turns, our_actions, read_traffic
from benchmarks.agents.config import Configuration, Prices
from benchmarks.agents.environment import cleared
from benchmarks.agents.errors import RunError
from benchmarks.agents.jsonlines import text_of
from benchmarks.agents.presets import PRESETS
from benchmarks.agents.presets.launch import Transcript
from benchmarks.agents.process import run_group
from benchmarks.agents.records import Row, Usage
from benchmarks.agents.routes import other_clients
from benchmarks.agents.servers import install_server, launch_in, server_command, server_environment
from benchmarks.suite import Attempt, Task
from notion_tasks_mcp.emulator import Emulator


class Trial:
    """Fills in `row`, which arrives with only its identity."""

    def __init__(self, row: Row, configuration: Configuration, evidence: Path, timeout: float) -> None:
        self._row = row
        self._configuration = configuration
        self._evidence = evidence
        self._timeout = timeout
        self._emulator = Emulator()
        self._token = f"trial-{secrets.token_hex(8)}"

    def run(self, task: Task) -> Row:
        row = self._row
        self._emulator.bot_of(self._token)  # the first token seen acts as the fixture's bot
        try:
            attempt = task.start(self._emulator)
        except Exception as error:
            self._note_crash("fixture", error)
            return row
        transcript, timed_out = self._run_agent(attempt)
        connected = self._measure(transcript)
        if transcript.rate_limited:
            row.outcome, row.retry_at = "rate_limited", transcript.retry_at
        elif not row.flags and not connected:
            row.outcome, row.diagnostic = "not_started", "the agent never listed the server's tools"
        elif not row.flags and transcript.error and not row.tool_calls and not timed_out:
            row.outcome, row.diagnostic = "not_started", "the agent failed before its first tool call"
        else:
            self._verify(attempt, timed_out)
        return row

    def _run_agent(self, attempt: Attempt) -> tuple[Transcript, bool]:
        prompt = attempt.prompt
        configuration, emulator, preset = self._configuration, self._emulator, PRESETS[self._configuration.agent]
        (self._evidence / "prompt.txt").write_text(prompt, encoding="utf-8")
        # Outside the repository, whose verifiers and instruction files an agent might read.
        with TemporaryDirectory(prefix="trial-", ignore_cleanup_errors=True) as scratch, emulator.serve() as url:
            launch, state = launch_in(Path(scratch), self._evidence, prompt), Path(scratch, "state")
            launch.folder.mkdir()
            server_env = server_environment(configuration.server, url, self._token, state, emulator.rate_limit)
            files = attempt.write_files(Path(scratch, "files"))
            install_server(launch, server_command(configuration, files), server_env)
            env = cleared(os.environ, configuration.pass_env) | preset.ENVIRONMENT | configuration.env
            command, began = preset.command(configuration, launch), time.monotonic()
            try:
                status = run_group(command, env, launch.folder, self._evidence, self._timeout)
            except OSError as error:
                raise RunError(f"{command[0]} could not be started: {error}") from None
            self._row.seconds = round(time.monotonic() - began, 3)
        transcript = preset.read(launch, status)
        if status:
            said = text_of(self._evidence / "stderr.txt").strip().rpartition("\n")[2]
            transcript.error = "; ".join(filter(None, [transcript.error, f"exit status {status}", said]))
        return transcript, status is None

    def _measure(self, transcript: Transcript) -> bool:
        """Whether the agent reached its server."""
        row, log, traffic = self._row, self._emulator.log, read_traffic(self._evidence / "calls.jsonl")
        requests = (json.dumps(asdict(entry), default=repr) + "\n" for entry in log)
        (self._evidence / "requests.jsonl").write_text("".join(requests))
        calls, is_ours = traffic.calls, self._configuration.server == "ours"
        row.answer, row.agent_error, row.agent_identity = transcript.answer, transcript.error, transcript.identity
        row.flags = list(dict.fromkeys([*transcript.other_routes, *other_clients(log, self._token, calls)]))
        row.tool_calls, row.tool_errors, row.api_requests = len(calls), sum(call.failed for call in calls), len(log)
        row.actions = our_actions(calls) if is_ours else [call.tool for call in calls]
        row.usage = transcript.usage
        if row.usage.turns is None:
            row.usage.turns, row.turns_estimated = estimated_turns(calls), True
        if row.usage.cost_usd is None and self._configuration.prices:
            row.usage.cost_usd = _cost(row.usage, self._configuration.prices)
        return traffic.connected

    def _verify(self, attempt: Attempt, timed_out: bool) -> None:
        row = self._row
        try:
            verdict = attempt.verify(row.answer)
        except Exception as error:
            self._note_crash("verifier", error)
            return
        row.damaged = verdict.damaged
        if timed_out:
            row.outcome, row.diagnostic = "timed_out", f"no answer within {self._timeout:g} s"
        else:
            row.outcome, row.diagnostic = "passed" if verdict.passed else "failed", verdict.diagnostic

    def _note_crash(self, part: str, error: Exception) -> None:
        (self._evidence / "crash.txt").write_text(traceback.format_exc(), encoding="utf-8", errors="replace")
        self._row.outcome, self._row.diagnostic = "crashed", f"the {part} raised {error!r}"


def _cost(usage: Usage, prices: Prices) -> float | None:
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached = min(usage.cached_input_tokens or 0, usage.input_tokens)
    fresh = usage.input_tokens - cached
    return (fresh * prices.input + cached * prices.cached_input + usage.output_tokens * prices.output) / 1e6

"""Runs an agent, and leaves none of its process group behind."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_EXIT_SECONDS = 3


def run_group(command: Sequence[str], env: Mapping[str, str], cwd: Path, evidence: Path, timeout: float) -> int | None:
    """The exit status, or None on a time-out. Files stand in for pipes, which a surviving child could hold open."""
    with (
        (evidence / "prompt.txt").open("rb") as stdin,
        (evidence / "stdout.txt").open("wb") as stdout,
        (evidence / "stderr.txt").open("wb") as stderr,
    ):
        agent = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
        )
    try:
        return agent.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        try:
            _signal_group(agent, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                agent.wait(_EXIT_SECONDS)
        finally:
            _signal_group(agent, signal.SIGKILL)
            agent.wait()


def _signal_group(leader: subprocess.Popen[bytes], number: int) -> None:
    # macOS answers EPERM for a group of zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader.pid, number)

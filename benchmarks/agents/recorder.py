"""A stdio proxy that notes each tool call, so that all agents and servers are counted in one way.

The agent starts it as its MCP server: python recorder.py SPEC. It runs outside the repository, so it imports
nothing of ours. SPEC is a JSON file with the server's `command` and `env`, and the `calls` and `stderr` files.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

EXIT_SECONDS = 2
KEPT_REPLY_CHARACTERS = 2000


def _messages(line: bytes | str) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(line)
    except (ValueError, RecursionError):
        return []
    return [each for each in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(each, dict)]


def _outcome(reply: dict[str, Any]) -> dict[str, Any]:
    if "error" in reply:
        return {"failed": True, "text": json.dumps(reply["error"])}
    result = reply.get("result") or {}
    text = "\n".join(block.get("text", "") for block in result.get("content") or [])
    # The official server passes on Notion's errors without setting isError.
    refused = any("error" in (body.get("object"), body.get("status")) for body in _messages(text))
    return {"failed": bool(result.get("isError")) or refused, "text": text[:KEPT_REPLY_CHARACTERS]}


class Recorder:
    def __init__(self, log: IO[bytes]) -> None:
        self._log = log
        self._awaited: dict[str, str] = {}

    def from_agent(self, line: bytes) -> None:
        for message in _messages(line):
            if message.get("method") in ("tools/list", "tools/call"):
                key = self._key(message)
                self._awaited[key] = message["method"]
                if message["method"] == "tools/call":
                    self._note("call", key, params=message.get("params"))

    def from_server(self, line: bytes) -> None:
        for message in _messages(line):
            key = self._key(message)
            answered = None if "method" in message else self._awaited.pop(key, None)
            if answered == "tools/call":
                self._note("reply", key, **_outcome(message))
            elif answered and "result" in message:
                self._note("listed", key)

    def _key(self, message: dict[str, Any]) -> str:
        # An agent that restarts the server numbers its requests afresh.
        return f"{os.getpid()}:{message.get('id')!r}"

    def _note(self, event: str, key: str, **details: Any) -> None:
        self._log.write(json.dumps({"event": event, "key": key, "time": time.time(), **details}).encode() + b"\n")


def _forward_requests(recorder: Recorder, server: subprocess.Popen[bytes]) -> None:
    assert server.stdin
    # Not sys.stdin: a thread that holds its lock would abort the interpreter's exit.
    with suppress(OSError), server.stdin, open(os.dup(0), "rb") as requests:
        for line in requests:
            recorder.from_agent(line)
            server.stdin.write(line)
            server.stdin.flush()
    try:
        server.wait(EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        # Some agents give their server a process group of its own, which the runner's time-out does not reach.
        if os.getpgrp() == os.getpid():
            os.killpg(os.getpid(), signal.SIGKILL)
        server.kill()


def main() -> int:
    spec = json.loads(Path(sys.argv[1]).read_bytes())
    with open(spec["calls"], "ab", buffering=0) as log, open(spec["stderr"], "ab") as stderr:
        pipe, recorder = subprocess.PIPE, Recorder(log)
        server = subprocess.Popen(spec["command"], env=spec["env"], stdin=pipe, stdout=pipe, stderr=stderr)
        assert server.stdout
        threading.Thread(target=_forward_requests, args=(recorder, server), daemon=True).start()
        for line in server.stdout:
            recorder.from_server(line)
            with suppress(OSError):
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
        return server.wait()


if __name__ == "__main__":
    sys.exit(main())

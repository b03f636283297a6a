"""How each kind of agent is started, and how its output is read."""

from typing import Protocol

from benchmarks.agents.config import Configuration
from benchmarks.agents.presets import claude_code, codex, template
from benchmarks.agents.presets.launch import Launch, Transcript


class Preset(Protocol):
    ENVIRONMENT: dict[str, str]

    def command(self, configuration: Configuration, launch: Launch) -> list[str]:
        """The prompt also arrives on standard input."""

    def read(self, launch: Launch, status: int | None) -> Transcript:
        """`status` is None after a time-out."""


PRESETS: dict[str, Preset] = {"claude-code": claude_code, "codex": codex, "command": template}

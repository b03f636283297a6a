"""The configuration file."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from benchmarks.agents.environment import leads_to_notion
from benchmarks.agents.errors import RunError

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Prices(_Table):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    cached_input: float = Field(ge=0)
    output: float = Field(ge=0)


class Configuration(_Table):
    """One agent with one server."""

    agent: Literal["claude-code", "codex", "command"]
    server: Literal["ours", "official"]
    model: str | None = None
    command: list[str] = []
    args: list[str] = []
    server_command: list[str] = []
    server_args: list[str] = []
    pass_env: list[str] = []
    env: dict[str, str] = {}
    prices: Prices | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.agent == "command" and not self.command:
            raise ValueError('agent = "command" needs a command')
        if self.model is None and any("{model}" in part for part in [*self.command, *self.args]):
            raise ValueError("{model} needs a model")
        if names := [name for name in [*self.pass_env, *self.env] if leads_to_notion(name)]:
            raise ValueError(f"{', '.join(names)} would give the agent another route to Notion")
        return self


class Config(_Table):
    configurations: dict[Name, Configuration] = Field(min_length=1)
    trials: int = Field(default=3, ge=1)
    tasks: list[str] = []
    regression: bool = False
    timeout_seconds: float = Field(default=600, gt=0)
    pause_seconds: float = Field(default=900, ge=0)
    max_pauses: int = Field(default=24, ge=0)


def load_config(path: Path) -> Config:
    try:
        return Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise RunError(f"{path}: {'; '.join(problems)}") from None
    except (OSError, ValueError) as error:
        raise RunError(f"{path}: {error}") from None

"""The saved format. Old runs must keep opening: add only fields that have defaults, or raise FORMAT and convert."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

FORMAT = 1

Outcome = Literal["passed", "failed", "timed_out", "rate_limited", "not_started", "crashed"]


class TaskEntry(BaseModel):
    stage: str
    intended: list[str]
    regression: bool = False
    official_cannot: str | None = None


class Manifest(BaseModel):
    """What all trials of a run have in common."""

    format: int = FORMAT
    suite_version: str
    product_version: str
    trials: int
    timeout_seconds: float
    tasks: dict[str, TaskEntry]
    left_out: int = 0
    configurations: dict[str, dict[str, Any]]


class Usage(BaseModel):
    """None is unknown. Input tokens include the cached ones."""

    turns: int | None = Field(default=None, ge=0)
    input_tokens: int | None = Field(default=None, ge=0)
    cached_input_tokens: int | None = Field(default=None, ge=0)
    output_tokens: int | None = Field(default=None, ge=0)
    cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class Slot(BaseModel, frozen=True):
    """A place in the run's grid, to be filled by exactly one scored row."""

    trial: int
    task: str
    configuration: str

    def __str__(self) -> str:
        return f"{self.task} on {self.configuration}, trial {self.trial}"


class Row(BaseModel):
    kind: Literal["trial"] = "trial"
    slot: Slot
    setup: str
    suite_digest: str
    evidence: str
    started: float
    outcome: Outcome
    diagnostic: str = ""
    damaged: bool = False
    flags: list[str] = []
    answer: str = ""
    agent_error: str | None = None
    agent_identity: str | None = None
    retry_at: float | None = None
    seconds: float = 0
    usage: Usage = Usage()
    turns_estimated: bool = False
    tool_calls: int = 0
    tool_errors: int = 0
    actions: list[str] = []
    api_requests: int = 0

    @property
    def is_scored(self) -> bool:
        return self.outcome in ("passed", "failed", "timed_out")

    @property
    def succeeded(self) -> bool:
        return self.outcome == "passed" and not self.flags


class Retirement(BaseModel):
    """Ends every earlier row and acknowledgement of a task."""

    kind: Literal["retire"] = "retire"
    task: str
    reason: str
    time: float


class Acknowledgement(BaseModel):
    kind: Literal["ack"] = "ack"
    task: str
    diagnostic: str
    reason: str
    time: float


Record = Annotated[Row | Retirement | Acknowledgement, Field(discriminator="kind")]

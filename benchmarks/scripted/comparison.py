"""Both servers' costs side by side, their totals, and the targets."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from benchmarks.scripted import timing
from benchmarks.scripted.costs import HOST_PROMPT_TOKENS, Cost, total
from benchmarks.scripted.running import run
from benchmarks.scripted.servers import Official, Ours
from benchmarks.suite import OFFICIAL_CANNOT, STAGES, VERSION, Task, digest

FORMAT_VERSION = 1
INPUT_MEASURES = {
    "input_with_schemas": "With tool schemas",
    "input_without_schemas": "Without tool schemas",
    "input_with_host_prompt": f"With schemas and a {HOST_PROMPT_TOKENS:,}-token host prompt",
}


@dataclass(frozen=True)
class Row:
    task: str
    stage: str
    ours: Cost
    official: Cost | None
    official_cannot: str | None


@dataclass(frozen=True)
class Totals:
    """Over the tasks that both servers can do."""

    tasks: int
    ours: Cost
    official: Cost

    def ratio(self, measure: str) -> float:
        return float(getattr(self.official, measure) / getattr(self.ours, measure))


@dataclass(frozen=True)
class Target:
    name: str
    bound: int
    measured: float
    is_minimum: bool = False

    @property
    def is_met(self) -> bool:
        return self.measured >= self.bound if self.is_minimum else self.measured <= self.bound


@dataclass(frozen=True)
class Side:
    name: str
    schema_tokens: int


@dataclass(frozen=True)
class Comparison:
    ours: Side
    official: Side
    rows: Sequence[Row]

    def totals(self) -> dict[str, Totals]:
        """For each stage, and for "all"."""
        found = {}
        for group in (*STAGES, "all"):
            pairs = [(row.ours, row.official) for row in self.rows if row.official and group in (row.stage, "all")]
            if pairs:
                found[group] = Totals(len(pairs), *map(total, zip(*pairs, strict=True)))
        return found

    def targets(self) -> list[Target]:
        ours, both = total(row.ours for row in self.rows if row.stage == "study"), self.totals()["study"]
        return [
            Target("Calls", 11, ours.calls),
            Target("Reply tokens", 1000, ours.reply_tokens),
            Target("API requests", 85, ours.api_requests),
            Target(
                "Times fewer input tokens, without schemas", 5, both.ratio("input_without_schemas"), is_minimum=True
            ),
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "suite": {"version": VERSION, "digest": digest()},
            "method": {
                "agent": "scripted",
                "notion": "emulator",
                "tokenizer": "o200k_base",
                "host_prompt_tokens": HOST_PROMPT_TOKENS,
                "latency_seconds": timing.LATENCY,
                "requests_per_minute": timing.REQUESTS_PER_MINUTE,
            },
            "servers": {"ours": asdict(self.ours), "official": asdict(self.official)},
            "targets": [asdict(t) | {"measured": round(t.measured, 2), "is_met": t.is_met} for t in self.targets()],
            "totals": {
                group: asdict(totals) | {"ratios": {name: round(totals.ratio(name), 2) for name in INPUT_MEASURES}}
                for group, totals in self.totals().items()
            },
            "tasks": [asdict(row) for row in self.rows],
        }


async def compare(tasks: Sequence[Task]) -> Comparison:
    ours = {task.id: await run(task, Ours()) for task in tasks}
    official = {task.id: await run(task, Official()) for task in tasks if task.id not in OFFICIAL_CANNOT}
    costs = {task_id: each.cost for task_id, each in official.items()}
    return Comparison(
        Side(Ours().label(), next(iter(ours.values())).schema_tokens),
        Side(Official().label(), next(iter(official.values())).schema_tokens),
        [
            Row(task.id, task.stage, ours[task.id].cost, costs.get(task.id), OFFICIAL_CANNOT.get(task.id))
            for task in tasks
        ],
    )

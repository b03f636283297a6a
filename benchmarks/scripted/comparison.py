"""Both servers' costs side by side, their totals, and the targets."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from statistics import median
from typing import Any

from benchmarks.scripted import timing
from benchmarks.scripted.costs import HOST_PROMPT_TOKENS, Cost, total
from benchmarks.scripted.running import run
from benchmarks.scripted.servers import Official, Ours
from benchmarks.suite import OFFICIAL_CANNOT, STAGES, VERSION, Task, digest

# Format 2 added the cost with deferred schemas, and the medians.
FORMAT_VERSION = 2
INPUT_MEASURES = {
    "input_with_schemas": "With tool schemas",
    "input_with_deferred_schemas": "With schemas loaded on demand",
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

    pairs: Sequence[tuple[Cost, Cost]]
    """Ours and the official server's, for each task."""

    @property
    def tasks(self) -> int:
        return len(self.pairs)

    @property
    def ours(self) -> Cost:
        return total(ours for ours, _ in self.pairs)

    @property
    def official(self) -> Cost:
        return total(official for _, official in self.pairs)

    def ratio(self, measure: str) -> float:
        """Of the sums, in which a few large tasks weigh most."""
        return _ratio(self.ours, self.official, measure)

    def median_ratio(self, measure: str) -> float:
        """Half the tasks have a lower ratio than this."""
        return median(_ratio(ours, official, measure) for ours, official in self.pairs)


def _ratio(ours: Cost, official: Cost, measure: str) -> float:
    return float(getattr(official, measure) / getattr(ours, measure))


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
    suite_version: str = VERSION
    suite_digest: str = field(default_factory=digest)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Comparison":
        if saved.get("format_version") not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"it has format {saved.get('format_version')}, and formats 1 to {FORMAT_VERSION} open")
        rows = [
            Row(**row | {side: row[side] and Cost(**row[side]) for side in ("ours", "official")})
            for row in saved["tasks"]
        ]
        servers, suite = saved["servers"], saved["suite"]
        return cls(Side(**servers["ours"]), Side(**servers["official"]), rows, suite["version"], suite["digest"])

    @property
    def input_measures(self) -> dict[str, str]:
        """Those that this run has, with their labels."""
        return {name: label for name, label in INPUT_MEASURES.items() if getattr(self.rows[0].ours, name) is not None}

    def totals(self) -> dict[str, Totals]:
        """For each stage, and for "all"."""
        found = {}
        for group in (*STAGES, "all"):
            pairs = [(row.ours, row.official) for row in self.rows if row.official and group in (row.stage, "all")]
            if pairs:
                found[group] = Totals(pairs)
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
            "suite": {"version": self.suite_version, "digest": self.suite_digest},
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
            "totals": {group: self._totals_json(totals) for group, totals in self.totals().items()},
            "tasks": [asdict(row) for row in self.rows],
        }

    def _totals_json(self, totals: Totals) -> dict[str, Any]:
        return {
            "tasks": totals.tasks,
            "ours": asdict(totals.ours),
            "official": asdict(totals.official),
            "ratios": {name: round(totals.ratio(name), 2) for name in self.input_measures},
            "median_ratios": {name: round(totals.median_ratio(name), 2) for name in self.input_measures},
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

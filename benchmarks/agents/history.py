"""What a run's log amounts to."""

import hashlib
import json
from dataclasses import dataclass, field

from benchmarks.agents.records import Acknowledgement, Manifest, Record, Retirement, Row, Slot


def setup_digest(manifest: Manifest, configuration: str) -> str:
    """Each row carries this, so that a row from another run, or an edited manifest, shows."""
    shared = [manifest.suite_version, manifest.product_version, manifest.timeout_seconds]
    text = json.dumps([*shared, manifest.configurations.get(configuration)], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass
class History:
    manifest: Manifest
    rows: list[Row] = field(default_factory=list)
    retired: list[Row] = field(default_factory=list)
    retirements: list[Retirement] = field(default_factory=list)
    acknowledgements: list[Acknowledgement] = field(default_factory=list)
    unreadable_lines: list[int] = field(default_factory=list)
    has_torn_line: bool = False

    def add(self, record: Record) -> None:
        if isinstance(record, Row):
            self.rows.append(record)
        elif isinstance(record, Acknowledgement):
            self.acknowledgements.append(record)
        else:
            self.retirements.append(record)
            self.retired += [row for row in self.rows if row.slot.task == record.task]
            self.rows = [row for row in self.rows if row.slot.task != record.task]
            self.acknowledgements = [each for each in self.acknowledgements if each.task != record.task]

    def slots(self) -> list[Slot]:
        """Trial-major, so that a run that stops early has covered every task and configuration evenly."""
        return [
            Slot(trial=trial, task=task, configuration=configuration)
            for trial in range(1, self.manifest.trials + 1)
            for task in self.manifest.tasks
            for configuration in self.manifest.configurations
        ]

    def foreign(self) -> list[Row]:
        slots = set(self.slots())
        digests = {name: setup_digest(self.manifest, name) for name in self.manifest.configurations}
        return [row for row in self.rows if row.slot not in slots or row.setup != digests[row.slot.configuration]]

    def scored(self) -> list[Row]:
        """The first scored row of each slot."""
        foreign, by_slot = self.foreign(), dict[Slot, Row]()
        for row in self.rows:
            if row.is_scored and row not in foreign:
                by_slot.setdefault(row.slot, row)
        return list(by_slot.values())

    def pending(self) -> list[Slot]:
        filled = {row.slot for row in self.scored()}
        return [slot for slot in self.slots() if slot not in filled]

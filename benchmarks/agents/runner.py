"""Works through a run's pending trials, saving each as it ends."""

import time
from collections.abc import Callable

from benchmarks.agents.config import Config
from benchmarks.agents.errors import RunError
from benchmarks.agents.history import setup_digest
from benchmarks.agents.plan import Suite
from benchmarks.agents.records import Row, Slot
from benchmarks.agents.reports import write_reports
from benchmarks.agents.reports.content import excerpt
from benchmarks.agents.store import RunFolder
from benchmarks.agents.trial import Trial
from benchmarks.agents.watchdog import alarms

_PAST_RESET_SECONDS = 30


class Runner:
    """Hold the folder's lock while it works."""

    def __init__(self, folder: RunFolder, config: Config, suite: Suite, sleep: Callable[[float], None]) -> None:
        self._folder = folder
        self._config = config
        self._suite = suite
        self._sleep = sleep
        self._history = folder.history()

    def finish(self, task: str | None = None) -> None:
        """With `task`, only that task's trials, whatever the watchdog holds against the others."""
        try:
            self._heed_watchdog(task)
            for slot in self._history.pending():
                if task in (None, slot.task):
                    self._fill(slot)
                    self._heed_watchdog(task)
        finally:
            write_reports(self._folder.path, self._history)

    def _heed_watchdog(self, task: str | None) -> None:
        if raised := [alarm for alarm in alarms(self._history) if task in (None, alarm.task)]:
            raise RunError("\n".join(f"Halted: {excerpt(str(alarm))}" for alarm in raised))

    def _fill(self, slot: Slot) -> None:
        pauses = 0
        while (row := self._try(slot)).outcome == "rate_limited":
            if pauses == self._config.max_pauses:
                raise RunError(f"{slot.configuration} is still rate-limited after {pauses} pauses. `resume` later.")
            pauses += 1
            left = (row.retry_at or 0) - time.time()
            seconds = left + _PAST_RESET_SECONDS if left > 0 else self._config.pause_seconds
            until = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(time.time() + seconds))
            activity = f"Paused until {until} for the rate window of {slot.configuration}."
            print(activity, flush=True)
            write_reports(self._folder.path, self._history, activity)
            self._sleep(seconds)
        if row.outcome == "not_started":
            why = excerpt("; ".join(filter(None, [row.diagnostic, row.agent_error])))
            raise RunError(f"{slot} was not scored: {why}. See {self._folder.path / row.evidence}, then `resume`.")

    def _try(self, slot: Slot) -> Row:
        folder, manifest = self._folder, self._history.manifest
        write_reports(folder.path, self._history, f"Running {slot}, since {time.strftime('%H:%M:%S %Z')}.")
        evidence = folder.new_evidence()
        blank = Row(
            slot=slot,
            setup=setup_digest(manifest, slot.configuration),
            suite_digest=self._suite.digest,
            evidence=evidence.relative_to(folder.path).as_posix(),
            started=time.time(),
            outcome="not_started",
        )
        trial = Trial(blank, self._config.configurations[slot.configuration], evidence, manifest.timeout_seconds)
        row = trial.run(self._suite.tasks[slot.task])
        folder.append(row)
        self._history.add(row)
        remarks = [row.outcome.replace("_", " "), row.diagnostic, *(f"flagged: {flag}" for flag in row.flags)]
        print(f"{slot}: {excerpt('; '.join(filter(None, remarks)))}", flush=True)
        return row

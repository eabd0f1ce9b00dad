"""Saves a log as a run. A log that overlaps an earlier import continues that run."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

import msgspec

from dashboard.history import ids, reading
from dashboard.history.models import CycleRow
from dashboard.imports import copies
from dashboard.live import wakeups
from dashboard.runs import saving
from dashboard.runs.leases import one_term_from_now
from dashboard.runs.models import Run
from dashboard.runs.writer import BATCH_SECONDS, RunWriter
from scoring.logs import Batch, Findings, fingerprint
from scoring.logs.tally import Tally
from scoring.record.cycle import Record
from scoring.wording import counted

_LOOKED_UP_AT_ONCE = 400


class Importer:
    """No run is made or touched until the log turns out to hold something new."""

    def __init__(self, name: str, *, created_by: str = "", commit_every_batch: bool = False) -> None:
        self.run_id: int | None = None  # the run that was added to, else the last that already had one of the cycles
        self.added = self.completed = self.known = 0
        self._name, self._created_by = name, created_by
        self._longest_wait = 0 if commit_every_batch else BATCH_SECONDS
        self._stack = ExitStack()
        self._writer: RunWriter | None = None
        self._tally = Tally()
        self._profiles: dict[str, None] = {}
        self._findings = Findings()
        self._uncommitted: dict[str, int] = {}  # ids by fingerprint
        self._committed_at = 0.0
        self._runs_to_recount: set[int] = set()

    def saved(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Yield each batch while storing it. What came before an error or Ctrl-C is kept."""
        with self._stack:
            try:
                for batch in batches:
                    self._findings = batch.findings
                    for start in range(0, len(batch.records), _LOOKED_UP_AT_ONCE):
                        self._store(batch.records[start : start + _LOOKED_UP_AT_ONCE])
                    if self._uncommitted and time.monotonic() - self._committed_at >= self._longest_wait:
                        self._commit()
                    yield batch
            finally:
                self._commit()
        for run_id in self._runs_to_recount:
            tally, outcomes = _count_stored(run_id)
            Run.objects.filter(pk=run_id).update(summary=tally.summary(), outcomes=outcomes)
            wakeups.announce(run_id)

    def in_words(self) -> str:
        if self.run_id is None:
            return "There were no cycles to save."
        parts = [f"Saved {counted(self.added, 'cycle')} to run {self.run_id}." if self.added else "No new cycles."]
        if self.completed:
            parts.append(f"Completed {counted(self.completed, 'cycle')} that had been cut off.")
        if self.known:
            parts.append(f"Skipped {counted(self.known, 'cycle')} imported before.")
        return " ".join(parts)

    def _store(self, records: Sequence[Record]) -> None:
        openings = [fingerprint.of_opening(cycle.pod, cycle.at) for cycle, _ in records]
        stored = copies.find({*openings, *(cycle.fingerprint for cycle, _ in records)})
        repeats: list[tuple[int, Record]] = []
        for record, opening in zip(records, openings, strict=True):
            key = record.cycle.fingerprint
            cycle_id = stored.get(key) or stored.get(opening) or self._uncommitted.get(key)
            cycle_id = cycle_id or self._uncommitted.get(opening)
            if cycle_id is None and key == opening:
                cycle_id = copies.find_by_opening(record.cycle)
            if cycle_id is None:
                self._add(record)
            else:
                repeats.append((cycle_id, record))
                if self._writer is None:
                    self.run_id = ids.run_of(cycle_id)
        if repeats:
            self._keep_fuller(repeats)

    def _keep_fuller(self, repeats: Sequence[tuple[int, Record]]) -> None:
        if self._uncommitted:
            self._commit()
        stored = reading.load_records([cycle_id for cycle_id, _ in repeats])
        for cycle_id, record in repeats:
            if cycle_id in stored and fingerprint.fullness(record) > fingerprint.fullness(stored[cycle_id]):
                copies.replace(cycle_id, stored[cycle_id].cycle, record)
                self._runs_to_recount.add(ids.run_of(cycle_id))
                self.completed += 1
            else:
                self.known += 1

    def _add(self, record: Record) -> None:
        writer = self._writer = self._writer or self._open_run()
        cycle = msgspec.structs.replace(record.cycle)
        self._tally.number(cycle)
        self._profiles[cycle.profile] = None
        self._uncommitted[cycle.fingerprint] = ids.cycle_id(writer.lease.run_id, cycle.number)
        self.added += 1
        writer.add(Record(cycle, record.nodes))

    def _open_run(self) -> RunWriter:
        idle_runs = Run.objects.visible().exclude(status__in=Run.UNFINISHED)
        if run := idle_runs.filter(pk=self.run_id or 0).first():
            self._tally, _ = _count_stored(run.pk)
            self._tally.cycles, self._profiles = run.cycles, dict.fromkeys(run.profiles)
        else:
            run = Run.objects.create(
                name=self._name, source="log", created_by=self._created_by, deadline=one_term_from_now()
            )
        self.run_id = run.pk
        return self._stack.enter_context(saving.recording(run))

    def _commit(self) -> None:
        if self._writer is None:
            return
        found = self._findings
        from_start = {"release": found.release, "configuration": found.configuration}
        self._writer.lease.update(
            notes=found.notes,
            summary=self._tally.summary(),
            profiles=list(self._profiles),
            **{name: value for name, value in from_start.items() if value},  # a later part of a log has neither
        )
        self._writer.flush()
        self._uncommitted.clear()
        self._committed_at = time.monotonic()


def _count_stored(run_id: int) -> tuple[Tally, Counter[str]]:
    """Pods by their last outcome, and cycles by outcome."""
    tally, outcomes = Tally(), Counter[str]()
    for pod, outcome in (
        CycleRow.objects.filter(ids.in_run(run_id)).order_by("pk").values_list("pod", "outcome").iterator()
    ):
        tally.count(pod, outcome)
        outcomes[outcome] += 1
    return tally, outcomes

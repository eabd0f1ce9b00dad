"""Recognises a cycle in another copy of its log.

A cycle's fingerprint is made of its pod and the time of the line that gives its outcome, so it is the same however
much of its start is cut off. A cycle whose end is cut off goes by its first line instead, which a whole copy of it
can be asked for with `of_opening`. The time comes first, so that a log fills the database's index in order.
"""

import hashlib
import itertools
from array import array
from collections.abc import Sized

import numpy as np

from scoring.arrays import Ints
from scoring.logs.clock import ZONE_STEP
from scoring.logs.entries import Entry
from scoring.record.block import Block
from scoring.record.cycle import Cycle, Record

_ZONE_STEP_MICROSECONDS = ZONE_STEP * 10**6


def of_text(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def of_ending(pod: str, ending: Entry) -> str:
    """Takes the time as it is written, since copies may differ in what they tell of the year and the zone."""
    return f"{ending.stamp or ending.ts or ending.wrapper_time} {pod}"


def of_opening(pod: str, at: float) -> str:
    """Takes the microsecond within the quarter hour, which no year or zone changes."""
    return f"began {round(at * 1e6) % _ZONE_STEP_MICROSECONDS} {pod}"


def fullness(record: Record) -> int:
    """From 0 to 255. Of two copies of a cycle, the one that has lost less to a cut has the higher figure."""
    return _fullness(record.cycle, record.nodes.plugins, record.nodes.rejections)


def stored_fullness(block: Block) -> int:
    return _fullness(block.cycle, block.plugins, block.reasons)


def _fullness(cycle: Cycle, plugins: Sized, rejections: Sized) -> int:
    if cycle.outcome == "incomplete":
        return 0
    parts = 1 + bool(plugins) + bool(rejections) + bool(cycle.timings)
    return min(parts + 1 + len(cycle.preemption.victims), 255) if cycle.preemption else parts


class EarlierFiles:
    """The cycles of the files read so far. A mark is a fingerprint's hash, with the fullness for its last byte."""

    _MOST_MARKS = 2_000_000

    def __init__(self) -> None:
        self._earlier = np.empty(0, np.int64)  # ascending
        self._current = array("q")

    def next_file(self) -> None:
        if self._current:
            self._earlier = np.sort(np.concatenate([self._earlier, self._current]))
            self._current = array("q")

    def unseen(self, records: list[Record]) -> list[Record]:
        """Without the cycles that an earlier file had, and no less of."""
        ranks = [fullness(record) for record in records]
        marks = _marks([cycle.fingerprint for cycle, _ in records], ranks)
        is_new = self._earlier.searchsorted(marks) == self._earlier.searchsorted(marks | 255, "right")
        if len(self._earlier) + len(self._current) < self._MOST_MARKS:
            openings = _marks([of_opening(cycle.pod, cycle.at) for cycle, _ in records], ranks)
            self._current.frombytes(marks[is_new].tobytes() + openings[is_new].tobytes())
        return list(itertools.compress(records, is_new.tolist()))


def _marks(fingerprints: list[str], ranks: list[int]) -> Ints:
    marks = np.fromiter(map(hash, fingerprints), np.int64) & ~255
    return np.asarray(marks | np.array(ranks, np.int64))

"""Recognises a cycle in another copy of its log.

A cycle's fingerprint is made of its pod and the time of the line that gives its outcome, so it is the same however
much of its start is cut off. A cycle whose end is cut off goes by its first line instead, which a whole copy of it
can be asked for with `of_opening`.
"""

import hashlib
from array import array

import numpy as np

from scoring.logs.clock import ZONE_STEP
from scoring.logs.entries import Entry
from scoring.record.cycle import Record


def of_text(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def of_ending(pod: str, ending: Entry) -> str:
    """Takes the time as it is written, since copies may differ in what they tell of the year and the zone."""
    return of_text(f"{pod} ended {ending.stamp or ending.ts or ending.wrapper_time}")


def of_opening(pod: str, at: float) -> str:
    """Takes the microsecond within the quarter hour, which no year or zone changes."""
    return of_text(f"{pod} began {round(at * 1e6) % (ZONE_STEP * 10**6)}")


def fullness(record: Record) -> int:
    """From 0 to 255. Of two copies of a cycle, the one that has lost less to a cut has the higher figure."""
    cycle, nodes = record
    if cycle.outcome == "incomplete":
        return 0
    victims = len(cycle.preemption.victims) + 1 if cycle.preemption else 0
    return min(1 + bool(nodes.plugins) + bool(nodes.rejections) + bool(cycle.timings) + victims, 255)


class EarlierFiles:
    """The cycles of the files read so far. A mark is 56 bits of a fingerprint, then the byte of its fullness."""

    _MOST_MARKS = 2_000_000

    def __init__(self) -> None:
        self._earlier = np.empty(0, np.uint64)  # ascending
        self._current = array("Q")

    def next_file(self) -> None:
        if self._current:
            self._earlier = np.sort(np.concatenate([self._earlier, self._current]))
            self._current = array("Q")

    def admit(self, record: Record) -> bool:
        """False if an earlier file had this cycle, and no less of it."""
        rank = fullness(record)
        mark = _mark(record.cycle.fingerprint, rank)
        if len(self._earlier):
            position = self._earlier.searchsorted(np.uint64(mark))
            if position < len(self._earlier) and int(self._earlier[position]) >> 8 == mark >> 8:
                return False
        if len(self._earlier) + len(self._current) < self._MOST_MARKS:
            self._current.extend((mark, _mark(of_opening(record.cycle.pod, record.cycle.at), rank)))
        return True


def _mark(fingerprint: str, rank: int) -> int:
    return int(fingerprint[:14], 16) << 8 | rank

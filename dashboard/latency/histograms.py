"""Log-scale histograms of durations. They add up without loss, and each keeps its exact maximum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from scoring import packing
from scoring.arrays import Ints

BINS = 272
_BINS_PER_DOUBLING = 8  # a bin's middle is within 4.5% of anything in it
_SMALLEST = 64  # nanoseconds. The last bin starts at 17 minutes


class _Stored(msgspec.Struct, array_like=True):
    series: list[str]
    cycles: int
    first: int
    last: int
    maxima: list[int]
    cells: bytes  # little-endian uint32, as are the counts
    counts: bytes


def bin_of(durations: Ints) -> Ints:
    bins = np.log2(np.maximum(durations, _SMALLEST) / _SMALLEST) * _BINS_PER_DOUBLING
    return np.minimum(bins.astype(np.int64), BINS - 1)


def percentile(counts: Ints, maxima: Ints, percent: int) -> Ints:
    """By nearest rank, over the last axis of `counts`, which is bins. -1 where nothing was counted."""
    running = counts.cumsum(axis=-1)
    rank = -(-running[..., -1:] * percent // 100)
    bins = (running < rank).sum(axis=-1)
    middles = (_SMALLEST * 2 ** ((bins + 0.5) / _BINS_PER_DOUBLING)).astype(np.int64)
    is_the_maximum = (rank[..., 0] == running[..., -1]) & (bins == bin_of(maxima))
    return np.where(running[..., -1] > 0, np.where(is_the_maximum, maxima, np.minimum(middles, maxima)), -1)


@dataclass(slots=True, eq=False)
class Histograms:
    """One histogram for each series: `total`, `profile:NAME`, `point:NAME` or `plugin:NAME`."""

    series: list[str]
    cycles: int
    first: int  # the lowest and the highest number among the cycles
    last: int
    maxima: Ints  # by series, in nanoseconds; -1 if never measured. Cycles outside the sample count here only
    cells: Ints  # series × BINS + bin, for the bins that aren't empty
    counts: Ints  # by cell

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        series = list(dict.fromkeys(name for part in parts for name in part.series))
        counts, maxima = np.zeros((len(series), BINS), np.int64), np.full(len(series), -1)
        for part in parts:
            part.add_to(series, counts, maxima)
        cells = np.flatnonzero(counts)
        first, last = min(part.first for part in parts), max(part.last for part in parts)
        return cls(series, sum(part.cycles for part in parts), first, last, maxima, cells, counts.ravel()[cells])

    def add_to(self, series: list[str], counts: Ints, maxima: Ints) -> None:
        """Add to dense arrays whose rows are `series`. Our other series are left out."""
        rows = np.array([series.index(name) if name in series else -1 for name in self.series])
        np.maximum.at(maxima, rows[rows >= 0], self.maxima[rows >= 0])
        cell_rows = rows[self.cells // BINS]
        wanted = cell_rows >= 0
        counts[cell_rows[wanted], self.cells[wanted] % BINS] += self.counts[wanted]

    def pack(self) -> bytes:
        cells, counts = self.cells.astype("<u4").tobytes(), self.counts.astype("<u4").tobytes()
        return packing.pack(
            _Stored(self.series, self.cycles, self.first, self.last, self.maxima.tolist(), cells, counts)
        )

    @classmethod
    def unpack(cls, data: bytes | memoryview) -> Self:
        stored = packing.unpack(bytes(data), _Stored)
        cells, counts = (np.frombuffer(array, "<u4").astype(np.int64) for array in (stored.cells, stored.counts))
        return cls(stored.series, stored.cycles, stored.first, stored.last, np.array(stored.maxima), cells, counts)

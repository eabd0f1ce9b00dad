"""A batch of cycles' timings as one table, from which any subset becomes histograms at once."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dashboard.latency.histograms import BINS, Histograms, bin_of
from scoring.arrays import Indices
from scoring.record.cycle import Cycle

_Shape = tuple[str, tuple[str, ...], tuple[tuple[str, ...], ...]]  # profile, points, and the plugins at each point


class Measurements:
    """Cycles without timings are left out."""

    def __init__(self, cycles: Sequence[Cycle]) -> None:
        self.cycles = [cycle for cycle in cycles if cycle.timings]
        # Most cycles time the same things in the same order, so their figures stack into a few rectangles.
        rectangles: defaultdict[_Shape, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        sampled = []
        for row, cycle in enumerate(self.cycles):
            timings = cycle.timings
            assert timings
            by_point = timings.plugins.values()
            rows, figures = rectangles[cycle.profile, tuple(timings.points), tuple(map(tuple, by_point))]
            rows.append(row)
            figures += (timings.total, timings.total, *timings.points.values())
            for at_point in by_point:
                figures += at_point.values()
            sampled.append(timings.sampled)

        columns = {shape: _series_of(shape) for shape in rectangles}
        self._series = list(dict.fromkeys(name for names in columns.values() for name in names))
        self._durations = np.full((len(self.cycles), len(self._series)), -1)  # cycles × series
        for shape, (rows, figures) in rectangles.items():
            # A plugin that runs at several points has several columns, which this product adds up.
            belongs = np.equal.outer([self._series.index(name) for name in columns[shape]], range(len(self._series)))
            sums = np.array(figures, np.int64).reshape(len(rows), -1) @ belongs.astype(np.int64)
            self._durations[rows] = np.where(belongs.any(axis=0), sums, -1)

        is_plugin = np.array([name.startswith("plugin:") for name in self._series], np.bool_)
        self._counted = (self._durations >= 0) & (np.array(sampled, np.bool_)[:, None] | ~is_plugin)
        self._cells = bin_of(self._durations) + np.arange(len(self._series)) * BINS
        self._numbers = np.array([cycle.number for cycle in self.cycles])

    def histograms(self, rows: Indices) -> Histograms:
        """Of the cycles at these positions in `cycles`."""
        cells, counts = np.unique(self._cells[rows][self._counted[rows]], return_counts=True)
        first, last = int(self._numbers[rows].min()), int(self._numbers[rows].max())
        return Histograms(self._series, len(rows), first, last, self._durations[rows].max(axis=0), cells, counts)


def _series_of(shape: _Shape) -> list[str]:
    profile, points, plugins = shape
    return [
        "total",
        f"profile:{profile}",
        *[f"point:{point}" for point in points],
        *[f"plugin:{plugin}" for at_point in plugins for plugin in at_point],
    ]

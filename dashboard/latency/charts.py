"""A run's latency over time, from at most a few hundred rows."""

import math
from typing import Annotated, Literal

import numpy as np
from ninja import Field, Schema
from typing_extensions import TypedDict

from dashboard.history import ids, reading
from dashboard.latency.histograms import BINS, Histograms, percentile
from dashboard.latency.measuring import Measurements
from dashboard.latency.models import RESOLUTIONS, Rollup
from dashboard.runs.models import Run
from scoring.arrays import Ints

Seconds = Annotated[float, Field(ge=0, le=1e12)]


class View(Schema):
    by: Literal["total", "plugin", "point", "profile"] = "total"
    since: Seconds | None = None
    until: Seconds | None = None
    last: Seconds | None = Field(None, description="The seconds before the newest cycle, instead of `since`.")
    points: int = Field(300, ge=10, le=1000)


class Overall(TypedDict):
    count: int
    p50: int | None
    p99: int | None
    max: int | None


class Series(TypedDict):
    name: str
    count: list[int]
    p50: list[int | None]
    p99: list[int | None]
    max: list[int | None]
    overall: Overall


class Chart(TypedDict):
    resolution: float
    at: list[float]
    first: list[int]
    last: list[int]
    series: list[Series]


Points = list[tuple[float, Histograms]]


def chart(run: Run, view: View) -> Chart:
    resolution, points = _rollups(run, view)
    if points:
        first, last = min(each.first for _, each in points), max(each.last for _, each in points)
        if last - first < view.points and first >= run.first_cycle:
            resolution, points = 0, _single_cycles(run, first, last)
    return {
        "resolution": resolution / 1000,
        "at": [at for at, _ in points],
        "first": [each.first for _, each in points],
        "last": [each.last for _, each in points],
        "series": _series([each for _, each in points], view.by),
    }


def _rollups(run: Run, view: View) -> tuple[int, Points]:
    """At the finest resolution that fits the number of points."""
    finest = Rollup.objects.filter(run=run, resolution=RESOLUTIONS[0]).order_by("start").values_list("start", flat=True)
    since, until = finest.first(), finest.last()
    if since is None or until is None:
        return 0, []
    if view.until is not None:
        until = min(until, int(view.until * 1000))
    if view.last is not None:
        since = max(since, until - int(view.last * 1000))
    elif view.since is not None:
        since = max(since, int(view.since * 1000))
    needed = (until - since) / (view.points - 1)
    stored = next((each for each in RESOLUTIONS if each >= needed), RESOLUTIONS[-1])
    resolution = stored * max(1, math.ceil(needed / stored))
    rows = Rollup.objects.filter(run=run, resolution=stored, start__gt=since - stored, start__lte=until)
    stretches: dict[int, list[Histograms]] = {}
    for start, data in rows.order_by("start").values_list("start", "data"):
        stretches.setdefault(start - start % resolution, []).append(Histograms.unpack(data))
    return resolution, [(start / 1000, Histograms.merged(parts)) for start, parts in stretches.items()]


def _single_cycles(run: Run, first: int, last: int) -> Points:
    """A small run is over in a few milliseconds, which any rollup would show as a single point."""
    cycles = reading.load_cycles([ids.cycle_id(run.pk, number) for number in range(first, last + 1)])
    measurements = Measurements(sorted(cycles.values(), key=lambda cycle: cycle.at))
    return [(cycle.at, measurements.histograms(np.array([row]))) for row, cycle in enumerate(measurements.cycles)]


def _series(points: list[Histograms], by: str) -> list[Series]:
    names = sorted({name for each in points for name in each.series if name.partition(":")[0] == by})
    # Points × series, with one more point that takes the sum.
    counts = np.zeros((len(points) + 1, len(names), BINS), np.int64)
    maxima = np.full(counts.shape[:2], -1)
    for position, each in enumerate(points):
        each.add_to(names, counts[position], maxima[position])
    counts[-1], maxima[-1] = counts.sum(axis=0), maxima.max(axis=0)
    figures = (percentile(counts, maxima, 50), percentile(counts, maxima, 99), maxima)
    series: list[Series] = []
    for column, name in enumerate(names):
        count = counts[:, column].sum(axis=1).tolist()
        p50, p99, highest = (_with_nulls(each[:, column]) for each in figures)
        overall: Overall = {"count": count.pop(), "p50": p50.pop(), "p99": p99.pop(), "max": highest.pop()}
        label = name.removeprefix(f"{by}:")
        series.append({"name": label, "count": count, "p50": p50, "p99": p99, "max": highest, "overall": overall})
    return series


def _with_nulls(durations: Ints) -> list[int | None]:
    return [None if duration < 0 else duration for duration in durations.tolist()]

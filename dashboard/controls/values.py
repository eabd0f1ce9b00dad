"""Reads and changes the controls. Workers and sockets poll them, so a change needs no delivery."""

from typing import Annotated, Any, cast

from annotated_types import Interval, Len
from typing_extensions import TypedDict

import scoring
from dashboard.controls.models import Controls
from dashboard.live import wakeups
from dashboard.runs.models import Run

Percent = Annotated[int, Interval(ge=0, le=100)]
Milliseconds = Annotated[float, Interval(ge=0, le=3_600_000)]
PercentByProfile = Annotated[dict[Annotated[str, Len(1, 253)], Percent], Len(0, 100)]


class ControlValues(TypedDict):
    debug_scores: int
    debug_filters: bool
    plugin_metrics_sample_percent: int
    plugin_metrics_sample_percent_by_profile: dict[str, int]
    slow_cycle_ms: float


def current() -> ControlValues:
    row = Controls.objects.filter(pk=Controls.ID).first() or Controls()
    return cast(ControlValues, {name: getattr(row, name) for name in ControlValues.__annotations__})


def change(**values: Any) -> None:
    Controls.objects.update_or_create(pk=Controls.ID, defaults=values)
    wakeups.announce()


def for_run(run_id: int) -> scoring.Controls:
    values = current()
    overrides = Run.objects.values_list("nodes_percent", "nodes_percent_by_profile").get(pk=run_id)
    return scoring.Controls(
        debug_scores=values["debug_scores"],
        debug_filters=values["debug_filters"],
        sample_percent=values["plugin_metrics_sample_percent"],
        sample_percent_by_profile=values["plugin_metrics_sample_percent_by_profile"],
        slow_cycle_ms=values["slow_cycle_ms"],
        nodes_percent=overrides[0],
        nodes_percent_by_profile=overrides[1],
    )

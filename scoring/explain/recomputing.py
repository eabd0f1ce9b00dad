"""Gives a thinned cycle its scores back."""

import numpy as np

from scoring.record import thinning
from scoring.record.cycle import Record
from scoring.scheduler.scheduler import Scheduler


def with_all_scores(record: Record, scheduler: Scheduler | None) -> Record:
    """`scheduler` stands just before the cycle. The record stays as it is if a new run contradicts what it kept."""
    cycle = record.cycle
    if not cycle.thinned or scheduler is None:
        return record
    pod = scheduler.cluster.pods[cycle.pod]
    with scheduler.cluster.lifted(pod):
        again = scheduler.evaluate(pod, cycle.settings, outside=cycle.outside).record
    best = thinning.thinned(again).nodes
    agrees = (
        (again.cycle.node, again.cycle.feasible, best.roster) == (cycle.node, cycle.feasible, record.nodes.roster)
        and np.array_equal(best.feasible, record.nodes.feasible)
        and np.array_equal(best.weighted(), record.nodes.weighted())
    )
    return Record(cycle, again.nodes) if agrees else record

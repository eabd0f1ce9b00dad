"""Variants side by side. A difference is called an effect only if it is clear of the noise between seeds."""

import itertools
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from scoring.objects import quantity
from scoring.whatif.judge import KNOCK_ON
from scoring.whatif.outcome import Job, Outcome

Direction = Literal["higher", "lower"]

_MOVES_LISTED = 500
_WORKLOADS_LISTED = 50


class Measure(NamedTuple):
    label: str
    unit: Literal["count", "percent", "number", "cpu", "memory"]
    better: Direction | None = None  # None if that depends on what the cluster is for
    negligible: float = 0

    def show(self, value: float) -> str:
        if self.unit in ("cpu", "memory"):
            return quantity.readable(self.unit, int(value))
        return {"count": f"{value:,.0f}", "percent": f"{value:.1f}%", "number": f"{value:,.2f}"}[self.unit]


MEASURES = {
    "scheduled": Measure("Pods placed", "count", "higher"),
    "unschedulable": Measure("Pods left pending", "count", "lower"),
    "incomplete": Measure("Pods with no verdict", "count", "lower"),
    "preempted": Measure("Pods preempted", "count", "lower"),
    "moved": Measure("Pods moved", "count"),
    "nodes_used": Measure("Nodes used", "count"),
    "cpu_utilisation": Measure("CPU requested, mean", "percent", negligible=0.1),
    "cpu_spread": Measure("CPU spread across nodes", "percent", negligible=0.1),
    "memory_utilisation": Measure("Memory requested, mean", "percent", negligible=0.1),
    "memory_spread": Measure("Memory spread across nodes", "percent", negligible=0.1),
    "stranded_cpu": Measure("Stranded CPU", "cpu"),
    "stranded_memory": Measure("Stranded memory", "memory"),
    "zone_skew": Measure("Zone skew, mean by workload", "number", "lower", negligible=0.1),
    "preferences_honoured": Measure("Preferences honoured", "percent", "higher", negligible=0.5),
    "quality": Measure("Placement quality", "percent", "higher", negligible=0.1),
    "sampling_loss": Measure("Score given up by sampling", "number", negligible=0.01),
    "cost": Measure("Cost for each pod", "count"),
}


class Move(msgspec.Struct):
    pod: str
    before: str | None
    after: str | None
    cause: str


class Column(msgspec.Struct):
    """One variant. Whatever is not a range is from the first seed."""

    name: str
    values: dict[str, float]
    ranges: dict[str, tuple[float, float]]  # the lowest and highest over the seeds
    effects: dict[str, Direction]  # against the first variant, where the ranges are well apart
    moves: list[Move]  # the first few hundred
    causes: dict[str, int]  # of all the moves
    zone_skews: dict[str, int]  # the most skewed workloads
    evaluations: dict[str, int]


class Report(msgspec.Struct):
    variants: list[Column]
    seeds: list[int]
    moved_by_chance: int | None  # between the first variant's first two seeds
    cost_unit: Literal["node evaluations", "microseconds"]
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        """For JSON, with each variant's values beside its name."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        fields["variants"] = [{"name": each["name"], **each.pop("values"), **each} for each in fields["variants"]]
        return fields


def build_report(
    jobs: Sequence[Job], outcomes: Sequence[Outcome], notes: Sequence[str], prices: Mapping[str, float] | None = None
) -> Report:
    """`prices` are a real scheduler's seconds for one node, by `Point/Plugin`. Without them each evaluation costs 1."""
    seeds = list(dict.fromkeys(job.seed for job in jobs))
    by_variant = [outcomes[start : start + len(seeds)] for start in range(0, len(outcomes), len(seeds))]
    today = by_variant[0]
    columns = [
        _column(job.variant.name, own, today, prices) for job, own in zip(jobs[:: len(seeds)], by_variant, strict=True)
    ]
    for column in columns[1:]:
        column.effects = _effects(column, columns[0])
    by_chance = len(_moves(today[1], today[0])) if len(seeds) > 1 else None
    return Report(columns, seeds, by_chance, "microseconds" if prices else "node evaluations", list(notes))


def _column(name: str, own: Sequence[Outcome], today: Sequence[Outcome], prices: Mapping[str, float] | None) -> Column:
    moves = [_moves(outcome, before) for outcome, before in zip(own, today, strict=True)]
    by_seed = [
        outcome.measures | {"moved": len(moved), "cost": _cost(outcome, prices)}
        for outcome, moved in zip(own, moves, strict=True)
    ]
    values = {measure: [round(figures[measure], 3) for figures in by_seed] for measure in MEASURES}
    return Column(
        name,
        values={measure: each[0] for measure, each in values.items()},
        ranges={measure: (min(each), max(each)) for measure, each in values.items()},
        effects={},
        moves=sorted(moves[0], key=lambda move: move.cause == KNOCK_ON)[:_MOVES_LISTED],
        causes=dict(Counter(move.cause for move in moves[0]).most_common()),
        zone_skews=dict(Counter(own[0].zone_skews).most_common(_WORKLOADS_LISTED)),
        evaluations=own[0].evaluations,
    )


def _moves(outcome: Outcome, today: Outcome) -> list[Move]:
    """Pods that both have, and that ended up apart. Losing or gaining a node counts too."""
    before, after = outcome.origins | today.placements, today.origins | outcome.placements
    moves = []
    for pod in dict.fromkeys(itertools.chain(after, before)):
        if pod in before and pod in after and before[pod] != after[pod]:
            is_displaced = (pod in outcome.placements) != (pod in today.placements)
            moves.append(Move(pod, before[pod], after[pod], "displaced" if is_displaced else outcome.causes[pod]))
    return moves


def _cost(outcome: Outcome, prices: Mapping[str, float] | None) -> float:
    """A plugin with no price of its own costs the median."""
    usual = statistics.median(prices.values()) if prices else 1e-6
    total = sum(count * (prices or {}).get(step, usual) * 1e6 for step, count in outcome.evaluations.items())
    return total / max(len(outcome.placements), 1)


def _effects(column: Column, today: Column) -> dict[str, Direction]:
    effects: dict[str, Direction] = {}
    for name, measure in MEASURES.items():
        (low, high), (todays_low, todays_high) = column.ranges[name], today.ranges[name]
        # Two sets of three seeds miss each other one time in ten by luck alone, so the gap must be as wide as they are.
        noise = max(high - low, todays_high - todays_low, measure.negligible)
        if name != "moved" and max(low - todays_high, todays_low - high) > noise:
            effects[name] = "higher" if low > todays_high else "lower"
    return effects

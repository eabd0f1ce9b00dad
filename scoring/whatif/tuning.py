"""A comparison of ready-made variants, and what to make of it."""

from typing import get_args, get_type_hints

import msgspec

from scoring.framework import sampling
from scoring.plugins.resources.strategies import ScoringStrategy
from scoring.scheduler.scheduler import Scheduler
from scoring.whatif import configurations
from scoring.whatif.history import History
from scoring.whatif.report import MEASURES, Column, Report
from scoring.whatif.variant import Variant

TODAY = "today"

_PERCENTAGES = (5, 10, 15, 20, 30, 40, 50, 75, 100, 0)
_WITHOUT = "without "
_SMALLEST_SAVING = 0.05


class Advice(msgspec.Struct):
    recommended: str | None
    reason: str
    idle_plugins: list[str]  # those that never changed a decision
    worse: dict[str, list[str]]  # by variant: the measures on which it is clearly worse than today


def ready_made_variants(history: History) -> list[Variant]:
    """Today, each different sample size, each score plugin left out, and each other scoring strategy."""
    today = Variant(TODAY)
    scheduler, fields = history.start(Scheduler, today, seed=0), history.configuration_of(today)
    profiles, node_count = scheduler.profiles.values(), scheduler.cluster.nodes.size
    variants = [today]

    quotas = {sampling.quota(node_count, profile.percentage_of_nodes_to_score) for profile in profiles}
    tried = quotas if len(quotas) == 1 else set()
    for percentage in _PERCENTAGES:
        if (quota := sampling.quota(node_count, percentage)) not in tried:
            tried.add(quota)
            name = f"score {percentage}% of nodes" if percentage else "adaptive sampling"
            variants.append(Variant(name, configurations.with_percentage(fields, percentage)))

    scorers = dict.fromkeys(name for profile in profiles for name in profile.weights)
    for name in scorers:
        if name not in ("VolumeBinding", "DynamicResources"):  # they have a weight, but give every node the same
            variants.append(Variant(_WITHOUT + name, configurations.with_weights(fields, {name: 0})))

    fits = [profile.by_name["NodeResourcesFit"] for profile in profiles if "NodeResourcesFit" in profile.weights]
    for strategy in get_args(get_type_hints(ScoringStrategy)["type"]):
        if any(fit.args.scoring_strategy.type != strategy for fit in fits):
            variants.append(Variant(strategy, configurations.with_strategy(fields, strategy)))
    return variants


def advise(report: Report) -> Advice:
    """Recommend the cheapest variant that is worse than today on nothing."""
    today, *others = report.variants
    worse = {column.name: _clearly_worse(column) for column in others}
    idle = [
        each.name.removeprefix(_WITHOUT)
        for each in others
        if each.name.startswith(_WITHOUT) and not each.ranges["moved"][1]
    ]
    ceiling = today.ranges["cost"][0] * (1 - _SMALLEST_SAVING)
    contenders = [column for column in others if not worse[column.name] and column.ranges["cost"][1] < ceiling]
    if not contenders:
        return Advice(
            None, "No variant is both clearly cheaper than today's and as good, so keep what you have.", idle, worse
        )
    best = min(contenders, key=lambda column: sum(column.ranges["cost"]))
    saving = 1 - sum(best.ranges["cost"]) / sum(today.ranges["cost"])
    return Advice(
        best.name, f"“{best.name}” costs {saving:.0%} less, and placed these pods as well as today's does.", idle, worse
    )


def _clearly_worse(column: Column) -> list[str]:
    return [name for name, direction in column.effects.items() if MEASURES[name].better not in (None, direction)]

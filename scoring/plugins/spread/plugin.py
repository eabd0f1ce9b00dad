from collections.abc import Iterator, Sequence
from typing import Literal

from scoring.arrays import Indices, Ints
from scoring.cluster.cluster import Cluster
from scoring.cluster.pods import PodInfo
from scoring.cluster.trial import Trial
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import FILTER_AND_SCORE, POD_LEFT, POD_PLACED, Arguments, Plugin
from scoring.objects.affinity import TopologySpreadConstraint
from scoring.objects.node import HOSTNAME, ZONE
from scoring.plugins.spread.constraints import constraints
from scoring.plugins.spread.crowding import Crowding
from scoring.plugins.spread.skew import Skew
from scoring.record.nodes import Rejection

_REASON = "node(s) didn't match pod topology spread constraints"
_SYSTEM_DEFAULTS = (
    TopologySpreadConstraint(3, HOSTNAME, "ScheduleAnyway"),
    TopologySpreadConstraint(5, ZONE, "ScheduleAnyway"),
)


class PodTopologySpreadArgs(Arguments):
    defaulting_type: Literal["System", "List"] = "System"
    default_constraints: tuple[TopologySpreadConstraint, ...] = ()

    def __post_init__(self) -> None:
        if self.default_constraints and self.defaulting_type == "System":
            raise ValueError("defaultingType: must be List when there are defaultConstraints")
        pairs = [(rule.topology_key, rule.when_unsatisfiable) for rule in self.default_constraints]
        for index, rule in enumerate(self.default_constraints):
            if rule.label_selector is not None:
                raise ValueError(
                    f"defaultConstraints[{index}].labelSelector: not allowed, as it is deduced for each pod"
                )
            if pairs[index] in pairs[:index]:
                raise ValueError(f"defaultConstraints[{index}]: its topologyKey and whenUnsatisfiable are listed twice")

    @property
    def defaults(self) -> Sequence[TopologySpreadConstraint]:
        return _SYSTEM_DEFAULTS if self.defaulting_type == "System" else self.default_constraints


class PodTopologySpread(Plugin[list[Skew], Crowding]):
    points = FILTER_AND_SCORE
    wakes_on = ("Node", POD_PLACED, POD_LEFT)
    arguments = PodTopologySpreadArgs
    args: PodTopologySpreadArgs

    def pre_filter(self, attempt: Attempt) -> list[Skew] | None:
        spreads = constraints(attempt, "DoNotSchedule", self.args.defaults)
        if not spreads:
            return None
        keys = tuple(spread.rule.topology_key for spread in spreads)
        return [Skew.of(attempt, spread, keys) for spread in spreads]

    def filter(self, attempt: Attempt, state: list[Skew], trial: Trial | None) -> Iterator[Rejection]:
        """A node is rejected for the first constraint that it fails."""
        passing, unlabelled, skewed = attempt.nodes.everywhere, attempt.nodes.nowhere, attempt.nodes.nowhere
        for skew in state:
            unlabelled = unlabelled | (passing & ~skew.column.present)
            skewed = skewed | (passing & skew.column.present & skew.exceeded(trial))
            passing = ~(unlabelled | skewed)
        yield self.reject(unlabelled, f"{_REASON} (missing required label)", unresolvable=True)
        yield self.reject(skewed, _REASON)

    def pre_score(self, attempt: Attempt, nodes: Indices) -> Crowding | None:
        spreads = constraints(attempt, "ScheduleAnyway", self.args.defaults)
        if not spreads:
            return None
        needs_every_key = bool(attempt.pod.shape.spread) or self.args.defaulting_type == "List"
        return Crowding.of(attempt, spreads, nodes, needs_every_key=needs_every_key)

    def score(self, attempt: Attempt, state: Crowding, nodes: Indices) -> Ints:
        return state.raw()

    def normalize(self, state: Crowding, raw: Ints) -> Ints:
        return state.normalized(raw)

    def may_help(self, cluster: Cluster, waiting: PodInfo, event: str, other: PodInfo) -> bool:
        if not waiting.shape.spread:
            return waiting.identity.namespace == other.identity.namespace
        return any(cluster.matches(spread.query, other.identity) for spread in waiting.shape.spread)

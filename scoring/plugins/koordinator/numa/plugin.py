import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from scoring.arrays import Indices, Ints, Mask
from scoring.cluster.ledger import up_to_date
from scoring.cluster.trial import Trial
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import FILTER_AND_SCORE, POD_LEFT, Plugin, RefusalError
from scoring.objects import koordinator
from scoring.objects.kinds import AnyObject
from scoring.plugins.koordinator import annotations
from scoring.plugins.koordinator.numa import gaps
from scoring.plugins.koordinator.numa.allocation import allocate
from scoring.plugins.koordinator.numa.arguments import NodeNUMAResourceArgs
from scoring.plugins.koordinator.numa.demand import Demand, NumaSpec, ResourceSpec, may_be_pinned
from scoring.plugins.koordinator.numa.machine import BEST_EFFORT, BIND_POLICIES, FULL_CORES, NUMA_POLICIES, SINGLE_ZONE
from scoring.plugins.koordinator.numa.topologies import Topologies
from scoring.plugins.koordinator.numa.zones import Figures, Zoning, choose_zones
from scoring.plugins.resources.room import extra_use, usage_in
from scoring.record.nodes import Rejection

_FRACTIONAL = "the requested CPUs must be integer"


class Prospect(NamedTuple):
    demand: Demand
    zoning: Zoning  # on the nodes whose policy is Restricted or SingleNUMANode


class NodeNUMAResource(Plugin[Prospect, Prospect]):
    """Rejects nodes that can't pin or align the pod, and scores the rest by how full its zones would be."""

    points = (*FILTER_AND_SCORE, "Reserve", "PreBind")
    optional_points = ("PreFilter", "PreScore")
    wakes_on = ("Node", "NodeResourceTopology", POD_LEFT)
    arguments = NodeNUMAResourceArgs
    args: NodeNUMAResourceArgs

    def pre_filter(self, attempt: Attempt) -> Prospect | None:
        requests = {name: amount for name, amount in attempt.pod.shape.requests.real.items() if name != "pods"}
        if not requests:
            return None
        binding = annotations.read(attempt.pod.pod, koordinator.RESOURCE_SPEC, ResourceSpec) or ResourceSpec()
        numa = annotations.read(attempt.pod.pod, koordinator.NUMA_SPEC, NumaSpec) or NumaSpec()
        own, required = self._bind_policies(binding) if may_be_pinned(attempt.pod.pod) else (0, 0)
        topologies = up_to_date(attempt.cluster, Topologies)
        demand = Demand(topologies, requests, NUMA_POLICIES.index(numa.numa_topology_policy), own, required)
        if own and demand.cpu % 1000:
            raise RefusalError(_FRACTIONAL)
        zoning = self._choose(demand, (demand.numa_policy > BEST_EFFORT).nonzero()[0])
        gaps.check(attempt, demand, zoning, binding, numa)
        return Prospect(demand, zoning)

    def filter(self, attempt: Attempt, state: Prospect, trial: Trial | None) -> Iterator[Rejection]:
        if trial:
            gaps.check_evictions(attempt, state.demand, trial)
        undecided = attempt.nodes.everywhere
        for nodes, reason, unresolvable in _checks(attempt, state.demand, trial):
            yield self.reject(nodes & undecided, reason, unresolvable=unresolvable)
            undecided = undecided & ~nodes
        for reason, groups in state.zoning.failures.items():
            nodes = attempt.nodes.nowhere.copy()
            nodes[np.concatenate(groups)] = True
            yield self.reject(nodes & undecided, reason)

    def pre_score(self, attempt: Attempt, nodes: Indices) -> Prospect | None:
        return attempt.filter_states[self] if self in attempt.filter_states else self.pre_filter(attempt)

    def score(self, attempt: Attempt, state: Prospect, nodes: Indices) -> Ints:
        demand, strategy = state.demand, self.args.scoring_strategy
        weights = strategy.weights(demand.requests)
        scores = strategy.score(weights, {name: figures(attempt, state, name, nodes) for name in weights})
        return np.where((demand.pinned & (demand.topologies.threads_per_core == 0)).take(nodes), 0, scores)

    def reserve(self, attempt: Attempt, state: Prospect, node: int) -> Iterator[AnyObject]:
        demand, pod = state.demand, attempt.pod.pod
        rows = zones_used(state, np.array([node]))[:, 0].nonzero()[0].tolist()
        if demand.numa_policy[node] == BEST_EFFORT:
            rows = self._choose(demand, np.array([node])).chosen[:, node].nonzero()[0].tolist()
        if rows or demand.pinned[node]:
            status = allocate(demand, node, rows, packs=self.args.numa_scoring_strategy.type == "MostAllocated")
            # A replayed pod keeps what the real scheduler gave it.
            noted = {koordinator.RESOURCE_STATUS: annotations.write(status)} | pod.metadata.annotations
            yield replace(pod, metadata=replace(pod.metadata, annotations=noted))

    def _bind_policies(self, spec: ResourceSpec) -> tuple[int, int]:
        """The policy that the pod goes by, and the one that it requires."""
        default = self.args.default_bind_policy
        policy = spec.required or spec.preferred or "Default"
        if policy == "ConstrainedBurst":
            return 0, 0
        own = BIND_POLICIES.index(default if policy == "Default" else policy)
        return own, own if spec.required else 0

    def _choose(self, demand: Demand, nodes: Indices) -> Zoning:
        weights = self.args.scoring_strategy.weights(demand.requests)
        return choose_zones(demand, nodes, functools.partial(self.args.numa_scoring_strategy.score, weights))


def figures(attempt: Attempt, state: Prospect, resource: str, nodes: Indices) -> Figures:
    """What each of these nodes is scored on: its chosen zones, or the whole of it."""
    demand, topologies = state.demand, state.demand.topologies
    allocatable = attempt.nodes.allocatable(resource).amounts.take(nodes)
    requested = allocatable - usage_in(attempt).free(resource).take(nodes)
    zones = zones_used(state, nodes)
    if (zoned := zones.any(axis=0)).any():
        total, held = (each[resource].take(nodes, axis=1) for each in (topologies.zone_total, topologies.zone_held))
        allocatable = np.where(zoned, (np.maximum(total, 0) * zones).sum(axis=0), allocatable)
        requested = np.where(zoned, (held * zones).sum(axis=0), requested)
    if resource != "cpu" or not demand.cpu:
        return Figures(allocatable, requested + demand.requests.get(resource, 0))
    amplified = topologies.amplified_pinned.take(nodes)
    without_policy = requested - topologies.pinned.take(nodes) + amplified
    with_policy = np.where(demand.pinned.take(nodes), amplified, requested)
    requested = np.where(demand.numa_policy.take(nodes) > 0, with_policy, without_policy)
    return Figures(allocatable, requested + demand.amplified_cpu.take(nodes))


def zones_used(state: Prospect, nodes: Indices) -> Mask:
    """Zones × these nodes. Under SingleNUMANode, Koordinator treats a node of one zone as a whole."""
    demand = state.demand
    whole = (demand.topologies.zone_count.take(nodes) == 1) & (demand.numa_policy.take(nodes) == SINGLE_ZONE)
    used: Mask = state.zoning.chosen.take(nodes, axis=1) & ~whole
    return used


def _checks(attempt: Attempt, demand: Demand, trial: Trial | None) -> Iterator[tuple[Mask, str, bool]]:
    """In order, the nodes that fail, why, and whether evictions can't help. A node reports only its first."""
    topologies, pinned = demand.topologies, demand.pinned
    if demand.own_numa_policy:
        differs = (topologies.numa_policy > 0) & (topologies.numa_policy != demand.own_numa_policy)
        yield differs, "node(s) NUMA Topology policy not match", True
    if demand.cpu % 1000:
        yield pinned, _FRACTIONAL, True
    if demand.cpu and (amplified := topologies.ratio > 1).any():
        free = usage_in(attempt).free("cpu") - (extra_use(trial, "cpu") if trial else 0)
        short = demand.amplified_cpu > free + topologies.pinned - topologies.amplified_pinned
        yield amplified & short, "Insufficient amplified cpu", False
    if pinned.any():
        required, count = demand.required_policy, demand.cpu // 1000
        yield pinned & (topologies.threads_per_core == 0), "node(s) invalid CPU Topology", True
        if demand.own_required_policy:
            conflict = "node(s) cpu bind policy conflicts with pod's required cpu bind policy"
            yield required != demand.own_required_policy, conflict, True
        splits_core = (required == FULL_CORES) & (count % np.maximum(topologies.threads_per_core, 1) > 0)
        yield pinned & splits_core, "node(s) requested cpus not multiple cpus per core", True
        too_few = (required > 0) & (demand.numa_policy == 0) & (np.choose(required, topologies.pinnable) < count)
        yield pinned & too_few, "not enough cpus available to satisfy request", False
    yield (demand.numa_policy > BEST_EFFORT) & (topologies.zone_count == 0), "node(s) missing NUMA resources", True

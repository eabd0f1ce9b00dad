"""Whom to evict on each node. All the nodes are tried at once, each on its own."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scoring.arrays import Indices, Mask
from scoring.cluster.cluster import Cluster, View
from scoring.cluster.pods import Identity, PodInfo
from scoring.cluster.selectors import Selector
from scoring.framework.attempt import Attempt
from scoring.objects.groups import PodDisruptionBudget
from scoring.record.nodes import Rejection, first_failures


class Eviction(NamedTuple):
    pod: PodInfo
    violates_budget: bool


class DryRun(NamedTuple):
    evictions: dict[int, list[Eviction]]  # by node, in the order tried; the most important victim first
    failures: list[Rejection]  # on the nodes that still don't fit with every lower-priority pod gone


def start_of(pod: PodInfo) -> float:
    """A pod that hasn't started counts as starting now, which is later than any that has."""
    started = pod.pod.status.start_time
    return started.timestamp() if started else math.inf


def removable_pods(attempt: Attempt, node: int) -> list[PodInfo]:
    """The pods of lower priority, most important first."""
    priority = attempt.pod.priority
    return [pod for pod in attempt.cluster.view(_ByImportance).on(node) if pod.priority < priority]


class _ByImportance(View):
    """Each node's pods by priority, then by how long they have run. A node is sorted when it is first asked about."""

    def fill(self) -> None:
        self._sorted: dict[int, list[PodInfo]] = {}

    def update(self, pod: PodInfo, node: int, sign: int) -> None:
        self._sorted.pop(node, None)

    def on(self, node: int) -> list[PodInfo]:
        if node not in self._sorted:
            residents = self.cluster.residents(self.cluster.nodes.names[node])
            # Upstream reads the clock anew for each pod that hasn't started, which reverses those among themselves.
            unstarted = [pod for pod in reversed(residents) if pod.pod.status.start_time is None]
            started = [pod for pod in residents if pod.pod.status.start_time is not None]
            self._sorted[node] = sorted(started + unstarted, key=lambda pod: (-pod.priority, start_of(pod)))
        return self._sorted[node]


def dry_run(attempt: Attempt, removable: dict[int, list[PodInfo]]) -> DryRun:
    """Take every removable pod away, then put them back one by one. A victim is one that can't come back."""
    entries = [(pod, node) for node, pods in removable.items() for pod in pods]
    budgets = _Budgets(attempt.cluster)
    violating = [violates for pods in removable.values() for violates in budgets.violations(pods)]
    turns = _turns([len(pods) for pods in removable.values()], violating)

    trial = attempt.trial(entries)
    nodes, signs = trial.nodes[: len(entries)], trial.signs[: len(entries)]
    signs[:] = -1
    tried: Mask = attempt.nodes.nowhere.copy()
    tried[nodes] = True
    failures = list(first_failures(attempt.rejections(trial), tried))
    hopeful = ~attempt.rejected(failures)[nodes]

    for turn in range(turns[hopeful].max(initial=-1) + 1):
        returning: Indices = ((turns == turn) & hopeful).nonzero()[0]
        signs[returning] = 0
        no_longer_fits = attempt.rejected(attempt.rejections(trial))
        signs[returning[no_longer_fits[nodes[returning]]]] = -1

    evictions: dict[int, list[Eviction]] = {}
    for entry in ((signs < 0) & hopeful).nonzero()[0].tolist():
        pod, node = entries[entry]
        evictions.setdefault(node, []).append(Eviction(pod, violating[entry]))
    return DryRun(evictions, failures)


def _turns(pods_per_node: Sequence[int], violating: Sequence[bool]) -> Indices:
    """When each pod gets its chance to come back to its node: first those that a budget protects."""
    counts = np.array(pods_per_node, np.intp)
    first_of_node = np.repeat(counts.cumsum() - counts, counts)
    order = np.lexsort((~np.array(violating, np.bool_), first_of_node))
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - first_of_node
    return turns


class _Budgets:
    def __init__(self, cluster: Cluster) -> None:
        self._by_namespace: dict[str, list[tuple[Selector, PodDisruptionBudget]]] = {}
        self._by_identity: dict[Identity, list[PodDisruptionBudget]] = {}
        for budget in cluster.all(PodDisruptionBudget).values():
            selector = Selector.of(budget.spec.selector)
            if selector.requirements:
                self._by_namespace.setdefault(budget.metadata.namespace, []).append((selector, budget))

    def violations(self, pods: Sequence[PodInfo]) -> list[bool]:
        """Whether each pod would overdraw a budget, if these were evicted in order. Every node starts afresh."""
        violating = [False] * len(pods)
        left: dict[str, int] = {}
        for position, pod in enumerate(pods if self._by_namespace else ()):
            for budget in self._covering(pod.identity):
                if pod.pod.metadata.name not in budget.status.disrupted_pods:
                    remaining = left[budget.key] = left.get(budget.key, budget.status.disruptions_allowed) - 1
                    violating[position] |= remaining < 0
        return violating

    def _covering(self, identity: Identity) -> list[PodDisruptionBudget]:
        if identity not in self._by_identity:
            nearby = self._by_namespace.get(identity.namespace, ()) if identity.labels else ()
            self._by_identity[identity] = [budget for selector, budget in nearby if selector.matches(identity.labels)]
        return self._by_identity[identity]

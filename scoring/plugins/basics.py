"""The plugins that take only a few lines."""

from collections.abc import Iterator

import numpy as np

from scoring.arrays import Mask
from scoring.cluster.nodes import NodeTable, tolerates
from scoring.cluster.trial import Trial
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import Plugin
from scoring.objects.affinity import Toleration
from scoring.objects.node import Taint
from scoring.record.nodes import Rejection

CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")


class SchedulingGates(Plugin[None, None]):
    """While it is enabled, the queue holds back pods that have scheduling gates."""

    points = ("PreEnqueue",)


class PrioritySort(Plugin[None, None]):
    """The queue's order: higher priority first, then first come."""

    points = ("QueueSort",)


class DefaultBinder(Plugin[None, None]):
    points = ("Bind",)


class NodeName(Plugin[None, None]):
    points = ("Filter",)

    def filter(self, attempt: Attempt, state: None, trial: Trial | None) -> Iterator[Rejection]:
        if name := attempt.spec.node_name:
            others = ~attempt.nodes.named([name])
            yield self.reject(others, "node(s) didn't match the requested node name", unresolvable=True)


class NodeUnschedulable(Plugin[None, None]):
    points = ("Filter",)

    def filter(self, attempt: Attempt, state: None, trial: Trial | None) -> Iterator[Rejection]:
        cordoned = attempt.nodes.cached(_cordoned)
        if cordoned is not None and not attempt.nodes.cached(_passes_cordons, attempt.spec.tolerations):
            yield self.reject(cordoned, "node(s) were unschedulable", unresolvable=True)


def _passes_cordons(table: NodeTable, tolerations: tuple[Toleration, ...]) -> bool:
    return tolerates(tolerations, CORDON)


def _cordoned(table: NodeTable) -> Mask | None:
    cordoned = np.array([node.spec.unschedulable for node in table.nodes], np.bool_)
    return cordoned if cordoned.any() else None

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
        cordoned = attempt.nodes.cached(_cordoned_against, attempt.spec.tolerations)
        yield self.reject(cordoned, "node(s) were unschedulable", unresolvable=True)


def _cordoned_against(table: NodeTable, tolerations: tuple[Toleration, ...]) -> Mask:
    return table.nowhere if tolerates(tolerations, CORDON) else table.cached(_cordoned)


def _cordoned(table: NodeTable) -> Mask:
    return np.array([node.spec.unschedulable for node in table.nodes], np.bool_)

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from scoring.cluster.cluster import Cluster, View
from scoring.cluster.pods import PodInfo
from scoring.cluster.shape import ANY_ADDRESS, HostPort
from scoring.cluster.trial import Trial
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import POD_LEFT, Plugin
from scoring.record.nodes import Rejection

Counts = NDArray[np.int16]


class NodePorts(Plugin[Sequence[HostPort], None]):
    points = ("PreFilter", "Filter")
    wakes_on = ("Node", POD_LEFT)

    def pre_filter(self, attempt: Attempt) -> Sequence[HostPort] | None:
        return attempt.pod.shape.host_ports or None

    def filter(self, attempt: Attempt, state: Sequence[HostPort], trial: Trial | None) -> Iterator[Rejection]:
        count = attempt.cluster.view(_UsedPorts).clashes(state)
        if trial:
            count = count + trial.change(self, lambda other: len(clashing_ports(state, other)), by="shape")
        yield self.reject(count > 0, "node(s) didn't have free ports for the requested pod ports")

    def may_help(self, cluster: Cluster, waiting: PodInfo, event: str, other: PodInfo) -> bool:
        return bool(clashing_ports(waiting.shape.host_ports, other))


def clash(first: HostPort, second: HostPort) -> bool:
    same_address = first.address == second.address or ANY_ADDRESS in (first.address, second.address)
    return same_address and (first.protocol, first.port) == (second.protocol, second.port)


def clashing_ports(wanted: Sequence[HostPort], other: PodInfo) -> list[HostPort]:
    return [held for held in other.shape.host_ports for port in wanted if clash(port, held)]


class _UsedPorts(View):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._holders: dict[int, dict[HostPort, Counts]] = {}  # by port number; how many pods hold it on each node

    def update(self, pod: PodInfo, node: int, sign: int) -> None:
        for held in pod.shape.host_ports:
            holders = self._holders.setdefault(held.port, {})
            if held not in holders:
                holders[held] = self._none()
            holders[held][node] += sign

    def clashes(self, wanted: Sequence[HostPort]) -> Counts:
        total = self._none()
        for port in wanted:
            for held, counts in self._holders.get(port.port, {}).items():
                if clash(port, held):
                    total += counts
        return total

    def _none(self) -> Counts:
        return np.zeros(self.cluster.nodes.size, np.int16)

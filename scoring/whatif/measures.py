"""What a cluster looks like once a variant has placed its pods."""

import statistics
from collections import Counter
from collections.abc import Collection

import numpy as np

from scoring.arrays import Mask
from scoring.cluster.cluster import Cluster
from scoring.cluster.pods import PodInfo
from scoring.cluster.usage import Usage
from scoring.whatif.edits import belongs_to_its_node, zone_of


def nodes_used(cluster: Cluster) -> int:
    """The nodes that run something other than their own DaemonSet and static pods."""
    return sum(any(not belongs_to_its_node(pod.pod) for pod in cluster.residents(name)) for name in cluster.nodes.names)


def utilisation(cluster: Cluster, resource: str) -> tuple[float, float]:
    """The mean and the standard deviation over the nodes of requests against allocatable, in percent."""
    allocatable = cluster.nodes.allocatable(resource).amounts
    offering = allocatable > 0
    if not offering.any():
        return 0.0, 0.0
    percent = 100 * (1 - cluster.view(Usage).free(resource)[offering] / allocatable[offering])
    return float(percent.mean()), float(percent.std())


def stranded(cluster: Cluster, resource: str, pods: Collection[PodInfo]) -> int:
    """What is free on nodes that have no room left for a pod with the median requests, in scheduler units."""
    usage = cluster.view(Usage)
    too_full: Mask = cluster.nodes.nowhere
    for needed in ("cpu", "memory", "pods") if pods else ():
        median = statistics.median_low(pod.shape.requests.real.get(needed, 0) for pod in pods)
        too_full = too_full | (usage.free(needed) < median)
    return int(np.maximum(usage.free(resource), 0)[too_full].sum())


def zone_skews(cluster: Cluster, pods: Collection[PodInfo]) -> dict[str, int]:
    """For the workload of each of these pods: its replicas in the fullest zone, less those in the emptiest."""
    counts: dict[str, Counter[str]] = {name: Counter() for pod in pods if (name := _workload(pod))}
    zones = set()
    for node in cluster.nodes.nodes:
        if zone := zone_of(node):
            zones.add(zone)
            for pod in cluster.residents(node.key):
                if (name := _workload(pod)) in counts:
                    counts[name][zone] += 1
    return {
        name: max(by_zone.values()) - min(by_zone[zone] for zone in zones)
        for name, by_zone in counts.items()
        if by_zone
    }


def _workload(pod: PodInfo) -> str:
    workload = pod.pod.workload
    return f"{pod.identity.namespace}/{workload}" if workload and not belongs_to_its_node(pod.pod) else ""

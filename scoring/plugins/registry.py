"""Every plugin that a profile can name."""

import importlib
from collections.abc import Collection

from scoring.framework.plugin import AnyPlugin
from scoring.plugins.basics import DefaultBinder, NodeName, NodeUnschedulable, PrioritySort, SchedulingGates
from scoring.plugins.dynamic_resources import DynamicResources
from scoring.plugins.image_locality import ImageLocality
from scoring.plugins.inter_pod_affinity import InterPodAffinity
from scoring.plugins.node_affinity import NodeAffinity
from scoring.plugins.node_ports import NodePorts
from scoring.plugins.preemption.plugin import DefaultPreemption
from scoring.plugins.resources.balanced_allocation import NodeResourcesBalancedAllocation
from scoring.plugins.resources.fit import NodeResourcesFit
from scoring.plugins.spread.plugin import PodTopologySpread
from scoring.plugins.taint_toleration import TaintToleration
from scoring.plugins.volumes.binding import VolumeBinding
from scoring.plugins.volumes.limits import NodeVolumeLimits
from scoring.plugins.volumes.restrictions import VolumeRestrictions
from scoring.plugins.volumes.zone import VolumeZone
from scoring.release import Release

_IN_DEFAULT_ORDER: tuple[type[AnyPlugin], ...] = (
    SchedulingGates,
    PrioritySort,
    NodeUnschedulable,
    NodeName,
    TaintToleration,
    NodeAffinity,
    NodePorts,
    NodeResourcesFit,
    VolumeRestrictions,
    NodeVolumeLimits,
    VolumeBinding,
    VolumeZone,
    PodTopologySpread,
    InterPodAffinity,
    DynamicResources,
    DefaultPreemption,
    NodeResourcesBalancedAllocation,
    ImageLocality,
    DefaultBinder,
)
_DEFAULT_WEIGHTS = {TaintToleration: 3, NodeAffinity: 2, PodTopologySpread: 2, InterPodAffinity: 2, DynamicResources: 2}

PLUGINS: dict[str, type[AnyPlugin]] = {plugin.__name__: plugin for plugin in _IN_DEFAULT_ORDER}

# Loaded only when a profile names them.
_KOORDINATOR = {
    "LoadAwareScheduling": "scoring.plugins.koordinator.load_aware.plugin",
    "NodeNUMAResource": "scoring.plugins.koordinator.numa.plugin",
    "Reservation": "scoring.plugins.koordinator.reservation.plugin",
}
_KOORDINATOR_STAND_INS = ("Coscheduling", "DefaultPreBind", "DeviceShare", "ElasticQuota", "SchedulingHint")


def stand_in(name: str, beside: Collection[str]) -> type[AnyPlugin] | None:
    """For one of Koordinator's other plugins. Only in a profile of Koordinator's, as others use these names too."""
    if name in _KOORDINATOR_STAND_INS and not _KOORDINATOR.keys().isdisjoint(beside):
        return _load("scoring.plugins.koordinator.stand_ins", name)
    return None


def _load(module: str, name: str) -> type[AnyPlugin]:
    kind: type[AnyPlugin] = getattr(importlib.import_module(module), name)
    return kind


def find(name: str) -> type[AnyPlugin] | None:
    if name in _KOORDINATOR:
        return _load(_KOORDINATOR[name], name)
    return PLUGINS.get(name)


def defaults(release: Release) -> dict[str, int]:
    """The default `multiPoint` list: names in order, with their score weights."""
    return {
        plugin.__name__: _DEFAULT_WEIGHTS.get(plugin, 1)
        for plugin in _IN_DEFAULT_ORDER
        if plugin is not DynamicResources or release.dynamic_resources
    }

"""Each plugin's explainer. A plugin from elsewhere names its own in the class attribute `explainer`."""

from scoring.explain.explainer import Explainer
from scoring.explain.plugins.images import Images
from scoring.explain.plugins.koordinator.load_aware import LoadAware
from scoring.explain.plugins.koordinator.numa import Numa
from scoring.explain.plugins.koordinator.reservation import Reservations
from scoring.explain.plugins.node_affinity import NodeAffinity
from scoring.explain.plugins.outside import Counters, Custom, Extension
from scoring.explain.plugins.pod_affinity.scores import PodAffinity
from scoring.explain.plugins.ports import Ports
from scoring.explain.plugins.resources.scores import Balance, Fit
from scoring.explain.plugins.spread.scores import Spreading
from scoring.explain.plugins.taints import Cordons, Taints
from scoring.explain.plugins.volumes.binding import Binding
from scoring.explain.plugins.volumes.use import Limits, Restrictions, Zones
from scoring.extenders.extender import Extender
from scoring.plugins.custom.base import ArrayPlugin

EXPLAINERS: dict[str, type[Explainer]] = {
    "NodeUnschedulable": Cordons,
    "TaintToleration": Taints,
    "NodeAffinity": NodeAffinity,
    "NodePorts": Ports,
    "NodeResourcesFit": Fit,
    "VolumeRestrictions": Restrictions,
    "NodeVolumeLimits": Limits,
    "VolumeBinding": Binding,
    "VolumeZone": Zones,
    "PodTopologySpread": Spreading,
    "InterPodAffinity": PodAffinity,
    "NodeResourcesBalancedAllocation": Balance,
    "ImageLocality": Images,
    "LoadAwareScheduling": LoadAware,
    "NodeNUMAResource": Numa,
    "Reservation": Reservations,
    "HardwareCounters": Counters,
}


def explainer_for(name: str, plugin: object) -> type[Explainer]:
    """Extenders and users' plugins go by names of their own."""
    by_family = Extension if isinstance(plugin, Extender) else Custom if isinstance(plugin, ArrayPlugin) else Explainer
    return getattr(plugin, "explainer", None) or EXPLAINERS.get(name, by_family)

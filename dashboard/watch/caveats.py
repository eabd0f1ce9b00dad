"""Why a shadow's cycle may not show the cluster as the real scheduler saw it."""

from scoring.cluster.cluster import Cluster
from scoring.objects.pod import Pod
from scoring.objects.storage import PersistentVolumeClaim, StorageClass
from scoring.plugins.volumes.binding import is_bound
from scoring.plugins.volumes.claims import claim_key

ALREADY_PENDING = "The pod was already Pending when schedscope first saw it, so this is the cluster as it stood then."
DURING_A_GAP = (
    "This is approximate: schedscope was not following the whole cluster when the real scheduler decided, "
    "so it scored the pod against the cluster as it found it afterwards."
)
VICTIMS_GONE = "This is approximate: the real scheduler preempted, and its victims had left before it said so."
PILED_UP = (
    "This is approximate: several pods were waiting for the real scheduler, as when it restarts, and the order in "
    "which it took them is unknown. A lower rank here isn't a disagreement."
)
LATE_VOLUME = (
    "This is approximate: the real scheduler chose the node first, and then had a volume bound there. "
    "By the time it bound the pod, that volume ruled out nodes that had been open to it."
)


def bound_claims(pod: Pod, cluster: Cluster) -> frozenset[str]:
    return frozenset(claim.key for claim in _claims(pod, cluster) if is_bound(claim))


def has_late_volume(pod: Pod, cluster: Cluster, bound_before: frozenset[str]) -> bool:
    """Whether one of the pod's claims was still waiting for its first consumer."""
    classes = cluster.all(StorageClass)
    found = (classes.get(claim.class_name) for claim in _claims(pod, cluster) if claim.key not in bound_before)
    return any(each and each.volume_binding_mode == "WaitForFirstConsumer" for each in found)


def _claims(pod: Pod, cluster: Cluster) -> list[PersistentVolumeClaim]:
    claims = cluster.all(PersistentVolumeClaim)
    keys = (claim_key(pod, volume) for volume in pod.spec.volumes)
    return [claims[key] for key in keys if key and key in claims]

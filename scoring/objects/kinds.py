"""The kinds and annotations that are kept. Nothing else in an input gets past the readers."""

from collections.abc import Collection
from typing import get_args

from scoring.objects import admission, groups, koordinator, storage
from scoring.objects.events import Event
from scoring.objects.meta import Object
from scoring.objects.node import Node
from scoring.objects.pod import Pod

AnyObject = (
    Node
    | Pod
    | Event
    | groups.Namespace
    | groups.Service
    | groups.ReplicationController
    | groups.ReplicaSet
    | groups.StatefulSet
    | groups.PodDisruptionBudget
    | admission.PriorityClass
    | admission.RuntimeClass
    | admission.LimitRange
    | storage.PersistentVolumeClaim
    | storage.PersistentVolume
    | storage.StorageClass
    | storage.CSINode
    | storage.CSIDriver
    | storage.CSIStorageCapacity
    | storage.VolumeAttachment
    | koordinator.NodeMetric
    | koordinator.NodeResourceTopology
    | koordinator.Reservation
)
KINDS: dict[str, type[AnyObject]] = {kind.__name__: kind for kind in get_args(AnyObject)}

ANNOTATIONS = frozenset(
    {
        "pv.kubernetes.io/bind-completed",
        "storage.alpha.kubernetes.io/migrated-plugins",
        "storageclass.beta.kubernetes.io/is-default-class",
        "storageclass.kubernetes.io/is-default-class",
        "volume.beta.kubernetes.io/storage-class",
        "volume.kubernetes.io/selected-node",
        *koordinator.ANNOTATIONS,
    }
)


def drop_unread_annotations(item: Object, also_keep: Collection[str] = ()) -> None:
    """Call this on every object as it is read: `last-applied-configuration` alone repeats a pod's env."""
    if annotations := item.metadata.annotations:
        item.metadata.annotations = {
            key: text for key, text in annotations.items() if key in ANNOTATIONS or key in also_keep
        }

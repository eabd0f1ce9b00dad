"""The CSI volumes attached to each node, and each node's limit."""

from collections import Counter, defaultdict
from typing import NamedTuple, TypeVar

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.cluster.cluster import Cluster, View
from scoring.cluster.pods import PodInfo
from scoring.objects.meta import Object
from scoring.objects.pod import Pod
from scoring.objects.storage import CSINode, PersistentVolume, PersistentVolumeClaim, StorageClass, VolumeAttachment
from scoring.objects.volumes import DiskSources
from scoring.plugins.volumes.claims import claim_key

K = TypeVar("K", bound=Object)

_EBS, _GCE, _AZURE = "ebs.csi.aws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com"
_CINDER, _PORTWORX = "cinder.csi.openstack.org", "pxd.portworx.com"
_MIGRATED_PROVISIONERS = {
    "kubernetes.io/aws-ebs": _EBS,
    "kubernetes.io/gce-pd": _GCE,
    "kubernetes.io/azure-disk": _AZURE,
    "kubernetes.io/cinder": _CINDER,
    "kubernetes.io/portworx-volume": _PORTWORX,
}


class CsiVolume(NamedTuple):
    driver: str
    handle: str


class Attachments(View):
    reads = (CSINode, VolumeAttachment)

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        size = cluster.nodes.size
        self.limits: defaultdict[str, Floats] = defaultdict(lambda: np.full(size, np.inf))  # by driver
        self.attached: defaultdict[str, Ints] = defaultdict(lambda: np.zeros(size, np.int64))  # by driver
        self.users: defaultdict[CsiVolume, Counter[int]] = defaultdict(Counter)  # the number of pods on each node
        self.lingering: set[tuple[CsiVolume, int]] = set()  # held by a VolumeAttachment, with or without a pod
        self._consulted: set[tuple[type[Object], str]] = set()

    def fill(self) -> None:
        index = self.cluster.nodes.index
        for name, csi_node in self.cluster.all(CSINode).items():
            for driver in csi_node.spec.drivers:
                if name in index and driver.allocatable.count is not None:
                    self.limits[driver.name][index[name]] = driver.allocatable.count
        for attachment in self.cluster.all(VolumeAttachment).values():
            spec = attachment.spec
            volume = self._consult(PersistentVolume, spec.source.persistent_volume_name)
            if volume and volume.spec.csi and spec.node_name in index:
                self.lingering.add((CsiVolume(spec.attacher, volume.spec.csi.volume_handle), index[spec.node_name]))
        for csi_volume, node in self.lingering:
            self.attached[csi_volume.driver][node] += 1
        super().fill()

    def update(self, pod: PodInfo, node: int, sign: int) -> None:
        for volume in self.volumes_of(pod.pod):
            users = self.users[volume]
            was_used = users[node] > 0
            users[node] += sign
            if (volume, node) not in self.lingering:
                self.attached[volume.driver][node] += (users[node] > 0) - was_used

    def is_outdated_by(self, item: Object) -> bool:
        return super().is_outdated_by(item) or (type(item), item.key) in self._consulted

    def volumes_of(self, pod: Pod) -> set[CsiVolume]:
        found = set()
        for volume in pod.spec.volumes:
            key = claim_key(pod, volume)
            found.add(self._of_claim(key, placed=bool(pod.spec.node_name)) if key else _migrated(volume))
        return {volume for volume in found if volume}

    def _of_claim(self, key: str, *, placed: bool) -> CsiVolume | None:
        # Only a placed pod's volumes are in the totals, so only its objects can make them out of date.
        get = self._consult if placed else self._get
        claim = get(PersistentVolumeClaim, key)
        if claim is None:
            return None
        if volume := get(PersistentVolume, claim.spec.volume_name):
            csi = volume.spec.csi
            return CsiVolume(csi.driver, csi.volume_handle) if csi else _migrated(volume.spec)
        storage_class = get(StorageClass, claim.class_name)
        if storage_class is None:
            return None
        provisioner = storage_class.provisioner
        return CsiVolume(_MIGRATED_PROVISIONERS.get(provisioner, provisioner), f"to be made for {key}")

    def _get(self, kind: type[K], key: str) -> K | None:
        return self.cluster.all(kind).get(key)

    def _consult(self, kind: type[K], key: str) -> K | None:
        self._consulted.add((kind, key))
        return self._get(kind, key)


def _migrated(source: DiskSources) -> CsiVolume | None:
    """The CSI volume that an in-tree disk stands for."""
    if ebs := source.aws_elastic_block_store:
        return CsiVolume(_EBS, ebs.volume_id.rpartition("/")[2])
    if gce := source.gce_persistent_disk:
        return CsiVolume(_GCE, gce.pd_name)
    if azure := source.azure_disk:
        return CsiVolume(_AZURE, azure.disk_uri)
    if cinder := source.cinder:
        return CsiVolume(_CINDER, cinder.volume_id)
    if portworx := source.portworx_volume:
        return CsiVolume(_PORTWORX, portworx.volume_id)
    return None

"""Families of pods whose disks exist already."""

from scoring.objects.node import BETA_REGION, BETA_ZONE, REGION, ZONE
from tests.agreement.scenarios import storage
from tests.agreement.scenarios.general import general, node_names, of_kind
from tests.agreement.scenarios.maker import ZONES, Maker
from tests.agreement.scenarios.terms import matching, named
from tests.support.objects import owned_by, resource, terminating

_EBS_DRIVER, _GCE_DRIVER = "ebs.csi.aws.com", "pd.csi.storage.gke.io"
_MIGRATED = {"storage.alpha.kubernetes.io/migrated-plugins": "kubernetes.io/aws-ebs,kubernetes.io/gce-pd"}


def volumes(seed):
    """Bound claims, zonal disks, attach limits, single-pod claims, and claims that are unbound or missing."""
    maker = Maker(seed)
    scenario = general(maker, nodes=15, existing=10, pending=70)
    scenario.cluster.append(storage.storage_class("now"))
    for name in node_names(scenario):
        scenario.cluster.append(storage.csi_node(name, {storage.DRIVER: maker.choice([2, 3, 6])}))
    for index in range(96):
        name, zone = f"disk-{index}", maker.choice(ZONES)
        access_mode = maker.choice(["ReadWriteOnce"] * 3 + ["ReadWriteOncePod"])
        place = maker.choice([{}, {"labels": {ZONE: zone}}, storage.reachable_from(matching(ZONE, "In", zone))])
        unbound = [storage.claim(name, "now")]
        scenario.cluster += unbound if maker.chance(0.08) else storage.bound_pair(name, access_mode, **place)
    for pod in scenario.pods:
        disks = maker.sample(range(98), maker.choice([1, 1, 2]))
        storage.mount(pod, *(storage.from_claim(f"disk-{index}") for index in disks))
    return scenario


def disks(seed):
    """Inline and in-tree disks, attachments, ephemeral volumes, beta zone labels, and claims that are broken."""
    maker = Maker(seed)
    scenario = general(maker, nodes=12, existing=24, pending=110)
    scenario.cluster.append(storage.storage_class("now"))
    for node in of_kind(scenario, "Node"):
        scenario.cluster += _prepare_node(maker, node)
    sound = [f"disk-{index}" for index in range(40)]
    for name in sound:
        scenario.cluster += storage.bound_pair(name, **_disk_options(maker, name))
    for name in maker.sample(sound, 14):
        spec = {"attacher": storage.DRIVER, "nodeName": maker.choice(node_names(scenario))}
        scenario.cluster.append(
            resource("VolumeAttachment", name, spec=spec | {"source": {"persistentVolumeName": name}})
        )
    for pod in of_kind(scenario, "Pod"):
        storage.mount(pod, maker.choice([_inline_disk(maker), storage.from_claim(maker.choice(sound))]))
    for pod in scenario.pods:
        scenario.cluster += _give_volumes(maker, pod, sound)
    return scenario


def _prepare_node(maker, node):
    """Vary the node's zone labels, and yield its CSINode if it has one."""
    labels = node["metadata"]["labels"]
    if maker.chance(0.3):
        zone, region = labels.pop(ZONE), labels.pop(REGION)
        labels |= maker.choice([{}, {BETA_ZONE: zone, BETA_REGION: region}, {REGION: region}])
    if maker.chance(0.9):
        limits = {driver: maker.choice([None, 0, 2, 4, 6]) for driver in (storage.DRIVER, _EBS_DRIVER, _GCE_DRIVER)}
        yield storage.csi_node(node["metadata"]["name"], limits, _MIGRATED if maker.chance(0.7) else None)


def _disk_options(maker, name):
    zones = maker.choice(["__", "__", "____"]).join(maker.sample(ZONES, maker.choice([1, 2])))
    return maker.choice(
        [
            {},
            {"labels": {maker.choice([ZONE, BETA_ZONE]): zones}},
            {"labels": {maker.choice([REGION, BETA_REGION]): maker.choice(["east", "east", "west"])}},
            {"csi": {"driver": storage.DRIVER, "volumeHandle": "shared"}},
            {"csi": None, "awsElasticBlockStore": {"volumeID": f"vol-{name[-1]}"}},
            {"csi": None, "gcePersistentDisk": {"pdName": name}},
            storage.reachable_from(maker.choice([named("node-0001"), maker.node_term()])),
        ]
    )


def _inline_disk(maker):
    number, access = maker.randrange(3), {"readOnly": maker.chance(0.5)}
    monitors = maker.sample(["mon-a.example.com", "mon-b.example.com", "mon-c.example.com"], maker.choice([1, 2]))
    iscsi = {"targetPortal": "san.example.com", "iqn": f"iqn.2026-03.com.example:disk{number}", "lun": 0}
    return maker.choice(
        [
            {"awsElasticBlockStore": {"volumeID": f"vol-{number}", **access}},
            {"gcePersistentDisk": {"pdName": f"pd-{number}", **access}},
            {"iscsi": iscsi | access},
            {"rbd": {"monitors": monitors, "image": "data", "pool": maker.choice(["rbd", "fast"]), **access}},
            {"csi": {"driver": storage.DRIVER}},
        ]
    )


def _give_volumes(maker, pod, sound_claims):
    """Mount a few volumes in the pod, and return any objects made for it alone."""
    name = pod["metadata"]["name"]
    others = maker.several(
        lambda: maker.choice([_inline_disk(maker), storage.from_claim(maker.choice(sound_claims))]), [1, 1, 2]
    )
    claim, volume = storage.bound_pair(f"{name}-v0")
    if maker.chance(0.15):
        storage.mount(pod, {"ephemeral": {"volumeClaimTemplate": {"spec": storage.claim("", "now")["spec"]}}}, *others)
        owned = [owned_by(claim, "Pod", name), volume]
        return maker.choice([owned, owned, owned, [claim, volume], []])
    if maker.chance(0.15):
        storage.mount(pod, storage.from_claim(f"{name}-v0"), *others)
        half_bound = storage.claim(f"{name}-v0", "now", volumeName=f"{name}-v0")
        lost = claim | {"status": {"phase": "Lost"}}
        return maker.choice([[claim], [lost], [terminating(claim), volume], [half_bound, volume]])
    storage.mount(pod, *others)
    return []

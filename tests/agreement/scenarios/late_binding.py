"""A family of claims that wait for their first consumer."""

from scoring.objects.node import HOSTNAME, ZONE
from tests.agreement.scenarios import storage
from tests.agreement.scenarios.general import general, node_names
from tests.agreement.scenarios.maker import ZONES, Maker
from tests.agreement.scenarios.terms import matching
from tests.support.objects import SELECTED_NODE, resource, terminating

_METERED_DRIVER = "lvm.example.com"
_DRIVER_BY_CLASS = {"anywhere": storage.DRIVER, "zonal": storage.DRIVER, "metered": _METERED_DRIVER}
_CLASSES = ["local"] * 4 + ["anywhere", "zonal", "metered", "metered"]


def late_binding(seed):
    """Local volumes, provisioning, allowed topologies, storage capacity and attach limits."""
    maker = Maker(seed, {"spread"})
    scenario = general(maker, nodes=14, existing=10, pending=90)
    names = node_names(scenario)
    scenario.cluster += _classes(maker)
    for name in names:
        scenario.cluster.append(
            storage.csi_node(name, {storage.DRIVER: maker.choice([2, 4, 8]), _METERED_DRIVER: None})
        )
        scenario.cluster += _capacities(maker, name)
    # Between volumes of one size kube-scheduler picks at random, so no two are equal.
    sizes = (f"{mebibytes}Mi" for mebibytes in maker.sample(range(1000, 60_000), 500))
    scenario.cluster += [_free_volume(maker, f"free-{index}", next(sizes), names) for index in range(70)]
    for pod in scenario.pods:
        claims = [f"{pod['metadata']['name']}-{index}" for index in range(maker.choice([1, 1, 2, 3]))]
        storage.mount(pod, *map(storage.from_claim, claims))
        for name in claims:
            scenario.cluster += _claim(maker, name, next(sizes), names)
    return scenario


def _classes(maker):
    in_zones = {"key": ZONE, "values": maker.sample(ZONES, 2)}
    allowed = [[in_zones, {"key": "disk", "values": ["ssd"]}], [{"key": "rack", "values": ["r3"]}]]
    return [
        storage.storage_class("local", "kubernetes.io/no-provisioner", late=True),
        storage.storage_class("anywhere", late=True),
        storage.storage_class(
            "zonal", late=True, allowedTopologies=[{"matchLabelExpressions": one} for one in allowed]
        ),
        storage.storage_class("metered", _METERED_DRIVER, late=True),
        resource("CSIDriver", storage.DRIVER, spec={}),
        resource("CSIDriver", _METERED_DRIVER, spec={"storageCapacity": True}),
    ]


def _capacities(maker, node):
    for index in range(maker.choice([0, 1, 1, 2])):
        fields = [
            {"nodeTopology": {"matchLabels": {HOSTNAME: node}}},
            {"capacity": maker.choice(["0", "8Gi", "25Gi", "100Gi"])},
        ]
        fields = maker.some(fields, 0.9) | maker.some([{"maximumVolumeSize": maker.choice(["4Gi", "30Gi"])}], 0.3)
        class_name = maker.choice(["metered"] * 5 + ["anywhere"])
        yield resource("CSIStorageCapacity", f"{node}-{index}", "kube-system", storageClassName=class_name, **fields)


def _free_volume(maker, name, size, node_names):
    """Most are on one node and ready. Some have a flaw that keeps claims away."""
    place = matching(HOSTNAME, "In", maker.choice(node_names)) if maker.chance(0.85) else matching(ZONE, "In", ZONES[1])
    traits = [
        {"volumeMode": "Block"},
        {"accessModes": maker.choice([["ReadOnlyMany"], ["ReadWriteOnce", "ReadWriteMany"]])},
        {"phase": maker.choice(["Released", "Pending"])},
        storage.claim_reference("another"),
    ]
    class_name, labels = maker.choice(["local"] * 6 + ["zonal", "metered"]), {"tier": maker.choice(["fast", "slow"])}
    if class_name in _DRIVER_BY_CLASS:
        traits.append({"volumeAttributesClassName": "gold"})
    volume = _volume(name, class_name, size, place, labels=labels, **maker.some(traits, 0.06))
    return terminating(volume) if maker.chance(0.05) else volume


def _volume(name, class_name, size, place, **fields):
    """Of its class's driver, so that it counts against the same attach limit before and after its claim is bound."""
    driver = _DRIVER_BY_CLASS.get(class_name)
    source = {"csi": {"driver": driver, "volumeHandle": name}} if driver else {"csi": None, "local": {"path": "/mnt"}}
    return storage.volume(name, class_name, size, **source, **storage.reachable_from(place), **fields)


def _claim(maker, name, volume_size, node_names):
    """Yield a claim, and sometimes a volume that was set aside for it."""
    class_name = "missing" if maker.chance(0.02) else maker.choice(_CLASSES)
    wishes = [
        {"selector": {"matchLabels": {"tier": "fast"}}},
        {"volumeMode": "Block"},
        {"accessModes": [maker.choice(["ReadWriteMany", "ReadWriteOncePod"])]},
        {"annotations": {SELECTED_NODE: maker.choice(node_names)}},
    ]
    yield storage.claim(name, class_name, f"{maker.choice([1, 2, 5, 10, 20, 50])}Gi", **maker.some(wishes, 0.06))
    if maker.chance(0.08):
        place = matching(HOSTNAME, "In", *maker.sample(node_names, 3))
        yield _volume(f"for-{name}", class_name, volume_size, place, **storage.claim_reference(name))

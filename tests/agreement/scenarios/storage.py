"""Builders of claims, volumes and what drivers publish."""

from tests.agreement.scenarios.terms import any_of
from tests.support.objects import BIND_COMPLETED, resource

DRIVER = "disk.example.com"
NAMESPACE = "shop"


def storage_class(name, provisioner=DRIVER, *, late=False, **fields):
    mode = "WaitForFirstConsumer" if late else "Immediate"
    return resource("StorageClass", name, provisioner=provisioner, volumeBindingMode=mode, **fields)


def csi_node(name, limit_by_driver, annotations=None):
    """A limit of None is no limit."""
    drivers = [
        {"name": driver, "nodeID": name, "allocatable": None if limit is None else {"count": limit}}
        for driver, limit in limit_by_driver.items()
    ]
    return resource("CSINode", name, annotations=annotations, spec={"drivers": drivers})


def claim(name, class_name, size="5Gi", annotations=None, **spec):
    usual = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    spec = usual | {"storageClassName": class_name} | spec
    return resource("PersistentVolumeClaim", name, NAMESPACE, annotations=annotations, spec=spec)


def volume(name, class_name, size="5Gi", labels=None, phase="Available", **spec):
    usual = {"accessModes": ["ReadWriteOnce"], "csi": {"driver": DRIVER, "volumeHandle": name}}
    spec = usual | {"storageClassName": class_name, "capacity": {"storage": size}} | spec
    return resource("PersistentVolume", name, labels=labels, spec=spec, status={"phase": phase})


def reachable_from(term):
    return {"nodeAffinity": {"required": any_of(term)}}


def claim_reference(name):
    return {"claimRef": {"namespace": NAMESPACE, "name": name}}


def bound_pair(name, access_mode="ReadWriteOnce", labels=None, **volume_spec):
    """A claim and its volume, which share a name."""
    modes = {"accessModes": [access_mode]}
    bound_claim = claim(name, "now", annotations={BIND_COMPLETED: "yes"}, volumeName=name, **modes)
    bound_volume = volume(name, "now", labels=labels, phase="Bound", **modes, **claim_reference(name), **volume_spec)
    return bound_claim | {"status": {"phase": "Bound"}}, bound_volume


def mount(pod, *sources):
    """Give the pod these volumes, named v0, v1 and so on, and move it to the claims' namespace."""
    pod["metadata"]["namespace"] = NAMESPACE
    pod["spec"]["volumes"] = [{"name": f"v{index}", **source} for index, source in enumerate(sources)]


def from_claim(name):
    return {"persistentVolumeClaim": {"claimName": name}}

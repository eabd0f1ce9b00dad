"""Builders of Kubernetes objects, as plain dicts that a real API server accepts."""

import json
from datetime import UTC, datetime, timedelta

import msgspec

from scoring.inputs import Inputs
from scoring.objects.kinds import KINDS as STRUCTS
from scoring.objects.node import HOSTNAME
from tests.support.api import KINDS

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
BIND_COMPLETED = "pv.kubernetes.io/bind-completed"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
_EPOCH = datetime(2026, 3, 1, tzinfo=UTC)


def timestamp(seconds=0):
    return f"{_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def resource(kind, name, namespace="default", labels=None, annotations=None, **body):
    """An object of any kind. A cluster-wide kind ignores `namespace`."""
    metadata = {"name": name}
    if KINDS[kind].namespaced:
        metadata["namespace"] = namespace
    if labels:
        metadata["labels"] = labels
    if annotations:
        metadata["annotations"] = annotations
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": metadata, **body}


def node(name, cpu="8", memory="32Gi", labels=None, allocatable=None, **spec):
    room = {"cpu": cpu, "memory": memory, "pods": "110", "ephemeral-storage": "95491281146", **(allocatable or {})}
    status = {"allocatable": room, "capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    labels = {HOSTNAME: name, "kubernetes.io/os": "linux", **(labels or {})}
    return resource("Node", name, labels=labels, spec=spec, status=status)


def container(name="main", image="example.com/web:1.4", **requests):
    # An extended resource or a huge page must have a limit equal to its request.
    limits = {key: amount for key, amount in requests.items() if "/" in key or key.startswith("hugepages-")}
    return {"name": name, "image": image, "resources": {"requests": requests, "limits": limits}}


def pod(name, namespace="default", labels=None, *, cpu=None, memory=None, **spec):
    """A pending pod. `cpu` and `memory` are the requests of its one container, unless `containers` is given."""
    requests = {key: amount for key, amount in {"cpu": cpu, "memory": memory}.items() if amount is not None}
    defaults = {"containers": [container(**requests)], "terminationGracePeriodSeconds": 0}
    return resource("Pod", name, namespace, labels, spec=defaults | spec)


def running(item, on, started=0):
    """The pod on a node, where it started `started` seconds after a fixed moment."""
    status = {"phase": "Running", "startTime": timestamp(started)}
    return item | {"spec": item["spec"] | {"nodeName": on}, "status": status}


def terminating(item):
    """The pod or claim after a request to delete it."""
    item = item | {"metadata": item["metadata"] | {"deletionTimestamp": timestamp()}}
    if item["kind"] == "Pod":
        item["spec"] = item["spec"] | {"terminationGracePeriodSeconds": 3600}
    return item


def owned_by(item, kind, name, uid="00000000-0000-0000-0000-000000000001"):
    owner = {"apiVersion": KINDS[kind].api_version, "kind": kind, "name": name, "uid": uid, "controller": True}
    return item | {"metadata": item["metadata"] | {"ownerReferences": [owner]}}


def configuration(**fields):
    return {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", **fields}


def key_of(item):
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


def write_list(path, items):
    """Write the objects as `kubectl get -o json` would, and return the path."""
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": list(items)}))
    return path


def typed(item):
    """The object as the engine holds it."""
    return msgspec.convert(item, STRUCTS[item["kind"]])


def inputs(*items, configuration=None):
    """What the readers would make of a snapshot of every kind that holds just these objects."""
    return Inputs(objects=[typed(item) for item in items], kinds=set(STRUCTS), configuration=configuration)

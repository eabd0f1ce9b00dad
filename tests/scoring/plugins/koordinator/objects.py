"""Builders of Koordinator's objects. A size is (CPUs, GiB)."""

import json

from tests.scoring import engine
from tests.support import objects
from tests.support.objects import resource, timestamp

SCHEDULING, NODE = "scheduling.koordinator.sh/", "node.koordinator.sh/"
NOW = 10_000
PINNED = {"koordinator.sh/qosClass": "LSR"}


def size(cpus, gibibytes):
    return {"cpu": str(cpus), "memory": f"{gibibytes}Gi"}


def annotated(item, key, value):
    annotations = item["metadata"].get("annotations", {}) | {key: json.dumps(value)}
    return item | {"metadata": item["metadata"] | {"annotations": annotations}}


def node(name, cpus=96, gibibytes=512, labels=None):
    return objects.node(name, str(cpus), f"{gibibytes}Gi", labels)


def pod(name="web", requests=None, limits=None, labels=None, **spec):
    resources = {"requests": requests or {}, "limits": limits or {}}
    return objects.pod(name, labels=labels, containers=[{"name": "main", "resources": resources}], **spec)


def placed(item, on, seconds_ago=3600):
    condition = {"type": "PodScheduled", "status": "True", "lastTransitionTime": timestamp(NOW - seconds_ago)}
    running = objects.running(item, on)
    return running | {"status": running["status"] | {"conditions": [condition]}}


def metric(name, usage=(0, 0), *, age=0, pods=None, priority="koord-prod", **report):
    reports = [
        {"namespace": "default", "name": key, "priority": priority, "podUsage": {"resources": size(*used)}}
        for key, used in (pods or {}).items()
    ]
    node_metric = {"nodeUsage": {"resources": size(*usage)}, **report}
    status = {"updateTime": timestamp(NOW - age), "nodeMetric": node_metric, "podsMetric": reports}
    return resource("NodeMetric", name, status=status)


def topology(name, cpus, gibibytes, zones=2, **fields):
    """Equal zones. CPUs 0 and 1 are the threads of the first core, and zone 0 has the first CPUs."""
    each = cpus // zones
    resources = [{"name": key, "allocatable": amount} for key, amount in size(each, gibibytes // zones).items()]
    listed = [{"name": f"node-{zone}", "type": "Node", "resources": resources} for zone in range(zones)]
    detail = [{"id": cpu, "core": cpu // 2, "socket": cpu // each, "node": cpu // each} for cpu in range(cpus)]
    item = resource("NodeResourceTopology", name, zones=listed, **fields)
    return annotated(item, f"{NODE}cpu-topology", {"detail": detail})


def holding(item, cpuset="", zones=None):
    shares = [{"node": zone, "resources": size(*held)} for zone, held in (zones or {}).items()]
    return annotated(item, f"{SCHEDULING}resource-status", {"cpuset": cpuset, "numaNodeResources": shares})


def reservation(name, on, held, allocated=None, labels=None, phase="Available", **spec):
    """For every pod, unless it is given `owners`."""
    status = {"phase": phase, "nodeName": on, "allocatable": size(*held)}
    if allocated:
        status["allocated"], spec = size(*allocated), {"allocateOnce": False} | spec
    return resource("Reservation", name, labels=labels, spec={"owners": [{}]} | spec, status=status)


def consuming(item, name):
    return annotated(item, f"{SCHEDULING}reservation-allocated", {"name": name})


def enabling(*plugins, **args):
    """The default profile with these plugins. The arguments are for the first."""
    multi_point = {"enabled": [{"name": name} for name in plugins]}
    return engine.profile(plugins={"multiPoint": multi_point}, pluginConfig=[{"name": plugins[0], "args": args}])

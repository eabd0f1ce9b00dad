"""Time the reading of a large cluster, as `kubectl get -A -o json` (or `-o yaml`) writes it.

    python benchmarks/loading.py [--nodes 5000] [--pods 150000] [--form json|yaml|compact]

The file is read in a child process, whose time and peak memory are reported beside the time that the same process
takes merely to read the bytes. The default file is about 1.8 GB and lives in the temporary folder.
"""

import argparse
import json
import multiprocessing
import resource
import tempfile
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ryaml

from scoring.readers import read_inputs

MOMENT = "2026-03-01T08:00:00Z"
SERIAL, APP, NODE = "@serial@", "@app@", "@node@"
PODS_AN_APP = 30
TOKEN_MOUNT = {"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": f"kube-api-access-{SERIAL}"}
RESOURCES = {"limits": {"memory": "512Mi"}, "requests": {"cpu": "100m", "memory": "256Mi"}}
IMAGE = f"registry.example.com/shop/app-{APP}:1.4.2"


def conditions(*types: str) -> list[dict[str, Any]]:
    return [{"lastProbeTime": None, "lastTransitionTime": MOMENT, "status": "True", "type": name} for name in types]


def node() -> dict[str, Any]:
    room = {"cpu": "16", "ephemeral-storage": "95491281146", "memory": "64Gi", "pods": "110"}
    labels = {"kubernetes.io/hostname": f"node-{NODE}", **{f"example.com/label-{i}": "value" for i in range(15)}}
    images = [{"names": [f"example.com/i{i}@sha256:{i:064}", f"example.com/i{i}:1"], "sizeBytes": i} for i in range(30)]
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"creationTimestamp": MOMENT, "labels": labels, "name": f"node-{NODE}", "uid": f"node-{SERIAL}"},
        "status": {"allocatable": room, "capacity": room, "conditions": conditions("Ready"), "images": images},
    }


def pod_spec() -> dict[str, Any]:
    probe = {"failureThreshold": 3, "httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10}
    container = {
        "env": [{"name": f"SETTING_{i}", "value": f"https://service-{i}.shop.example.com"} for i in range(12)],
        "image": IMAGE,
        "imagePullPolicy": "IfNotPresent",
        "livenessProbe": probe,
        "name": "app",
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "readinessProbe": probe,
        "resources": RESOURCES,
        "terminationMessagePath": "/dev/termination-log",
        "volumeMounts": [TOKEN_MOUNT],
    }
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"items": [{"key": "ca.crt", "path": "ca.crt"}], "name": "kube-root-ca.crt"}},
        {"downwardAPI": {"items": [{"fieldRef": {"fieldPath": "metadata.namespace"}, "path": "namespace"}]}},
    ]
    return {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "nodeName": f"node-{NODE}",
        "preemptionPolicy": "PreemptLowerPriority",
        "priority": 0,
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "serviceAccountName": "default",
        "tolerations": [
            {"effect": "NoExecute", "key": f"node.kubernetes.io/{key}", "operator": "Exists", "tolerationSeconds": 300}
            for key in ("not-ready", "unreachable")
        ],
        "volumes": [{"name": TOKEN_MOUNT["name"], "projected": {"defaultMode": 420, "sources": sources}}],
    }


def pod() -> dict[str, Any]:
    owner = {"apiVersion": "apps/v1", "controller": True, "kind": "ReplicaSet", "name": f"app-{APP}-7d4b9c", "uid": "x"}
    metadata = {
        "annotations": {"prometheus.io/scrape": "true", "checksum/config": "f" * 64},
        "creationTimestamp": MOMENT,
        "labels": {"app": f"app-{APP}", "pod-template-hash": "7d4b9c", "team": "shop"},
        "name": f"app-{APP}-7d4b9c-{SERIAL}",
        "namespace": "shop",
        "ownerReferences": [owner],
        "uid": f"00000000-0000-0000-0000-{SERIAL}",
    }
    container = {
        "allocatedResources": RESOURCES["requests"],
        "containerID": f"containerd://{'c' * 58}{SERIAL}",
        "image": IMAGE,
        "imageID": f"registry.example.com/shop/app@sha256:{'d' * 64}",
        "name": "app",
        "ready": True,
        "resources": RESOURCES,
        "restartCount": 0,
        "state": {"running": {"startedAt": MOMENT}},
        "volumeMounts": [TOKEN_MOUNT],
    }
    status = {
        "conditions": conditions(
            "PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"
        ),
        "containerStatuses": [container],
        "hostIPs": [{"ip": "10.0.0.1"}],
        "phase": "Running",
        "podIPs": [{"ip": "10.1.0.1"}],
        "qosClass": "Burstable",
        "startTime": MOMENT,
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(), "status": status}


def as_item(item: dict[str, Any], form: str) -> str:
    if form == "yaml":
        return ryaml.dumps(json.loads(json.dumps([item])))  # by way of JSON, so that nothing is shared and anchored
    return json.dumps(item) if form == "compact" else textwrap.indent(json.dumps(item, indent=4), " " * 8)


def items(nodes: int, pods: int, form: str) -> Iterator[str]:
    for text, count in ((as_item(node(), form), nodes), (as_item(pod(), form), pods)):
        for serial in range(count):
            numbered = text.replace(SERIAL, f"{serial:06}").replace(APP, str(serial // PODS_AN_APP))
            yield numbered.replace(NODE, f"{serial % nodes:05}")


def write(path: Path, nodes: int, pods: int, form: str) -> None:
    opening, separator, closing = {
        "json": ('{\n    "apiVersion": "v1",\n    "items": [\n', ",\n", '\n    ],\n    "kind": "List"\n}\n'),
        "compact": ('{"apiVersion":"v1","items":[', ",", '],"kind":"List"}'),
        "yaml": ("apiVersion: v1\nitems:\n", "", "kind: List\n"),
    }[form]
    with path.open("w") as file:
        for index, item in enumerate(items(nodes, pods, form)):
            file.write((separator if index else opening) + item)
        file.write(closing)


def measure(path: Path) -> None:
    started = time.perf_counter()
    with path.open("rb") as file:
        while file.read(2**20):
            pass
    reading = time.perf_counter() - started
    started, cpu_started = time.perf_counter(), time.process_time()
    objects = read_inputs([str(path)]).objects
    wall, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"{len(objects):,} objects from {path.stat().st_size / 2**20:,.0f} MiB, which take {reading:.1f} s to read")
    print(f"{wall:.1f} s, {cpu:.1f} s of CPU, {peak:,.0f} MiB at peak")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=150_000)
    parser.add_argument("--form", choices=["json", "yaml", "compact"], default="json")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cluster = Path(folder, "cluster")
        write(cluster, options.nodes, options.pods, options.form)
        child = multiprocessing.get_context("spawn").Process(target=measure, args=(cluster,))
        child.start()
        child.join()
        raise SystemExit(child.exitcode)

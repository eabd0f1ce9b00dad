from collections.abc import Mapping

from msgspec.structs import replace

from scoring.cluster.cluster import Cluster, on_node
from scoring.explain import edits, words
from scoring.explain.explainer import CHANGE, Remedy
from scoring.objects import quantity
from scoring.objects.node import HOSTNAME, Node

ADDING_A_NODE = "add a node"
NEW_NODE = "the new node"


def adding_a_node(
    cluster: Cluster, model: Node, requests: Mapping[str, int], labels: dict[str, str] | None = None
) -> Remedy:
    """A copy of the node with only its DaemonSet pods, made larger or labelled otherwise if the pod needs that."""
    labels = labels or {}
    daemons = [pod for pod in cluster.residents(model.key) if edits.is_tied_to_its_node(pod)]
    allocatable, larger = dict(model.status.allocatable), []
    for resource, request in requests.items():
        needed = request + sum(pod.shape.requests.real.get(resource, 0) for pod in daemons)
        if needed > quantity.amount(resource, allocatable.get(resource, 0)):
            allocatable[resource] = f"{needed}m" if resource == "cpu" else needed
            larger.append(words.amount(resource, needed))
    metadata = replace(model.metadata, name=NEW_NODE, labels=model.metadata.labels | labels | {HOSTNAME: NEW_NODE})
    node = replace(model, metadata=metadata, status=replace(model.status, allocatable=allocatable, images=()))
    copies = [
        replace(on_node(pod.pod, NEW_NODE), metadata=replace(pod.pod.metadata, name=f"{pod.pod.metadata.name} (copy)"))
        for pod in daemons
    ]
    changes = [f"{key}={value}" for key, value in labels.items()]
    if larger:
        changes.append(f"at least {words.listed(larger)} allocatable")
    difference = f", but with {words.listed(changes)}" if changes else ""
    cost = CHANGE + 0.4 + len(larger) / 2
    return Remedy(f"add a node like {model.key}{difference}", cost, objects=[node, *copies], gist=ADDING_A_NODE)

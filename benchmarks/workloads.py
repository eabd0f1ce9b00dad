"""Workloads that each lean on one part of the engine. Each gives the objects for so many nodes and pending pods."""

import random

from scoring.objects.node import HOSTNAME, ZONE
from tests.agreement.scenarios import storage
from tests.agreement.scenarios.general import large
from tests.agreement.scenarios.maker import ZONES, node_name
from tests.agreement.scenarios.terms import any_of, apart_from, matching, named, of_app, requirement
from tests.support.objects import REQUIRED, node, pod, resource, running

_CORES = 16


def deployments(nodes, pods):
    """The race's 40 Deployments, with two running pods a node."""
    scenario = large(1, nodes, pods, templates=40)
    return [*scenario.cluster, *scenario.pods]


def local_volumes(nodes, pods):
    """Four disks a node, and two late-binding claims a pod."""
    yield from _nodes(nodes)
    yield storage.storage_class("local", "kubernetes.io/no-provisioner", late=True)
    for index in range(4 * nodes):
        place = storage.reachable_from(matching(HOSTNAME, "In", node_name(index // 4)))
        yield storage.volume(f"disk-{index}", "local", f"{100 + 100 * (index % 4)}Gi", **place)
    for index in range(pods):
        yield storage.claim(f"data-{index}", "local", f"{100 + index % 200}Gi")
        yield storage.claim(f"log-{index}", "local")
        yield _mounting(f"db-{index}", f"data-{index}", f"log-{index}")


def csi_claims(nodes, pods):
    """StatefulSets with a claim a pod, under attach limits, beside two such running pods a node."""
    yield from _nodes(nodes)
    yield storage.storage_class("cloud", late=True)
    yield from (storage.csi_node(node_name(index), {storage.DRIVER: 25}) for index in range(nodes))
    for index in range(2 * nodes):
        yield from storage.bound_pair(f"old-{index}")
        yield running(_mounting(f"old-{index}", f"old-{index}"), node_name(index // 2))
    for index in range(pods):
        yield storage.claim(f"new-{index}", "cloud")
        yield _mounting(f"new-{index}", f"new-{index}")


def daemons(nodes, pods):
    """DaemonSets' pods, each pinned to its node and with a host port."""
    yield from _nodes(nodes)
    for index in range(pods):
        pinned = {"nodeAffinity": {REQUIRED: any_of(named(node_name(index % nodes)))}}
        agent = pod(f"agent-{index}", cpu="10m", affinity=pinned)
        agent["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 9100 + index // nodes}]
        yield agent


def namespaces(nodes, pods):
    """The same chart in each namespace: a Service, and two replicas that keep apart."""
    yield from _nodes(nodes)
    for index in range(pods // 2):
        yield resource("Service", "web", f"tenant-{index}", spec={"selector": {"app": "web"}})
        for replica in "ab":
            yield pod(f"web-{replica}", f"tenant-{index}", {"app": "web"}, cpu="100m", affinity=apart_from("web"))


def exclusive_jobs(nodes, pods):
    """Jobs of two pods that share no node with another job, by selectors that name no value to match."""
    yield from _nodes(nodes)
    for index in range(pods):
        job = f"job-{index // 2}"
        others = {"matchExpressions": [requirement("job", "Exists"), requirement("job", "NotIn", job)]}
        alone = {"podAntiAffinity": {REQUIRED: [{"labelSelector": others, "topologyKey": HOSTNAME}]}}
        yield pod(f"worker-{index}", labels={"job": job}, cpu="1", affinity=alone)


def futile_preemption(nodes, pods):
    """Pods that need a whole node, where each has one pod that they can't evict and 15 that they can."""
    yield from _full_nodes(nodes)
    yield from (pod(f"new-{index}", cpu=str(_CORES), priority=10) for index in range(pods))


def preemption_with_budgets(nodes, pods):
    """Pods that preempt on those nodes. Each app has a disruption budget, and a third of them are spent."""
    yield from _full_nodes(nodes)
    for app in range(nodes):
        spec, status = {"selector": of_app(f"app-{app}")}, {"disruptionsAllowed": app % 3}
        yield resource("PodDisruptionBudget", f"app-{app}", spec=spec, status=status)
    yield from (pod(f"new-{index}", cpu="2", priority=10) for index in range(pods))


WORKLOADS = {
    workload.__name__.replace("_", "-"): workload
    for workload in (
        deployments,
        local_volumes,
        csi_claims,
        daemons,
        namespaces,
        exclusive_jobs,
        futile_preemption,
        preemption_with_budgets,
    )
}


def _nodes(count):
    return [node(node_name(index), str(_CORES), labels={ZONE: ZONES[index % 3]}) for index in range(count)]


def _full_nodes(count):
    yield from _nodes(count)
    chance = random.Random(1)
    for index in range(_CORES * count):
        labels, priority = {"app": f"app-{chance.randrange(count)}"}, 100 if index < count else chance.randrange(3)
        yield running(pod(f"old-{index}", labels=labels, cpu="1", priority=priority), node_name(index % count), index)


def _mounting(name, *claims):
    made = pod(name, labels={"statefulset.kubernetes.io/pod-name": name}, cpu="100m")
    storage.mount(made, *map(storage.from_claim, claims))
    return made

"""Pods that need a second attempt end up where kube-scheduler puts them, and no tie decides where that is."""

import pytest

from tests.agreement import end_state
from tests.support.controlplane import ControlPlane
from tests.support.objects import REQUIRED, container, node, pod, resource, running

HOST = "kubernetes.io/hostname"
A, B = node("a", cpu="4"), node("b", cpu="2")
PRIORITIES = {"middle": 10, "high": 20}


def app(name, **spec):
    """A pod whose label is its name without the number that sets its place in the queue."""
    return pod(name, labels={"app": name.partition("-")[2]}, **spec)


def term(label):
    return {"labelSelector": {"matchLabels": {"app": label}}, "topologyKey": HOST}


def near(label):
    return {"podAffinity": {REQUIRED: [term(label)]}}


def apart_from(label):
    return {"podAntiAffinity": {REQUIRED: [term(label)]}}


def spread(label):
    return [term(label) | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "nodeAffinityPolicy": "Ignore"}]


ON_A, ON_B = {HOST: "a"}, {HOST: "b"}
PORT_80 = [container() | {"ports": [{"containerPort": 80, "hostPort": 80}]}]
GATES = [{"name": "example.com/quota"}]

# Each story lists its pods with where they end: on a node, PENDING or EVICTED.
PENDING, EVICTED = None, "evicted"
STORIES = {
    "priority, then arrival": [
        (app("1-early", cpu="2"), "b"),
        (app("2-late", cpu="2"), PENDING),
        (app("3-urgent", cpu="3", priorityClassName="high"), "a"),
    ],
    "a chain of affinities, created backwards": [
        (app("1-web", affinity=near("cache")), "b"),
        (app("2-cache", affinity=near("db")), "b"),
        (app("3-lonely", affinity=near("nothing")), PENDING),
        (app("4-db", nodeSelector=ON_B), "b"),
    ],
    "a woken pod can't preempt beside a companion of lower priority": [
        (app("1-web", cpu="2", affinity=near("db"), priorityClassName="high"), PENDING),
        (app("2-filler", cpu="2", nodeSelector=ON_B, priorityClassName="middle"), "b"),
        (app("3-db", nodeSelector=ON_B), "b"),
    ],
    "a later pod evens out a spread": [
        (running(app("0-web"), "a"), "a"),
        (app("1-web", nodeSelector=ON_A, topologySpreadConstraints=spread("web")), "a"),
        (app("2-web", nodeSelector=ON_B), "b"),
    ],
    "a gated pod takes no room and attracts nobody": [
        (app("1-db", cpu="4", schedulingGates=GATES, priorityClassName="high"), PENDING),
        (app("2-web", affinity=near("db")), PENDING),
        (app("3-batch", cpu="4"), "a"),
    ],
    "freed room is kept for the preemptor, and only the rest is shared": [
        (running(app("0-old", cpu="4"), "a"), EVICTED),
        (app("1-large", cpu="2", nodeSelector=ON_A), PENDING),
        (app("2-small", cpu="1", nodeSelector=ON_A), "a"),
        (app("3-urgent", cpu="3", priorityClassName="high"), "a"),
    ],
    "each of two preemptors evicts its own victim": [
        (running(app("0-large", cpu="4"), "a"), EVICTED),
        (running(app("0-small", cpu="2"), "b"), EVICTED),
        (app("1-second", cpu="2", priorityClassName="middle"), "b"),
        (app("2-first", cpu="4", priorityClassName="high"), "a"),
    ],
    "a victim's port goes to a pod that could not have evicted it": [
        (running(app("0-old", containers=[PORT_80[0] | container(cpu="4")]), "a"), EVICTED),
        (app("1-proxy", containers=PORT_80, nodeSelector=ON_A), "a"),
        (app("2-urgent", cpu="3", priorityClassName="high"), "a"),
    ],
    "a preemptor evicts the pod that it shuns, and then attracts another": [
        (running(app("0-batch"), "b"), EVICTED),
        (app("1-web", affinity=near("db"), priorityClassName="high"), "b"),
        (app("2-db", nodeSelector=ON_B, affinity=apart_from("batch"), priorityClassName="middle"), "b"),
    ],
}


@pytest.fixture(scope="module")
def plane():
    with ControlPlane() as plane:
        plane.load([A, B, *(resource("PriorityClass", name, value=value) for name, value in PRIORITIES.items())])
        yield plane


@pytest.mark.parametrize("title", STORIES)
def test_both_schedulers_end_alike(plane, title):
    expected = {item["metadata"]["name"]: end for item, end in STORIES[title] if end != EVICTED}
    for leftover in plane.list("Pod"):
        plane.delete(leftover)
    plane.load(item for item, _ in STORIES[title])

    assert end_state.ours([*plane.list("Node"), *plane.list("Pod")], plane.release) == expected
    assert end_state.theirs(plane) == expected

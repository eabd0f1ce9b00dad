"""Rules that place a pod where its owner did not expect it."""

import pytest

from scoring.objects.node import ZONE
from tests.scoring.explain.support import GPU_TAINT, explained
from tests.support.objects import REQUIRED, node, owned_by, pod, running

WEB = {"app": "web"}
EAST = {ZONE: "east"}


def requiring(*rules):
    """One term for each rule."""
    terms = [
        {"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]} for key, operator, value in rules
    ]
    return pod("new", cpu="1", affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}})


def spreading(action):
    rule = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": action, "labelSelector": {"matchLabels": WEB}}
    return owned_by(pod("new", labels=WEB, topologySpreadConstraints=[rule]), "StatefulSet", "web")


SURPRISES = {
    "but that only permits": [
        node("a"),
        node("gpu", cpu="2", taints=[GPU_TAINT]),
        pod("new", cpu="1", tolerations=[GPU_TAINT]),
    ],
    "tolerates every taint, including a's gpu=true:NoSchedule": [
        node("a", taints=[GPU_TAINT]),
        pod("new", tolerations=[{"operator": "Exists"}]),
    ],
    "gpu=true:PreferNoSchedule on idle, which counts against a node": [
        node("a"),
        node("idle", taints=[GPU_TAINT | {"effect": "PreferNoSchedule"}]),
        pod("new"),
    ],
    "a doesn't match disk=ssd, but one of the nodeSelectorTerms is enough": [
        node("a", labels=EAST),
        node("b", cpu="2", labels=EAST | {"disk": "ssd"}),
        requiring((ZONE, "In", "east"), ("disk", "In", "ssd")),
    ],
    "a has no label life at all, which counts as life!=spot": [node("a"), requiring(("life", "NotIn", "spot"))],
    "Unlike most nodes, a has kubernetes.io/os=windows": [
        node("a", cpu="64", labels={"kubernetes.io/os": "windows"}),
        node("b"),
        node("c"),
        pod("new", cpu="1"),
    ],
    "spreads nothing: it compares only the nodes that the pod may use": [
        node("a", labels=EAST),
        running(pod("old", labels=WEB), "a"),
        spreading("DoNotSchedule"),
    ],
    "fresh can only score 0 for spreading": [node("a", labels=EAST), node("fresh"), spreading("ScheduleAnyway")],
    "also counts pods of Job/prepare": [
        node("a", labels=EAST),
        owned_by(running(pod("prepare", labels=WEB), "a"), "Job", "prepare"),
        spreading("ScheduleAnyway"),
    ],
    "requests no CPU or memory, like 9 others on a": [
        node("a"),
        *(running(pod(f"task-{number}"), "a") for number in range(9)),
        pod("new"),
    ],
}


@pytest.mark.parametrize("phrase", SURPRISES)
def test_the_surprise_is_the_only_remark(phrase):
    found = explained(*SURPRISES[phrase])
    assert found.node == "a"
    assert [phrase in remark for remark in found.remarks] == [True], found.remarks

"""Topology spread and inter-pod affinity."""

import pytest

from scoring.objects.node import HOSTNAME, ZONE
from tests.scoring.engine import column, first, reasons
from tests.support.objects import PREFERRED, REQUIRED, node, pod, resource, running, terminating

WEB = {"app": "web"}
NODES = [node("a1", labels={ZONE: "a"}), node("a2", labels={ZONE: "a"}), node("b1", labels={ZONE: "b"}), node("bare")]
SKEWED = "node(s) didn't match pod topology spread constraints"


def replicas(*nodes, **fields):
    return [running(pod(f"web-{index}", labels=WEB, **fields), name) for index, name in enumerate(nodes)]


def spreading(when, **fields):
    rule = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": when, "labelSelector": {"matchLabels": WEB}}
    return pod("new", labels=WEB, topologySpreadConstraints=[rule | fields])


def near_web(key=ZONE, **fields):
    return {"labelSelector": {"matchLabels": WEB}, "topologyKey": key, **fields}


def test_a_fuller_zone_and_an_unlabelled_node_are_rejected():
    cycle = first(*NODES, *replicas("a1"), spreading("DoNotSchedule"))
    assert reasons(cycle) == {"a1": [SKEWED], "a2": [SKEWED], "bare": [f"{SKEWED} (missing required label)"]}


def test_terminating_pods_are_not_spread_against():
    assert first(*NODES, *map(terminating, replicas("a1")), spreading("DoNotSchedule"))["feasible"] == 3


def test_too_few_domains_hold_the_minimum_at_zero():
    assert first(*NODES, *replicas("a1", "b1"), spreading("DoNotSchedule", minDomains=3))["node"] is None


def test_soft_spreading_favours_the_emptier_zone():
    cycle = first(*NODES, *replicas("a1", "a1", "a2", "b1"), spreading("ScheduleAnyway"))
    # round(3 × ln 4) = 4 and round(ln 4) = 1, then 2 × (100 × (4 + 1 − raw) // 4)
    assert column(cycle, "PodTopologySpread") == {"a1": 50, "a2": 50, "b1": 200, "bare": 0}


def test_a_service_turns_default_spreading_on():
    items = *NODES, *replicas("a1"), pod("new", labels=WEB)
    assert "PodTopologySpread" not in first(*items)["scores"]["a1"]
    assert "PodTopologySpread" in first(*items, resource("Service", "web", spec={"selector": WEB}))["scores"]["a1"]


@pytest.mark.parametrize(("labels", "feasible"), [(WEB, 3), ({"app": "other"}, 0)])
def test_only_a_pod_that_matches_its_own_affinity_may_be_the_first(labels, feasible):
    assert (
        first(*NODES, pod("new", labels=labels, affinity={"podAffinity": {REQUIRED: [near_web()]}}))["feasible"]
        == feasible
    )


def test_a_running_pods_anti_affinity_keeps_others_out_of_its_zone():
    loner = running(pod("loner", affinity={"podAntiAffinity": {REQUIRED: [near_web()]}}), "a1")
    repelled = ["node(s) didn't satisfy existing pods anti-affinity rules"]
    assert reasons(first(*NODES, loner, pod("new", labels=WEB))) == {"a1": repelled, "a2": repelled}


def test_preferences_add_up_in_both_directions():
    shy = running(
        pod("shy", affinity={"podAntiAffinity": {PREFERRED: [{"weight": 30, "podAffinityTerm": near_web(HOSTNAME)}]}}),
        "a2",
    )
    new = pod("new", labels=WEB, affinity={"podAffinity": {PREFERRED: [{"weight": 10, "podAffinityTerm": near_web()}]}})
    # raw 20, 20 − 30, 0 and 0, then 2 × int(100 × (raw + 10) / 30)
    expected = {"a1": 200, "a2": 0, "b1": 66, "bare": 66}
    assert column(first(*NODES, *replicas("a1", "a1"), shy, new), "InterPodAffinity") == expected


def test_selecting_namespaces_by_label_is_incomplete_without_namespaces():
    term = near_web(namespaceSelector={"matchLabels": {"team": "shop"}})
    cycle = first(*NODES, pod("new", affinity={"podAntiAffinity": {REQUIRED: [term]}}), kinds={"Node", "Pod"})
    assert (cycle["outcome"], cycle["node"]) == ("incomplete", None)
    assert "kubectl get namespaces" in cycle["missing"][0]

import json

import pytest

from tests.scoring import engine
from tests.scoring.plugins.koordinator.objects import (
    NODE,
    PINNED,
    SCHEDULING,
    annotated,
    enabling,
    holding,
    node,
    placed,
    pod,
    reservation,
    size,
    topology,
)

NAME = "NodeNUMAResource"
MOST, LEAST = {"type": "MostAllocated"}, {"type": "LeastAllocated"}
SINGLE, RESTRICTED = "SingleNUMANode", "Restricted"


def machine(name, cpus=16, gibibytes=64, zones=2, policy=None, bind=None):
    labels = {f"{NODE}numa-topology-policy": policy, f"{NODE}cpu-bind-policy": bind}
    labels = {key: value for key, value in labels.items() if value}
    return node(name, cpus, gibibytes, labels), topology(name, cpus, gibibytes, zones)


def amplified(cpus=64, gibibytes=60):
    doubled = annotated(node("a", 2 * cpus, gibibytes), f"{NODE}resource-amplification-ratio", {"cpu": 2})
    return doubled, topology("a", cpus, gibibytes)


def resident(requests, cpuset="", zones=None, name="resident", **spec):
    return holding(placed(pod(name, size(*requests), **spec), "a"), cpuset, zones)


def pinned(cpus, gibibytes=1, name="web", **spec):
    item = pod(name, size(cpus, gibibytes), labels=PINNED)
    return annotated(item, f"{SCHEDULING}resource-spec", spec) if spec else item


def scores(*items, strategy=MOST):
    """The spare node makes for a ranking."""
    cycle = engine.first(*items, *machine("spare", 104, 512), config=enabling(NAME, scoringStrategy=strategy))
    return engine.column(cycle, NAME)


@pytest.mark.parametrize(
    ("policy", "cpus", "expected"),
    [
        (SINGLE, 21, (35, 31)),  # (21/52 + 40/128) / 2, and (21/64 + 40/128) / 2
        (RESTRICTED, 50, (63, 54)),  # (50/52 + 40/128) / 2, and (50/64 + 40/128) / 2
    ],
)
def test_the_chosen_zones_are_scored(policy, cpus, expected):
    found = scores(*machine("a", 104, 256, 2, policy), *machine("b", 64, 128, 1, policy), pod("web", size(cpus, 40)))
    assert (found["a"], found["b"]) == expected


def test_the_emptier_zone_is_chosen():
    items = *machine("a", 104, 256, 2, SINGLE), resident((8, 32), zones={0: (8, 32)}), pod("web", size(4, 40))
    assert scores(*items)["a"] == 19  # (4/52 + 40/128) / 2


@pytest.mark.parametrize(("taken", "expected"), [(4, 23), (8, 27), (16, 34)])  # ((taken + 4)/52 + 40/128) / 2
def test_a_pinned_pod_counts_the_pinned_cpus_of_every_zone(taken, expected):
    other = resident((taken, 8), f"0-{taken - 1}", {0: (taken, 8)})
    assert scores(*machine("a", 104, 256, 2, SINGLE), other, pinned(4, 40))["a"] == expected


def test_restricted_takes_two_zones_when_one_is_too_small():
    assert scores(*machine("a", 16, 64, 4, RESTRICTED), pod("web", size(6, 8)))["a"] == 50  # (6/8 + 8/32) / 2


@pytest.mark.parametrize(("strategy", "expected"), [(LEAST, 31), (MOST, 68)])  # 28/32 and 20/40
def test_without_a_policy_the_whole_node_is_scored(strategy, expected):
    assert scores(node("a", 32, 40), resident((20, 4)), pod("web", size(8, 16)), strategy=strategy)["a"] == expected


@pytest.mark.parametrize(
    ("cpuset", "incoming", "strategy", "expected"),
    [  # memory is 20 of 60
        ("", pod("web", size(8, 16)), LEAST, 72),  # 28 of 128
        ("0-19", pod("web", size(8, 16)), LEAST, 64),  # 48
        ("", pinned(8, 16), LEAST, 68),  # 36
        ("0-19", pinned(8, 16), LEAST, 61),  # 56
        ("0-19", pinned(8, 16), MOST, 38),
    ],
)
def test_pinned_cpus_are_amplified(cpuset, incoming, strategy, expected):
    assert scores(*amplified(), resident((20, 4), cpuset), incoming, strategy=strategy)["a"] == expected


@pytest.mark.parametrize(("cpus", "expected"), [(2, 12), (4, 25), (8, 50), (16, 100)])
def test_scoring_on_cpu_alone(cpus, expected):
    strategy = MOST | {"resources": [{"name": "cpu", "weight": 1}]}
    assert scores(*machine("a"), pinned(cpus), strategy=strategy)["a"] == expected


def with_policy(item, policy):
    return annotated(item, f"{SCHEDULING}numa-topology-spec", {"numaTopologyPolicy": policy})


def kubelet(**policy):
    item, layout = machine("a")
    return item, annotated(layout, "kubelet.koordinator.sh/cpu-manager-policy", {"policy": "static", **policy})


FULL, SPREAD = {"requiredCPUBindPolicy": "FullPCPUs"}, {"requiredCPUBindPolicy": "SpreadByPCPUs"}
HALF_OF_SIX_CORES = resident((6, 1), "0,2,4,6,8,10")
FRACTIONAL, TOO_FEW = "the requested CPUs must be integer", "not enough cpus available to satisfy request"
SPLITS_A_CORE = "node(s) requested cpus not multiple cpus per core"
FILTERS = {
    "fractional": ([*machine("a"), pinned(1.5)], [FRACTIONAL]),
    "pinned by the node": ([*machine("a", bind="SpreadByPCPUs"), pod("web", size(1.5, 1))], [FRACTIONAL]),
    "no requests": ([*machine("a", bind="SpreadByPCPUs", policy=SINGLE), pod("web")], None),
    "policies differ": (
        [*machine("a", policy=SINGLE), with_policy(pinned(2), RESTRICTED)],
        ["node(s) NUMA Topology policy not match"],
    ),
    "amplified": ([*amplified(8), resident((6, 1), "0-5"), pod("web", size(5, 1))], ["Insufficient amplified cpu"]),
    "amplified, just fits": ([*amplified(8), resident((6, 1), "0-5"), pod("web", size(4, 1))], None),
    "no topology": ([node("a"), pinned(2)], ["node(s) invalid CPU Topology"]),
    "bind policies differ": (
        [*machine("a", bind="FullPCPUsOnly"), pinned(2, **SPREAD)],
        ["node(s) cpu bind policy conflicts with pod's required cpu bind policy"],
    ),
    "half a core": ([*machine("a"), pinned(3, **FULL)], [SPLITS_A_CORE]),
    "half a core, by kubelet": ([*kubelet(options={"full-pcpus-only": "true"}), pinned(3)], [SPLITS_A_CORE]),
    "half a core, only preferred": ([*machine("a"), pinned(3)], None),
    "two whole cores left": ([*machine("a"), HALF_OF_SIX_CORES, pinned(6, **FULL)], [TOO_FEW]),
    "a thread left on each core": ([*machine("a"), HALF_OF_SIX_CORES, pinned(8, **SPREAD)], None),
    "more threads than cores": ([*machine("a"), pinned(9, **SPREAD)], [TOO_FEW]),
    "reserved CPUs": ([*kubelet(reservedCPUs="0-1"), pinned(16, **FULL)], [TOO_FEW]),
    "no zones": ([node("a"), with_policy(pod("web", size(1, 1)), SINGLE)], ["node(s) missing NUMA resources"]),
    "no set fits": (
        [*machine("a", policy=RESTRICTED), resident((1, 1), zones={0: (7, 1), 1: (7, 1)}), pod("web", size(3, 1))],
        ["Unsatisfied NUMA cpu", "Unsatisfied NUMA memory"],
    ),
    "only two zones fit": (
        [*machine("a", policy=SINGLE), pod("web", size(9, 1))],
        ["Unaligned NUMA Hint cause cpu prefer [11] among [11],memory prefer [11] among [11]"],
    ),
    "best effort": ([*machine("a", policy="BestEffort"), pod("web", size(9, 1))], None),
}


@pytest.mark.parametrize(("items", "reasons"), FILTERS.values(), ids=FILTERS)
def test_filter(items, reasons):
    cycle = engine.first(*items, config=enabling(NAME))
    assert cycle["outcome"] == ("unschedulable" if reasons else "scheduled")
    assert engine.reasons(cycle).get("a") == reasons


def test_placed_pods_hold_their_zones_and_cpus():
    pods = [pinned(cpus, name=f"web-{index}") for index, cpus in enumerate((6, 6, 4))]
    scheduler = engine.start(*machine("a", policy=SINGLE), *pods, config=enabling(NAME))
    assert [record.cycle.node for record in scheduler.cycles()] == ["a", "a", None]  # 2 are left in each zone
    second = scheduler.cluster.pods["default/web-1"].pod.metadata.annotations[f"{SCHEDULING}resource-status"]
    share = {"node": 1, "resources": {"cpu": "6000m", "memory": str(2**30)}}
    assert json.loads(second) == {"cpuset": "8,9,10,11,12,13", "numaNodeResources": [share]}


GAPS = {
    "exclusivity": [*machine("a"), pinned(2, preferredCPUExclusivePolicy="PCPULevel")],
    "preempting pinned": [*machine("a"), resident((16, 1), "0-15", priority=-1), pinned(2)],
    "holds CPUs": [*machine("a"), holding(reservation("kept", "a", (2, 1)), "0-1"), pinned(2)],
    "more than 8": [*machine("a", 32, 64, 16, SINGLE), pinned(2)],
    "allocatable cut": [annotated(node("a"), f"{NODE}reservation", {"reservedCPUs": "0-1"}), pod("web", size(1, 1))],
}


@pytest.mark.parametrize(("words", "items"), GAPS.items(), ids=GAPS)
def test_what_is_not_modelled_is_incomplete(words, items):
    cycle = engine.first(*items, config=enabling(NAME))
    assert cycle["outcome"] == "incomplete"
    assert words in cycle["missing"][0]


def test_only_a_pod_that_needs_topologies_misses_them():
    cycles = engine.run(node("a"), pinned(2), pod("plain", size(1, 1)), config=enabling(NAME), kinds=["Node", "Pod"])
    assert [cycle["outcome"] for cycle in cycles] == ["incomplete", "scheduled"]


def test_a_malformed_annotation_fails_the_cycle_and_is_named():
    cycle = engine.first(*machine("a"), pinned(2, requiredCPUBindPolicy=3), config=enabling(NAME))
    assert cycle["outcome"] == "error"
    assert f"{SCHEDULING}resource-spec" in cycle["message"]

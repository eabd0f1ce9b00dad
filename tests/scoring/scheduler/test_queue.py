import pytest

from tests.scoring.engine import run, start
from tests.support.objects import REQUIRED, node, pod, running, terminating, timestamp, typed

ONE = node("a", cpu="4")


def created(item, seconds):
    return item | {"metadata": item["metadata"] | {"creationTimestamp": timestamp(seconds)}}


def outcomes(records):
    return [(record.cycle.pod.removeprefix("default/"), record.cycle.outcome) for record in records]


def test_order_is_priority_then_age_then_input():
    pods = (
        pod("manifest"),
        created(pod("late"), 9),
        created(pod("z"), 1),
        created(pod("y"), 1),
        created(pod("vip", priority=5), 20),
    )
    assert [cycle["pod"] for cycle in run(ONE, *pods)] == [
        f"default/{name}" for name in ("vip", "z", "y", "late", "manifest")
    ]


@pytest.mark.parametrize("release", ["1.32", "1.34"])
def test_a_pod_is_tried_again_once_what_it_waits_for_arrives(release):
    term = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": "kubernetes.io/hostname"}
    pods = (
        pod("web", affinity={"podAffinity": {REQUIRED: [term]}}),
        pod("huge", cpu="9"),
        pod("db", labels={"app": "db"}),
    )
    scheduler = start(ONE, *pods, release=release)
    expected = [("web", "unschedulable"), ("huge", "unschedulable"), ("db", "scheduled"), ("web", "scheduled")]
    assert outcomes(scheduler.cycles()) == expected
    assert scheduler.summary().items() >= {"cycles": 4, "scheduled": 2, "unschedulable": 1}.items()
    assert scheduler.queue_depths() == {"active": 0, "backoff": 0, "unschedulable": 1, "gated": 0}


def test_backoff_doubles_up_to_its_limit():
    scheduler = start(ONE, pod("huge", cpu="9"), release="1.32", mode="continuous")
    tried_at = []
    for second in range(40):
        scheduler.advance(second)
        scheduler.put(typed(node("a", cpu="4", labels={"tick": str(second)})))
        tried_at += [second for _ in scheduler.cycles()]
    assert tried_at == [0, 1, 3, 7, 15, 25, 35]


def test_a_forgotten_pod_is_tried_again_after_five_minutes():
    scheduler = start(ONE, pod("huge", cpu="9"), mode="continuous")
    tried_at = []
    for second in range(0, 400, 10):
        scheduler.advance(second)
        tried_at += [second for _ in scheduler.cycles()]
    assert tried_at == [0, 330]


def test_a_departure_wakes_a_pod_that_lacked_room():
    old = running(pod("old", cpu="4"), "a")
    scheduler = start(ONE, old, pod("new", cpu="1"), mode="continuous")
    assert outcomes(scheduler.cycles()) == [("new", "unschedulable")]
    scheduler.delete(typed(old))
    assert outcomes(scheduler.cycles()) == [("new", "scheduled")]
    assert scheduler.summary().items() >= {"scheduled": 1, "unschedulable": 0}.items()


def test_a_gated_pod_gets_no_cycle_until_its_gates_are_lifted():
    scheduler = start(ONE, pod("held", schedulingGates=[{"name": "example.com/quota"}]), mode="continuous")
    assert (outcomes(scheduler.cycles()), scheduler.summary()["gated"]) == ([], 1)
    assert "scheduling gates for 1 pod (default/held)" in scheduler.notes[-1]
    scheduler.put(typed(pod("held")))
    assert outcomes(scheduler.cycles()) == [("held", "scheduled")]


def test_another_schedulers_pods_are_named_and_can_be_mapped():
    items = ONE, pod("web", schedulerName="gke.io/optimize"), terminating(pod("leaving"))
    scheduler = start(*items)
    assert (outcomes(scheduler.cycles()), scheduler.summary()["other_schedulers"]) == ([], 1)
    assert "--map-scheduler gke.io/optimize=default-scheduler" in scheduler.notes[-1]
    assert outcomes(start(*items, scheduler_aliases={"gke.io/optimize": "default-scheduler"}).cycles()) == [
        ("web", "scheduled")
    ]


def test_with_nothing_pending_each_running_pod_is_scored_without_itself():
    cycles = run(ONE, node("b", cpu="8"), running(pod("web", cpu="4", memory="16Gi"), "a"))
    # On a the pod fills the cpu and half of the memory: (0 + 50) // 2. Counted twice, it wouldn't fit at all.
    assert [
        (cycle["observed"]["node"], cycle["node"], cycle["scores"]["a"]["NodeResourcesFit"]) for cycle in cycles
    ] == [("a", "b", 25)]
    assert cycles[0]["observed"]["original"] is False


@pytest.mark.parametrize("nominee", [pod("nominee", cpu="9"), pod("nominee", cpu="4", nodeSelector={"spare": "yes"})])
def test_room_that_a_nominee_gives_up_goes_to_the_pod_that_it_blocked(nominee):
    nodes = ONE, node("b", cpu="4", labels={"spare": "yes"})
    blocked = pod("blocked", cpu="4", nodeSelector={"kubernetes.io/hostname": "a"})
    cycles = run(*nodes, blocked, nominee | {"status": {"nominatedNodeName": "a"}})
    assert [cycle["node"] for cycle in cycles if cycle["pod"] == "default/blocked"] == [None, "a"]


def test_pods_that_keep_failing_do_not_take_over_a_run_from_files():
    nodes = [node(f"n{index}", cpu="4") for index in range(20)]
    low = [running(pod(f"low-{index}", cpu="4"), f"n{index}") for index in range(20)]
    stuck = [pod(f"stuck-{index}", cpu="64", priority=100) for index in range(1100)]
    cycles = run(*nodes, *low, *stuck, *(pod(f"urgent-{index}", cpu="4", priority=10) for index in range(20)))
    assert sum(cycle["outcome"] == "scheduled" for cycle in cycles) == 20
    assert max(cycle["attempt"] for cycle in cycles) <= 4

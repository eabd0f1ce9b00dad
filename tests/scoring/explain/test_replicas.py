"""Pods of one workload that get in each other's way, or fail to keep apart."""

import pytest

from scoring.objects.node import HOSTNAME, ZONE
from tests.scoring.explain.support import as_text, explained, opening, steps
from tests.support.objects import REQUIRED, container, node, owned_by, pod, running, terminating


def replica(name, revision="v1", **spec):
    labels = {"app": "web", "pod-template-hash": revision}
    return owned_by(pod(name, labels=labels, **spec), "ReplicaSet", f"web-{revision}")


def rule(kind, app="web", key=HOSTNAME):
    return {kind: {REQUIRED: [{"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}]}}


def apart(**term):
    return {"affinity": rule("podAntiAffinity", **term)}


ONE_TO_A_NODE = {
    "anti-affinity": apart(),
    "host port": {"containers": [container() | {"ports": [{"containerPort": 80, "hostPort": 80}]}]},
    "requests": {"cpu": "5"},
}


@pytest.mark.parametrize("spec", ONE_TO_A_NODE.values(), ids=ONE_TO_A_NODE)
def test_a_rollout_blocked_by_its_old_revision(spec):
    found = explained(node("a"), running(replica("old", **spec), "a"), replica("new", "v2", **spec), pod="default/web")
    assert "The rollout of Deployment/web is blocked by its own old revision" in opening(found)
    assert steps(found)[0] == ["let the rollout stop default/old first, by raising its maxUnavailable"]


@pytest.mark.parametrize("spec", ONE_TO_A_NODE.values(), ids=ONE_TO_A_NODE)
def test_removing_a_fellow_replica_is_no_fix(spec):
    found = explained(node("a"), running(replica("old", **spec), "a"), replica("new", **spec))
    assert ["add a node like a"] in steps(found)
    assert not any("default/old" in fix.text for fix in found.fixes)


def test_a_later_revision_is_not_called_the_old_one():
    waiting, later = replica("new", **apart()), running(replica("later", "v2", **apart()), "a")
    waiting["metadata"]["creationTimestamp"] = "2026-01-01T10:00:00Z"
    later["metadata"]["creationTimestamp"] = "2026-01-01T11:00:00Z"
    assert "rollout" not in as_text(explained(node("a"), later, waiting))


def test_more_replicas_than_zones():
    nodes = [node(name, labels={ZONE: "east"}) for name in "ab"]
    found = explained(*nodes, running(replica("old", **apart(key=ZONE)), "a"), replica("new", **apart(key=ZONE)))
    softening, adding = found.fixes
    assert "preferred, also in the running pods of Deployment/web: fits 2 nodes." in softening.text
    assert adding.steps == [f"add a node like a, but with a new {ZONE}"]


def test_a_stateful_set_has_no_surge_to_blame():
    def member(name, revision):
        return owned_by(
            pod(name, labels={"app": "web", "controller-revision-hash": revision}, **apart()), "StatefulSet", "db"
        )

    found = explained(node("a"), running(member("old", "v1"), "a"), member("new", "v2"))
    assert found.sentence.endswith("The replicas of StatefulSet/db are in each other's way.")


def test_a_replica_that_is_stuck_on_a_lost_node():
    lost = node(
        "lost", labels={ZONE: "west"}, taints=[{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}]
    )
    nodes = node("a", labels={ZONE: "east"}), node("b", labels={ZONE: "west"}), lost
    well, stuck, new = (replica(name, **apart(key=ZONE)) for name in ("well", "stuck", "new"))
    found = explained(*nodes, running(well, "a"), terminating(running(stuck, "lost")), new)
    forcing = found.fixes[-1]
    assert forcing.steps == ["make sure that the unreachable lost is powered off, then force-delete default/stuck"]
    assert "two copies can corrupt its data" in forcing.text


def test_affinity_and_anti_affinity_that_leave_nothing_between_them():
    both = {"affinity": rule("podAffinity", "db") | rule("podAntiAffinity")}
    there = [running(item, "a") for item in (pod("db", labels={"app": "db"}), replica("old", **both))]
    found = explained(node("a"), node("b"), *there, replica("new", **both))
    assert "default/db (on a). The pod's own anti-affinity forbids" in opening(found)


@pytest.mark.parametrize(
    ("term", "neighbour", "remark"),
    [
        ({"key": ZONE}, replica("old"), f"has no effect on a, which lacks the label {ZONE}"),
        ({"app": "webapp"}, replica("old"), "matches no pod, not even its fellow replica default/old on a"),
        ({}, pod("old", "shop", {"app": "web"}), "doesn't cover other namespaces, and a has shop/old"),
    ],
)
def test_anti_affinity_that_misses(term, neighbour, remark):
    found = explained(node("a"), running(neighbour, "a"), replica("new", **apart(**term)))
    assert remark in found.remarks[0]


def test_the_first_of_a_group_that_keeps_together():
    found = explained(node("a"), replica("new", affinity=rule("podAffinity")))
    assert "as the first it may go anywhere" in found.remarks[0]

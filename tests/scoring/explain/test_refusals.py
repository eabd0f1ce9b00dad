"""Why Pending?"""

import pytest

from scoring import InputError
from scoring.objects.node import HOSTNAME, ZONE
from tests.scoring.engine import profile
from tests.scoring.explain.support import as_text, explained, steps
from tests.support.objects import (
    BIND_COMPLETED,
    REQUIRED,
    SELECTED_NODE,
    container,
    node,
    owned_by,
    pod,
    resource,
    running,
    terminating,
)

GPU_TAINT = {"key": "gpu", "value": "true", "effect": "NoSchedule"}
ONE_GPU = {"nvidia.com/gpu": "1"}
WEB = {"matchLabels": {"app": "web"}}


def filled(name, cpu, **options):
    """A node of 8 CPUs, with a pod that takes some of them."""
    return node(name, **options), running(pod(f"on-{name}", cpu=cpu), name)


def spreading(**rule):
    rule = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": WEB} | rule
    return pod("new", labels={"app": "web"}, topologySpreadConstraints=[rule])


def using(claim):
    return pod("new", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": claim}}])


def test_tainted_nodes_do_not_bury_the_real_cause():
    tainted = [node(f"gpu-{number}", taints=[GPU_TAINT]) for number in range(200)]
    found = explained(*tainted, *filled("far", "7.5"), *filled("near", "7.25"), pod("new", cpu="1"))
    assert "near is short by 250m CPU" in found.sentence
    assert [(miss.node, miss.alike) for miss in found.nearest] == [
        ("near", 0),
        ("far", 0),
        ("gpu-0", 199),
    ]
    assert [(stage.plugin, stage.left) for stage in found.funnel] == [("TaintToleration", 2), ("NodeResourcesFit", 0)]
    assert found.fixes[0].text == "Request 250m less CPU (750m for container main): fits near."
    assert "Tolerate the taint gpu=true:NoSchedule: fits 200 nodes." in [fix.text for fix in found.fixes]


@pytest.mark.parametrize(
    ("request_", "diagnosis"),
    [
        ("3", "Free CPU is fragmented: the 2 nodes have 4 between them, but at most 2 on any one."),
        ("5", "The 2 nodes are full, with only 4 CPU free between them."),
        ("9", "The pod is larger than any node: the largest has 8 CPU."),
    ],
)
def test_fragmented_full_and_too_large_are_told_apart(request_, diagnosis):
    assert diagnosis in explained(*filled("a", "6"), *filled("b", "6"), pod("new", cpu=request_)).sentence


def wanting(name, **requests):
    return pod(name, containers=[container(**requests)])


def ordinary_nodes():
    """Four kinds of miss for a pod of 2 CPUs and 2 GiB, if it also needs something that they lack."""
    for name, cpu, memory in [("idle", "0", "0"), ("cpu", "7", "0"), ("memory", "0", "31Gi"), ("both", "7", "31Gi")]:
        yield from (node(name), running(pod(f"on-{name}", cpu=cpu, memory=memory), name))


def test_a_gpu_pod_without_its_toleration_is_told_of_the_taint():
    gpu = node("gpu", taints=[GPU_TAINT], allocatable=ONE_GPU)
    found = explained(*ordinary_nodes(), gpu, wanting("new", cpu="2", memory="2Gi", **ONE_GPU))
    assert found.sentence == (
        "No node fits. Only gpu can offer nvidia.com/gpu. "
        "The pod doesn't tolerate the taint gpu=true:NoSchedule on gpu."
    )
    assert steps(found)[0] == ["tolerate the taint gpu=true:NoSchedule"]
    assert [(miss.node, miss.alike) for miss in found.nearest] == [("gpu", 0), ("idle", 3)]


def test_a_one_step_fix_is_found_behind_many_nearer_misses():
    spare = node("spare", cpu="16", taints=[GPU_TAINT])
    full = [node("full", allocatable={"pods": "1"}), running(pod("on-full"), "full")]
    found = explained(*ordinary_nodes(), *full, spare, wanting("new", cpu="8.5", memory="2Gi"))
    assert ["tolerate the taint gpu=true:NoSchedule"] in steps(found)


def test_nodes_without_a_gpu_are_not_called_full():
    gpus = [node(name, allocatable=ONE_GPU) for name in "gh"]
    busy = [running(wanting(f"on-{name}", **ONE_GPU), name) for name in "gh"]
    found = explained(node("a"), *gpus, *busy, wanting("new", **ONE_GPU))
    assert "The 2 nodes with nvidia.com/gpu are full" in found.sentence


def test_only_the_terminating_pods_that_matter_are_waited_for():
    leaving = [terminating(running(pod(name, cpu=cpu), "a")) for name, cpu in [("large", "7"), ("small", "1")]]
    assert steps(explained(node("a"), *leaving, pod("new", cpu="2")))[0] == [
        "wait for default/large to finish terminating"
    ]


@pytest.mark.parametrize(
    ("key", "present", "wanted"), [("kubernetes.io/arch", "amd64", "arm64"), (ZONE, "eu-west-1b", "eu-west-1c")]
)
def test_a_missing_sort_of_node_is_not_taken_for_a_typo(key, present, wanted):
    found = explained(node("a", labels={key: present}), pod("new", nodeSelector={key: wanted}))
    assert "meant" not in as_text(found)
    assert steps(found)[0] == [f"add a node like a, but with {key}={wanted}"]


def test_a_new_node_must_also_hold_the_daemon_pods():
    daemon = owned_by(running(pod("agent", cpu="1"), "a"), "DaemonSet", "agent")
    found = explained(node("a"), daemon, pod("new", cpu="7.5"))
    assert ["add a node like a, but with at least 8.5 CPU allocatable"] in steps(found)


def test_room_promised_to_a_nominated_pod():
    waiting = pod("urgent", cpu="6", priority=5, schedulingGates=[{"name": "x"}]) | {
        "status": {"nominatedNodeName": "a"}
    }
    assert "6 CPU is kept for default/urgent, nominated to a" in as_text(
        explained(node("a"), waiting, pod("new", cpu="4"))
    )


def test_too_many_pods():
    found = explained(*filled("a", "1", allocatable={"pods": "1"}), pod("new"))
    assert found.sentence == "No node fits. There is no room for another pod on a: a allows 1."


def test_a_mistyped_selector():
    found = explained(node("a", labels={"pool": "general"}), pod("new", nodeSelector={"pool": "genral"}))
    assert "the values in use are general. Was pool=general meant?" in found.culprits[0].details[0]
    assert steps(found)[0] == ["select pool=general instead of pool=genral"]


def test_a_toleration_that_just_misses():
    toleration = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}
    found = explained(node("a", taints=[GPU_TAINT]), pod("new", tolerations=[toleration]))
    assert found.culprits[0].details == ['Its toleration of gpu is for the value "yes", not "true".']


def test_an_unwell_node_is_not_to_be_tolerated():
    found = explained(
        node("a", taints=[{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]), pod("new")
    )
    assert "under disk pressure" in found.sentence
    assert steps(found) == [["get a back into service, so that it loses node.kubernetes.io/disk-pressure"]]


def test_the_node_that_holds_the_minimum_down():
    nodes = node("a", labels={ZONE: "east"}), node("b", labels={ZONE: "west"}, taints=[GPU_TAINT])
    found = explained(*nodes, running(pod("old", labels={"app": "web"}), "a"), spreading())
    assert "0 in west and 1 in east. The minimum is held down by zone west" in found.sentence
    assert "b has the taint gpu=true:NoSchedule" in found.sentence
    assert steps(found)[0] == [f"set nodeTaintsPolicy: Honor in the spread constraint over {ZONE}"]


def test_too_few_domains():
    old = running(pod("old", labels={"app": "web"}), "a")
    found = explained(node("a", labels={ZONE: "east"}), old, spreading(minDomains=3))
    assert "With 1 domain where minDomains is 3, the minimum is taken as 0." in found.sentence


def test_a_rollout_that_its_own_anti_affinity_blocks():
    def replica(name, revision):
        rule = {"podAntiAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": WEB}]}}
        labels = {"app": "web", "pod-template-hash": revision}
        return owned_by(pod(name, labels=labels, affinity=rule), "ReplicaSet", f"web-{revision}")

    found = explained(node("a"), running(replica("old", "v1"), "a"), replica("new", "v2"), pod="default/web")
    assert "an older revision of Deployment/web" in found.culprits[0].details[0]
    assert steps(found) == [["add a node like a"], ["remove default/old from a"]]


def test_affinity_to_pods_in_another_namespace():
    rule = {"podAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": WEB}]}}
    found = explained(node("a"), running(pod("web", "shop", {"app": "web"}), "a"), pod("new", affinity=rule))
    assert found.sentence.endswith("pods with app=web in namespace default, and no running pod matches.")
    assert "Other namespaces have shop/web" in found.culprits[0].details[0]


def bound_in(zone):
    """The claim `data`, and its volume."""
    term = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
    volume = resource("PersistentVolume", "pv", spec={"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}})
    claim = resource("PersistentVolumeClaim", "data", annotations={BIND_COMPLETED: "yes"}, spec={"volumeName": "pv"})
    return volume, claim


def test_a_volume_and_a_selector_that_disagree_on_the_zone():
    nodes = [node(f"{zone}-{number}", labels={ZONE: zone}) for zone in ("east", "west") for number in range(5)]
    aside = node("west-gpu", labels={ZONE: "west"}, taints=[GPU_TAINT])
    new = using("data")
    new["spec"]["nodeSelector"] = {ZONE: "east"}
    found = explained(*nodes, aside, *bound_in("west"), new)
    assert found.sentence.startswith(
        f"No node fits. The volume of claim default/data needs a node with {ZONE}=west. "
        f"The pod needs a node with {ZONE}=east"
    )
    assert [culprit.plugin for culprit in found.culprits] == ["NodeAffinity", "VolumeBinding"]


def test_a_volume_in_a_zone_without_nodes_has_no_fix():
    found = explained(node("a", labels={ZONE: "east"}), *bound_in("west"), using("data"))
    assert f"needs a node with {ZONE}=west, and there is none" in found.sentence
    assert (found.fixes, found.no_fix[:26]) == ([], "A bound volume can't move.")


def test_a_claim_pinned_to_a_node_that_is_gone():
    storage_class = resource("StorageClass", "ssd", provisioner="csi.test", volumeBindingMode="WaitForFirstConsumer")
    claim = resource(
        "PersistentVolumeClaim", "data", annotations={SELECTED_NODE: "gone"}, spec={"storageClassName": "ssd"}
    )
    found = explained(node("a"), storage_class, claim, using("data"))
    assert "pinned to gone" in found.sentence
    assert steps(found) == [[f"remove the annotation {SELECTED_NODE} from claim default/data"]]


def test_a_missing_claim():
    found = explained(node("a"), resource("PersistentVolumeClaim", "data", "shop"), using("data"))
    assert found.sentence == "No node fits. Claim default/data doesn't exist."
    assert "one in namespace shop" in found.culprits[0].details[0]


def test_a_preemptor_is_explained_by_its_preemption():
    found = explained(*filled("a", "6"), pod("new", cpu="4", priority=10))
    assert "evicts default/on-a (priority 0) from a" in found.sentence
    assert found.later.text == "Placed on attempt 2, on a."


def test_a_gated_pod():
    found = explained(node("a"), pod("new", schedulingGates=[{"name": "example.com/quota"}]))
    assert found.outcome == "gated"
    assert "gate example.com/quota is removed. If that happened now: a was the only feasible node" in found.sentence


def test_an_incomplete_cycle_claims_nothing():
    found = explained(node("a"), using("data"), kinds=["Node", "Pod"])
    assert (found.outcome, found.node, found.fixes) == ("incomplete", None, [])
    assert "kubectl get persistentvolumeclaims" in found.sentence


def test_an_error():
    broken = profile(plugins={"preFilter": {"disabled": [{"name": "*"}]}})
    found = explained(node("a"), pod("new"), node="a", config=broken)
    assert found.compared.sentence == "The cycle ended in an error, so it has no result for a."
    assert found.sentence.startswith("The cycle ended in an error, so nothing was decided. Plugin")


def test_no_nodes():
    found = explained(pod("new"))
    assert (found.sentence, found.no_fix) == ("No node fits. The cluster has no nodes.", "Add a node.")


def test_an_unknown_pod():
    with pytest.raises(InputError, match=r"no pod default/web\. Was shop/web meant"):
        explained(node("a"), pod("web", "shop"), pod="default/web")

import pytest

from scoring.objects.node import HOSTNAME
from tests.scoring.engine import first, run
from tests.support.objects import BIND_COMPLETED, node, pod, resource

NODES = node("a"), node("b")
LOCAL = resource(
    "StorageClass", "local", provisioner="kubernetes.io/no-provisioner", volumeBindingMode="WaitForFirstConsumer"
)


def claim(name, size="5Gi", annotations=None, **spec):
    spec = {"storageClassName": "local", "resources": {"requests": {"storage": size}}, **spec}
    return resource("PersistentVolumeClaim", name, annotations=annotations, spec=spec)


def local_volume(name, on, size):
    term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [on]}]}
    spec = {
        "storageClassName": "local",
        "capacity": {"storage": size},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    }
    return resource("PersistentVolume", name, spec=spec, status={"phase": "Available"})


def using(name, *claims):
    return pod(name, volumes=[{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in claims])


BOUND = claim("data", annotations={BIND_COMPLETED: "yes"}, volumeName="disk")


@pytest.mark.parametrize(
    ("items", "kinds", "advice"),
    [
        ([], set(), "kubectl get persistentvolumeclaims -A"),
        ([BOUND], {"PersistentVolumeClaim"}, "kubectl get persistentvolumes"),
        ([claim("data")], {"PersistentVolumeClaim"}, "kubectl get storageclasses"),
    ],
)
def test_a_kind_that_the_input_left_out_gives_no_verdict(items, kinds, advice):
    cycle = first(*NODES, *items, using("db", "data"), kinds={"Node", "Pod", *kinds})
    assert (cycle["outcome"], cycle["node"], cycle["message"]) == ("incomplete", None, None)
    assert advice in cycle["missing"][0]
    assert cycle["scores"].keys() == {"a", "b"}


@pytest.mark.parametrize(
    ("items", "refusal"),
    [
        ([], 'persistentvolumeclaim "data" not found'),
        ([BOUND], 'persistentvolume "disk" not found'),
        ([claim("data")], "pod has unbound immediate PersistentVolumeClaims"),
    ],
)
def test_an_object_that_is_known_to_be_missing_is_refused(items, refusal):
    assert first(*NODES, *items, using("db", "data"))["message"] == f"0/2 nodes are available: {refusal}. not found"


def test_a_volume_that_one_pod_takes_is_gone_for_the_next():
    items = (
        LOCAL,
        local_volume("only", "b", "10Gi"),
        claim("one"),
        claim("two"),
        using("first", "one"),
        using("second", "two"),
    )
    assert {cycle["pod"]: cycle["node"] for cycle in run(*NODES, *items)} == {
        "default/first": "b",
        "default/second": None,
    }


def test_two_claims_need_two_volumes_on_one_node():
    volumes = (
        local_volume("a-large", "a", "50Gi"),
        local_volume("b-small", "b", "5Gi"),
        local_volume("b-large", "b", "50Gi"),
    )
    cycle = first(*NODES, LOCAL, *volumes, claim("log"), claim("data", "20Gi"), using("db", "data", "log"))
    assert (cycle["node"], cycle["feasible"]) == ("b", 1)


def test_device_claims_are_incomplete():
    cycle = first(*NODES, pod("train", resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]))
    assert (cycle["outcome"], cycle["node"]) == ("incomplete", None)
    assert "device claims" in cycle["missing"][0]

import pytest

from scoring import InputError
from scoring.release import choose_version
from tests.scoring.engine import first, profile, reasons
from tests.support.objects import container, node, pod, running


@pytest.mark.parametrize(
    ("asked", "server", "kubelets", "expected", "note"),
    [
        ("1.32", "v1.35.1", ["v1.33.0"], (1, 32, 3), None),
        (None, "v1.35.1+k3s1", ["v1.33.0"], (1, 35, 1), None),
        (None, None, ["v1.32.9", "v1.33.5-eks-113cf36", ""], (1, 33, 5), None),
        (None, None, [""], (1, 34, 3), "1.34 was assumed"),
        (None, None, ["v1.28.4-gke.1"], (1, 32, 3), "1.28 is not modelled, so the nearest release, 1.32"),
        ("1.40", None, [], (1, 36, 3), "1.40 is not modelled, so the nearest release, 1.36"),
    ],
)
def test_the_flag_then_the_server_then_the_newest_kubelet(asked, server, kubelets, expected, note):
    version, notes = choose_version(asked, server=server, kubelets=kubelets)
    assert version == expected
    assert note in notes[0] if note else not notes


@pytest.mark.parametrize(
    "spec",
    [
        {"containers": [container() | {"restartPolicyRules": [{"action": "RestartAllContainers"}]}]},
        {"hostNetwork": True, "hostUsers": False},
    ],
)
def test_a_node_must_declare_what_the_pod_uses_from_1_36(spec):
    new = node("new")
    new["status"]["declaredFeatures"] = ["RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport"]
    items = new, node("old"), pod("web", **spec)
    assert reasons(first(*items, release="1.35")) == {}
    assert reasons(first(*items, release="1.36")) == {"old": ["node(s) didn't match Pod's required features"]}


def test_the_configuration_that_1_36_prints_is_read():
    plugins = {"multiPoint": {"enabled": [{"name": "NodeDeclaredFeatures"}]}, "placementGenerate": {}}
    arguments = {"name": "DynamicResources", "args": {"filterTimeout": "10s", "bindingTimeout": "10m0s"}}
    config = profile(plugins=plugins | {"placementScore": {}}, pluginConfig=[arguments])
    assert first(node("a"), pod("web"), release="1.36", config=config)["node"] == "a"


@pytest.mark.parametrize(("release", "outcome"), [("1.35", "scheduled"), ("1.36", "unschedulable")])
def test_a_shrinking_pod_keeps_its_pod_level_request_from_1_36(release, outcome):
    shrinking = running(pod("old", resources={"requests": {"cpu": "1"}}), "a")
    shrinking["status"]["resources"] = {"requests": {"cpu": "3"}}
    assert first(node("a", cpu="4"), shrinking, pod("new", cpu="2"), release=release)["outcome"] == outcome


def test_nonsense_is_refused():
    with pytest.raises(InputError, match="not a Kubernetes version"):
        choose_version("latest", server=None, kubelets=[])

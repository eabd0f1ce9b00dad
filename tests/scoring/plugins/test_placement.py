import pytest

from tests.scoring.engine import column, first, reasons
from tests.support.objects import PREFERRED, REQUIRED, container, node, pod, running

MIB = 2**20


def taint(key, effect="NoSchedule", value=""):
    return {"key": key, "effect": effect, "value": value}


def with_image(item, name, size):
    return item | {"status": item["status"] | {"images": [{"names": [name], "sizeBytes": size}]}}


def term(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


def test_soft_taints_score_against_the_most_tainted_node():
    nodes = [
        node(f"n{count}", taints=[taint(f"t{i}", "PreferNoSchedule") for i in range(count)]) for count in (0, 1, 3)
    ]
    # 3 × (100 − 100 × count // 3)
    assert column(first(*nodes, pod("web")), "TaintToleration") == {"n0": 300, "n1": 201, "n3": 0}


@pytest.mark.parametrize(
    ("release", "reason"),
    [("1.34.1", "node(s) had untolerated taint {team: ml}"), ("1.34.2", "node(s) had untolerated taint(s)")],
)
def test_the_taint_is_named_up_to_1_34_1(release, reason):
    assert reasons(first(node("a", taints=[taint("team", value="ml")]), pod("web"), release=release)) == {"a": [reason]}


@pytest.mark.parametrize(
    ("selector", "feasible"),
    [
        pytest.param(term("generation", "Gt", "4"), {"ten"}, id="Gt compares numbers, not text"),
        pytest.param(term("generation", "Lt", "4"), {"three"}, id="Lt passes over values that are not numbers"),
        pytest.param(term("generation", "NotIn", "3", "10"), {"beta", "bare"}, id="NotIn matches a missing label"),
        pytest.param({}, set(), id="an empty term matches nothing"),
    ],
)
def test_required_node_affinity(selector, feasible):
    values = {"three": "3", "ten": "10", "beta": "beta"}
    nodes = [node("bare"), *(node(name, labels={"generation": value}) for name, value in values.items())]
    cycle = first(*nodes, pod("web", affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [selector]}}}))
    assert {"bare", *values} - cycle["rejected"].keys() == feasible


def test_preferred_node_affinity_scores_against_the_best_match():
    preferences = [
        {"weight": 20, "preference": term("ssd", "Exists")},
        {"weight": 10, "preference": term("new", "Exists")},
    ]
    nodes = node("both", labels={"ssd": "", "new": ""}), node("ssd", labels={"ssd": ""}), node("neither")
    cycle = first(*nodes, pod("web", affinity={"nodeAffinity": {PREFERRED: preferences}}))
    assert column(cycle, "NodeAffinity") == {"both": 200, "ssd": 132, "neither": 0}  # 2 × (100 × 20 // 30)


@pytest.mark.parametrize(
    ("wanted", "clashes"),
    [
        pytest.param({}, True, id="any address meets a particular one"),
        pytest.param({"hostIP": "127.0.0.2"}, False, id="another address"),
        pytest.param({"protocol": "UDP"}, False, id="another protocol"),
    ],
)
def test_host_ports(wanted, clashes):
    def serving(name, port):
        return pod(name, containers=[container() | {"ports": [{"containerPort": 80, "hostPort": 80, **port}]}])

    cycle = first(node("a"), running(serving("old", {"hostIP": "127.0.0.1"}), "a"), serving("new", wanted))
    assert (cycle["node"] is None) is clashes


def test_an_image_counts_by_its_size_and_the_share_of_nodes_that_have_it():
    nodes = with_image(node("warm"), "example.com/etl:latest", 1000 * MIB), node("cold")
    cycle = first(*nodes, pod("etl", containers=[container(image="example.com/etl")]))
    assert column(cycle, "ImageLocality") == {"warm": 48, "cold": 0}  # 100 × (500 − 23) // (1000 − 23)


@pytest.mark.parametrize(("release", "score"), [("1.35", 0), ("1.36", 49)])  # 100 × (1000 − 23) // (2000 − 23)
def test_image_volumes_count_from_1_36(release, score):
    nodes = with_image(node("warm"), "example.com/model:1", 2000 * MIB), node("cold")
    serve = pod("serve", volumes=[{"name": "model", "image": {"reference": "example.com/model:1"}}])
    assert column(first(*nodes, serve, release=release), "ImageLocality")["warm"] == score


@pytest.mark.parametrize("flawed", [term("memory", "Gt", "16Gi"), term("type", "NotIn", "m5.*")])
def test_a_preference_that_kube_scheduler_cannot_parse_fails_the_cycle(flawed):
    web = pod("web", affinity={"nodeAffinity": {PREFERRED: [{"weight": 1, "preference": flawed}]}})
    cycle = first(node("a"), node("b"), web)
    assert cycle["outcome"] == "error"
    assert flawed["matchExpressions"][0]["values"][0] in cycle["message"]

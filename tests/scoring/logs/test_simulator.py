import json

import pytest
import yaml

from scoring.errors import InputError
from tests.scoring.logs.helpers import essence, outcomes, read

PREFIX = "kube-scheduler-simulator.sigs.k8s.io/"
FULL = {"TaintToleration": "passed", "NodeResourcesFit": "Insufficient cpu, Insufficient memory"}
FREE = {"TaintToleration": "passed", "NodeResourcesFit": "passed"}
REFUSED = {"filter-result": {"n1": FULL, "n2": FULL}, "postfilter-result": {"n1": {}}, "selected-node": ""}
PLACED = {
    "filter-result": {"n1": FREE, "n2": FREE, "n3": FULL},
    "score-result": {"n1": {"TaintToleration": "0", "Mine": "7"}, "n2": {"TaintToleration": "0", "Mine": "9"}},
    "finalscore-result": {
        "n1": {"TaintToleration": "300", "Mine": "70"},
        "n2": {"TaintToleration": "300", "Mine": "90"},
    },
    "bind-result": {"DefaultBinder": "success"},
    "selected-node": "n2",
}
SCORES = {"n1": {"TaintToleration": 300, "Mine": 70}, "n2": {"TaintToleration": 300, "Mine": 90}}


def annotations(results, prefix=PREFIX):
    return {prefix + key: value if isinstance(value, str) else json.dumps(value) for key, value in results.items()}


def pod(*attempts, prefix=PREFIX):
    history = [annotations(results, prefix) | {"custom": "x"} for results in attempts]
    latest = annotations(attempts[-1] | {"result-history": history}, prefix)
    metadata = {"name": "p", "namespace": "a", "creationTimestamp": "2026-05-01T00:00:00Z", "annotations": latest}
    return {"metadata": metadata, "spec": {}}


FORMS = {
    "one pod": json.dumps,
    "kubectl get -o json": lambda item: json.dumps({"items": [item], "kind": "List"}, indent=4),
    "kubectl get -o yaml": lambda item: yaml.safe_dump({"items": [item], "kind": "List"}),
    "export": lambda item: yaml.safe_dump({"nodes": [{"metadata": {"name": "n1"}}], "pods": [item]}).encode("utf-16"),
    "recording": lambda item: (json.dumps({"event": "Update", "resource": item}) + "\n") * 2,
}


@pytest.mark.parametrize("prefix", [PREFIX, "scheduler-simulator/"])
@pytest.mark.parametrize("form", FORMS)
def test_every_attempt_in_the_history(form, prefix):
    first, second, third = read(FORMS[form](pod(REFUSED, REFUSED, PLACED, prefix=prefix)))
    message = "0/2 nodes are available: 2 Insufficient cpu, 2 Insufficient memory."
    assert essence(first) == essence(second) == ("a/p", "unschedulable", None, message, 2, 0, {})
    assert essence(third) == ("a/p", "scheduled", "n2", None, 3, 2, SCORES)
    assert third.nodes.verdicts()["n3"].reasons == ("Insufficient cpu", "Insufficient memory")
    assert (third.cycle.attempt, third.cycle.at, third.cycle.timings) == (3, 1777593600, None)


def test_early_releases_name_the_node_only_in_the_spec():
    results = {key: value for key, value in PLACED.items() if key != "selected-node"}
    metadata = {"name": "p", "annotations": annotations(results, "scheduler-simulator/")}
    records = read(json.dumps({"metadata": metadata, "spec": {"nodeName": "n2"}}))
    assert outcomes(records) == [("default/p", "scheduled", "n2")]


def test_preemption():
    [record] = read(
        json.dumps(pod(REFUSED | {"postfilter-result": {"n2": {"DefaultPreemption": "preemption victim"}}}))
    )
    assert (record.cycle.outcome, record.cycle.preemption.node) == ("preempting", "n2")


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"prebind-result": {"VolumeBinding": "timed out"}, "bind-result": {}}, "error"),
        ({"permit-result": {"Gang": "wait"}, "bind-result": {}}, "incomplete"),
        ({"selected-node": ""}, "incomplete"),
    ],
)
def test_a_pod_that_was_scored_but_not_bound(changes, outcome):
    assert outcomes(read(json.dumps(pod(PLACED | changes)))) == [("a/p", outcome, None)]


def test_a_damaged_annotation_is_named():
    with pytest.raises(InputError, match=r"scheduler\.log: Pod 'p': the annotation finalscore-result is damaged"):
        read(json.dumps(pod(PLACED | {"finalscore-result": {"n1": {"Mine": "high"}}})))


def test_an_export_on_one_very_long_line():
    export = {"nodes": [{"metadata": {"name": "n1", "labels": {"a": "x" * 5_000_000}}}], "pods": [pod(PLACED)]}
    assert outcomes(read(json.dumps(export))) == [("a/p", "scheduled", "n2")]

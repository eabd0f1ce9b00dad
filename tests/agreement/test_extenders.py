"""The same extenders are called by the real kube-scheduler and by us."""

import json
import subprocess

import pytest

from tests.agreement import comparison, recorder
from tests.agreement.case import Scenario
from tests.support.extender import ExtenderServer, names_in, passing, status
from tests.support.objects import REQUIRED, container, node, pod, resource, running
from tests.support.programs import program

GPU = "example.com/gpu"
IMAGE = "example.com/web:1.4"


def _number(name):
    return int(name.removeprefix("n"))


def _filter(request):
    names, wish = names_in(request), request["Pod"]["metadata"]["name"]
    if wish == "refused":
        return passing(
            request, [], failednodes={"n0": "no link"}, FailedAndUnresolvableNodes={"n0": "no card", "n3": "no card"}
        )
    if wish.startswith("dropped"):
        return passing(request, [])
    if wish == "needs-no-victim":
        return passing(request, [], FailedNodes={"n1": "busy"})
    if wish == "breaks":
        return {"Error": "out of order"}
    failed = {name: "no link" for name in names if _number(name) % 7 == 2}
    return passing(request, [name for name in names if _number(name) % 7 not in (2, 4)], FailedNodes=failed)


def _prioritize(request):
    """Out of range at both ends, with one node twice, one left out and one unknown."""
    first, _, *others = sorted(names_in(request))
    return [{"host": name, "SCORE": _number(name) * 5 % 17 - 3} for name in (first, first, *others, "n999")]


def _preempt(request):
    """Leaves only the node that kube-scheduler would like least."""
    if request["Pod"]["metadata"]["name"] == "vetoed":
        return {}
    victims = request["NodeNameToMetaVictims"] or request["NodeNameToVictims"]
    uids = [{"UID": victim.get("UID") or victim["metadata"]["uid"]} for victim in victims["n3"]["Pods"]]
    return {"NodeNameToMetaVictims": {"n3": {"Pods": uids}}}


def _cluster(node_count):
    nodes = [
        node(f"n{number}", cpu="4", labels={"topology.kubernetes.io/zone": f"z{number % 3}"})
        for number in range(node_count)
    ]
    for each in nodes[:3]:
        each["status"]["images"] = [{"names": [IMAGE], "sizeBytes": 900 * 2**20}]
    classes = [resource("PriorityClass", name, value=value) for name, value in (("middling", 10), ("urgent", 1000))]
    residents = [
        running(pod("low", labels={"app": "web"}, cpu="3"), on="n1"),
        running(pod("middling", cpu="3", memory="4Gi", priorityClassName="middling"), on="n3"),
    ]
    return [*classes, *nodes, *residents]


def _requiring(field, key, *values):
    term = {field: [{"key": key, "operator": "In", "values": list(values)}]}
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}


def _pods():
    spread = [
        {
            "maxSkew": 1,
            "topologyKey": key,
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": {"app": "web"}},
        }
        for key in ("kubernetes.io/hostname", "topology.kubernetes.io/zone")
    ]
    confined = _requiring("matchExpressions", "kubernetes.io/hostname", "n1", "n3")
    return [
        *(
            pod(f"web-{n}", labels={"app": "web"}, cpu="100m", memory="1Gi", topologySpreadConstraints=spread)
            for n in range(4)
        ),
        pod("gpu", containers=[container(cpu="100m", **{GPU: "1"})]),
        pod("refused", cpu="100m"),
        pod("dropped", cpu="100m"),
        pod("needs-no-victim", cpu="100m", priorityClassName="urgent", affinity=confined),
        pod("vetoed", cpu="3", priorityClassName="urgent", affinity=confined),
        pod("evicts", cpu="3", priorityClassName="urgent", affinity=confined),
        pod("breaks", cpu="100m"),
        pod("dropped-from-its-own-node", cpu="100m", affinity=_requiring("matchFields", "metadata.name", "n0")),
        *(
            pod(f"nominated-{name}", cpu="100m") | {"status": {"nominatedNodeName": name}}
            for name in ("n0", "n2", "n4")
        ),
        pod("last", cpu="100m"),
    ]


@pytest.mark.parametrize(("names_only", "node_count"), [(False, 8), (True, 130)])
def test_totals_messages_and_victims_agree(names_only, node_count, tmp_path):
    with (
        ExtenderServer(filter=_filter, prioritize=_prioritize, preempt=_preempt) as main,
        ExtenderServer(filter=status(500), prioritize=status(503)) as broken,
        ExtenderServer(prioritize=lambda request: [{"Host": names_in(request)[-1], "Score": 9}]) as gpus,
    ):
        extenders = [
            broken.section(ignorable=True),
            main.section(weight=3, nodeCacheCapable=names_only),
            gpus.section(weight=2, managedResources=[{"name": GPU, "ignoredByScheduler": True}]),
        ]
        case = recorder.record(Scenario(_cluster(node_count), _pods(), {"extenders": extenders}))
        their_calls, main.calls = main.calls, []
        replay = subprocess.run([program("schedscope"), *case.unpack(tmp_path)], capture_output=True, check=True)

    cycles = [json.loads(line) for line in replay.stdout.splitlines()]
    for theirs, ours in zip(case.expected, cycles, strict=True):
        for scores in ours["scores"].values():  # kube-scheduler logs extenders only in the totals
            for name in (main.name, gpus.name):
                scores.pop(name, None)
        if ours["outcome"] == "error":
            ours["message"] = ours["message"].removeprefix(f"The {main.name} failed: ")
        assert comparison.difference(theirs, ours) is None, theirs["pod"]
    assert sum("totals" in theirs for theirs in case.expected) == 8
    assert case.expected[9]["victims"] == ["default/middling"]

    for verb in main.verbs:
        theirs, ours = (
            next(request for called, request in calls if called == verb) for calls in (their_calls, main.calls)
        )
        assert {key: value is None for key, value in ours.items()} == {
            key: value is None for key, value in theirs.items()
        }
        assert ours["Pod"].keys() == theirs["Pod"].keys()
        assert verb == "preempt" or names_in(ours) == names_in(theirs)

"""What the comparison with the real kube-scheduler, in tests/agreement, leaves out."""

import time

import pytest

from scoring import NO_CALLS, Access, CallError, InputError, Options, Scheduler
from scoring.explain import explain
from scoring.record import block, jsonl
from tests.scoring.engine import column, without_times
from tests.support.extender import ExtenderServer, names_in, passing, rejecting, scoring, status
from tests.support.objects import configuration, inputs, node, pod, running, typed

NODES = [node("a"), node("b"), node("c")]


def start(server, *items, release="1.34", seed=0, access=None, **fields):
    given = inputs(*items, configuration=configuration(extenders=[server.section(**fields)]))
    return Scheduler.start(given, Options(release, seed), access=access or Access([server.url]))


def first(*arguments, **fields):
    return jsonl.as_dict(next(start(*arguments, **fields).cycles()))


@pytest.mark.parametrize(
    ("release", "names_only", "fit"), [("1.32", False, 37), ("1.33", False, 87), ("1.33", True, 37)]
)
def test_from_1_33_nodes_that_are_sent_back_lose_their_pods(release, names_only, fit):
    # With the running pod 3 / 8 of each resource is left, and without it 7 / 8.
    pods = running(pod("old", cpu="4", memory="16Gi"), on="a"), pod("p", cpu="1", memory="4Gi")
    with ExtenderServer(filter=rejecting()) as server:
        cycle = first(server, *NODES, *pods, release=release, nodeCacheCapable=names_only)
    assert column(cycle, "NodeResourcesFit")["a"] == fit


def test_nodes_that_come_back_changed_make_the_cycle_incomplete():
    with ExtenderServer(
        filter=lambda _: {"Nodes": {"Items": [{"metadata": {"name": name}} for name in "ab"]}}
    ) as server:
        assert first(server, *NODES, pod("p"))["outcome"] == "incomplete"


def test_in_1_35_an_extender_makes_ties_random_again():
    with ExtenderServer(prioritize=scoring(a=1, b=1, c=1)) as server:
        assert {first(server, *NODES, pod("p"), release="1.35", seed=seed)["node"] for seed in range(20)} == {*"abc"}


@pytest.mark.parametrize(("refused", "asked"), [({}, [["b"]]), ({"b": "no"}, [["b"], ["a", "b", "c"]])])
def test_a_nominated_node_is_offered_alone_first(refused, asked):
    with ExtenderServer(filter=rejecting(**refused)) as server:
        cycle = first(server, *NODES, pod("p") | {"status": {"nominatedNodeName": "b"}})
    assert [names_in(request) for _, request in server.calls] == asked
    assert (cycle["node"] == "b") == (not refused)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (status(500), "status 500"),
        (lambda _: {"NodeNames": ["z"]}, 'it passed the node "z"'),
        (lambda _: {"NodeNames": 7}, "nodenames: Expected `array | null`"),
        (lambda _: lambda handler: handler.answer(200, b"private body"), "the reply can't be read"),
        (lambda _: lambda handler: handler.answer(200, b'{"x":' + b"[" * 10**6), "the reply can't be read"),
        (lambda _: {"Error": "a\0b"}, "a b"),
    ],
)
def test_a_bad_reply_fails_the_cycle_unless_the_extender_is_ignorable(reply, cause):
    with ExtenderServer(filter=reply) as server:
        failed, ignored = (
            first(server, *NODES, pod("p"), nodeCacheCapable=True, ignorable=flag) for flag in (False, True)
        )
    assert (failed["outcome"], ignored["outcome"]) == ("error", "scheduled")
    for text in (failed["message"], *ignored["notes"]):
        assert server.name in text
        assert cause in text
        assert "private" not in text


def test_a_pod_that_an_extender_refused_is_tried_again_after_any_event():
    def refuse_first(request):
        return passing(request, [] if len(server.calls) == 1 else ["a"])

    with ExtenderServer(filter=refuse_first) as server:
        cycles = [(cycle.pod, cycle.node) for cycle, _ in start(server, node("a"), pod("p"), pod("q")).cycles()]
    assert cycles == [("default/p", None), ("default/q", "a"), ("default/p", "a")]


def test_the_time_of_a_preempt_call_is_the_extenders():
    def preempt(request):
        time.sleep(0.3)
        return {"NodeNameToMetaVictims": request["NodeNameToMetaVictims"]}

    with ExtenderServer(preempt=preempt) as server:
        pods = running(pod("old", cpu="8"), on="a"), pod("p", cpu="8", priority=1)
        cycle = first(server, node("a"), *pods, nodeCacheCapable=True)
    durations = cycle["durations_ns"]["plugins"]["PostFilter"]
    assert cycle["victims"] == ["default/old"]
    assert durations[server.name] >= 300e6
    assert sum(durations.values()) == cycle["durations_ns"]["points"]["PostFilter"]


def test_a_stored_cycle_is_run_again_and_explained_without_a_call():
    with ExtenderServer(filter=rejecting(c="no link"), prioritize=scoring(a=-2, b=400)) as server:
        scheduler = start(server, *NODES, pod("p"), weight=3)
        checkpoint, live = scheduler.checkpoint(), next(scheduler.cycles())
        stored = block.decode(block.encode(live), live.nodes.roster)
        before = Scheduler.restore(checkpoint, access=Access([server.url]))
        again = before.evaluate(before.cluster.pods["default/p"], outside=stored.cycle.outside)
        explanation = repr(explain(stored, before, node="c"))
    assert len(server.calls) == 2
    assert without_times(again.record) == without_times(stored)
    assert column(jsonl.as_dict(stored), server.name) == {"a": -60, "b": 12000}
    assert "400 out of 10" in explanation
    assert "no link" in explanation


def test_a_what_if_skips_the_extender_and_says_so():
    with ExtenderServer(filter=rejecting(a="no", b="no", c="no")) as server:
        cycle = first(server, *NODES, pod("p"), access=NO_CALLS)
    assert (server.calls, cycle["outcome"]) == ([], "scheduled")
    assert "was not called" in cycle["notes"][0]


def test_no_cycle_binds_but_a_caller_can():
    with ExtenderServer(bind=lambda request: {"error": "taken" if request["Node"] == "b" else ""}) as server:
        scheduler = start(server, *NODES, pod("p"))
        list(scheduler.cycles())
        bound = typed(pod("p"))
        bound.metadata.uid = "7"
        binder = scheduler.profiles["default-scheduler"].binder(bound)
        binder.bind(scheduler.access, bound, "a")
        assert server.calls == [("bind", {"PodName": "p", "PodNamespace": "default", "PodUID": "7", "Node": "a"})]
        with pytest.raises(CallError, match="taken"):
            binder.bind(scheduler.access, bound, "b")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"weight": 0}, r"extenders\[0\].weight: must be positive"),
        ({"httpTimeout": "5"}, r"extenders\[0\].httpTimeout: must be a duration"),
        ({"urlPrefix": "gpu-topology:8888"}, r"extenders\[0\].urlPrefix: must make an address"),
        ({"managedResources": [{"name": "cpu"}]}, "cpu is not an extended resource"),
        ({"managedResources": [{"name": "a.io/b"}] * 2}, "a.io/b is listed twice"),
        ({"filterverb": "filter"}, "filterverb: there is no such field"),
    ],
)
def test_a_wrong_field_is_named(fields, message):
    with ExtenderServer(prioritize=scoring()) as server, pytest.raises(InputError, match=message):
        start(server, **fields)


def test_columns_are_named_after_the_service():
    prefixes = [
        "http://gpu-topology.example:88/x",
        "http://two.example/a",
        "http://two.example/b",
        "http://two.example/b",
    ]
    given = inputs(configuration=configuration(extenders=[{"urlPrefix": prefix} for prefix in prefixes]))
    extenders = Scheduler.start(given, access=NO_CALLS).profiles["default-scheduler"].extenders
    assert [extender.name.removeprefix("extender ") for extender in extenders] == [
        "gpu-topology",
        "two.example/a",
        "two.example/b",
        "two.example/b #4",
    ]

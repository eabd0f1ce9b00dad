"""Nodes are 96 CPUs and 512 GiB. A 16/32 pod is estimated at 13.6 CPUs and 22.4 GiB."""

import pytest

from scoring import InputError
from tests.scoring import engine
from tests.scoring.plugins.koordinator.objects import (
    NODE,
    NOW,
    SCHEDULING,
    annotated,
    enabling,
    metric,
    node,
    placed,
    pod,
    size,
)
from tests.support.objects import owned_by, resource, timestamp, typed

NAME = "LoadAwareScheduling"
BIG = size(16, 32)
WEB = pod("web", BIG, BIG)
RESIDENT = pod("resident", BIG, BIG)
BATCH = {"kubernetes.io/batch-cpu": "16000", "kubernetes.io/batch-memory": "32Gi"}
ON_P95 = {"aggregated": {"scoreAggregationType": "p95", "scoreAggregatedDuration": "5m"}}


def p95(**by_duration):
    usages = [{"duration": key[1:], "usage": {"p95": {"resources": size(*used)}}} for key, used in by_duration.items()]
    return {"aggregatedNodeUsages": usages}


def cycle(*items, only=("filter", "score"), on=None, **args):
    """Node `b` sets the time and makes for a ranking. Requests don't count, so that only this plugin can refuse."""
    plugins = {point: {"enabled": [{"name": NAME}]} for point in only}
    plugins["multiPoint"] = {"disabled": [{"name": "NodeResourcesFit"}]}
    config = engine.profile(plugins=plugins, pluginConfig=[{"name": NAME, "args": args}])
    return engine.first(on or node("a"), node("b"), metric("b"), *items, config=config)


SCORES = {
    "idle node": ([WEB, metric("a")], {}, 90),  # (85 + 95) // 2
    "the limit counts when larger": ([pod("web", size(8, 16), BIG), metric("a")], {}, 90),
    "no NodeMetric": ([WEB], {}, 0),
    "NodeMetric 180 s old": ([WEB, metric("a", age=180)], {}, 0),
    "NodeMetric 179 s old": ([WEB, metric("a", age=179)], {}, 90),
    "empty NodeMetric": ([WEB, resource("NodeMetric", "a", status={"updateTime": timestamp(NOW)})], {}, 0),
    "in use": ([WEB, metric("a", (32, 10))], {}, 72),  # (52 + 93) // 2
    "on p95": ([WEB, metric("a", **p95(_5m0s=(32, 10), _10m0s=(90, 90)))], ON_P95, 72),
    "the longest p95": (
        [WEB, metric("a", **p95(_5m=(1, 1), _1h=(32, 10)))],
        {"aggregated": {"scoreAggregationType": "p95"}},
        72,
    ),
    "p95 absent": ([WEB, placed(RESIDENT, "a"), metric("a", pods={"resident": (1, 1)})], ON_P95, 81),  # (71 + 91) // 2
    "an unreported pod": ([WEB, placed(RESIDENT, "a"), metric("a", (32, 10))], {}, 63),  # (38 + 89) // 2
    "a settled pod": ([WEB, placed(RESIDENT, "a", 60), metric("a", (32, 10), pods={"resident": (1, 1)})], {}, 72),
    # 32 + 12.6 + 13.6 CPUs and 10 + 21.4 + 22.4 GiB: (39 + 89) // 2
    "a new pod": ([WEB, placed(RESIDENT, "a", 59), metric("a", (32, 10), pods={"resident": (1, 1)})], {}, 64),
    "a pod in its window": (
        [WEB, placed(RESIDENT, "a", 599), metric("a", (32, 10), pods={"resident": (1, 1)})],
        {"estimatedSecondsAfterPodScheduled": 600},
        64,
    ),
    "batch pod": ([pod("web", BATCH, BATCH, priority=5000), metric("a")], {}, 90),
    "mid pod without mid resources": ([pod("web", BIG, priority=7000), metric("a")], {}, 100),
    "free pod": ([pod("web", BIG, labels={"koordinator.sh/priority-class": "koord-free"}), metric("a")], {}, 100),
    "prod usage": (  # no CPU left, and 100 + 22.4 GiB leave 76%
        [
            pod("web", size(16000, 32), size(16000, 32), priority=9999),
            placed(RESIDENT, "a", 0),
            metric("a", pods={"resident": (30, 100)}),
        ],
        {"scoreAccordingProdUsage": True},
        38,
    ),
    "dominant weight alone": ([WEB, metric("a")], {"dominantResourceWeight": 10}, 85),
    "dominant weight among others": (  # (85 + 95 + 10 × 85) // 12
        [WEB, metric("a")],
        {"dominantResourceWeight": 10, "resourceWeights": {"cpu": 1, "memory": 1}},
        85,
    ),
    "pod without resources": ([pod("web"), metric("a")], {}, 99),
}


@pytest.mark.parametrize(("items", "args", "expected"), SCORES.values(), ids=SCORES)
def test_score(items, args, expected):
    assert engine.column(cycle(*items, only=["score"], **args), NAME)["a"] == expected


def test_window_after_initialization():
    resident = placed(RESIDENT, "a")
    started = {"type": "Initialized", "status": "True", "lastTransitionTime": timestamp(NOW - 100)}
    resident["status"]["conditions"].append(started)
    items = WEB, resident, metric("a", (32, 10), pods={"resident": (1, 1)})
    assert engine.column(cycle(*items, estimatedSecondsAfterInitialized=101), NAME)["a"] == 64
    assert engine.column(cycle(*items, estimatedSecondsAfterInitialized=100), NAME)["a"] == 72


def test_raw_allocatable_replaces_the_amplified_one():
    amplified = annotated(node("a", 192), f"{NODE}raw-allocatable", {"cpu": "96"})
    assert engine.column(cycle(WEB, metric("a"), on=amplified), NAME)["a"] == 90


CPU, EXPIRED = "node(s) cpu usage exceed threshold", "node(s) nodeMetric expired"
FILTERS = {
    "65.4% rounds down": ([WEB, metric("a", (49.2, 0))], {}, None),
    "65.5% rounds up": ([WEB, metric("a", (49.3, 0))], {}, CPU),
    "only the first resource": ([WEB, metric("a", (90, 500))], {}, CPU),
    "memory": ([WEB, metric("a", (0, 500))], {}, "node(s) memory usage exceed threshold"),
    "DaemonSet pod": ([owned_by(WEB, "DaemonSet", "agent"), metric("a", (90, 0))], {}, None),
    "no NodeMetric": ([WEB], {}, None),
    "expired": ([WEB, metric("a", age=180)], {}, EXPIRED),
    "never updated": ([WEB, resource("NodeMetric", "a")], {}, EXPIRED),
    "expired but allowed": ([WEB, metric("a", (90, 0), age=180)], {"enableScheduleWhenNodeMetricsExpired": True}, None),
    "expiry not checked": ([WEB, metric("a", (90, 0), age=180)], {"filterExpiredNodeMetrics": False}, CPU),
    "no thresholds": ([WEB, metric("a", age=180)], {"usageThresholds": {"cpu": 0}}, None),
    "aggregated": (
        [WEB, metric("a", **p95(_5m=(60, 0)))],
        {"aggregated": {"usageThresholds": {"cpu": 60}, "usageAggregationType": "p95"}},
        "node(s) cpu aggregated usage exceed threshold",
    ),
    "prod thresholds see only prod pods": ([WEB, metric("a", (90, 0))], {"prodUsageThresholds": {"cpu": 50}}, None),
    "prod thresholds with the system": (
        [WEB, metric("a", systemUsage={"resources": size(40, 0)})],
        {"prodUsageThresholds": {"cpu": 50}, "prodUsageIncludeSys": True},
        CPU,
    ),
}


@pytest.mark.parametrize(("items", "args", "reason"), FILTERS.values(), ids=FILTERS)
def test_filter(items, args, reason):
    assert engine.reasons(cycle(*items, **args)) == ({"a": [reason]} if reason else {})


def test_a_node_sets_its_own_thresholds():
    strict = annotated(node("a"), f"{SCHEDULING}usage-thresholds", {"usageThresholds": {"cpu": 10}})
    assert engine.reasons(cycle(WEB, metric("a"), on=strict)) == {"a": [CPU]}


def test_placed_pods_add_up_until_the_threshold():
    pods = [pod(f"web-{index}", BIG) for index in range(5)]  # 4 × 13.6 is 57%, and 5 × 13.6 is 71%
    cycles = engine.run(node("a"), metric("a"), *pods, config=enabling(NAME))
    assert [each["node"] for each in cycles] == ["a", "a", "a", "a", None]


def test_simulated_time_expires_nothing():
    pods = [pod(f"web-{index}") for index in range(105)]  # a cycle counts as 10 ms
    cycles = engine.run(node("a"), metric("a"), *pods, config=enabling(NAME, nodeMetricExpirationSeconds=1))
    assert {each["node"] for each in cycles} == {"a"}


def test_a_fresh_report_wakes_a_pod_that_an_expired_one_refused():
    scheduler = engine.start(node("a"), metric("a"), config=enabling(NAME), mode="continuous")
    scheduler.advance(scheduler.state.clock + 180)
    scheduler.put(typed(WEB))
    assert [record.cycle.node for record in scheduler.cycles()] == [None]
    scheduler.put(typed(metric("a", age=-180)))
    assert [record.cycle.node for record in scheduler.cycles()] == ["a"]


def test_an_input_without_any_metric_is_incomplete():
    found = engine.first(node("a"), WEB, config=enabling(NAME), kinds=["Node", "Pod"])
    assert (found["outcome"], found["node"]) == ("incomplete", None)
    assert "kubectl get nodemetrics" in found["missing"][0]


@pytest.mark.parametrize(
    ("args", "field"),
    [
        ({"usageThresholds": {"cpu": 101}}, "usageThresholds"),
        ({"aggregated": {"scoreAggregatedDuration": "5 minutes"}}, "aggregated.scoreAggregatedDuration"),
    ],
)
def test_bad_arguments_are_named(args, field):
    with pytest.raises(InputError, match=field):
        engine.start(config=enabling(NAME, **args))

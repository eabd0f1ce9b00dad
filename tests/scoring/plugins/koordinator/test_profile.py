from pathlib import Path

import pytest
from click.testing import CliRunner

from dashboard.cli.schedule import command
from scoring import InputError
from tests.scoring import engine
from tests.scoring.plugins.koordinator.objects import metric, node, pod, size

EXAMPLE = Path(__file__).parents[4] / "examples" / "koordinator"
CLUSTER = [node("a"), node("b"), metric("a", (90, 0)), metric("b")]
KOORD = {"schedulerName": "koord-scheduler"}


def test_the_example_prints_the_table_of_ten_plugins():
    result = CliRunner().invoke(command, [str(EXAMPLE), "-s", "100", "--output", "markdown"])
    assert result.exit_code == 0, result.output
    rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines() if line.startswith("|")]
    heading = next(row for row in rows if row[:4] == ["#", "Pod", "Node", "Score"])
    best = dict(zip(heading, rows[rows.index(heading) + 2], strict=True))
    assert best["Node"] == "node-2"
    assert [(plugin, int(best[plugin])) for plugin in heading[4:]] == [
        ("ImageLocality", 0),
        ("InterPodAffinity", 0),
        ("LoadAwareScheduling", 72),  # 1 + 1.7 of 8 CPUs leave 66%, and 4 + 2.8 of 32 GiB 78%
        ("NodeAffinity", 200),
        ("NodeNUMAResource", 81),  # (75 + 87) // 2
        ("NodeResourcesBalancedAllocation", 93),
        ("NodeResourcesFit", 81),
        ("PodTopologySpread", 200),
        ("Reservation", 500000),
        ("TaintToleration", 0),
    ]


def test_each_pod_gets_its_own_scheduler_without_any_option():
    plain, ours = engine.run(*CLUSTER, pod("plain", size(1, 1)), pod("ours", size(1, 1), **KOORD))
    assert (plain["profile"], ours["profile"], ours["node"]) == ("default-scheduler", "koord-scheduler", "b")
    assert "LoadAwareScheduling" not in plain["scores"]["a"]
    assert ours["rejected"] == {}  # the manifest turns the thresholds off


def test_the_profile_can_be_tried_on_other_pods():
    cycle = engine.first(node("a"), pod(), scheduler_aliases={"default-scheduler": "koord-scheduler"})
    assert cycle["profile"] == "koord-scheduler"


def test_other_clusters_have_no_such_profile():
    assert list(engine.start(node("a"), pod()).profiles) == ["default-scheduler"]


def enabled(*names, replacing=False):
    return {"enabled": [{"name": name} for name in names], "disabled": [{"name": "*"}] * replacing}


def test_a_configuration_with_all_of_koordinators_plugins_runs():
    plugins = {
        "preEnqueue": enabled("Coscheduling"),
        "queueSort": enabled("Coscheduling", replacing=True),
        "preFilter": enabled("SchedulingHint", "Reservation", "NodeNUMAResource", "DeviceShare", "ElasticQuota"),
        "filter": enabled("LoadAwareScheduling", "NodeNUMAResource", "DeviceShare", "Reservation"),
        "postFilter": enabled("Reservation", "Coscheduling", "ElasticQuota", "DefaultPreemption", replacing=True),
        "preScore": enabled("Reservation", "Coscheduling"),
        "score": enabled("LoadAwareScheduling", "NodeNUMAResource", "DeviceShare", "Reservation", "Coscheduling"),
        "reserve": enabled("LoadAwareScheduling", "NodeNUMAResource", "DeviceShare", "Coscheduling", "ElasticQuota"),
        "preBind": enabled("NodeNUMAResource", "DeviceShare", "Reservation", "DefaultPreBind"),
        "bind": enabled("Reservation", "DefaultBinder", replacing=True),
    }
    config = engine.profile(**KOORD, plugins=plugins, pluginConfig=[{"name": "ElasticQuota", "args": {"any": 1}}])
    pods = pod("web", size(1, 1), **KOORD), pod("huge", size(999, 1), **KOORD)
    web, huge = engine.run(*CLUSTER, node("c"), *pods, config=config)
    assert engine.reasons(web) == {"a": ["node(s) cpu usage exceed threshold"]}
    assert engine.column(web, "DeviceShare") == {"b": 0, "c": 0}
    assert huge["outcome"] == "unschedulable"


NEEDS = {
    "Coscheduling": pod(labels={"pod-group.scheduling.sigs.k8s.io": "training"}, **KOORD),
    "DeviceShare": pod(requests={"koordinator.sh/gpu-core": "50"}, **KOORD),
    "ElasticQuota": pod(labels={"quota.scheduling.koordinator.sh/name": "team"}, **KOORD),
}


@pytest.mark.parametrize(("plugin", "needy"), NEEDS.items(), ids=NEEDS)
def test_a_pod_that_needs_another_plugin_is_incomplete(plugin, needy):
    cycle = engine.first(*CLUSTER, needy)
    assert (cycle["outcome"], cycle["node"]) == ("incomplete", None)
    assert plugin in cycle["missing"][0]


def test_another_schedulers_coscheduling_is_still_refused():
    with pytest.raises(InputError, match="no plugin Coscheduling"):
        engine.start(config=engine.profile(plugins={"multiPoint": enabled("Coscheduling")}))

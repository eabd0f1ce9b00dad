"""Logs that the real kube-scheduler wrote.

Those in `releases/` are of one scenario. Nodes n1 and n2 have 4 CPUs and n3 has 2. Pods a and b ask for 3, c for 0.1
and big for 64. Then vip asks for 3.5, at a priority that lets it evict a or b.
"""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.scoring.logs.helpers import SAMPLES, findings, read, sample, scores, unzipped
from tests.support import objects
from tests.support.processes import wait_for

RELEASES = Path(__file__).parent / "releases"


def logged_totals(text):
    totals = {}
    for line in text.splitlines():
        if "final score" in line:
            pod = re.search(r'default/(\w+)|"name":"(\w+)"', line)
            node, total = re.search(r'node"?[=:]"(\w+)".*score"?[=:](\d+)', line).groups()
            totals.setdefault(f"default/{pod[1] or pod[2]}", {})[node] = int(total)
    return totals


def totals_of(records):
    scored = [record for record in records if record.nodes.plugins]
    return {record.cycle.pod: {node: sum(row.values()) for node, row in scores(record).items()} for record in scored}


@pytest.mark.parametrize("name", ["scheduler-text", "scheduler-text-v10", "scheduler-json-v10"])
def test_samples_equal_the_expected_file(name):
    expected = [json.loads(line) for line in (SAMPLES / "scheduler-text.expected.jsonl").read_text().splitlines()]
    records = read(unzipped(SAMPLES / f"{name}.log.gz"))
    for record, wanted in zip(records, expected, strict=True):
        cycle = record.cycle
        assert (cycle.pod, cycle.node, cycle.message) == (wanted["pod"], wanted["node"], wanted.get("message"))
        assert (cycle.evaluated, cycle.feasible) == (8, wanted.get("feasible", 0))
        assert scores(record) == wanted.get("scores", {})
        assert (cycle.source, cycle.profile) == ("log", "default-scheduler")
    assert [record.cycle.number for record in records] == list(range(1, 11))


def test_times_are_the_schedulers_own():
    # new-2 is attempted at 20.946367, has its first score at 20.946574 and is bound at 20.948049.
    cycle = read(sample(), now=2e9)[2].cycle
    assert cycle.at == pytest.approx(datetime(2027, 1, 2, 9, 22, 20, 946367, UTC).timestamp(), abs=1e-6)
    assert (cycle.timings.total, cycle.timings.points) == (1_682_000, {"Filter and Score": 207_000})


def test_binding_is_timed_where_its_start_is_logged():
    # From 24.530036 to 24.532136.
    assert read(unzipped(SAMPLES / "scheduler-text-v10.log.gz"))[0].cycle.timings.points == {"Bind": 2_100_000}


@pytest.mark.parametrize("path", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def test_every_release_and_format(path):
    text = unzipped(path)
    records, found = read(text), findings(text)
    assert totals_of(records) == logged_totals(text) != {}
    last = {cycle.pod: (cycle.outcome, cycle.attempt > 1) for cycle, _ in records}
    first_time = dict.fromkeys(["default/a", "default/b", "default/c"], ("scheduled", False))
    assert last == first_time | {"default/big": ("unschedulable", True), "default/vip": ("scheduled", True)}
    assert found.release == path.name[:4]
    assert found.configuration["profiles"][0]["schedulerName"] == "default-scheduler"
    assert "clientConnection" not in found.configuration


@pytest.mark.parametrize("name", ["1.32-slow-extender", "1.34-text", "1.34-json"])
def test_victims_are_found_whether_logged_before_or_after_the_refusal(name):
    records = read(unzipped(RELEASES / f"{name}.log.gz"))
    preempting, placed = (cycle for cycle, _ in records if cycle.pod == "default/vip")
    residents = [cycle.pod for cycle, _ in records if cycle.node == placed.node and cycle is not placed]
    assert (preempting.outcome, preempting.preemption.node, preempting.notes) == ("preempting", placed.node, [])
    assert [victim.pod for victim in preempting.preemption.victims] == residents


def test_extenders_and_traces():
    records = read(unzipped(RELEASES / "1.32-slow-extender.log.gz"))
    [record] = [record for record in records if record.cycle.pod == "default/c"]
    # The extender gives node nK the score K. That is times its weight of 2, times 10.
    assert {node: row["Extenders"] for node, row in scores(record).items()} == {"n1": 20, "n2": 40, "n3": 60}
    assert record.cycle.timings.points == {"Filter": 151_000_000, "Score": 151_000_000}


def test_a_burst_of_pods_against_the_api_servers_view(control_plane):
    control_plane.load([objects.node(f"n{index}", cpu=str(4 + index)) for index in range(6)])
    control_plane.load([objects.pod(f"p{index}", cpu="500m") for index in range(40)])
    log = control_plane.start_scheduler(objects.configuration(), "-v=10", "--logging-format=json")
    wait_for(lambda: log.read_text().count("Successfully bound") == 40, "the bindings")
    records = read(log.read_bytes())
    placed = {objects.key_of(pod): pod["spec"]["nodeName"] for pod in control_plane.list("Pod")}
    assert {cycle.pod: cycle.node for cycle, _ in records} == placed
    assert totals_of(records) == logged_totals(log.read_text())

import pytest

from tests.agreement import comparison, recorder
from tests.agreement.case import COMMITTED, Case, Scenario
from tests.agreement.scenarios import FAMILIES
from tests.support.objects import node, pod, resource, running


@pytest.mark.parametrize("folder", sorted(COMMITTED.iterdir()), ids=lambda folder: folder.name)
def test_every_recorded_cycle_agrees(folder):
    assert comparison.disagreements(Case.load(folder)) == []


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_always_gives_the_same_scenario(family):
    assert FAMILIES[family](7) == FAMILIES[family](7)


def test_a_new_recording_holds_each_kind_of_outcome_and_agrees():
    cluster = [
        resource("PriorityClass", "urgent", value=1000),
        node("big", cpu="4"),
        node("small", cpu="2"),
        running(pod("old", cpu="2"), on="big"),
    ]
    pods = [
        pod("fits-both", cpu="0"),
        pod("fits-none", cpu="5"),
        pod("evicts", cpu="3", priorityClassName="urgent"),
    ]
    case = recorder.record(Scenario(cluster, pods))

    scored, refused, preempting = case.expected
    assert scored["totals"].keys() == {"big", "small"}
    assert refused["message"].startswith("0/2 nodes are available: 2 Insufficient cpu.")
    assert (preempting["nominated"], preempting["victims"]) == ("big", ["default/old"])
    assert comparison.disagreements(case) == []

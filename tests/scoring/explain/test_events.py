import pytest

from scoring import Scheduler
from scoring.explain import explain_pod
from scoring.readers import read_inputs
from tests.scoring.engine import start
from tests.support.objects import node, pod, timestamp, typed, write_list

SUBJECT = {"kind": "Pod", "namespace": "default", "name": "new"}
TOO_LARGE = pod("new", cpu="9")


def core(reason, source, message, second=0, **subject):
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"new.{second}", "namespace": "default"},
        "involvedObject": SUBJECT | subject,
        "reason": reason,
        "message": message,
        "source": {"component": source},
        "lastTimestamp": timestamp(second),
        "eventTime": None,
    }


def newer_form(reason, source, message):
    return {
        "apiVersion": "events.k8s.io/v1",
        "kind": "Event",
        "metadata": {"name": "new.x", "namespace": "default"},
        "regarding": SUBJECT,
        "reason": reason,
        "note": message,
        "reportingController": source,
        "eventTime": "2026-03-01T00:00:09.123456Z",
        "series": {"count": 4, "lastObservedTime": "2026-03-01T00:01:00.000000Z"},
    }


@pytest.fixture
def explained(tmp_path):
    def with_events(*events, subject=TOO_LARGE):
        path = write_list(tmp_path / "cluster.json", [node("a"), subject, *events])
        return explain_pod(Scheduler.start(read_inputs([str(path)])), "default/new")

    return with_events


def test_the_autoscalers_last_word_leads(explained):
    found = explained(
        core("NotTriggerScaleUp", "cluster-autoscaler", "pod didn't trigger scale-up: 1 in backoff", 1),
        core("TriggeredScaleUp", "cluster-autoscaler", "pod triggered scale-up: [{big 1->2 (max: 8)}]", 2),
        core("FailedScheduling", "default-scheduler", "0/1 nodes are available", 3),
    )
    assert found.sentence.startswith("The pod is waiting for a new node. No existing node fits. The pod is larger than")
    assert found.reasoning.startswith("cluster-autoscaler says “pod triggered scale-up: [{big 1->2 (max: 8)}]”.")
    assert [report.is_autoscaler for report in found.events] == [False, True, True]


def test_karpenters_refusal_is_not_mistaken_for_the_schedulers(explained):
    found = explained(newer_form("FailedScheduling", "karpenter", "Failed to schedule pod, no instance type"))
    assert found.sentence.startswith("No new node is coming.")
    assert found.reasoning.startswith("karpenter says “Failed to schedule pod")
    assert (found.events[0].count, found.events[0].at) == (4, 1772323260)


def test_other_events_are_left_out(explained):
    subject = TOO_LARGE | {"metadata": TOO_LARGE["metadata"] | {"uid": "now"}}
    found = explained(
        core("Unhealthy", "kubelet", "probe said hunter2", 1),
        core("TriggeredScaleUp", "cluster-autoscaler", "for another pod", 2, name="other"),
        core("TriggeredScaleUp", "cluster-autoscaler", "for an earlier pod of this name", 3, uid="before"),
        subject=subject,
    )
    assert found.events == []


def test_an_event_wakes_no_pod():
    scheduler = start(TOO_LARGE, mode="continuous")  # with no nodes, no plugin says what would help
    list(scheduler.cycles())
    event = typed(core("TriggeredScaleUp", "cluster-autoscaler", "pod triggered scale-up"))
    scheduler.put(event)
    scheduler.delete(event)
    assert scheduler.queue_depths()["unschedulable"] == 1

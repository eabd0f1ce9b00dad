"""Where a queue of pods ends up, under the real kube-scheduler and under ours.

An end state maps the name of each pod that still exists to its node, or to None.
"""

import re

from scoring import Options, Scheduler
from tests.support.objects import inputs, pod
from tests.support.processes import wait_for

_PARKED = re.compile(r'^scheduler_pending_pods\{queue="(?:unschedulable|gated)"\} (\d+)$', re.M)
# Otherwise a preemptor would look parked while its evictions were still to come.
_FLAGS = ("--feature-gates=SchedulerAsyncPreemption=false",)


def ours(stored, release, config=None, seed=0):
    scheduler = Scheduler.start(inputs(*stored, configuration=config), Options(kubernetes_version=release, seed=seed))
    list(scheduler.cycles())
    return {each.pod.metadata.name: each.node or None for each in scheduler.cluster.pods.values()}


def theirs(plane, config=None, flags=_FLAGS):
    """Run kube-scheduler on what the API server holds. Pods of equal priority join its queue in order of name."""
    plane.start_scheduler(config, *flags)
    try:
        return wait_for(lambda: _once_at_rest(plane), "kube-scheduler to come to rest")
    finally:
        plane.stop_scheduler()


def _once_at_rest(plane):
    """The end state, if kube-scheduler has seen all of it and has no pod left to try."""
    before = plane.list("Pod")
    state = {each["metadata"]["name"]: each["spec"].get("nodeName") for each in before}
    # Pod events arrive in order, so once this pod has been refused, every earlier event has had its effect.
    marker = plane.create(pod("marker", nodeSelector={"no": "where"}))
    wait_for(lambda: plane.get(marker)["status"].get("conditions"), "the marker's cycle", pause=0.01)
    parked = sum(map(int, _PARKED.findall(plane.scheduler_metrics())))
    plane.delete(marker)
    is_at_rest = parked == 1 + list(state.values()).count(None) and plane.list("Pod") == before
    return state if is_at_rest else None

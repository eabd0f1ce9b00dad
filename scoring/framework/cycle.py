"""One cycle from start to finish. It changes nothing: the scheduler acts on the result."""

import logging
import time
from dataclasses import dataclass

from scoring.framework import extending, filtering, ranking
from scoring.framework.attempt import Attempt
from scoring.objects.admission import PriorityClass, RuntimeClass
from scoring.objects.kinds import AnyObject
from scoring.record.cycle import Cycle, Record, Settings
from scoring.record.nodes import LEFT_OUT, NodeResults, storable

logger = logging.getLogger(__name__)

_DEVICE_CLAIMS = (
    "The pod has device claims (spec.resourceClaims), which schedscope doesn't model. "
    "To see what the real scheduler decided, import its log."
)


@dataclass(slots=True)
class Result:
    attempt: Attempt
    cycle: Cycle
    nodes: NodeResults
    next_start: int
    clears_nomination: bool = False

    @property
    def record(self) -> Record:
        return Record(self.cycle, self.nodes)

    def reserve(self, node: str) -> list[AnyObject]:
        """The objects that change when the pod takes this node."""
        attempt = self.attempt
        changed: list[AnyObject] = []
        for plugin in attempt.profile.plugins["Reserve"]:
            state = attempt.filter_states.get(plugin)
            if state is not None and node in attempt.nodes.index:
                changed += plugin.reserve(attempt, state, attempt.nodes.index[node])
        return changed


def run_cycle(attempt: Attempt, *, number: int, settings: Settings, start: int) -> Result:
    began = time.perf_counter_ns()
    cycle = Cycle(
        number=number,
        pod=attempt.pod.key,
        workload=attempt.pod.pod.workload,
        profile=attempt.profile.name,
        outcome="unschedulable",
        at=time.time(),
        timings=attempt.timings,
        settings=settings,
    )
    result = Result(attempt, cycle, NodeResults(attempt.nodes.names, attempt.nodes.nowhere), start)
    _check_knowable(attempt)
    try:
        _decide(result, start)
    except Exception as error:
        if attempt.running is None:
            raise
        logger.debug("Plugin %s failed on %s", attempt.running, cycle.pod, exc_info=True)
        cycle.outcome, cycle.node = "error", None
        cycle.message = storable(_blame(attempt, error))
    if attempt.missing:
        cycle.outcome, cycle.missing = "incomplete", attempt.missing
        cycle.node = cycle.message = cycle.preemption = None
        cycle.rejected_by = []
    cycle.outside, cycle.notes = attempt.outside, [*attempt.notes]
    attempt.timings.total = time.perf_counter_ns() - began
    return result


def _blame(attempt: Attempt, error: Exception) -> str:
    is_extender = any(extender.name == attempt.running for extender in attempt.profile.extenders)
    # The text of a KeyError is only the key.
    text = repr(error) if isinstance(error, KeyError) else str(error) or type(error).__name__
    return f"{'The' if is_extender else 'Plugin'} {attempt.running} failed: {text}"


def _check_knowable(attempt: Attempt) -> None:
    spec = attempt.spec
    if spec.resource_claims:
        attempt.lacks(_DEVICE_CLAIMS)
    # The API server fills a pod in from its classes. For a manifest we do, if the input has them.
    if spec.priority_class_name and spec.priority is None:
        attempt.can_tell(PriorityClass, f"PriorityClass {spec.priority_class_name}")
    runtime = spec.runtime_class_name
    if runtime and not attempt.pod.pod.metadata.uid and runtime not in attempt.cluster.all(RuntimeClass):
        attempt.can_tell(RuntimeClass, f"RuntimeClass {runtime}")


def _decide(result: Result, start: int) -> None:
    attempt, cycle, table = result.attempt, result.cycle, result.attempt.nodes
    if not table.size:
        cycle.message = "no nodes available to schedule pods"
        return
    filtered = filtering.find_feasible(attempt, start=start, percentage=cycle.settings.percentage_of_nodes_to_score)
    nodes = result.nodes = filtered.nodes
    result.next_start = (start + filtered.walked) % table.size
    cycle.evaluated, cycle.feasible = filtered.evaluated, len(nodes.feasible)
    if attempt.profile.extenders and not filtered.is_final:
        extending.filter_nodes(attempt, nodes, start % table.size)
        cycle.evaluated -= sum(int(each.nodes.sum()) for each in nodes.rejections if each.reason == LEFT_OUT)
        cycle.feasible = len(nodes.feasible)
    if not cycle.feasible:
        _refuse(result, filtered.refusal)
        return
    if cycle.feasible > 1:
        ranking.score_nodes(attempt, nodes)
        if attempt.profile.extenders:
            extending.score_nodes(attempt, nodes, start % table.size)
    cycle.outcome, cycle.node = "scheduled", table.names[ranking.pick(attempt, nodes, start % table.size)]


def _refuse(result: Result, refusal: str | None) -> None:
    """Run PostFilter, and word the failure as kube-scheduler does."""
    attempt, cycle = result.attempt, result.cycle
    failures = result.nodes.failures()
    cycle.rejected_by = list(dict.fromkeys(failure.plugin for failure in failures))
    remarks = []
    for plugin in attempt.timed("PostFilter", attempt.profile.plugins["PostFilter"]):
        answer = plugin.post_filter(attempt, failures)
        remarks.append(answer.message)
        result.clears_nomination |= answer.clears_nomination
        if answer.preemption:
            cycle.outcome, cycle.preemption = "preempting", answer.preemption
        if answer.preemption or answer.failed:
            remarks = [answer.message]
            break
    if attempt.narrowed and attempt.profile.extenders:  # a node with no recorded failure then counts as narrowed out
        unrecorded = next((each.reason for each in failures if each.plugin == attempt.narrowed.plugin), LEFT_OUT)
        failures = [each._replace(reason=unrecorded) if each.reason == LEFT_OUT else each for each in failures]
    count = attempt.nodes.size
    summary = filtering.unavailable(count, refusal) if refusal else filtering.summary(count, failures)
    cycle.message = f"{summary} {', '.join(filter(None, remarks))}".rstrip()

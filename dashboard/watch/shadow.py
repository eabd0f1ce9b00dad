"""Shadow mode: score each pod that the real scheduler binds or refuses, and write nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from dashboard.watch import agreement, caveats
from dashboard.watch.client import Client
from dashboard.watch.feed import SETTLE_SECONDS, Arrival, Feed
from dashboard.watch.follower import Follower
from dashboard.watch.order import DecisionOrder
from dashboard.watch.progress import Progress
from scoring import Record, Scheduler
from scoring.cluster.cluster import on_node
from scoring.objects.pod import Pod, PodStatus
from scoring.record.cycle import Observed

_BURST_SETTLE_SECONDS = 1  # long enough for a slow binding to arrive before those that overtook it are scored


@dataclass(slots=True)
class _Waiting:
    """A pod without a node."""

    bound_claims: frozenset[str]  # when it was first seen
    arrived: float | None = None  # if it was seen being created
    cycles: int = 0


class Shadow(Follower):
    def __init__(self, client: Client, scheduler: Scheduler, progress: Progress) -> None:
        super().__init__(client, scheduler, progress)
        self._waiting: dict[str, _Waiting] = {}
        self._order = DecisionOrder()
        for pod in scheduler.cluster.all(Pod).values():
            if not pod.spec.node_name:
                self._wait_of(pod)
            if awaits_a_node(pod, scheduler) and not _refusal(pod):
                self._order.add(pod)

    def step(self) -> Iterator[Record]:
        while self.progress.unexplained:
            yield self._explain_pending(self.scheduler.cluster.pods[self.progress.unexplained.pop()].pod)
        yield from self._catch_up()

    def summary(self) -> dict[str, object]:
        tally = self.progress.agreement
        return super().summary() | {"agreement": asdict(tally) | {"rate": tally.rate}}

    def _take(self, feed: Feed) -> list[Arrival]:
        if due := feed.take(_BURST_SETTLE_SECONDS if self._order.has_backlog else SETTLE_SECONDS):
            self._order.foresee([*due, *feed.held])
        return due

    def _ahead_of(self, pod: Pod, arrived: float) -> Iterator[Record]:
        if pod.key in self._waiting and self._has_profile(pod) and (pod.spec.node_name or _refusal(pod)):
            self._order.note_decision(arrived)
            for binding in list(self._order.overtaken_by(pod)):
                if record := self._pod_changed(*binding):
                    yield record

    def _pod_changed(self, pod: Pod, arrived: float) -> Record | None:
        before, record = self._known(pod), None
        if before and before.spec.node_name and not pod.spec.node_name:
            return None  # its binding was applied ahead of its turn
        is_in_gap = self.progress.open_gap is not None
        if before is None and not pod.spec.node_name:
            self._wait_of(pod).arrived = None if is_in_gap else arrived
            if awaits_a_node(pod, self.scheduler):
                self._order.add(pod, arrived)
        elif before and not before.spec.node_name and self._has_profile(pod):
            if pod.spec.node_name:
                created = None if is_in_gap else self._wait_of(pod).arrived
                waited = agreement.time_to_bind(pod, arrived - created if created else None)
                record = self._observe(pod, Observed(pod.spec.node_name, waited=waited), self._caveat(pod))
            elif (refusal := _refusal(pod)) and refusal != _refusal(before):
                observed = Observed(message=refusal, nominated=_new_nomination(pod, before))
                record = self._observe(pod, observed, self._caveat(pod))
        self._settle(pod)
        return record

    def _pods_listed(self, pods: list[Pod]) -> Iterator[Record]:
        gap = self.progress.begin_gap("The pods had to be listed again.", self.scheduler.number)
        gap.relisted = True
        newly_bound = {pod.key: pod for pod in pods if self._was_bound_unseen(pod)}
        newly_pending = [pod for pod in pods if self._is_news(pod)]
        with_cycles = {*newly_bound, *(pod.key for pod in newly_pending)}
        for pod in pods:
            if pod.key not in with_cycles:
                self._settle(pod)
        for pod in sorted(newly_bound.values(), key=lambda pod: (agreement.bound_at(pod) or 0, pod.metadata.created)):
            metadata = replace(pod.metadata, deletion_timestamp=None)
            self._put(self._known(pod) or replace(on_node(pod, ""), metadata=metadata, status=PodStatus()))
            observed = Observed(pod.spec.node_name, waited=agreement.time_to_bind(pod, None))
            record = self._observe(pod, observed, caveats.DURING_A_GAP)
            self._settle(pod)
            gap.approximate += 1
            yield record
        for pod in newly_pending:
            self._settle(pod)
            self._order.remove(pod)
            yield self._explain_pending(pod)

    def _forget(self, pod: Pod) -> None:
        self._order.remove(pod)
        self._waiting.pop(pod.key, None)

    def _settle(self, pod: Pod) -> None:
        self._put(pod)
        self.progress.note_creation(pod)
        if pod.spec.node_name or pod.finished:
            self._forget(pod)

    def _caveat(self, pod: Pod) -> str:
        if self._feed and self._feed.trouble:
            return caveats.DURING_A_GAP
        if pod.spec.node_name and caveats.has_late_volume(pod, self.scheduler.cluster, self._wait_of(pod).bound_claims):
            return caveats.LATE_VOLUME
        return caveats.PILED_UP if self._order.is_unknown_for(pod) else ""

    def _observe(self, pod: Pod, observed: Observed, caveat: str) -> Record:
        """`pod` is as the real scheduler left it. The cluster must still have it as it was before."""
        self._order.remove(pod)
        record = self._cycle(pod, observed)
        if observed.nominated and record.cycle.node:
            caveat = caveats.VICTIMS_GONE
        if caveat:
            observed.approximate = True
            record.cycle.notes = [*record.cycle.notes, caveat]
        agreement.compare(record, self.scheduler.state.require_profile(pod), pod)
        if observed.agreement:
            tally = self.progress.agreement
            setattr(tally, observed.agreement, getattr(tally, observed.agreement) + 1)
        return record

    def _explain_pending(self, pod: Pod) -> Record:
        record = self._cycle(pod, Observed(message=_refusal(pod)))
        record.cycle.notes = [*record.cycle.notes, caveats.ALREADY_PENDING]
        return record

    def _cycle(self, pod: Pod, observed: Observed) -> Record:
        record = self.scheduler.observe(pod.key, observed)
        waiting = self._wait_of(pod)
        record.cycle.attempt = waiting.cycles = waiting.cycles + 1
        return record

    def _wait_of(self, pod: Pod) -> _Waiting:
        if pod.key not in self._waiting:
            self._waiting[pod.key] = _Waiting(caveats.bound_claims(pod, self.scheduler.cluster))
        return self._waiting[pod.key]

    def _known(self, pod: Pod) -> Pod | None:
        return self.scheduler.cluster.all(Pod).get(pod.key)

    def _has_profile(self, pod: Pod) -> bool:
        return self.scheduler.state.profile_of(pod) is not None

    def _was_bound_unseen(self, pod: Pod) -> bool:
        owner = pod.metadata.controller
        if not pod.spec.node_name or not self._has_profile(pod) or (owner and owner.kind == "Node"):
            return False
        if before := self._known(pod):
            return not before.spec.node_name
        return not pod.finished or pod.metadata.created > self.progress.newest_pod  # finished pods are not kept

    def _is_news(self, pod: Pod) -> bool:
        """Whether a pod that waits for the scheduler is new to us, or has been refused anew."""
        if not awaits_a_node(pod, self.scheduler):
            return False
        before = self._known(pod)
        return before is None or _refusal(before) != _refusal(pod)


def awaits_a_node(pod: Pod, scheduler: Scheduler) -> bool:
    is_held = pod.spec.scheduling_gates or pod.metadata.deletion_timestamp or pod.finished
    return not pod.spec.node_name and not is_held and scheduler.state.profile_of(pod) is not None


def _new_nomination(pod: Pod, before: Pod) -> str | None:
    node = pod.status.nominated_node_name
    return node if node and node != before.status.nominated_node_name else None


def _refusal(pod: Pod) -> str | None:
    condition = pod.status.condition("PodScheduled")
    return condition.message if condition and condition.reason in ("Unschedulable", "SchedulerError") else None

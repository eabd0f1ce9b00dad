"""Counts cycles, each pod's attempts, and pods by their last outcome."""

from collections import Counter, OrderedDict

from scoring.record.cycle import Cycle, Outcome

_MOST_WAITING_PODS = 100_000  # a log doesn't say when a pod is deleted, so the longest silent are forgotten


class Tally:
    def __init__(self) -> None:
        self.cycles = 0
        self._pods: Counter[Outcome] = Counter()
        self._waiting: OrderedDict[str, tuple[int, Outcome]] = OrderedDict()  # each one's last attempt and outcome

    def count(self, cycle: Cycle) -> None:
        """Also gives the cycle its number and attempt."""
        attempts = 0
        if cycle.pod in self._waiting:
            attempts, outcome = self._waiting.pop(cycle.pod)
            self._pods[outcome] -= 1
        self.cycles += 1
        self._pods[cycle.outcome] += 1
        cycle.number, cycle.attempt = self.cycles, attempts + 1
        if not (cycle.node or (cycle.observed and cycle.observed.node)):
            self._waiting[cycle.pod] = cycle.attempt, cycle.outcome
            if len(self._waiting) > _MOST_WAITING_PODS:
                self._waiting.popitem(last=False)

    def summary(self) -> dict[str, int]:
        """With the keys of `Scheduler.summary`."""
        pods = self._pods
        return {
            "cycles": self.cycles,
            "scheduled": pods["scheduled"],
            "unschedulable": pods["unschedulable"] + pods["preempting"],
            "incomplete": pods["incomplete"],
            "errors": pods["error"],
        }

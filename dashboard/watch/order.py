"""The order in which the real scheduler decided, which in a burst is not the order in which its bindings land.

It binds in parallel, but takes pods of equal priority in their order of arrival. So if a pod that came earlier, and was
never refused, is bound a moment later, that pod was already counted on its node when this one was scored.
"""

from collections.abc import Iterable, Iterator

from dashboard.watch.feed import Arrival
from dashboard.watch.stream import Change
from scoring.objects.pod import Pod


class DecisionOrder:
    def __init__(self) -> None:
        self._untried: dict[str, Pod] = {}  # in order of arrival
        self._coming: dict[str, tuple[Pod, float]] = {}  # by uid: bindings that have arrived, and when

    @property
    def has_backlog(self) -> bool:
        return len(self._untried) > 1

    def add(self, pod: Pod) -> None:
        self._untried[pod.key] = pod

    def remove(self, pod: Pod) -> None:
        self._untried.pop(pod.key, None)

    def foresee(self, arrivals: Iterable[Arrival]) -> None:
        self._coming = {}
        for _, arrived, update in arrivals:
            if isinstance(update, Change) and isinstance(pod := update.item, Pod) and pod.spec.node_name:
                self._coming.setdefault(pod.metadata.uid or pod.key, (pod, arrived))

    def overtaken_by(self, pod: Pod) -> Iterator[tuple[Pod, float]]:
        """The bindings still to be applied that were decided before this pod's."""
        for earlier in self._untried.values() if pod.key in self._untried else ():
            if earlier.key == pod.key:
                return
            binding = self._coming.get(earlier.metadata.uid or earlier.key)
            if binding and _queue_of(earlier) == _queue_of(pod):
                yield binding


def _queue_of(pod: Pod) -> object:
    return pod.spec.scheduler_name, pod.spec.priority

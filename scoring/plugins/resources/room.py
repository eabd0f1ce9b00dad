"""What each node has left, as one cycle sees it."""

from scoring.arrays import Ints
from scoring.cluster.nodes import NodeTable
from scoring.cluster.trial import Trial
from scoring.cluster.usage import Room, Usage
from scoring.framework.attempt import Attempt


class _Bare:
    """Nodes as kube-scheduler scores them once an extender has sent them back."""

    def __init__(self, table: NodeTable) -> None:
        self._table = table

    def free(self, resource: str) -> Ints:
        return self._table.allocatable(resource).amounts

    def free_when_scoring(self, resource: str) -> Ints:
        return self.free(resource)


def usage_when_scoring(attempt: Attempt) -> Room:
    return _Bare(attempt.nodes) if attempt.bare_nodes else usage_in(attempt)


def usage_in(attempt: Attempt) -> Room:
    """Ask only once every PreFilter has run."""
    return attempt.room or attempt.cluster.view(Usage)


def extra_use(trial: Trial, resource: str) -> Ints:
    return trial.change(("requests", resource), lambda pod: pod.shape.requests.real.get(resource, 0), by="shape")

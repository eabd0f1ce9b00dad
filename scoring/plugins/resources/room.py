"""What each node has left, as one cycle sees it."""

from scoring.arrays import Ints
from scoring.cluster.nodes import NodeTable
from scoring.cluster.trial import Trial
from scoring.cluster.usage import Usage
from scoring.framework.attempt import Attempt


class Holds:
    """The filter state of a plugin that holds room back for this cycle. It takes the place of `Usage`."""

    def free(self, resource: str) -> Ints:
        raise NotImplementedError

    def free_when_scoring(self, resource: str) -> Ints:
        raise NotImplementedError


class _Bare(Holds):
    """Nodes as kube-scheduler scores them once an extender has sent them back."""

    def __init__(self, table: NodeTable) -> None:
        self._table = table

    def free(self, resource: str) -> Ints:
        return self._table.allocatable(resource).amounts

    def free_when_scoring(self, resource: str) -> Ints:
        return self.free(resource)


def usage_when_scoring(attempt: Attempt) -> Usage | Holds:
    return _Bare(attempt.nodes) if attempt.bare_nodes else usage_in(attempt)


def usage_in(attempt: Attempt) -> Usage | Holds:
    """Ask only once every PreFilter has run."""
    for state in attempt.filter_states.values():
        if state is not None and isinstance(state, Holds):
            return state
    return attempt.cluster.view(Usage)


def extra_use(trial: Trial, resource: str) -> Ints:
    return trial.change(("requests", resource), lambda pod, _: pod.shape.requests.real.get(resource, 0))

"""Where extenders come into a cycle, and what their failures do to it."""

import contextlib
from collections.abc import Callable, Iterator
from time import perf_counter_ns
from typing import TYPE_CHECKING

import numpy as np

from scoring.arrays import Indices
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import Point
from scoring.outside.endpoint import CallError
from scoring.record.nodes import NodeResults, Rejection

if TYPE_CHECKING:
    from scoring.extenders.extender import Candidates, Extender

SCORE_SCALE = 10  # an extender's 0 to 10 stands for a plugin's 0 to 100


def filter_nominated(attempt: Attempt, node: int) -> list[Rejection] | None:
    """The rejections of a nominated node, which is tried alone first. None if an extender failed."""
    try:
        return _filter(attempt, np.array([node]), "nominated")
    except CallError as error:
        attempt.note(f"The {attempt.running} failed on the nominated node: {error}")
        attempt.running = None
        return None


def filter_nodes(attempt: Attempt, results: NodeResults, start: int) -> None:
    """Take what the extenders reject out of `results.feasible`."""
    rejections = _filter(attempt, _in_walking_order(results.feasible, start), "filter")
    results.feasible = results.feasible[~attempt.rejected(rejections)[results.feasible]]
    results.rejections = [*results.rejections, *rejections]


def score_nodes(attempt: Attempt, results: NodeResults, start: int) -> None:
    """Add a column for each extender. A score is not clamped, and a call that fails is dropped."""
    sent_as = _in_walking_order(results.feasible, start)
    for extender in _interested(attempt, lambda extender: extender.args.prioritize_verb):
        with _calling(attempt, "Score", extender, ignoring_failure=True):
            if (raw := extender.call_prioritize(attempt, results.feasible, sent_as)) is not None:
                attempt.raw_scores[extender.name] = raw
                results.plugins = [*results.plugins, extender.name]
                results.weights = [*results.weights, extender.args.weight]
                results.scores = np.vstack([results.scores, raw * SCORE_SCALE])
    if results.scores.size and 0 <= results.scores.min() <= results.scores.max() <= np.iinfo(np.uint8).max:
        results.scores = results.scores.astype(np.uint8)


def randomize_ties(attempt: Attempt) -> bool:
    """kube-scheduler draws lots among the nodes that an extender scored. One with no prioritizeVerb scores all 0."""
    return any(
        extender.name in attempt.raw_scores or not extender.args.prioritize_verb
        for extender in _interested(attempt, lambda _: True)
    )


def trim_candidates(attempt: Attempt, candidates: "Candidates") -> "Candidates":
    """Raises CallError if an extender that can't be ignored fails."""
    for extender in _interested(attempt, lambda extender: extender.args.preempt_verb):
        if candidates:
            with _calling(attempt, "PostFilter", extender, ignoring_failure=extender.args.ignorable):
                candidates = extender.call_preempt(attempt, candidates)
    return candidates


def _filter(attempt: Attempt, nodes: Indices, occasion: str) -> list[Rejection]:
    rejections: list[Rejection] = []
    for extender in _interested(attempt, lambda extender: extender.args.filter_verb):
        if len(nodes):
            with _calling(attempt, "Filter", extender, ignoring_failure=extender.args.ignorable):
                rejections += extender.call_filter(attempt, nodes, occasion)
            nodes = nodes[~attempt.rejected(rejections)[nodes]]
    return rejections


def _interested(attempt: Attempt, has_verb: Callable[["Extender"], object]) -> list["Extender"]:
    return [each for each in attempt.profile.extenders if has_verb(each) and each.is_interested(attempt.pod.pod)]


@contextlib.contextmanager
def _calling(attempt: Attempt, point: Point, extender: "Extender", *, ignoring_failure: bool) -> Iterator[None]:
    """Charge the time to the extender, and not to a plugin that is calling it."""
    caller, attempt.running = attempt.running, extender.name
    began = perf_counter_ns()
    try:
        yield
    except CallError as error:
        if not ignoring_failure:
            raise
        attempt.note(f"The {extender.name} failed at {point}, and was ignored: {error}")
    finally:
        attempt.charge(point, extender.name, perf_counter_ns() - began, instead_of=caller)
    attempt.running = caller


def _in_walking_order(nodes: Indices, start: int) -> Indices:
    return np.roll(nodes, -int(nodes.searchsorted(start)))

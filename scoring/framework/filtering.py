"""From all nodes to the feasible ones: PreFilter, Filter and sampling."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from scoring.framework import sampling
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import AnyPlugin, Point, RefusalError
from scoring.record.nodes import NodeResults, Rejection


class Filtered(NamedTuple):
    nodes: NodeResults
    evaluated: int
    walked: int  # how far the rotating start moves on
    refusal: str | None = None  # a PreFilter's


def find_feasible(attempt: Attempt, *, start: int, percentage: int) -> Filtered:
    table = attempt.nodes
    try:
        _pre_filter(attempt)
    except RefusalError as refusal:
        rejection = Rejection(attempt.running or "", str(refusal), table.everywhere, unresolvable=True)
        return Filtered(NodeResults(table.names, table.everywhere, [rejection]), 0, 0, rejection.reason)

    rejections = attempt.rejections(attempt.trial() if attempt.nominees else None, timed=True)
    excluded = 0
    if narrowed := attempt.narrowed:
        remaining = [rejection._replace(nodes=rejection.nodes & ~narrowed.nodes) for rejection in rejections]
        rejections = [rejection for rejection in (narrowed, *remaining) if rejection.nodes.any()]
        excluded = int(np.count_nonzero(narrowed.nodes))
    passes = ~attempt.rejected(rejections)

    nominated = table.index.get(attempt.pod.pod.status.nominated_node_name)
    if nominated is not None and passes[nominated]:
        only = table.named([table.names[nominated]])
        return Filtered(NodeResults(table.names, only, rejections, only.nonzero()[0]), 1, 0)

    enough = sampling.quota(table.size - excluded, percentage) if attempt.profile.plugins["Score"] else 1
    visited, feasible = sampling.walk(passes, start % table.size, enough)
    if nominated is not None:
        visited[nominated] = True
    if narrowed:
        visited |= narrowed.nodes
    walked = int(np.count_nonzero(visited)) - excluded
    return Filtered(NodeResults(table.names, visited, rejections, feasible), walked, walked)


def summary(node_count: int, failures: Iterable[Rejection]) -> str:
    """`0/5 nodes are available: 2 Insufficient cpu, 3 node(s) were unschedulable.`, sorted as text."""
    counts: Counter[str] = Counter()
    for failure in failures:
        counts[failure.reason] += int(np.count_nonzero(failure.nodes))
    reasons = sorted(f"{count} {reason}" for reason, count in counts.items() if count)
    return unavailable(node_count, ", ".join(reasons))


def unavailable(node_count: int, why: str) -> str:
    return f"0/{node_count} nodes are available: {why}."


def require_optional(attempt: Attempt, plugin: AnyPlugin, point: Point) -> None:
    """For a plugin whose PreFilter or PreScore the profile has turned off."""
    if point not in plugin.optional_points:
        attempt.running = plugin.name
        raise RuntimeError(f"its {point} is disabled in profile {attempt.profile.name}, and it can't run without it")


def _pre_filter(attempt: Attempt) -> None:
    states: dict[AnyPlugin, Any] = attempt.filter_states
    for plugin in attempt.timed("PreFilter", attempt.profile.plugins["PreFilter"]):
        states[plugin] = plugin.pre_filter(attempt)
    for plugin in attempt.profile.plugins["Filter"]:
        if plugin not in states and "PreFilter" in plugin.points:
            require_optional(attempt, plugin, "PreFilter")
            narrowed = attempt.narrowed
            states[plugin] = plugin.pre_filter(attempt)
            attempt.narrowed = narrowed
        if states.get(plugin, True) is not None:
            attempt.filters.append(plugin)

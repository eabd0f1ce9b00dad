from collections.abc import Iterator

import numpy as np

from scoring.arrays import Indices, Ints, Mask
from scoring.cluster.nodes import NodeTable, tolerates
from scoring.cluster.trial import Trial
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import MAX_SCORE, Plugin, share_of_highest
from scoring.objects.affinity import Toleration
from scoring.objects.node import Node, Taint
from scoring.record.nodes import Rejection


class TaintToleration(Plugin[None, Ints]):
    """Rejects nodes with a hard taint that the pod doesn't tolerate, and prefers those with fewer soft ones."""

    points = ("Filter", "PreScore", "Score")

    def filter(self, attempt: Attempt, state: None, trial: Trial | None) -> Iterator[Rejection]:
        tolerations = attempt.spec.tolerations
        if self.release.hides_taint_names:
            yield self.reject(
                ~attempt.nodes.tolerated(tolerations), "node(s) had untolerated taint(s)", unresolvable=True
            )
            return
        for name, nodes in attempt.nodes.cached(_by_first_untolerated, tolerations).items():
            yield self.reject(nodes, f"node(s) had untolerated taint {name}", unresolvable=True)

    def pre_score(self, attempt: Attempt, nodes: Indices) -> Ints:
        return attempt.nodes.cached(NodeTable.untolerated, attempt.spec.tolerations, "PreferNoSchedule")

    def score(self, attempt: Attempt, state: Ints, nodes: Indices) -> Ints:
        return state.take(nodes)

    def normalize(self, state: Ints, raw: Ints) -> Ints:
        return MAX_SCORE - share_of_highest(raw)


def blocking_taints(node: Node, tolerations: tuple[Toleration, ...]) -> list[Taint]:
    hard = (taint for taint in node.spec.taints if taint.effect != "PreferNoSchedule")
    return [taint for taint in hard if not tolerates(tolerations, taint)]


def _by_first_untolerated(table: NodeTable, tolerations: tuple[Toleration, ...]) -> dict[str, Mask]:
    names: dict[str, list[str]] = {}
    for index in np.flatnonzero(~table.tolerated(tolerations)).tolist():
        taint = blocking_taints(table.nodes[index], tolerations)[0]
        names.setdefault(f"{{{taint.key}: {taint.value}}}", []).append(table.names[index])
    return {taint: table.named(nodes) for taint, nodes in names.items()}

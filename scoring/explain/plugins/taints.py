from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from scoring.arrays import Floats, Indices
from scoring.cluster.nodes import tolerates
from scoring.explain import edits, words
from scoring.explain.explainer import (
    CHANGE,
    DISRUPT,
    NEAR,
    SET_ASIDE,
    TWEAK,
    Arithmetic,
    Explainer,
    Finding,
    Remedy,
    Wish,
)
from scoring.explain.results import Term
from scoring.objects.affinity import Toleration
from scoring.objects.node import Taint
from scoring.plugins.basics import CORDON
from scoring.plugins.taint_toleration import blocking_taints

# Taints that report a node's state. Tolerating one would only put the pod on a node that can't run it.
_CONDITIONS = {
    "node.kubernetes.io/not-ready": "is not ready",
    "node.kubernetes.io/unreachable": "is unreachable",
    "node.kubernetes.io/memory-pressure": "is under memory pressure",
    "node.kubernetes.io/disk-pressure": "is under disk pressure",
    "node.kubernetes.io/pid-pressure": "is short of process IDs",
    "node.kubernetes.io/network-unavailable": "has no network yet",
    "node.kubernetes.io/out-of-service": "is out of service",
    "node.cloudprovider.kubernetes.io/uninitialized": "has not been initialised by the cloud provider",
    "node.cilium.io/agent-not-ready": "is waiting for Cilium",
    "karpenter.sh/unregistered": "has not been registered by Karpenter",
    "karpenter.sh/disrupted": "is being removed by Karpenter",
    "ToBeDeletedByClusterAutoscaler": "is being removed by cluster-autoscaler",
    CORDON.key: "is cordoned",
}


class Cordons(Explainer):
    def blockers(self, node: int) -> Iterator[str]:
        yield "It is cordoned."

    def culprits(self, nodes: Indices) -> Iterator[Finding]:
        yield Finding(f"{self.named(nodes)} {words.agree(len(nodes), 'is', 'are')} cordoned.")

    def distance(self) -> float:
        return NEAR * 1.2

    def remedies(self, node: int) -> Iterator[Remedy]:
        item = self.table.nodes[node]
        spec = replace(item.spec, unschedulable=False, taints=edits.swapped(item.spec.taints, CORDON))
        yield Remedy(f"uncordon {item.key}", TWEAK, objects=[replace(item, spec=spec)])


class Taints(Explainer):
    def blockers(self, node: int) -> Iterator[str]:
        for taint in blocking_taints(self.table.nodes[node], self.attempt.spec.tolerations):
            yield " ".join(
                [f"It has the taint {_described(taint)}, which the pod doesn't tolerate.", *self._near(taint)]
            )

    def culprits(self, nodes: Indices) -> Iterator[Finding]:
        carriers = {
            taint: nodes[np.isin(nodes, indices)]
            for taint, indices in self.table.taints.items()
            if self._blocks(taint) and (taint != CORDON or "NodeUnschedulable" not in self.scene.rejected_by)
        }
        nearest = sorted(carriers, key=lambda taint: self.scene.distances[carriers[taint]].min(initial=np.inf))
        for taint in nearest[: words.FEW]:
            if len(carriers[taint]):
                text = f"The pod doesn't tolerate the taint {_described(taint)} on {self.named(carriers[taint])}."
                yield Finding(text, list(self._near(taint)))

    def distance(self) -> Floats:
        """A node that is only unwell is nearer than one that is set aside."""
        distance = np.full(self.table.size, NEAR * 1.2)
        for taint, carriers in self.table.taints.items():
            if self._blocks(taint) and taint.key not in _CONDITIONS:
                distance[carriers] = SET_ASIDE
        return distance

    def remedies(self, node: int) -> Iterator[Remedy]:
        item, tolerations = self.table.nodes[node], self.attempt.spec.tolerations
        taint = blocking_taints(item, tolerations)[0]
        if taint.key in _CONDITIONS:
            healed = replace(item, spec=replace(item.spec, taints=edits.swapped(item.spec.taints, taint)))
            yield Remedy(f"get {item.key} back into service, so that it loses {taint.key}", CHANGE, objects=[healed])
            return
        toleration = Toleration(taint.key, "Equal" if taint.value else "Exists", taint.value, taint.effect)
        tolerant = edits.with_spec(self.pod.pod, tolerations=(*tolerations, toleration))
        cost = DISRUPT + 1 if taint.key.startswith("node-role.kubernetes.io/") else CHANGE
        yield Remedy(f"tolerate the taint {words.taint(taint)}", cost, tolerant)

    def wishes(self) -> Iterator[Wish]:
        tolerations = self.attempt.spec.tolerations
        soft = [words.taint(taint) for taint in self.table.taints if self._counts_against(taint)]
        if soft:
            met = self.table.untolerated(tolerations, "PreferNoSchedule") == 0
            yield Wish(f"a node without {words.some(soft)}", met)

    def arithmetic(self, node: int, position: int) -> Arithmetic:
        taints = [words.taint(taint) for taint in self.table.nodes[node].spec.taints if self._counts_against(taint)]
        raw = self.attempt.raw_scores[self.name]
        return Arithmetic(
            f"has the soft taint {words.some(taints)}" if taints else "has no untolerated PreferNoSchedule taint",
            [Term(f"{taint} is not tolerated", 1) for taint in taints],
            "the number of PreferNoSchedule taints that the pod doesn't tolerate",
            f"100 − 100 × {raw[position]} ÷ {raw.max()}, the most on any node"
            if raw.max()
            else "no node has any, so all get 100",
        )

    def _blocks(self, taint: Taint) -> bool:
        return taint.effect != "PreferNoSchedule" and not tolerates(self.attempt.spec.tolerations, taint)

    def _counts_against(self, taint: Taint) -> bool:
        return taint.effect == "PreferNoSchedule" and not tolerates(self.attempt.spec.tolerations, taint)

    def _near(self, taint: Taint) -> Iterator[str]:
        """Tolerations that were probably meant for this taint."""
        for toleration in self.attempt.spec.tolerations if taint.key not in _CONDITIONS else ():
            if toleration.key != taint.key:
                if toleration.key not in _CONDITIONS and words.closest(toleration.key, [taint.key]):
                    yield f"The pod tolerates {toleration.key}, which is spelt differently."
            elif toleration.effect not in ("", taint.effect):
                yield f"Its toleration of {taint.key} is for {toleration.effect}, not {taint.effect}."
            else:
                yield f'Its toleration of {taint.key} is for the value "{toleration.value}", not "{taint.value}".'


def _described(taint: Taint) -> str:
    condition = _CONDITIONS.get(taint.key)
    return f"{words.taint(taint)} (the node {condition})" if condition else words.taint(taint)

"""PodTopologySpread as a filter."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from scoring.arrays import Floats, Indices, Mask
from scoring.explain import edits, rivals, words
from scoring.explain.explainer import CHANGE, NEAR, TWEAK, UNSUITED, Explainer, Finding, Remedy
from scoring.explain.plugins.spread import counting
from scoring.plugins.spread.skew import Skew


class Skewed(Explainer):
    confiner = "Its spread constraints allow"
    filter_state: list[Skew]

    def blockers(self, node: int) -> Iterator[str]:
        for skew in self._failed_on(node):
            key, rule = skew.spread.rule.topology_key, skew.spread.rule
            if (value := self.label(node, key)) is None:
                yield f"It has no {key} label, which the {counting.described(self.attempt, skew.spread)} needs."
                continue
            yield (
                f"Spread: {words.domain(key, value)} has {words.count(_count(skew, node), 'matching pod')} and the "
                f"minimum is {skew.lowest:.0f}, so the skew would be {_skew(skew, node)}, over maxSkew {rule.max_skew}."
            )

    def culprits(self, nodes: Indices) -> Iterator[Finding]:
        for skew in self.filter_state:
            key, subject = skew.spread.rule.topology_key, counting.described(self.attempt, skew.spread)
            if skew.exceeded(None)[nodes].any():
                yield self._uneven(skew)
            if not skew.column.numbers:
                meant = words.closest(key, sorted({key for node in self.table.nodes for key in node.metadata.labels}))
                guess = f" Was {meant} meant?" if meant else ""
                yield Finding(f"No node has the label {key}, which the pod's {subject} needs.{guess}")
            elif not skew.column.present.all():
                yield Finding(f"The {subject} rules out {self.named(~skew.column.present)}, for lacking that label.")

    def distance(self) -> Floats:
        labelled = np.logical_and.reduce([skew.column.present for skew in self.filter_state])
        return np.where(labelled, NEAR, UNSUITED)

    def remedies(self, node: int) -> Iterator[Remedy]:
        failed = self._failed_on(node)
        if not failed or not self.pod.shape.spread:
            return
        skew = failed[0]
        rule, subject = skew.spread.rule, f"the {counting.described(self.attempt, skew.spread)}"

        def setting(text: str, cost: float, **fields: Any) -> Remedy:
            rules = edits.swapped(self.attempt.spec.topology_spread_constraints, rule, replace(rule, **fields))
            return Remedy(text, cost, edits.with_spec(self.pod.pod, topology_spread_constraints=rules))

        if skew.column.present[node]:
            label, older = rivals.other_revisions(self.pod, counting.counted_pods(self.attempt, skew.spread))
            if not skew.has_enough_domains:
                domains = max(len(skew.topology.counted_domains), 1)
                yield setting(f"lower minDomains to {domains} in {subject}", TWEAK, min_domains=domains)
            elif self._tainted(skew) and rule.node_taints_policy != "Honor":
                yield setting(f"set nodeTaintsPolicy: Honor in {subject}", TWEAK, node_taints_policy="Honor")
            elif rule.node_affinity_policy != "Honor":
                yield setting(f"set nodeAffinityPolicy: Honor in {subject}", TWEAK, node_affinity_policy="Honor")
            elif older:
                keys = (*rule.match_label_keys, label)
                yield setting(f"add matchLabelKeys: [{label}] to {subject}", TWEAK, match_label_keys=keys)
            needed = _skew(skew, node)
            yield setting(f"raise maxSkew from {rule.max_skew} to {needed} in {subject}", TWEAK + 0.5, max_skew=needed)
        yield setting(f"make {subject} ScheduleAnyway", CHANGE, when_unsatisfiable="ScheduleAnyway", min_domains=None)

    def dead_end(self, node: int) -> str:
        return "The spread constraint is one of the profile's defaultConstraints. A pod's own would replace them."

    def _failed_on(self, node: int) -> list[Skew]:
        return [skew for skew in self.filter_state if not skew.column.present[node] or skew.exceeded(None)[node]]

    def _uneven(self, skew: Skew) -> Finding:
        rule, key = skew.spread.rule, skew.spread.rule.topology_key
        values = ["", *skew.column.numbers]
        domains = sorted(skew.topology.counted_domains.tolist(), key=lambda domain: skew.counts[domain])
        counts = words.some([f"{skew.counts[domain]:,.0f} in {values[domain]}" for domain in domains], words.SEVERAL)
        text = (
            f"The {counting.described(self.attempt, skew.spread)} (maxSkew {rule.max_skew}) counts "
            f"{words.query(skew.spread.query)}: {counts or 'none'}."
        )
        if not skew.has_enough_domains:
            text += (
                f" With {words.count(len(domains), 'domain')} where minDomains is {rule.min_domains or 1}, "
                "the minimum is taken as 0."
            )
        elif obstacle := self.scene.obstacles(lowest := self._lowest(skew), besides=self.name):
            value = self.label(int(self.scene.nearest_first(lowest)[0]), key) or ""
            text += f" The minimum is held down by {words.domain(key, value)}, which can't take the pod. {obstacle}"
        else:
            text += f" One more on {self.named(skew.exceeded(None) & skew.column.present)} would exceed maxSkew."
        pods = counting.by_domain(self.attempt, counting.counted_pods(self.attempt, skew.spread), key)
        fullest = [values[domain] for domain in reversed(domains) if skew.counts[domain]][: words.FEW]
        details = [f"In {words.domain(key, value)}: {words.pods(pods[value])}." for value in fullest if value in pods]
        if self._tainted(skew) and rule.node_taints_policy != "Honor":
            details.append("Tainted and cordoned nodes count towards the minimum unless nodeTaintsPolicy is Honor.")
        return Finding(text, details)

    def _lowest(self, skew: Skew) -> Mask:
        lowest: Mask = (skew.topology.domains > 0) & (skew.counts.take(skew.topology.domains) == skew.lowest)
        return lowest

    def _tainted(self, skew: Skew) -> bool:
        """Whether the minimum is held down by nodes whose taints keep the pod off."""
        lowest = self._lowest(skew)
        return bool(lowest.any() and not self.table.tolerated(self.attempt.spec.tolerations)[lowest].any())


def _count(skew: Skew, node: int) -> int:
    return int(skew.counts[skew.column.domains[node]])


def _skew(skew: Skew, node: int) -> int:
    return _count(skew, node) + skew.adds - int(skew.lowest)

"""InterPodAffinity as a filter."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from scoring.arrays import Indices, Mask
from scoring.cluster.pods import PodInfo
from scoring.cluster.selections import Selections
from scoring.cluster.selectors import PodQuery
from scoring.cluster.shape import Shape, Term, Terms
from scoring.explain import edits, rivals, words
from scoring.explain.explainer import CHANGE, Explainer, Finding, Remedy
from scoring.explain.new_node import adding_a_node
from scoring.objects.affinity import PodAffinity, WeightedPodAffinityTerm
from scoring.objects.node import HOSTNAME
from scoring.plugins.inter_pod_affinity import all_of, pods_in_domain

Holders = dict[Term, list[PodInfo]]


class Rules(Explainer):
    confiner = "Affinity between pods allows"

    def blockers(self, node: int) -> Iterator[str]:
        if self._lonely[node]:
            yield self._loneliness(node)
        for term, pods in self.near(node, self._avoided).items():
            yield (
                f"The pod's anti-affinity avoids {words.query(term.query)}, "
                f"and {self.place(node, term)} has {_located(pods)}."
            )
        for term, pods in self.near(node, self._one_sided).items():
            yield f"The anti-affinity of {_located(pods)} keeps {self._because(term)} out of {self.place(node, term)}."

    def culprits(self, nodes: Indices) -> Iterator[Finding]:
        found = [(self._lonely, self._no_company())] if self._lonely.any() else []
        for term, pods in self._avoided.items():
            noun = words.domain_noun(term.topology_key)
            text = f"The pod's own anti-affinity forbids sharing a {noun} with {words.query(term.query)}"
            found.append((self._covered(term, pods), Finding(f"{text}: {_located(pods)}.", self._hints(pods))))
        for term, pods in self._one_sided.items():
            text = (
                f"Running pods keep this one away: the required anti-affinity of {_located(pods)} forbids "
                f"{self._because(term)} in the same {words.domain_noun(term.topology_key)}."
            )
            own = (
                [] if self._terms.anti_affinity else ["The pod has no such rule itself: anti-affinity works both ways."]
            )
            found.append((self._covered(term, pods), Finding(text, own + self._hints(pods))))
        relevant = [(int(covered[nodes].argmax()), finding) for covered, finding in found if covered[nodes].any()]
        yield from [finding for _, finding in sorted(relevant, key=lambda item: item[0])][
            : words.FEW
        ] or super().culprits(nodes)

    def remedies(self, node: int) -> Iterator[Remedy]:
        affinity, pod = self.attempt.spec.affinity, self.pod.pod
        if self._lonely[node]:
            softened = _softened(affinity.pod_affinity, range(len(self._terms.affinity)))
            yield Remedy("make the pod affinity preferred", CHANGE, edits.with_affinity(pod, pod_affinity=softened))
        elif avoided := self.near(node, self._avoided):
            positions = [index for index, term in enumerate(self._terms.anti_affinity) if term in avoided]
            edited = edits.with_affinity(pod, pod_anti_affinity=_softened(affinity.pod_anti_affinity, positions))
            yield Remedy(
                f"make the anti-affinity to {words.query(next(iter(avoided)).query)} preferred", CHANGE, edited
            )
            yield from edits.clearing(_distinct(avoided))
        elif repelling := self.near(node, self._repelling):
            yield from edits.clearing(_distinct(repelling))
            yield from self._relabelling(next(iter(repelling)))
        by_node = all(term.topology_key == HOSTNAME for term in (*self._avoided, *self._repelling))
        if by_node and not self._lonely[node] and not self.attempt.narrowed:
            yield adding_a_node(self.cluster, self.table.nodes[node], self.pod.shape.requests.real)

    def dead_end(self, node: int) -> str:
        return "The anti-affinity belongs to running pods, too many to move. Change the rule in their workload."

    def matching(self, query: PodQuery) -> list[PodInfo]:
        return self.cluster.view(Selections).pods(query)

    def holders(self, which: Callable[[Terms], Sequence[Term]]) -> Holders:
        """The terms of running pods that match this pod, each with the pods that carry it."""
        found: Holders = {}
        for shape, pods in self._running_with_terms.items():
            for term in which(shape.terms):
                if self.cluster.matches(term.query, self.pod.identity):
                    found.setdefault(term, []).extend(pods)
        return found

    def near(self, node: int, holders: Holders) -> Holders:
        """Those of the pods that share the node's domain."""
        found = {}
        for term, pods in holders.items():
            domains = self.table.column(term.topology_key).domains
            there = domains.take(self._nodes_of(pods)) == domains[node]
            if domains[node] and there.any():
                found[term] = [pods[position] for position in there.nonzero()[0].tolist()]
        return found

    def place(self, node: int, term: Term) -> str:
        return words.domain(term.topology_key, self.label(node, term.topology_key) or "")

    @property
    def _terms(self) -> Terms:
        return self.pod.shape.incoming_terms

    @cached_property
    def _running_with_terms(self) -> dict[Shape, list[PodInfo]]:
        by_shape: dict[Shape, list[PodInfo]] = {}
        for name in self.table.names:
            for pod in self.cluster.residents(name):
                if any(pod.shape.terms):
                    by_shape.setdefault(pod.shape, []).append(pod)
        return by_shape

    @cached_property
    def _lonely(self) -> Mask:
        return self.attempt.rejected(rejection for rejection in self.rejections if rejection.unresolvable)

    @cached_property
    def _avoided(self) -> Holders:
        return {term: pods for term in self._terms.anti_affinity if (pods := self.matching(term.query))}

    @cached_property
    def _repelling(self) -> Holders:
        is_repelled = self.filter_state is not None and self.filter_state.repelled is not None
        return self.holders(lambda terms: terms.anti_affinity) if is_repelled else {}

    @cached_property
    def _one_sided(self) -> Holders:
        """Replicas share one rule, which needs telling only once."""
        return {term: pods for term, pods in self._repelling.items() if not {*pods} <= {*self._avoided.get(term, ())}}

    def _covered(self, term: Term, pods: list[PodInfo]) -> Mask:
        column = self.table.column(term.topology_key)
        return np.isin(column.domains, column.domains.take(self._nodes_of(pods))) & column.present

    def _nodes_of(self, pods: list[PodInfo]) -> Indices:
        """For the lists in this explainer's cached properties, which can hold every pod in the cluster."""
        if id(pods) not in self._known_nodes:
            self._known_nodes[id(pods)] = np.array([self.table.index[pod.node] for pod in pods], np.intp)
        return self._known_nodes[id(pods)]

    @cached_property
    def _known_nodes(self) -> dict[int, Indices]:
        return {}

    def _hints(self, pods: Sequence[PodInfo]) -> list[str]:
        return list(rivals.hints(self.pod, pods))

    def _because(self, term: Term) -> str:
        """What a running pod's term forbids, and the labels by which this pod is caught."""
        labels = self.pod.identity.labels
        caught = [
            f"its label {rule.key}={labels[rule.key]}" if rule.key in labels else f"its lack of a {rule.key} label"
            for rule in sorted(term.query.selector.requirements, key=str)
        ]
        by = words.listed(caught) or f"being in namespace {self.pod.identity.namespace}"
        return f"{words.query(term.query)} (this pod matches by {by})"

    def _loneliness(self, node: int) -> str:
        query = all_of(self._terms.affinity)
        for term in self._terms.affinity:
            if self.label(node, term.topology_key) is None:
                return f"It has no {term.topology_key} label, which the pod's affinity needs."
        empty = (
            self.place(node, term)
            for term in self._terms.affinity
            if not pods_in_domain(self.attempt, query, term.topology_key)[node]
        )
        return f"The pod's affinity needs {words.query(query)} nearby, and {next(empty, 'this node')} has none."

    def _no_company(self) -> Finding:
        terms, query = self._terms.affinity, all_of(self._terms.affinity)
        nouns = words.listed(dict.fromkeys(words.domain_noun(term.topology_key) for term in terms))
        needs = f"The pod's affinity needs the same {nouns} as {words.query(query)}"
        if unused := [term.topology_key for term in terms if not self.table.column(term.topology_key).numbers]:
            return Finding(f"{needs}, but no node has the label {words.listed(unused)}.")
        if pods := self.matching(query):
            obstacle = "" if self._lonely.all() else self.scene.obstacles(~self._lonely)
            return Finding(f"{needs}: {_located(pods)}.", [obstacle] * bool(obstacle))
        return Finding(f"{needs}, and no running pod matches.", list(self._near_matches(query)))

    def _near_matches(self, query: PodQuery) -> Iterator[str]:
        if elsewhere := self.matching(PodQuery(query.selector, frozenset())):
            yield f"Other namespaces have {words.pods(elsewhere)}. Name them in `namespaces` or a namespaceSelector."
        pending = (pod for pod in self.cluster.pods.values() if not pod.node and pod is not self.pod)
        if waiting := [pod for pod in pending if self.cluster.matches(query, pod.identity)]:
            yield f"Pending pods don't count until they have a node: {words.pods(waiting)}."
        if len(self._terms.affinity) > 1 and all(self.matching(term.query) for term in self._terms.affinity):
            yield "Each term alone has a match, but only pods that match all of the required terms count."

    def _relabelling(self, term: Term) -> Iterator[Remedy]:
        labels, pod = self.pod.identity.labels, self.pod.pod
        if rivals.siblings(self.pod, self._repelling[term]):
            return  # the label is what makes it one of them
        for key in sorted(rule.key for rule in term.query.selector.requirements if not rule.negated)[:1]:
            others = {name: value for name, value in labels.items() if name != key}
            edited = replace(pod, metadata=replace(pod.metadata, labels=others))
            yield Remedy(f"remove or change the pod's label {key}={labels[key]}", CHANGE + 0.6, edited)


def _located(pods: Sequence[PodInfo]) -> str:
    return words.some([f"{pod.key} (on {pod.node})" for pod in pods[: words.FEW + 1]], total=len(pods))


def _distinct(holders: Holders) -> list[PodInfo]:
    return list(dict.fromkeys(pod for pods in holders.values() for pod in pods))


def _softened(affinity: PodAffinity, positions: Sequence[int]) -> PodAffinity:
    kept = tuple(term for index, term in enumerate(affinity.required) if index not in positions)
    preferred = tuple(WeightedPodAffinityTerm(100, affinity.required[index]) for index in positions)
    return PodAffinity(kept, affinity.preferred + preferred)

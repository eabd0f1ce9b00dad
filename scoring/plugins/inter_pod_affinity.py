import functools
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from scoring.arrays import Floats, Indices, Ints, Mask, highest_of, lowest_of
from scoring.cluster.cluster import Cluster
from scoring.cluster.pods import PodInfo
from scoring.cluster.selections import Selections
from scoring.cluster.selectors import PodQuery
from scoring.cluster.shape import Term
from scoring.cluster.terms import ResidentTerms
from scoring.cluster.trial import Trial
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import FILTER_AND_SCORE, MAX_SCORE, POD_LEFT, POD_PLACED, Arguments, Plugin
from scoring.objects.groups import Namespace
from scoring.record.nodes import Rejection


class InterPodAffinityArgs(Arguments):
    hard_pod_affinity_weight: Annotated[int, msgspec.Meta(ge=0, le=100)] = 1
    ignore_preferred_terms_of_existing_pods: bool = False


class Required(NamedTuple):
    affinity: Sequence[Term]
    anti_affinity: Sequence[Term]
    repelled: Floats | None  # by node, how many anti-affinity terms of running pods keep the pod out


class InterPodAffinity(Plugin[Required, Floats]):
    """The pod's affinity and anti-affinity to other pods, and theirs to it."""

    points = FILTER_AND_SCORE
    wakes_on = ("Node", "Namespace", POD_PLACED, POD_LEFT)
    arguments = InterPodAffinityArgs
    args: InterPodAffinityArgs

    def pre_filter(self, attempt: Attempt) -> Required | None:
        terms = attempt.pod.shape.incoming_terms
        repelled = attempt.cluster.view(ResidentTerms).anti_affinity.pull(attempt.pod.identity, slice(None))
        if "Namespace" not in attempt.cluster.kinds and _needs_namespace_labels(attempt):
            attempt.can_tell(Namespace, "the labels of namespaces, for an affinity term")
        if not terms.affinity and not terms.anti_affinity and repelled is None:
            return None
        return Required(terms.affinity, terms.anti_affinity, repelled)

    def filter(self, attempt: Attempt, state: Required, trial: Trial | None) -> Iterator[Rejection]:
        """A node is rejected for the first of the three rules that it fails."""
        lonely = ~_has_company(attempt, state.affinity, trial) if state.affinity else attempt.nodes.nowhere
        yield self.reject(lonely, "node(s) didn't match pod affinity rules", unresolvable=True)

        crowded = attempt.nodes.nowhere
        for term in state.anti_affinity:
            crowded = crowded | (pods_in_domain(attempt, term.query, term.topology_key, trial) > 0)
        yield self.reject(crowded & ~lonely, "node(s) didn't match pod anti-affinity rules")

        repelled = np.zeros(attempt.nodes.size) if state.repelled is None else state.repelled
        if trial:
            repelled = repelled + _change_in_repulsion(attempt, trial)
        yield self.reject(
            (repelled > 0) & ~(lonely | crowded), "node(s) didn't satisfy existing pods anti-affinity rules"
        )

    def pre_score(self, attempt: Attempt, nodes: Indices) -> Floats | None:
        """The summed weights on each feasible node, or None if no term matched any pod."""
        preferred, identity = attempt.pod.shape.incoming_terms.preferred, attempt.pod.identity
        if self.args.ignore_preferred_terms_of_existing_pods and not preferred:
            return None
        residents, hard_weight = attempt.cluster.view(ResidentTerms), self.args.hard_pod_affinity_weight
        pulls = []
        for term in preferred:
            counts = pods_in_domain(attempt, term.query, term.topology_key)
            if highest_of(counts):
                pulls.append(term.weight * counts.take(nodes))
        if (pull := residents.preferred.pull(identity, nodes)) is not None:
            pulls.append(pull)
        if hard_weight and (pull := residents.affinity.pull(identity, nodes)) is not None:
            pulls.append(hard_weight * pull)
        return functools.reduce(operator.add, pulls) if pulls else None

    def score(self, attempt: Attempt, state: Floats, nodes: Indices) -> Ints:
        return state.astype(np.int64)

    def normalize(self, state: Floats, raw: Ints) -> Ints:
        """int(100 × ((raw − lowest) / (highest − lowest))); all 0 if they are equal."""
        lowest, highest = lowest_of(state), highest_of(state)
        return (MAX_SCORE * ((state - lowest) / (highest - lowest or 1))).astype(np.int64)

    def may_help(self, cluster: Cluster, waiting: PodInfo, event: str, other: PodInfo) -> bool:
        own = waiting.shape.incoming_terms
        if event == POD_PLACED:
            return bool(own.affinity) and cluster.matches(all_of(own.affinity), other.identity)
        return any(cluster.matches(term.query, other.identity) for term in own.anti_affinity) or any(
            cluster.matches(term.query, waiting.identity) for term in other.shape.terms.anti_affinity
        )


def all_of(terms: Iterable[Term]) -> PodQuery:
    """Required affinity counts only the pods that match every term."""
    return functools.reduce(operator.and_, (term.query for term in terms))


def pods_in_domain(attempt: Attempt, query: PodQuery, topology_key: str, trial: Trial | None = None) -> Floats:
    """For each node, the matching pods in its domain; 0 for a node without the key."""
    column = attempt.nodes.column(topology_key)
    counts = column.domain_totals(attempt.cluster.view(Selections).counts(query))
    return counts + _change(attempt, query, trial) * column.present if trial else counts


def _has_company(attempt: Attempt, terms: Sequence[Term], trial: Trial | None) -> Mask:
    query, table = all_of(terms), attempt.nodes
    labelled, accompanied, counted = table.everywhere, table.everywhere, table.nowhere
    for term in terms:
        present = table.column(term.topology_key).present
        labelled, counted = labelled & present, counted | present
        accompanied = accompanied & (pods_in_domain(attempt, query, term.topology_key, trial) > 0)
    if not attempt.cluster.matches(query, attempt.pod.identity):
        return accompanied
    # The first of a group that is drawn to itself may go to any node that has the keys.
    anywhere = (attempt.cluster.view(Selections).counts(query) * counted).sum()
    is_first: Mask = anywhere + (_change(attempt, query, trial) if trial else 0) == 0
    return accompanied | (labelled & is_first)


def _change(attempt: Attempt, query: PodQuery, trial: Trial) -> Ints:
    return trial.change(query, lambda other: attempt.cluster.matches(query, other.identity), by="identity")


def _change_in_repulsion(attempt: Attempt, trial: Trial) -> Ints:
    """In how many anti-affinity terms of other pods keep the pod out. A term counts only where its key is."""

    def repelling(other: PodInfo) -> list[str]:
        terms = other.shape.terms.anti_affinity
        return [term.topology_key for term in terms if attempt.cluster.matches(term.query, attempt.pod.identity)]

    def change_for(key: str) -> Ints:
        change = trial.change((Required, key), lambda other: repelling(other).count(key), by="shape")
        return change * attempt.nodes.column(key).present

    keys = trial.remember(
        Required, lambda: {key for other in trial.groups("shape").examples for key in repelling(other)}
    )
    return sum(map(change_for, keys), np.zeros(attempt.nodes.size, np.int64))


def _needs_namespace_labels(attempt: Attempt) -> bool:
    theirs = attempt.cluster.view(ResidentTerms).reading_namespace_labels
    return bool(attempt.pod.shape.reading_namespace_labels) or any(
        query.selector.matches(attempt.pod.identity.labels) for query, holders in theirs.items() if holders
    )

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from scoring.arrays import Indices, Ints, Mask
from scoring.cluster.trial import Trial
from scoring.cluster.usage import Usage
from scoring.framework.attempt import Attempt
from scoring.framework.plugin import (
    FILTER_AND_SCORE,
    POD_LEFT,
    Arguments,
    Plugin,
    PostFilterResult,
    RefusalError,
    share_of_highest,
)
from scoring.objects import koordinator
from scoring.objects.kinds import AnyObject
from scoring.plugins.koordinator import annotations
from scoring.plugins.koordinator.reservation import gaps, matching
from scoring.plugins.koordinator.reservation.book import NO_ORDER, book_of
from scoring.plugins.koordinator.reservation.claim import Claim
from scoring.plugins.koordinator.stand_ins import left_out
from scoring.plugins.resources.room import extra_use
from scoring.record.nodes import Rejection

NO_MATCH = "node(s) no reservations match reservation affinity"
PREFERRED_SCORE = 1000


class ReservationArgs(Arguments):
    enable_preemption: bool = False
    # The rest is for preemption, pre-allocation and the controller.
    min_candidate_nodes_percentage: int = 10
    min_candidate_nodes_absolute: int = 100
    controller_workers: int = 1
    gc_duration_seconds: int = 0
    gc_interval_seconds: int = 0
    disable_garbage_collection: bool = False
    resync_interval_seconds: int = 0
    pre_allocation_config: dict[str, Any] = {}


class Reservation(Plugin[Claim, Claim]):
    """Keeps reserved room from other pods, and draws its owners to it."""

    points = (*FILTER_AND_SCORE, "PostFilter", "Reserve", "PreBind", "Bind")
    optional_points = ("PreFilter", "PreScore")
    wakes_on = ("Node", "Reservation", POD_LEFT)
    arguments = ReservationArgs
    args: ReservationArgs

    def pre_filter(self, attempt: Attempt) -> Claim | None:
        claim = _claim(attempt)
        if claim and claim.affinity:
            if not claim.matched.any():
                raise RefusalError(NO_MATCH)
            attempt.narrow(self, claim.book.nodes_of(claim.matched))
        attempt.room = claim
        return claim

    def filter(self, attempt: Attempt, state: Claim, trial: Trial | None) -> Iterator[Rejection]:
        if trial:
            gaps.check_evictions(attempt, state, trial)
        if not state.matched.any():
            return
        book = state.book
        extra = {resource: extra_use(trial, resource) for resource in state.requests} if trial else {}
        with_match = book.nodes_of(state.matched)
        failing = with_match & ~book.nodes_of(state.fitting(extra))
        short = {name: book.nodes_of(state.short_on_node(name, extra.get(name, 0))) for name in sorted(state.requests)}
        blamed = np.any([attempt.nodes.nowhere, *short.values()], axis=0)
        for resource, nodes in short.items():
            outside = state.unreserved(resource) - extra.get(resource, 0) < state.requests[resource]
            short_anyway = nodes if state.affinity else nodes | (outside & ~blamed)
            yield self.reject(failing & short_anyway, f"Insufficient {resource} by node")
        if state.affinity:
            yield self.reject(~with_match, NO_MATCH, unresolvable=True)
            for resource in short:
                if (rows := state.short_inside(resource)).any():
                    yield self.reject(failing & book.nodes_of(rows), _too_small(state, resource, rows))

    def post_filter(self, attempt: Attempt, failures: Sequence[Rejection]) -> PostFilterResult:
        if self.args.enable_preemption:
            left_out(attempt, "The pod fits nowhere, and the profile turns on Reservation's own preemption")
        return PostFilterResult()

    def pre_score(self, attempt: Attempt, nodes: Indices) -> Claim | None:
        """No column unless the pod matches a reservation, or might land beside one that is partly used."""
        claim = attempt.filter_states[self] if self in attempt.filter_states else _claim(attempt)
        if claim is None:
            return None
        book = claim.book
        beside = claim.placeholders & book.usable & book.in_use & _allowed(attempt).take(book.nodes)
        return claim if (claim.matched | beside).any() else None

    def score(self, attempt: Attempt, state: Claim, nodes: Indices) -> Ints:
        book, rows = state.book, state.nominees.take(nodes)
        raw: Ints = np.where(rows >= 0, state.scores.take(rows), 0)
        orders = np.full(attempt.nodes.size, NO_ORDER)
        np.minimum.at(orders, book.nodes[state.matched], book.order[state.matched])
        first = orders.take(nodes).argmin()
        if orders[nodes[first]] != NO_ORDER:
            raw[first] = PREFERRED_SCORE
        return raw

    def normalize(self, state: Claim, raw: Ints) -> Ints:
        return share_of_highest(raw)

    def reserve(self, attempt: Attempt, state: Claim, node: int) -> Iterator[AnyObject]:
        """The reservation as Koordinator's controller leaves it once the pod has taken its share."""
        if not state.matched.any() or (row := state.nominees[node]) < 0:
            return
        reservation, metadata = state.book.rows[row], attempt.pod.pod.metadata
        status = reservation.status
        held = [name for name, allocatable in state.book.allocatable.items() if allocatable[row]]
        used = {name: int(state.book.allocated[name][row]) + state.requests.get(name, 0) for name in sorted(held)}
        allocated = annotations.quantities(used)
        owner = koordinator.Reference(namespace=metadata.namespace, name=metadata.name, uid=metadata.uid)
        phase = "Succeeded" if reservation.spec.allocate_once else status.phase
        status = replace(status, phase=phase, allocated=allocated, current_owners=(*status.current_owners, owner))
        yield replace(reservation, status=status)


def _claim(attempt: Attempt) -> Claim | None:
    pod, book = attempt.pod, book_of(attempt)
    ignores = pod.identity.labels.get(koordinator.RESERVATION_IGNORED_LABEL) == "true"
    affinity = None if ignores else annotations.read(pod.pod, koordinator.RESERVATION_AFFINITY, matching.Affinity)
    gaps.check_pod(attempt, book)
    if affinity:
        attempt.can_tell(koordinator.Reservation, "a Reservation")
    elif ignores or not book.rows:
        return None
    matched = book.usable & matching.owned(book, pod) & matching.admitted(book, affinity)
    matched &= _allowed(attempt).take(book.nodes)
    claim = Claim(book, attempt.cluster.view(Usage), pod.shape.requests.real, affinity, matched)
    gaps.check_claim(attempt, claim)
    return claim


def _allowed(attempt: Attempt) -> Mask:
    return attempt.nodes.matching(attempt.spec.node_selector, attempt.spec.affinity.node_affinity.required)


def _too_small(claim: Claim, resource: str, rows: Mask) -> str:
    """A reservation that the pod names is reported with its figures."""
    reason = f"Reservation(s) Insufficient {resource}"
    if not (claim.affinity and claim.affinity.name):
        return reason
    used, capacity = (each[resource][rows.argmax()] for each in (claim.book.allocated, claim.book.allocatable))
    return f"{reason}, requested: {claim.requests[resource]}, used: {used}, capacity: {capacity}"

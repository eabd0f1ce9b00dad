"""The cases in which Reservation can't give Koordinator's answer, and makes the cycle `incomplete`."""

from collections.abc import Iterator

import numpy as np

from scoring.arrays import Mask
from scoring.cluster.pods import Identity, PodInfo
from scoring.cluster.selectors import PodQuery
from scoring.cluster.shape import Shape
from scoring.cluster.trial import Trial
from scoring.framework.attempt import Attempt
from scoring.objects import koordinator
from scoring.objects.koordinator import Reservation
from scoring.objects.meta import Metadata
from scoring.objects.pod import Container, Pod, PodSpec
from scoring.plugins.koordinator.reservation.book import Book
from scoring.plugins.koordinator.reservation.claim import Claim
from scoring.plugins.koordinator.reservation.matching import owned
from scoring.plugins.koordinator.stand_ins import left_out
from scoring.plugins.node_ports import clashing_ports
from scoring.plugins.spread.constraints import constraints

_OPERATING_MODE_LABEL = "scheduling.koordinator.sh/operating-mode"
_OPTIONS = (koordinator.RESTRICTED_OPTIONS, koordinator.NODE_RESERVATION)


def check_pod(attempt: Attempt, book: Book) -> None:
    metadata = attempt.pod.pod.metadata
    if koordinator.EXACT_MATCH in metadata.annotations:
        left_out(attempt, "The pod asks for a reservation of exactly its size")
    if metadata.labels.get(_OPERATING_MODE_LABEL) == "Reservation":
        left_out(attempt, "The pod is itself a reservation")
    if book.unplaced and (waiting := owned(book, attempt.pod, placed=False)).any():
        left_out(attempt, f"The pod's Reservation {book.unplaced[waiting.argmax()].key} has yet to be given a node")


def check_claim(attempt: Attempt, claim: Claim) -> None:
    book = claim.book
    if _has_options not in book.remembered:
        book.remembered[_has_options] = np.array([_has_options(each) for each in book.rows], np.bool_)
    if (special := book.remembered[_has_options] & claim.matched).any():
        name = book.rows[special.argmax()].key
        left_out(attempt, f"Reservation {name} has pre-allocation, a limit on pods or restricted options")
    if (felt := _felt(attempt, book) & claim.placeholders).any():
        name = book.rows[felt.argmax()].key
        left_out(attempt, f"Reservation {name} bears on the pod through host ports, pod affinity or spreading")


def check_evictions(attempt: Attempt, claim: Claim, trial: Trial) -> None:
    book = claim.book
    if book.nodes_of(claim.matched | (book.present & book.in_use))[trial.nodes[trial.signs < 0]].any():
        left_out(attempt, "The pod could be placed only by preempting on a node with Reservations")


def _has_options(reservation: Reservation) -> bool:
    is_annotated = any(key in reservation.metadata.annotations for key in _OPTIONS)
    return is_annotated or reservation.spec.pre_allocation or "pods" in reservation.status.allocatable


def _felt(attempt: Attempt, book: Book) -> Mask:
    """The rows whose placeholder would matter to the pod for more than the room that it takes."""
    pod, cluster = attempt.pod, attempt.cluster
    queries = (*_term_queries(pod.shape), *_spread_queries(attempt))
    key = (pod.identity, pod.shape.host_ports, queries)
    if _placeholders not in book.remembered:
        book.remembered[_placeholders] = _placeholders(book)
    if key not in book.remembered:
        felt = book.remembered[key] = np.zeros(len(book.rows), np.bool_)
        for placeholder, rows in book.remembered[_placeholders]:
            felt[rows] = (
                bool(clashing_ports(pod.shape.host_ports, placeholder))
                or any(cluster.matches(query, placeholder.identity) for query in queries)
                or any(cluster.matches(query, pod.identity) for query in _term_queries(placeholder.shape))
            )
    found: Mask = book.remembered[key]
    return found


def _placeholders(book: Book) -> list[tuple[PodInfo, list[int]]]:
    """Each distinct placeholder, with its rows."""
    distinct: dict[object, tuple[PodInfo, list[int]]] = {}
    for row, reservation in enumerate(book.rows):
        template = reservation.spec.template
        labels = template.metadata.labels | reservation.metadata.labels
        identity = Identity(template.metadata.namespace or "default", labels, terminating=False)
        pod = Pod(Metadata(reservation.key, identity.namespace), template.spec or PodSpec((Container(),)))
        info = PodInfo(pod.key, pod, Shape(pod, book.cluster.release), identity, priority=0)
        distinct.setdefault((Shape.key(pod), *labels.items()), (info, []))[1].append(row)
    return list(distinct.values())


def _term_queries(shape: Shape) -> list[PodQuery]:
    return [term.query for terms in shape.terms for term in terms]


def _spread_queries(attempt: Attempt) -> Iterator[PodQuery]:
    if plugin := attempt.profile.by_name.get("PodTopologySpread"):
        for action in ("DoNotSchedule", "ScheduleAnyway"):
            yield from (spread.query for spread in constraints(attempt, action, plugin.args.defaults))

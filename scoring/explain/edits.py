"""Pieces that remedies are made of."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from scoring.cluster.pods import PodInfo
from scoring.explain import words
from scoring.explain.explainer import DISRUPT, WAIT, Remedy
from scoring.objects.pod import Pod

T = TypeVar("T")

MOST_PODS_MOVED = 4


def with_spec(pod: Pod, **fields: Any) -> Pod:
    return replace(pod, spec=replace(pod.spec, **fields))


def with_affinity(pod: Pod, **fields: Any) -> Pod:
    return with_spec(pod, affinity=replace(pod.spec.affinity, **fields))


def swapped(items: Sequence[T], old: T, *new: T) -> tuple[T, ...]:
    """With `old` replaced, or left out."""
    return tuple(each for item in items for each in (new if item == old else [item]))


def is_tied_to_its_node(pod: PodInfo) -> bool:
    owner = pod.pod.metadata.controller
    return owner is not None and owner.kind in ("DaemonSet", "Node")


def clearing(pods: Sequence[PodInfo]) -> Iterator[Remedy]:
    """Get these pods out of the way, if they are few."""
    if not 0 < len(pods) <= MOST_PODS_MOVED:
        return
    if all(pod.identity.terminating for pod in pods):
        yield Remedy(f"wait for {words.pods(pods)} to finish terminating", WAIT, without=pods, gist="wait")
    else:
        nodes = words.listed(dict.fromkeys(pod.node for pod in pods))
        yield Remedy(f"remove {words.pods(pods)} from {nodes}", DISRUPT + len(pods) / 10, without=pods, gist="remove")

"""Pieces that remedies are made of."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from scoring.cluster.pods import PodInfo
from scoring.explain import rivals, words
from scoring.explain.explainer import DISRUPT, TWEAK, WAIT, Remedy
from scoring.framework.attempt import Attempt
from scoring.objects.affinity import PodAffinity, WeightedPodAffinityTerm
from scoring.objects.pod import Pod

T = TypeVar("T")

MOST_PODS_MOVED = 4
UNREACHABLE = "node.kubernetes.io/unreachable"


def with_spec(pod: Pod, **fields: Any) -> Pod:
    return replace(pod, spec=replace(pod.spec, **fields))


def with_affinity(pod: Pod, **fields: Any) -> Pod:
    return with_spec(pod, affinity=replace(pod.spec.affinity, **fields))


def softened(affinity: PodAffinity, positions: Container[int]) -> PodAffinity:
    """With the required terms at these positions made preferred."""
    kept = tuple(term for index, term in enumerate(affinity.required) if index not in positions)
    preferred = (WeightedPodAffinityTerm(100, term) for term in affinity.required if term not in kept)
    return PodAffinity(kept, (*affinity.preferred, *preferred))


def swapped(items: Sequence[T], old: T, *new: T) -> tuple[T, ...]:
    """With `old` replaced, or left out."""
    return tuple(each for item in items for each in (new if item == old else [item]))


def is_tied_to_its_node(pod: PodInfo) -> bool:
    owner = pod.pod.metadata.controller
    return owner is not None and owner.kind in ("DaemonSet", "Node")


def copy_of(pod: Pod) -> Pod:
    """Under a name of its own, as only new pods can be supposed."""
    return replace(pod, metadata=replace(pod.metadata, name=f"{pod.metadata.name} (copy)"))


def clearing(attempt: Attempt, pods: Sequence[PodInfo]) -> Iterator[Remedy]:
    """Get these pods out of the way, if they are few and wouldn't just come back."""
    if not 0 < len(pods) <= MOST_PODS_MOVED or rivals.peers(attempt.pod, pods):
        return
    named, nodes = words.pods(pods), words.listed(dict.fromkeys(pod.node for pod in pods))
    if all(pod.identity.terminating for pod in pods):
        hosts = (attempt.nodes.nodes[attempt.nodes.index[pod.node]] for pod in pods)
        if lost := [host.key for host in hosts if any(taint.key == UNREACHABLE for taint in host.spec.taints)]:
            text = f"force-delete {named}, which can't finish terminating while {lost[0]} is unreachable"
            yield Remedy(text, TWEAK, without=pods, gist="remove")
        else:
            yield Remedy(f"wait for {named} to finish terminating", WAIT, without=pods, gist="wait")
    elif len(rivals.outgoing(attempt.pod, pods)) == len(pods):
        text = f"let the rollout stop {named} first (maxUnavailable: {len(pods)})"
        yield Remedy(text, TWEAK, without=pods, gist="remove")
    else:
        owners = words.listed(dict.fromkeys(pod.pod.workload for pod in pods if is_tied_to_its_node(pod)))
        text = f"remove {named} from {nodes}" + f" and stop {owners} from replacing it" * bool(owners)
        yield Remedy(text, DISRUPT + len(pods) / 10, without=pods, gist="remove")

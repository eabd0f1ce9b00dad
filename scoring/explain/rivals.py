"""What the pods that are in the way have to do with this one."""

from collections.abc import Iterator, Sequence

from scoring.cluster.pods import PodInfo
from scoring.explain import words

_REVISION_LABELS = ("pod-template-hash", "controller-revision-hash")


def other_revisions(pod: PodInfo, others: Sequence[PodInfo]) -> tuple[str, list[PodInfo]]:
    """The label that tells the pod's revisions apart, and those of the others that differ in it."""
    own = pod.identity.labels
    for label in (label for label in _REVISION_LABELS if label in own):
        return label, [other for other in others if other.identity.labels.get(label, own[label]) != own[label]]
    return "", []


def siblings(pod: PodInfo, others: Sequence[PodInfo]) -> list[PodInfo]:
    workload, namespace = pod.pod.workload, pod.identity.namespace
    return [other for other in others if other.pod.workload == workload != "" and other.identity.namespace == namespace]


def hints(pod: PodInfo, in_the_way: Sequence[PodInfo]) -> Iterator[str]:
    if leaving := [other for other in in_the_way if other.identity.terminating]:
        yield f"Terminating pods count until they are gone: {words.pods(leaving)}."
    workload, replicas = pod.pod.workload, siblings(pod, in_the_way)
    if any(not other.identity.terminating for other in other_revisions(pod, replicas)[1]):
        yield (
            f"The pods in the way include an older revision of {workload}. A rollout that starts a new pod before "
            "it stops an old one can't go on: let it stop one first (maxUnavailable: 1)."
        )
    elif replicas:
        yield f"The pods in the way include this one's fellow replicas in {workload}, which can't share a place."

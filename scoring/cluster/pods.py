"""Pods as the engine holds them, and an index from labels to pods."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from scoring.cluster.selectors import Requirement, Selector
from scoring.cluster.shape import Shape
from scoring.objects.meta import Labels
from scoring.objects.pod import Pod

Label = tuple[str, str]
_IdentityKey = tuple[str, bool, tuple[Label, ...]]


@dataclass(slots=True, eq=False)
class Identity:
    """All that a selector can see of a pod. Replicas share one."""

    namespace: str
    labels: Labels
    terminating: bool
    pods: dict[str, "PodInfo"] = field(default_factory=dict)  # by key, pending ones too


@dataclass(slots=True, eq=False)
class PodInfo:
    key: str
    pod: Pod
    shape: Shape
    identity: Identity
    priority: int
    node: str = field(init=False)  # the spec's, kept at hand; empty while the pod is pending

    def __post_init__(self) -> None:
        self.node = self.pod.spec.node_name


class Identities:
    """The identities of the pods that exist, indexed so that a selector meets only those that it might match."""

    def __init__(self) -> None:
        self._all: dict[_IdentityKey, Identity] = {}
        self._by_label: dict[Label, dict[Identity, None]] = {}

    def of(self, pod: Pod) -> Identity:
        metadata = pod.metadata
        key = (metadata.namespace, metadata.deletion_timestamp is not None, tuple(metadata.labels.items()))
        identity = self._all.get(key)
        if identity is None:
            identity = self._all[key] = Identity(key[0], metadata.labels, terminating=key[1])
            for label in key[2]:
                self._by_label.setdefault(label, {})[identity] = None
        return identity

    def release(self, pod: PodInfo) -> None:
        identity = pod.identity
        del identity.pods[pod.key]
        if identity.pods:
            return
        del self._all[identity.namespace, identity.terminating, tuple(identity.labels.items())]
        for label in identity.labels.items():
            del self._by_label[label][identity]
            if not self._by_label[label]:
                del self._by_label[label]

    def anchor(self, selector: Selector) -> list[Label] | None:
        """Labels of which every match has exactly one, chosen to be rare. None if the selector names none."""
        choices = [
            _labels(required)
            for required in selector.requirements
            if required.values is not None and not required.negated
        ]
        return min(choices, key=lambda labels: sum(len(self._with(label)) for label in labels), default=None)

    def rarest(self, labels: Iterable[Label]) -> Label:
        return min(labels, key=lambda label: len(self._with(label)))

    def having(self, anchor: list[Label] | None) -> Iterable[Identity]:
        if anchor is None:
            return self._all.values()
        return (identity for label in anchor for identity in self._with(label))

    def _with(self, label: Label) -> Collection[Identity]:
        return self._by_label.get(label, ())


def _labels(requirement: Requirement) -> list[Label]:
    return [(requirement.key, value) for value in requirement.values or ()]

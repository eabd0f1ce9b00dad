"""Filtering as if some pods were gone, or already there."""

import copy
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from scoring.arrays import Ints
from scoring.cluster.pods import PodInfo

T = TypeVar("T")


class Trial:
    """Many separate experiments at once: each node is judged as if only its own pods had changed.

    That is how kube-scheduler tries preemption victims and allows for nominated pods, one node at a time.
    `pods`, `nodes` and `signs` have an entry for each pod that takes part: −1 if taken away, +1 if added, else 0.
    """

    def __init__(self, node_count: int, entries: Sequence[tuple[PodInfo, int]]) -> None:
        self.pods = [pod for pod, _ in entries]
        self.nodes = np.array([node for _, node in entries], np.intp)
        self.signs: Ints = np.zeros(len(entries), np.int64)
        self._node_count = node_count
        self._remembered: dict[Hashable, Any] = {}

    def with_signs(self, signs: Ints) -> "Trial":
        trial = copy.copy(self)
        trial.signs = signs
        return trial

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        """For what depends on the pods but not on their signs, as preemption filters many times over."""
        if key not in self._remembered:
            self._remembered[key] = build()
        value: T = self._remembered[key]
        return value

    def change(self, key: Hashable, amount: Callable[[PodInfo, int], int]) -> Ints:
        """By node, the change in a total to which each pod contributes `amount(pod, node)`. `key` names the total."""
        amounts = self.remember(key, lambda: np.array(list(map(amount, self.pods, self.nodes.tolist())), np.int64))
        change = np.zeros(self._node_count, np.int64)
        np.add.at(change, self.nodes, amounts * self.signs)
        return change

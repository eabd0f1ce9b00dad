"""Arrays over the nodes in which a change to one node, to its pods or to its custom resource rereads only that node."""

from collections.abc import Hashable
from typing import Any, ClassVar, TypeVar

from scoring.cluster.cluster import Cluster, View
from scoring.cluster.pods import PodInfo
from scoring.objects.meta import Object
from scoring.objects.node import Node

L = TypeVar("L", bound="Ledger")


class Ledger:
    reads: ClassVar[type[Object]]  # the kind whose objects are named after their nodes

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.stale = set(range(cluster.nodes.size))

    def reread(self, node: int) -> None:
        raise NotImplementedError


def up_to_date(cluster: Cluster, kind: type[L], *arguments: Hashable) -> L:
    """The ledger `kind(cluster, *arguments)`. Its arrays are live: never change them."""
    ledgers = cluster.view(_Ledgers).all
    if (kind, arguments) not in ledgers:
        ledgers[kind, arguments] = kind(cluster, *arguments)
    ledger: L = ledgers[kind, arguments]
    for node in ledger.stale:
        ledger.reread(node)
    ledger.stale = set()
    return ledger


class _Ledgers(View):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self.all: dict[object, Any] = {}
        self._index = cluster.nodes.index  # the order of the nodes outlasts every view

    def fill(self) -> None:
        """A new ledger starts with every node stale."""

    def update(self, pod: PodInfo, node: int, sign: int) -> None:
        for ledger in self.all.values():
            ledger.stale.add(node)

    def is_outdated_by(self, item: Object) -> bool:
        for ledger in self.all.values():
            if isinstance(item, Node | ledger.reads) and item.key in self._index:
                ledger.stale.add(self._index[item.key])
        return False

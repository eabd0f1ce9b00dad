"""Arrays over the nodes in which a change to one node, to its pods or to an object about it rereads only that node."""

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
        self._index = cluster.nodes.index  # the order of the nodes outlasts every view

    def reread(self, node: int) -> None:
        raise NotImplementedError

    def notice(self, item: Object) -> None:
        """The object is being added, replaced or deleted."""
        if isinstance(item, Node | self.reads):
            self.mark_stale(item.key)

    def mark_stale(self, name: str) -> None:
        if name in self._index:
            self.stale.add(self._index[name])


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
    def fill(self) -> None:
        self.all: dict[object, Any] = {}

    def update(self, pod: PodInfo, node: int, sign: int) -> None:
        for ledger in self.all.values():
            ledger.stale.add(node)

    def is_outdated_by(self, item: Object) -> bool:
        for ledger in self.all.values():
            ledger.notice(item)
        return False

"""Values for some of the nodes, in the few bytes that a cycle can afford to store."""

import zlib
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Indices, Mask
from scoring.cluster.nodes import NodeTable


class ByNode(msgspec.Struct, array_like=True):
    """Nodes are numbered by name, so the values still apply after a what-if has changed a node's zone."""

    roster: int  # a checksum of all the names
    present: bytes  # a bit a node
    dtype: str
    values: bytes  # a row for each node that is present

    @classmethod
    def of(cls, table: NodeTable, nodes: Indices, values: NDArray[Any]) -> "ByNode":
        roster, ranks = table.cached(_numbering)
        present = np.zeros(table.size, np.bool_)
        present[ranks[nodes]] = True
        return cls(roster, np.packbits(present).tobytes(), values.dtype.str, values[ranks[nodes].argsort()].tobytes())

    def over(self, table: NodeTable, nodes: Indices) -> tuple[Mask, NDArray[Any]]:
        """Which of the nodes are known, and a row for each: zeros if it is not."""
        roster, ranks = table.cached(_numbering)
        present = np.unpackbits(np.frombuffer(self.present, np.uint8)).view(np.bool_)
        stored = np.frombuffer(self.values, self.dtype).reshape(np.count_nonzero(present), -1)
        rows = np.zeros((len(nodes), stored.shape[1]), self.dtype)
        if roster != self.roster:
            return np.zeros(len(nodes), np.bool_), rows
        known = present[ranks[nodes]]
        rows[known] = stored[present.cumsum()[ranks[nodes[known]]] - 1]
        return known, rows


class _Numbering(NamedTuple):
    checksum: int
    ranks: Indices


def _numbering(table: NodeTable) -> _Numbering:
    names = sorted(table.names)
    ranks = np.array([table.index[name] for name in names], np.intp).argsort()
    return _Numbering(zlib.crc32("\n".join(names).encode()), ranks)

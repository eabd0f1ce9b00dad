"""From samples to a value for a socket. Higher is better."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats


class Formula(NamedTuple):
    fields: tuple[str, ...]
    apply: Callable[..., Floats]  # to the mean of each field, in that order


_MEMORY_BOUND = ("ipc", "mem_read", "mem_write")

DEFAULT = "ipc/(mem_read+mem_write)"
FORMULAS = {
    DEFAULT: Formula(_MEMORY_BOUND, lambda ipc, read, write: ipc / (read + write)),
    "ipc/mem_read*mem_write": Formula(_MEMORY_BOUND, lambda ipc, read, write: ipc / read * write),
    "ipc": Formula(("ipc",), lambda ipc: ipc),
    "1/l3m": Formula(("l3m",), lambda misses: 1 / misses),
    "1/procnrg": Formula(("procnrg",), lambda energy: 1 / energy),
}


def weighted_means(samples: Floats) -> Floats:
    """Samples × fields, oldest first, NaN where there is no value. Of n values the oldest weighs 1 and the newest n.

    A field with no value at all has the mean NaN.
    """
    present = np.isfinite(samples)
    weights = present.cumsum(axis=0) * present
    with np.errstate(all="ignore"):
        means: Floats = (np.where(present, samples, 0) * weights).sum(axis=0) / weights.sum(axis=0)
    return means

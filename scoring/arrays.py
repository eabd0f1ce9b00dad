"""Names for the arrays that the engine passes around. Unless a docstring says otherwise, the axis is the nodes."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# NumPy converts a Python number anew in every operation, which doubles the cost of one on a few hundred nodes.
ZERO, HUNDRED = np.array(0), np.array(100)
HALF, ONE, HUNDRED_AS_FLOAT = np.array(0.5), np.array(1.0), np.array(100.0)

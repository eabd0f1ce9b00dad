"""Names for the arrays that the engine passes around. Unless a docstring says otherwise, the axis is the nodes."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

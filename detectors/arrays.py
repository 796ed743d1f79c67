"""The shapes that detectors pass around."""

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.floating]
"""(n, d), finite and C-contiguous."""
Scores = NDArray[np.float64]
"""(n,), higher is odder."""
Indices = NDArray[np.integer]
Seed = int | np.random.Generator | np.random.RandomState | None


def read_only(X: Rows) -> Rows:
    """A view that cannot be written: numba would compile a kernel again for each of the two."""
    view = X.view()
    view.setflags(write=False)
    return view

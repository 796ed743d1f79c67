"""Takes the correlations out of rows, by shrinking their main directions."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from sklearn.utils.extmath import randomized_svd

from .arrays import Rows
from .blas import one_blas_thread
from .jit import kernel
from .vectors import MASK, QUAD, Vectors, as_panels, unpack

_LANES = 32
_MOST_AXES, _EXACT_AXES_UP_TO = 64, 256
_RIDGE = 1e-3


@intrinsic
def _multiply(typing: Any, rows: Any, panels: Any, panel: Any, out: Any) -> Any:
    """Write the products of four rows with one panel's lanes to `out`, (4, panels x lanes)."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows, panels, panel, out = unpack(context, builder, signature, values)
        vectors, count = Vectors(context, builder, _LANES), builder.extract_value(panels.shape, 0)
        with vectors.each_part() as lane:
            found = vectors.sum_columns(vectors.add_product, rows, panels, panel, lane)
            for row, sums in enumerate(found):
                vectors.store(sums, out, builder.add(builder.mul(MASK(row), count), panel), lane)

    return types.void(rows, panels, types.int64, out), build


@kernel
def _shrink(rows: Rows, axes: Rows, shrunk: Rows, along: Rows, excess: Rows) -> None:
    """Unlike BLAS, this treats a row the same in a batch of any size."""
    for row in range(len(rows)):
        if row % QUAD == 0:
            for panel in range(len(axes)):
                _multiply(rows[row : row + QUAD], axes, panel, along)
            for panel in range(len(shrunk)):
                _multiply(along, shrunk, panel, excess)
        for column in range(rows.shape[1]):
            rows[row, column] -= excess[row % QUAD, column]


class Whitening(NamedTuple):
    """Brings the deviation along up to 64 directions down to that of the others."""

    deviation: float
    """What is left in any direction."""
    axes: Rows
    """The directions, as panels."""
    shrunk: Rows
    """Their transpose as panels, each direction times the share of it that is taken away."""

    @classmethod
    @one_blas_thread()
    def of(cls, rows: Rows, count: int) -> "Whitening":
        """For the covariance `rows.T @ rows`, which was estimated from `count` rows."""
        width = rows.shape[1]
        if width <= _EXACT_AXES_UP_TO:
            rows = rows.astype(np.float64)
            variances, axes = np.linalg.eigh(rows.T @ rows)
            variances, axes = variances[::-1].clip(0), axes.T[::-1]
        else:
            _, roots, axes = randomized_svd(rows, _MOST_AXES, n_iter=2, random_state=0)
            variances = roots**2
        # Few rows cannot tell a thin direction from one that they happened to miss.
        kept = min(_MOST_AXES, width, count // 4)
        variances, axes = variances[:kept], axes[:kept]
        total = np.einsum("ij,ij->i", rows, rows).sum(dtype=np.float64)
        floor = max(total - variances.sum(), 0) / max(width - kept, 1) + _RIDGE
        shrunk = np.zeros((width, kept + -kept % _LANES))
        shrunk[:, :kept] = axes.T * (1 - np.sqrt(floor / (variances + _RIDGE)))
        return cls(np.sqrt(floor), as_panels(axes, _LANES, 0), as_panels(shrunk, _LANES, 0))

    def apply(self, rows: Rows) -> None:
        """Whiten centred float32 rows in place."""
        along = np.empty((QUAD, _LANES * len(self.axes)), np.float32)
        excess = np.empty((QUAD, _LANES * len(self.shrunk)), np.float32)
        _shrink(rows, self.axes, self.shrunk, along, excess)

"""The search for the rows of minimum covariance determinant (Rousseeuw and Van Driessen 1999)."""

import numpy as np

from .arrays import Indices, Rows, Scores
from .progress import report_progress

_STARTS, _FINALISTS, _MOST_STEPS = 30, 4, 30
_TRIAL_ROWS = 600
# Starts x rows x columns² of one step, which keeps it to a fraction of a second.
_STEP_WORK = 10**9


def _distances(Z: Rows, members: Rows, ridge: float) -> tuple[Rows, Scores]:
    """Fit a Gaussian to each (h, d) set of `members`: squared distances of `Z`, and log dets."""
    centers = members.mean(axis=1, keepdims=True)
    members = members - centers
    covariances = members.mT @ members / members.shape[1]
    diagonal = np.arange(Z.shape[1])
    # Members may lie in a plane, or rounding may make it seem so.
    covariances[:, diagonal, diagonal] *= 1 + 1e-11
    covariances[:, diagonal, diagonal] += ridge + 1e-9
    roots = np.linalg.cholesky(covariances)
    whitened = (Z - centers) @ np.linalg.inv(roots).mT
    squares = np.einsum("tij,tij->ti", whitened, whitened)
    return squares, np.log(roots[:, diagonal, diagonal]).sum(axis=1)


def _concentrate(Z: Rows, members: Rows, size: int, ridge: float, steps: int) -> Indices:
    """Move each set to the `size` rows nearest to it, repeatedly. Returns them, tightest first."""
    squares, _ = _distances(Z, members, ridge)
    before = np.full(len(members), np.inf)
    for _ in range(steps):
        report_progress(0)
        supports = np.argpartition(squares, size - 1, axis=1)[:, :size]
        squares, volumes = _distances(Z, Z[supports], ridge)
        if (volumes > before - 1e-6).all():
            break
        before = volumes
    return supports[np.argsort(volumes, kind="stable")]


def tightest_rows(Z: Rows, size: int, ridge: float, rng: np.random.Generator) -> Indices:
    """About the `size` rows of `Z` whose covariance, plus `ridge`, has the least determinant.

    `Z` is centred on its medians and scaled. Starts compete on a few hundred rows, and only the
    winner sees them all. One is the rows nearest the medians, which no far cluster can capture.
    """
    n, width = Z.shape
    if size >= n:
        return np.arange(n)
    trial = Z[rng.permutation(n)[: max(_TRIAL_ROWS, 5 * width)]]
    part = -(-size * len(trial) // n)
    count = min(_STARTS, max(1, _STEP_WORK // (trial.size * width)))
    keys = rng.random((count, len(trial)))
    keys[0] = np.einsum("ij,ij->i", trial, trial)
    starts = keys.argsort(axis=1)[:, : min(part, 2 * width + 2)]
    best = _concentrate(trial, trial[starts], part, ridge, 2)[:_FINALISTS]
    best = _concentrate(trial, trial[best], part, ridge, _MOST_STEPS)[:1]
    return _concentrate(Z, trial[best], size, ridge, _MOST_STEPS)[0]

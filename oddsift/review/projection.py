"""The map: rows on their two main directions, with clusters that keep their colours."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.utils.extmath import randomized_svd

from oddsift.detectors import StreamingKMeans

COLOURS = 8
EDGE = 1.25
"""No coordinate lies further out. Up to 1 the map is linear; beyond, rows are drawn closer."""

_CLIP = 5.0
_SAMPLE_CELLS = 2_000_000
_SAMPLE_ROWS = 20_000
_EASE = 0.12


def _orthonormal(basis: np.ndarray) -> np.ndarray:
    """The nearest orthonormal basis, which neither mirrors nor turns the plane (Procrustes)."""
    left, _, right = np.linalg.svd(basis, full_matrices=False)
    return left @ right


def squeezed(units: np.ndarray) -> np.ndarray:
    beyond = np.maximum(np.abs(units) - 1, 0)
    room = EDGE - 1
    return np.clip(units, -1, 1) + np.sign(units) * room * beyond / (beyond + room)


def _two_wide(X: np.ndarray) -> np.ndarray:
    return X if X.shape[1] > 1 else np.pad(X, ((0, 0), (0, 1)))


def _sampled(X: np.ndarray) -> np.ndarray:
    size = min(_SAMPLE_ROWS, _SAMPLE_CELLS // X.shape[1])
    return X if len(X) <= size else X[np.random.default_rng(0).choice(len(X), size, False)]


def _centred(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and the rows less it. Clipped, or one extreme value would set the directions."""
    clipped = sample.clip(-_CLIP, _CLIP)
    centre = clipped.mean(axis=0, dtype=float)
    clipped -= centre.astype(clipped.dtype)
    return centre, clipped


def _main_directions(centred: np.ndarray, seed: int) -> np.ndarray:
    basis = randomized_svd(centred.astype(float), 2, n_iter=8, random_state=seed)[2].T
    return basis if basis.shape[1] == 2 else np.eye(centred.shape[1], 2)


def _along(X: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """`X @ directions`, without a float64 copy of `X`."""
    return X @ directions.astype(X.dtype)


class Projection:
    """Places features on the map. `follow` moves it gently after a sliding window."""

    def __init__(
        self, X: np.ndarray, seed: int, recheck_every: int = 200, *, first: int = 0, window: int = 0
    ) -> None:
        """`X` starts at the row `first`, and may grow to `window` rows."""
        self._centre, centred = _centred(sample := _sampled(_two_wide(X)))
        self._basis = _main_directions(centred, seed)
        self._extent = self._measure(centred, sample)
        self._rows = range(first, first + len(X))
        self._place(X)
        self._kmeans = StreamingKMeans(
            max_clusters=COLOURS,
            window=min(window or len(X), _SAMPLE_ROWS),
            recheck_every=recheck_every,
            random_state=seed,
        ).fit(_sampled(self.points))
        self.centroids: np.ndarray = np.empty((0, 2))
        self.centroid_colours: np.ndarray = np.empty(0, int)
        self._colour()

    def follow(self, X: np.ndarray, rows: range, *, rescaled: bool) -> None:
        """Move to the window `rows`. `rescaled` says that the features are not the old ones."""
        X = _two_wide(X)
        centre, centred = _centred(sample := _sampled(X))
        shared = max(self._rows.stop - rows.start, 0)
        if rescaled and shared < 2:
            self._basis = _main_directions(centred, 0)
        elif rescaled:
            # Find the directions that best redraw the rows which are on screen already.
            pull = (X[:shared].clip(-_CLIP, _CLIP) - centre).T @ self.points[-shared:]
            self._basis = _orthonormal(pull * self._extent)
        else:
            # One step of subspace iteration tracks the main directions, whose signs it keeps.
            target = _orthonormal(centred.T @ _along(centred, self._basis) + 1e-6 * self._basis)
            self._basis = _orthonormal(self._basis + _EASE * (target - self._basis))
        self._centre = centre if rescaled else self._centre + _EASE * (centre - self._centre)
        extent = self._measure(centred, sample)
        self._extent = extent if rescaled else self._extent + _EASE / 2 * (extent - self._extent)
        self._rows = rows
        self._place(X)
        self._kmeans.partial_fit(self.points[min(shared, len(X) - 1) :])
        self._colour()

    def recount_every(self, rows: int) -> None:
        self._kmeans.recheck_every = rows

    def _measure(self, centred: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """Note the variance shown, and return how far each axis should reach."""
        spreads = _along(centred, self._basis).var(axis=0, dtype=float)
        total = np.einsum("ij,ij->i", centred, centred).mean(dtype=float)
        self.variance_shown = min(float(spreads.sum() / total), 1.0) if total > 0 else 1.0
        self.flat = bool(spreads[1] <= 1e-9 * spreads[0])
        reach = np.abs(_along(sample, self._basis) - self._centre @ self._basis)
        usual = np.minimum(
            1.4 * np.quantile(reach, 0.98, axis=0, method="lower"), reach.max(axis=0)
        )
        return np.where(usual > 1e-6, usual, 1.0)

    def place(self, X: np.ndarray) -> np.ndarray:
        """Where any rows of features lie."""
        scale, X = self._basis / self._extent, _two_wide(X)
        units = _along(X, scale) - (self._centre @ scale).astype(np.float32)
        return squeezed(units).astype(np.float32)

    def _place(self, X: np.ndarray) -> None:
        self.points = self.place(X)
        if self.flat:
            self.points[:, 1] = 0

    def drawn(self, positions: np.ndarray) -> np.ndarray:
        """Where to draw these rows. If only one direction varies, they are spread up and down."""
        points = self.points[positions]
        if self.flat:
            points[:, 1] = ((positions + self._rows.start) * 0.6180339887 % 1 - 0.5) * 1.6
        return points

    def _colour(self) -> None:
        centres = self._kmeans.cluster_centers_
        distances = np.linalg.norm(centres[:, None] - self.centroids[None], axis=2)
        new, old = linear_sum_assignment(distances)
        colours = np.full(len(centres), -1)
        colours[new] = self.centroid_colours[old]
        unmatched = colours < 0
        colours[unmatched] = np.setdiff1d(np.arange(COLOURS), colours)[: unmatched.sum()]
        self.centroids, self.centroid_colours = centres.copy(), colours
        self.colours = colours[self._kmeans.assign(self.points)].astype(np.uint8)

"""k-means over a sliding window."""

import numpy as np
import scipy  # It loads each of its parts when first used.
from numpy.typing import ArrayLike

from .arrays import Indices, Rows, Scores, Seed, read_only
from .base import RollingDetector
from .centers import Clustering, elbow, ladder, nearest, refine
from .parameters import require_count

_SMALL_SHARE = 0.05
_ELBOW_ROWS = 1024
_FIT_ROWS = 20_000


class StreamingKMeans(RollingDetector):
    """Rows far from every large cluster are odd (after Keretchashvili, Barthe and Malishava 2021).

    `fit` clusters a whole table, from a sample of at most 20,000 rows. `partial_fit` clusters the
    last `window` rows, starting from the centres that it has. With `n_clusters=None`, k is the
    elbow of the inertia curve up to `max_clusters`, checked every `recheck_every` rows.

    We depart from the write-up: distances use all columns, not two components; a cluster with
    under 5% of the rows is not a home for them; the farthest 2% of rows pull no centre; k changes
    only when two checks in a row agree; and contamination='auto' flags distances 3.5 robust
    deviations above the median, which on clean data may be none, in place of a fixed share.

    Attributes:
        cluster_centers_: (k, d). They keep their order from step to step.
        labels_: nearest centre of each row that `training_scores_` covers: the table after `fit`,
            the window after `partial_fit`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int = 14,
        window: int = 300,
        recheck_every: int = 200,
        contamination: float | str = 0.01,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.window = window
        self.recheck_every = recheck_every
        self.contamination = contamination
        self.random_state = random_state

    def assign(self, X: ArrayLike) -> Indices:
        """The index of each row's nearest centre."""
        return nearest(self._rows(X), self.cluster_centers_)[0]

    def _fit(self, X: Rows) -> Scores:
        if self.n_clusters is not None:
            require_count("n_clusters", self.n_clusters)
        for name in ("max_clusters", "window", "recheck_every"):
            require_count(name, getattr(self, name))
        self._rng = np.random.default_rng(self.random_state)
        self._held = X[-self.window :].copy()
        self._seen = self._checked_at = len(X)
        self._proposed, options = self._propose(X)
        fitted = refine(self._sample(X, _FIT_ROWS), options[self._proposed - 1].centers, 30)
        return self._adopt(X, fitted if len(X) <= _FIT_ROWS else refine(X, fitted.centers, 0))

    def _as_if_new(self, X: Rows, scores: Scores) -> Scores:
        # Without one of its m rows, a centre lies m / (m - 1) times as far from that row.
        sizes = np.bincount(self.labels_, minlength=len(self._large))
        return scores * np.where(self._large, sizes / np.maximum(sizes - 1, 1), 1)[self.labels_]

    def _update(self, X: Rows) -> Scores:
        fresh = X[-self.window :]
        kept = self._held[max(0, len(self._held) + len(fresh) - self.window) :]
        self._held = np.concatenate([kept, fresh])
        self._seen += len(X)
        rows = read_only(self._held)
        # A few new rows barely move the centres; a window of new rows may move them far.
        current = refine(rows, self.cluster_centers_, 1 + 10 * len(fresh) // len(rows))
        # A k chosen on the first few rows means little, so it is replaced as they double.
        young = self._checked_at < min(self.window, self.recheck_every)
        due = min(self._checked_at, self.recheck_every) if young else self.recheck_every
        if self._seen - self._checked_at >= due:
            current = self._recheck(rows, current, young)
        return self._adopt(rows, current)

    def _score(self, X: Rows) -> Scores:
        return np.sqrt(nearest(X, self._homes)[1])

    def _sample(self, X: Rows, size: int) -> Rows:
        if len(X) <= size:
            return X
        return read_only(X[np.sort(self._rng.choice(len(X), size, replace=False))])

    def _propose(self, X: Rows) -> tuple[int, list[Clustering]]:
        """The best k for these rows, and a clustering of a sample for each k from 1."""
        most = self.n_clusters or self.max_clusters
        options = ladder(self._sample(X, max(_ELBOW_ROWS, 4 * most)), most, self._rng)
        if self.n_clusters:
            return len(options), options
        return elbow([option.inertia for option in options], most), options

    def _recheck(self, rows: Rows, current: Clustering, young: bool) -> Clustering:
        proposed, options = self._propose(rows)
        old_k = len(current.centers)
        k = proposed if young or proposed == self._proposed else old_k
        self._proposed, self._checked_at = proposed, self._seen
        if k > len(options):
            return current
        rival = refine(rows, _in_order_of(current.centers, options[k - 1].centers), 3)
        # Warm starts can stick in a poor optimum, but a slight gain is not worth a jump.
        return rival if k != old_k or rival.inertia < 0.9 * current.inertia else current

    def _adopt(self, X: Rows, clustering: Clustering) -> Scores:
        self.cluster_centers_, self.labels_ = clustering.centers, clustering.labels
        sizes = np.bincount(self.labels_, minlength=len(clustering.centers))
        self._large = large = sizes >= min(max(2, _SMALL_SHARE * len(X)), sizes.max())
        self._homes = clustering.centers[large]
        scores = np.sqrt(clustering.squares)
        if not large.all():
            strays = np.flatnonzero(~large[self.labels_])
            scores[strays] = self._score(read_only(X[strays]))
        return scores


def _in_order_of(old: Rows, new: Rows) -> Rows:
    """Order `new` like the centres in `old` that they match; those left over come last."""
    matched = scipy.optimize.linear_sum_assignment(
        scipy.spatial.distance.cdist(old, new, "sqeuclidean")
    )[1]
    return np.concatenate([new[matched], np.delete(new, matched, axis=0)])

"""What the learner knows of each row before any answer."""

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.utils.extmath import randomized_svd

from oddsift.detectors import Committee, NeighborIndex, in_blocks, report_progress

from ..base import Ground

NEIGHBORS = 10
LEVEL = 1 / 9
"""An opinion is stored in steps of this much surprise."""
_LEVELS = 64
_SAMPLE = 8192
# Rows x rows that can be neighbours x columns, and the fewest of the second.
_SEARCH_WORK, _FEWEST_REFERENCES = 12 * 10**9, 512
# Rows x columns of a view, and the bounds on the columns.
_VIEW_CELLS, _VIEW_COLUMNS = 24 * 10**6, (24, 64)
_FINEST = 1e-4

_committees: WeakKeyDictionary[Ground, Committee] = WeakKeyDictionary()


def committee_of(ground: Ground) -> Committee:
    """The ground's detector if that is a committee, and else one fitted beside it, once."""
    if ground.is_a(Committee):
        assert isinstance(ground.detector, Committee)
        return ground.detector
    if ground not in _committees:
        report_progress(0, "Preparing to learn from answers")
        _committees[ground] = Committee(random_state=ground.seed).fit(ground.X)
    return _committees[ground]


class Traits(NamedTuple):
    """The codes of this learner. The two views are the committee's ranked and whitened ones."""

    surprise: np.ndarray
    """(n,) -ln of the share of the ground that the chosen detector finds odder; keeps its order."""
    opinions: np.ndarray
    """(n, members) uint8: the same for the committee's members, then for the nearest rows."""
    leaves: np.ndarray
    """(n, trees) uint8: the leaves reached in the committee's forest."""
    places: np.ndarray
    """(n, 2, columns) float32, padded to a multiple of 4. A typical row lies 1 from the origin."""
    radii: np.ndarray
    """(n, 2) float32: the mean distance to the nearest rows."""


class Surprise:
    """A strictly rising map from scores to -ln(share of `scores` above)."""

    def __init__(self, scores: np.ndarray) -> None:
        ordered, n = np.sort(scores), len(scores)
        self._knots = np.unique(ordered[n - np.geomspace(1, n, 96).round().astype(np.intp)])
        ranks = sum(ordered.searchsorted(self._knots, side) for side in ("left", "right")) + 1
        self._heights = -np.log1p(-ranks / (2 * n + 2))
        self._unit = float(ordered[~(n // 100)] - ordered[n // 2]) or 1.0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        past = (scores - scores.clip(self._knots[0], self._knots[-1])) / self._unit
        return np.interp(scores, self._knots, self._heights) + np.arcsinh(4 * past)


class _Frame:
    """Centres and scales one view, and keeps its widest directions if it has too many."""

    def __init__(self, sample: np.ndarray, most: int) -> None:
        lengths = np.einsum("ij,ij->i", sample, sample)
        tame = sample[lengths <= np.quantile(lengths, 0.99, method="higher")]
        self._center, self._axes = tame.mean(axis=0), None
        tame = tame - self._center
        if min(tame.shape[1], most) < tame.shape[1]:
            self._axes = randomized_svd(tame, min(most, len(tame)), n_iter=2, random_state=0)[2].T
            tame = tame @ self._axes
        lengths = np.einsum("ij,ij->i", tame, tame)
        self._scale = np.sqrt(max(np.median(lengths), 0.1 * lengths.mean())) or 1.0
        self.width = tame.shape[1]

    def __call__(self, view: np.ndarray) -> np.ndarray:
        centred = view - self._center
        return (centred if self._axes is None else centred @ self._axes) / self._scale


class _Neighborhood:
    """Compares rows with their nearest among `references`, in one view."""

    def __init__(self, references: np.ndarray) -> None:
        self._index = NeighborIndex(references)
        self._k = min(NEIGHBORS, len(references) - 1)
        distances, neighbors = self._index.among_themselves(self._k)
        radii = distances.mean(axis=1)
        # Copies of a row are no distance apart, and need some radius all the same.
        self._least = max(0.02 * radii.clip(max=np.quantile(radii, 0.99)).mean(), _FINEST)
        self._radii = radii + self._least
        self.own = self._summary(distances, neighbors)

    def __call__(self, places: np.ndarray) -> np.ndarray:
        """(n, 3): the radius, the distance to the two nearest, and a local outlier factor."""
        distances, neighbors = self._index.query(places, self._k + 1)
        # A reference row is not its own neighbour.
        own = distances[:, :1] == 0
        return self._summary(*(np.where(own, a[:, 1:], a[:, :-1]) for a in (distances, neighbors)))

    def _summary(self, distances: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
        radii = distances.mean(axis=1) + self._least
        factors = radii / self._radii[neighbors].mean(axis=1)
        return np.column_stack([radii, distances[:, :2].mean(axis=1), factors])


class Reader:
    """Finds the traits of the ground's rows, `own`, and of any others."""

    def __init__(self, ground: Ground) -> None:
        X, self._committee = ground.X, committee_of(ground)
        self._surprise = Surprise(ground.scores)
        self.sample = ground.sample(_SAMPLE)
        most = int(np.clip(_VIEW_CELLS // len(X), *_VIEW_COLUMNS))
        self._frames = [_Frame(view, most) for view in self._committee.views(X[self.sample])[1:]]
        report_progress(0, "Finding each row's neighbours")
        leaves, self._places = self._locate(X)
        affordable = _SEARCH_WORK // self._places[:, 0].size
        self._references = ground.sample(max(_FEWEST_REFERENCES, affordable))
        near = ground.memo.fetch("auto/near", self._own_near)
        raw = self._raw_opinions(self._committee.training_opinions_, near)
        shares = -np.expm1(-LEVEL * np.arange(1, _LEVELS))
        ordered = np.sort(raw[self.sample].T)
        self._thresholds = ordered[:, (shares * (len(self.sample) - 1)).astype(np.intp)].copy()
        self.own = self._traits(ground.scores, raw, leaves, self._places, near)

    def read(self, X: np.ndarray, scores: np.ndarray) -> Traits:
        leaves, places = self._locate(X)
        near = self._near(places)
        raw = self._raw_opinions(self._committee.opinions(X), near)
        return self._traits(scores, raw, leaves, places, near)

    def _locate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        forest, width = self._committee.forest_, self._frames[0].width
        leaves = np.empty((len(X), forest.n_estimators), np.uint8)
        places = np.zeros((len(X), 2, width + -width % 4), np.float32)

        def work(start: int, stop: int) -> None:
            bent, *views = self._committee.views(X[start:stop])
            leaves[start:stop] = forest.leaves(bent)
            for at, frame in enumerate(self._frames):
                places[start:stop, at, :width] = frame(views[at])

        in_blocks(work, len(X), max(128, min(4096, 2**18 // X.shape[1])))
        return leaves, places

    @cached_property
    def _neighborhoods(self) -> list[_Neighborhood]:
        return [_Neighborhood(self._places[self._references, view]) for view in range(2)]

    def _own_near(self) -> np.ndarray:
        if len(self._references) < len(self._places):
            return self._near(self._places)
        return np.stack([hood.own for hood in self._neighborhoods], axis=1, dtype=np.float32)

    def _near(self, places: np.ndarray) -> np.ndarray:
        near, hoods = np.empty((len(places), 2, 3), np.float32), self._neighborhoods

        def work(start: int, stop: int) -> None:
            for view, hood in enumerate(hoods):
                near[start:stop, view] = hood(places[start:stop, view])

        in_blocks(work, len(places), 8192)
        return near

    def _raw_opinions(self, opinions: np.ndarray, near: np.ndarray) -> np.ndarray:
        return np.hstack([opinions, near[:, :, 1:].reshape(len(near), -1)])

    def _traits(
        self,
        scores: np.ndarray,
        raw: np.ndarray,
        leaves: np.ndarray,
        places: np.ndarray,
        near: np.ndarray,
    ) -> Traits:
        opinions = np.empty(raw.shape, np.uint8)

        def work(start: int, stop: int) -> None:
            for member, thresholds in enumerate(self._thresholds):
                opinions[start:stop, member] = thresholds.searchsorted(raw[start:stop, member])

        in_blocks(work, len(raw), 16_384)
        return Traits(self._surprise(scores), opinions, leaves, places, near[:, :, 0].copy())

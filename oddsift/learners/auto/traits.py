"""What the learner knows of each row before any answer."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.utils.extmath import randomized_svd

from oddsift.detectors import Committee, in_blocks, kernel, one_blas_thread, report_progress

from ..base import Ground
from .neighbors import Neighborhood, references_for
from .tails import STEPS, Tails

LEVEL = 1 / 9
"""An opinion is stored in steps of this much surprise."""
_LEVELS = 64
_SAMPLE = 8192
_FRAME_CELLS = 10**6
# Rows x columns of a view, and the bounds on the columns.
_VIEW_CELLS, _VIEW_COLUMNS = 24 * 10**6, (24, 64)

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
    tails: np.ndarray
    """(n, columns) int8: how far each column lies in its high tail, or if negative in its low."""
    scales: np.ndarray
    """(n, 3) float32: what brings each place, then the tails, to a length below 1; 0 if no tail."""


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


def _voices(opinions: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The committee's opinions, then those of the nearest rows."""
    return np.hstack([opinions, near[:, :, 1:].reshape(len(near), -1)])


@kernel
def _grade(raw: np.ndarray, thresholds: np.ndarray, out: np.ndarray) -> None:
    """Count the thresholds of its column that each value passes; quicker than to search them."""
    for row in range(len(raw)):
        for member in range(len(thresholds)):
            value, passed = raw[row, member], np.int32(0)
            for level in range(thresholds.shape[1]):
                passed = np.int32(passed + np.int32(thresholds[member, level] < value))
            out[row, member] = passed


@kernel(fastmath={"reassoc", "contract"})
def _find_scales(places: np.ndarray, tails: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(places)):
        ranked = white = np.float32(1)
        extreme = False
        for column in range(places.shape[2]):
            x, y = places[row, 0, column], places[row, 1, column]
            ranked, white = ranked + x * x, white + y * y
            extreme |= tails[row, column] != 0
        out[row, 0], out[row, 1] = 1 / np.sqrt(ranked), 1 / np.sqrt(white)
        out[row, 2] = extreme / STEPS


class Reader:
    """Finds the traits of the ground's rows, `own`, and of any others."""

    @one_blas_thread()
    def __init__(self, ground: Ground) -> None:
        X, self._committee = ground.X, committee_of(ground)
        self._surprise = Surprise(ground.scores)
        self.sample = ground.sample(_SAMPLE)
        most = int(np.clip(_VIEW_CELLS // len(X), *_VIEW_COLUMNS))
        framed = X[ground.sample(min(_SAMPLE, _FRAME_CELLS // X.shape[1]))]
        views = self._committee.views(framed)[1:]
        self._frames, self._tails = [_Frame(view, most) for view in views], Tails(views[0])
        report_progress(0, "Finding each row's neighbours")
        leaves, places, tails = self._locate(X)
        references = places[ground.sample(references_for(len(X)))]
        self._neighborhoods: dict[int, Neighborhood] = {}

        def survey(view: int, _: int) -> None:
            self._neighborhoods[view] = Neighborhood(references[:, view], len(X))

        in_blocks(survey, 2, 1)
        opinions, near = self._committee.training_opinions_, self._near(places)
        ordered = np.sort(_voices(opinions[self.sample], near[self.sample]).T)
        shares = -np.expm1(-LEVEL * np.arange(1, _LEVELS + 1))
        self._thresholds = ordered[:, (shares * (len(self.sample) - 1)).astype(np.intp)].copy()
        self._thresholds[:, -1] = np.inf
        self.own = self._traits(ground.scores, opinions, leaves, places, tails, near)

    def read(self, X: np.ndarray, scores: np.ndarray) -> Traits:
        leaves, places, tails = self._locate(X)
        opinions, near = self._committee.opinions(X), self._near(places)
        return self._traits(scores, opinions, leaves, places, tails, near)

    def _locate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        forest, width = self._committee.forest_, self._frames[0].width
        leaves = np.empty((len(X), forest.n_estimators), np.uint8)
        places = np.zeros((len(X), 2, width + -width % 4), np.float32)
        tails = np.zeros(places[:, 0].shape, np.int8)

        def work(start: int, stop: int) -> None:
            bent, *views = self._committee.views(X[start:stop])
            leaves[start:stop] = forest.leaves(bent)
            self._tails.write(views[0], tails[start:stop])
            for at, frame in enumerate(self._frames):
                places[start:stop, at, :width] = frame(views[at])

        in_blocks(work, len(X), max(128, min(4096, 2**18 // X.shape[1])))
        return leaves, places, tails

    def _near(self, places: np.ndarray) -> np.ndarray:
        """(n, 2, 3): what each view's neighbourhood says of each row."""
        near = np.empty((len(places), 2, 3), np.float32)

        def work(start: int, stop: int) -> None:
            for view, neighborhood in self._neighborhoods.items():
                near[start:stop, view] = neighborhood(places[start:stop, view]).T

        in_blocks(work, len(places), 4096)
        return near

    def _traits(
        self,
        scores: np.ndarray,
        opinions: np.ndarray,
        leaves: np.ndarray,
        places: np.ndarray,
        tails: np.ndarray,
        near: np.ndarray,
    ) -> Traits:
        surprise, scales = np.empty(len(scores)), np.empty((len(scores), 3), np.float32)
        grades = np.empty((len(scores), len(self._thresholds)), np.uint8)

        def work(start: int, stop: int) -> None:
            some = slice(start, stop)
            surprise[some] = self._surprise(scores[some])
            _grade(_voices(opinions[some], near[some]), self._thresholds, grades[some])
            _find_scales(places[some], tails[some], scales[some])

        in_blocks(work, len(scores), 16_384)
        return Traits(surprise, grades, leaves, places, near[:, :, 0].copy(), tails, scales)

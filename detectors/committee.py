"""The default detector: a committee of simple ones."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Rows, Scores, Seed, read_only
from .base import Detector
from .blocks import in_blocks, progress_at
from .iforest import IsolationForest
from .jit import kernel
from .landmarks import MEASURES, as_landmarks, measure
from .parameters import require_count
from .views import BENT, VIEWS, Columns, Views, bend

MEMBERS = (*(f"{view} {kind}" for view in VIEWS for kind in MEASURES), "forest", "stray")
# The other members come free with these, and speak only to a learner.
_VOTES = {
    "bent wide": 1.0,
    "bent close": 3.0,
    "ranked wide": 1.0,
    "ranked close": 1.0,
    "ranked length": 0.5,
    "whitened close": 0.5,
    "whitened peak": 0.3,
    "forest": 0.5,
    "stray": 0.7,
}
_WEIGHTS = np.array([_VOTES.get(member, 0) for member in MEMBERS]) / sum(_VOTES.values())
_SAMPLE = 8192
_TRIMMED, _TRIMMED_WEIGHT = 0.2, 0.02


@kernel
def _vote(opinions: Rows, zeros: Scores, units: Scores, weights: Scores, out: Scores) -> None:
    """Put raw opinions on a common scale, in place, and write each row's cubic mean of them."""
    for row in range(len(opinions)):
        total = 0.0
        for member in range(len(weights)):
            opinion = (opinions[row, member] - zeros[member]) / units[member]
            opinions[row, member] = opinion
            # A smooth max(opinion, 0), so that very ordinary rows keep an order too.
            vote = (opinion + np.sqrt(opinion * opinion + 0.02)) / 2
            total += weights[member] * vote * vote * vote
        out[row] = total ** (1 / 3)


class Committee(Detector):
    """Rows that one simple detector finds very odd, or that all find somewhat odd.

    The members are an isolation forest; distances to landmark rows and to the centre, in three
    views of the columns; and how far a value strays past the end of its column. Each is scaled so
    that 30% of the rows lie below 0 and about 90% below 1, and oddness is their weighted cubic
    mean. All is fitted on at most 8,192 rows. The fifth of those that the forest finds oddest give
    no landmarks and hardly shape the whitened view, so that anomalies do not hide each other.

    Attributes:
        members: the name of each member.
        training_opinions_: (n, members) float32, each member's scaled score of each fitted row.
        forest_: the isolation forest, which reads the bent view.
    """

    members = MEMBERS

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        n_landmarks: int = 512,
        contamination: float | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.n_landmarks = n_landmarks
        self.contamination = contamination
        self.random_state = random_state

    def opinions(self, X: ArrayLike) -> Rows:
        """`training_opinions_` for new rows."""
        opinions = self._raw_opinions(self._rows(X))
        self._vote(opinions)
        return opinions

    def views(self, X: ArrayLike) -> Rows:
        """The rows bent, ranked and whitened: (3, n, d) float32."""
        return self._views(self._rows(X))[0]

    def _fit(self, X: Rows) -> Scores:
        n_landmarks = require_count("n_landmarks", self.n_landmarks)
        rng = np.random.default_rng(self.random_state)
        drawn = rng.choice(len(X), min(len(X), _SAMPLE), replace=False)
        with progress_at(0):
            self._fit_members(X[drawn], n_landmarks, rng)
        opinions = self._raw_opinions(X)
        places = (np.array([0.3, 0.9, 0.99]) * len(drawn)).astype(np.intp)
        zeros, high, top = np.sort(opinions[drawn].T)[:, places].T.astype(np.float64)
        # Where nine rows in ten are alike, the rest set the scale.
        units = np.maximum(high - zeros, 0.3 * (top - zeros)).clip(0.01)
        # Most rows do not stray at all, and a tail length is a unit already.
        zeros[-1], units[-1] = 0, 1
        self._zeros, self._units, self.training_opinions_ = zeros.copy(), units, opinions
        return self._vote(opinions)

    def _fit_members(self, sample: Rows, n_landmarks: int, rng: np.random.Generator) -> None:
        columns = Columns.of(sample)
        scaled = columns.scaled(sample)
        self.forest_ = IsolationForest(n_estimators=self.n_estimators, random_state=rng)
        isolated = self.forest_.fit(bend(scaled)).training_scores_
        usual = isolated <= np.sort(isolated)[~int(_TRIMMED * len(sample))]
        self._views = Views(columns, scaled, np.where(usual, 1, _TRIMMED_WEIGHT))
        marks, _ = self._views(sample[np.flatnonzero(usual)[:n_landmarks]])
        self._landmarks = as_landmarks(marks)

    def _score(self, X: Rows) -> Scores:
        return self._vote(self._raw_opinions(X))

    def _raw_opinions(self, X: Rows) -> Rows:
        opinions = np.empty((len(X), len(MEMBERS)), np.float32)

        def work(start: int, stop: int) -> None:
            views, opinions[start:stop, -1] = self._views(X[start:stop])
            measure(views, self._landmarks, opinions[start:stop])
            opinions[start:stop, -2] = self.forest_._score(read_only(views[BENT]))

        in_blocks(work, len(X), max(128, min(2048, 2**16 // X.shape[1])))
        return opinions

    def _vote(self, opinions: Rows) -> Scores:
        scores = np.empty(len(opinions))
        scale = self._zeros, self._units, _WEIGHTS
        in_blocks(lambda a, b: _vote(opinions[a:b], *scale, scores[a:b]), len(scores), 32_768)
        return scores

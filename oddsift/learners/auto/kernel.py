"""The Gaussian process: a prior mean, and a kernel that says what one answer teaches of others.

| Term | An answer teaches |
|---|---|
| constant | how rare anomalies are |
| how each opinion departs from the committee's mean | which members to trust |
| places, drawn in at a distance | directions |
| how far a row reaches into each column's tails | which columns matter when they are extreme |
| shared leaves | regions |
| nearness | the rows right beside it |
"""

from dataclasses import dataclass, replace

import numpy as np

from oddsift.detectors import Committee, in_blocks, sum_over_trees

from ..base import take
from .nearness import FULL, Marks, NearnessSums, as_marks, nearness
from .regions import leaf_weights, shared_leaves
from .traits import LEVEL, Reader, Traits
from .trends import add_trends, extremes, features

# Searched for on some 40 labelled tables, the benchmark suite among them. The optimum is broad.
SLOPE, CAP, PAR = 0.6, 6.0, 2.5
# The variance of each term.
CONSTANT, MEMBERS, REGIONS, NEARNESS = 1.0, 2.8, 3.0, 7.0
# For the ranked view, then the whitened: the two nearest rows and the local outlier factor.
NEIGHBORS = (0.9, 0.15, 0.7, 0.8)
DIRECTIONS = (4.0, 0.5)
TAILS, FOUND_TAILS = 8.0, 40.0
ANCHORING = 4.0
# Of the search for a first find; see `Mean.restless`.
SHUNNING, DISAPPOINTMENT, BUNCHING = 12.0, 0.08, 0.3
PATIENCE = 12
_WEIGHT_STEP = 1 / 48


def prior(surprise: np.ndarray) -> np.ndarray:
    """The mean before any answer. Past the cap a row gains little, but keeps its place."""
    return SLOPE * (np.minimum(surprise, CAP) + 0.1 * surprise - PAR)


@dataclass(frozen=True, eq=False)
class Mean:
    """The prior plus a weighted sum of kernels, in the form that is quickest to evaluate."""

    trust: float
    """The share of the prior that stands."""
    constant: float
    trends: np.ndarray
    regions: np.ndarray
    marks: Marks
    sums: NearnessSums

    def __call__(self, rows: Traits) -> np.ndarray:
        near = self.sums(rows.places, rows.radii, self.marks)
        out = np.empty(len(near))

        def work(start: int, stop: int) -> None:
            some = slice(start, stop)
            part = out[some]
            np.multiply(near[some], NEARNESS * _WEIGHT_STEP / FULL, out=part)
            part += self.trust * prior(rows.surprise[some]) + self.constant
            part += sum_over_trees(rows.leaves[some], self.regions)
            linear = rows.opinions[some], rows.places[some], rows.tails[some], rows.scales[some]
            add_trends(*linear, self.trends, part)

        in_blocks(work, len(out), 16_384)
        return out

    def restless(self, normal_leaves: np.ndarray, finds: int) -> "Mean":
        """This mean, bent towards unvisited regions for as long as finds are few.

        A mean alone would go on down the detector's list. A first find teaches so much that it pays
        to trust that list less with every normal row, to stay away from where those lay, and to try
        tight bunches, which look normal from close by.
        """
        misses, urge = len(normal_leaves), (1 + finds) ** -1.5
        if misses == 0:
            return self
        trust = 1 - urge * (1 - 1 / (1 + DISAPPOINTMENT * misses))
        urge *= min(1, misses / PATIENCE)
        shunned = np.full(misses, urge * SHUNNING / misses**0.3 / normal_leaves.shape[1])
        regions = self.regions - leaf_weights(normal_leaves, shunned)
        trends = self.trends.copy()
        trends[Committee.members.index("ranked wide")] += urge * BUNCHING * LEVEL / 2
        trends[len(Committee.members)] -= urge * BUNCHING * LEVEL
        return replace(self, trust=trust, trends=trends, regions=regions)


class Kernel:
    def __init__(self, reader: Reader) -> None:
        self._sums = NearnessSums()
        some, voters = Traits(*take(reader.own, reader.sample[::4])), len(Committee.members)
        members, width = some.opinions.shape[1], some.places.shape[2]
        variances = np.concatenate(
            [np.full(voters, MEMBERS / voters), NEIGHBORS, np.repeat(DIRECTIONS, width)]
        )
        mix = np.eye(len(variances))
        # Only departures count, or a run of normal rows would teach that odd rows are normal.
        mix[:voters, :members] -= 1 / voters
        mix[:members] *= LEVEL
        mix *= np.sqrt(variances)
        # Most rows are normal, so a trend is the less likely the more of them it would move.
        spread = features(some) @ mix
        moments, axes = np.linalg.eigh(spread.T @ spread / len(spread))
        self._mix = (mix @ axes / np.sqrt(1 + ANCHORING * moments.clip(0))).astype(np.float32)
        self._tail_moments = np.square(extremes(some)).mean(axis=0)

    def relevance(self, finds: Traits) -> np.ndarray:
        """The variance of each tail, which grows with the share of the finds that lie in it.

        Without this term, the members' disagreement over a row that is wild in one column would
        outweigh which column that is.
        """
        shares = np.square(extremes(finds)).sum(axis=0) / max(len(finds.places), 1)
        variances = TAILS + FOUND_TAILS * shares
        return variances / (1 + ANCHORING * variances * self._tail_moments)

    def among(self, rows: Traits, relevance: np.ndarray) -> np.ndarray:
        """(n, n) float32."""
        leaves = np.ascontiguousarray(rows.leaves.T)
        trends = np.hstack([features(rows) @ self._mix, extremes(rows) * np.sqrt(relevance)])
        matrix = trends @ trends.T
        matrix += CONSTANT
        matrix += np.float32(REGIONS / len(leaves)) * shared_leaves(leaves, leaves)
        matrix += np.multiply(nearness(rows.places, rows.radii), NEARNESS / FULL, dtype=np.float32)
        return matrix

    def mean(self, rows: Traits, relevance: np.ndarray, weights: np.ndarray) -> Mean:
        trends = self._mix @ ((weights @ features(rows)) @ self._mix)
        of_tails = relevance * (weights @ extremes(rows))
        steps = np.rint(weights / _WEIGHT_STEP).astype(np.int32)
        return Mean(
            1.0,
            CONSTANT * weights.sum(),
            np.concatenate([trends, of_tails], dtype=np.float32),
            leaf_weights(rows.leaves, weights * (REGIONS / rows.leaves.shape[1])),
            as_marks(rows.places, rows.radii, steps),
            self._sums,
        )

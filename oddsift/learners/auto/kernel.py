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

from oddsift.detectors import Committee, greater, in_blocks, kernel, sum_over_trees

from ..base import take
from .nearness import FULL, Marks, Tally, as_marks, nearness
from .traits import LEVEL, Reader, Traits

# Searched for on some 40 labelled tables, the benchmark suite among them. The optimum is broad.
SLOPE, CAP, PAR = 0.6, 6.0, 2.5
CONSTANT, MEMBERS, REGIONS, NEARNESS = 1.0, 2.8, 3.0, 7.0
# For the ranked view, then the whitened: the two nearest rows and the local outlier factor.
NEIGHBORS = (0.9, 0.15, 0.7, 0.8)
DIRECTIONS = (4.0, 0.5)
TAILS, FOUND_TAILS = 8.0, 40.0
# The share of all values that lie in a tail, and how gradually they enter it.
TAIL_SHARE, SOFTNESS = 0.003, 0.15
ANCHORING = 4.0
SHUNNING, DISAPPOINTMENT, BUNCHING = 12.0, 0.08, 0.3
PATIENCE = 12
_WEIGHT_STEP = 1 / 48


def prior(surprise: np.ndarray) -> np.ndarray:
    """The mean before any answer. Past the cap a row gains little, but keeps its place."""
    return SLOPE * (np.minimum(surprise, CAP) + 0.1 * surprise - PAR)


@kernel(fastmath={"reassoc", "contract"})
def _add_trends(
    opinions: np.ndarray, places: np.ndarray, edge: np.float32, weights: np.ndarray, out: np.ndarray
) -> None:
    """Add `_features` and `_tails` times `weights` to `out`, without making either."""
    members, width = opinions.shape[1], places.shape[2]
    ranked, white = weights[members:], weights[members + width :]
    high, low = weights[members + 2 * width :], weights[members + 3 * width :]
    zero, one, soft = np.float32(0), np.float32(1), np.float32((SOFTNESS * edge) ** 2)
    for row in range(len(out)):
        total = a = b = c = a_square = b_square = c_square = zero
        for member in range(members):
            total += weights[member] * np.float32(opinions[row, member])
        for column in range(width):
            x, y = places[row, 0, column], places[row, 1, column]
            over, under = greater(x - edge, zero), greater(-x - edge, zero)
            a, b = a + x * ranked[column], b + y * white[column]
            a_square, b_square = a_square + x * x, b_square + y * y
            c += over * high[column] + under * low[column]
            c_square += over * over + under * under
        total += a / np.sqrt(one + a_square) + b / np.sqrt(one + b_square)
        out[row] += total + c / np.sqrt(soft + c_square)


@kernel
def _count_shared(these: np.ndarray, those: np.ndarray, counts: np.ndarray) -> None:
    for one in range(len(counts)):
        for tree in range(len(these)):
            leaf = these[tree, one]
            for other in range(counts.shape[1]):
                counts[one, other] += np.uint16(those[tree, other] == leaf)


def shared_leaves(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """From leaves as (trees, m) and (trees, n): in how many trees each pair meets, (m, n)."""
    counts = np.zeros((these.shape[1], those.shape[1]), np.uint16)
    _count_shared(these, those, counts)
    return counts


@kernel
def _add_to_leaves(leaves: np.ndarray, weights: np.ndarray, table: np.ndarray) -> None:
    for row in range(len(leaves)):
        for tree in range(leaves.shape[1]):
            table[tree, leaves[row, tree]] += weights[row]


def _leaf_weights(leaves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    table = np.zeros((leaves.shape[1], 256))
    _add_to_leaves(leaves, weights, table)
    return table


def _drawn_in(vectors: np.ndarray, length: float) -> np.ndarray:
    """The same directions. Vectors much longer than `length` come out at length 1."""
    return vectors / np.sqrt(length**2 + np.einsum("ij,ij->i", vectors, vectors))[:, None]


def _features(rows: Traits) -> np.ndarray:
    places = (_drawn_in(rows.places[:, view], 1) for view in range(2))
    return np.hstack([rows.opinions, *places], dtype=np.float32)


def _tails(places: np.ndarray, edge: np.float32) -> np.ndarray:
    """How far each ranked column lies above `edge`, then how far below `-edge`."""
    ranked = places[:, 0]
    return _drawn_in(np.maximum(np.hstack([ranked, -ranked]) - edge, 0), SOFTNESS * float(edge))


@dataclass(frozen=True, eq=False)
class Mean:
    """The prior plus a weighted sum of kernels, in the form that is quickest to evaluate."""

    trust: float
    """The share of the prior that stands."""
    constant: float
    edge: np.float32
    trends: np.ndarray
    regions: np.ndarray
    marks: Marks
    tally: Tally

    def __call__(self, rows: Traits) -> np.ndarray:
        near = self.tally(rows.places, rows.radii, self.marks)
        out = np.empty(len(near))

        def work(start: int, stop: int) -> None:
            some = slice(start, stop)
            part = out[some]
            np.multiply(near[some], NEARNESS * _WEIGHT_STEP / FULL, out=part)
            part += self.trust * prior(rows.surprise[some]) + self.constant
            part += sum_over_trees(rows.leaves[some], self.regions)
            _add_trends(rows.opinions[some], rows.places[some], self.edge, self.trends, part)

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
        regions = self.regions - _leaf_weights(normal_leaves, shunned)
        trends = self.trends.copy()
        trends[Committee.members.index("ranked wide")] += urge * BUNCHING * LEVEL / 2
        trends[len(Committee.members)] -= urge * BUNCHING * LEVEL
        return replace(self, trust=trust, trends=trends, regions=regions)


class Kernel:
    def __init__(self, reader: Reader) -> None:
        self._tally = Tally()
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
        spread = _features(some) @ mix
        moments, axes = np.linalg.eigh(spread.T @ spread / len(spread))
        self._mix = (mix @ axes / np.sqrt(1 + ANCHORING * moments.clip(0))).astype(np.float32)
        self._edge = np.float32(max(np.quantile(np.abs(some.places[:, 0]), 1 - TAIL_SHARE), 1e-3))
        self._tail_moments = np.square(_tails(some.places, self._edge)).mean(axis=0)

    def relevance(self, finds: np.ndarray) -> np.ndarray:
        """The variance of each tail, which grows with the share of the finds that lie in it.

        `finds` are their places. Without this term, the members' disagreement over a row that is
        wild in one column would outweigh which column that is.
        """
        shares = np.square(_tails(finds, self._edge)).sum(axis=0) / max(len(finds), 1)
        variances = TAILS + FOUND_TAILS * shares
        return variances / (1 + ANCHORING * variances * self._tail_moments)

    def among(self, rows: Traits, relevance: np.ndarray) -> np.ndarray:
        """(n, n) float32."""
        tails, leaves = _tails(rows.places, self._edge), np.ascontiguousarray(rows.leaves.T)
        trends = np.hstack([_features(rows) @ self._mix, tails * np.sqrt(relevance)])
        matrix = trends @ trends.T
        matrix += CONSTANT
        matrix += np.float32(REGIONS / len(leaves)) * shared_leaves(leaves, leaves)
        matrix += np.multiply(nearness(rows.places, rows.radii), NEARNESS / FULL, dtype=np.float32)
        return matrix

    def mean(self, rows: Traits, relevance: np.ndarray, weights: np.ndarray) -> Mean:
        trends = self._mix @ ((weights @ _features(rows)) @ self._mix)
        tails = relevance * (weights @ _tails(rows.places, self._edge))
        steps = np.rint(weights / _WEIGHT_STEP).astype(np.int32)
        return Mean(
            1.0,
            CONSTANT * weights.sum(),
            self._edge,
            np.concatenate([trends, tails], dtype=np.float32),
            _leaf_weights(rows.leaves, weights * (REGIONS / rows.leaves.shape[1])),
            as_marks(rows.places, rows.radii, steps),
            self._tally,
        )

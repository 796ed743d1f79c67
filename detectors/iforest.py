"""Isolation forest."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Indices, Rows, Scores, Seed
from .base import Detector
from .blocks import in_blocks
from .parameters import count_or_share, require_count
from .trees import Trees, draw_samples, grow
from .walk import walk

_MAX_HEIGHT = 16


def _expected_depths(most: int) -> Scores:
    """The paper's c(n) for n = 0..most: the mean depth at which n rows would be isolated."""
    n = np.arange(3, most + 1)
    return np.concatenate([[0, 0, 1], 2 * (np.log(n - 1) + np.euler_gamma - (n - 1) / n)])


class IsolationForest(Detector):
    """Rows that few random cuts set apart are odd (Liu, Ting and Zhou 2008).

    Oddness lies in (0, 1], and 'auto' flags rows above 0.5. Parameters, splits and scores follow
    scikit-learn's forest, which also reads values as float32. Unlike it, trees stop at depth 16.

    Attributes:
        trees_: the tree arrays; see `Trees`.
        leaf_depths_: (n_trees, slots) depth of the leaf in each slot; 0 if no row can reach it,
            and for a tree that found nothing to split.
        max_samples_: how many rows each tree saw.
    """

    _dtypes = (np.float32,)

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        max_features: int | float = 1.0,
        bootstrap: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.contamination = contamination
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.random_state = random_state

    @property
    def leaf_depths_(self) -> NDArray[np.uint8]:
        return self.trees_.depths

    def leaves(self, X: ArrayLike) -> Indices:
        """The slot that each row reaches in each tree: (n, n_trees), uint8 up to depth 8."""
        rows = self._rows(X)
        n_trees, n_slots = self.trees_.cuts.shape
        slots = np.empty((len(rows), n_trees), np.uint8 if n_slots <= 256 else np.uint16)
        self._walk(rows, np.empty(0), slots)
        return slots

    def _fit(self, X: Rows) -> Scores:
        n_trees = require_count("n_estimators", self.n_estimators)
        wanted = 256 if self.max_samples == "auto" else self.max_samples
        self.max_samples_ = count_or_share("max_samples", wanted, len(X))
        self.trees_ = self._grow(X, n_trees, np.random.default_rng(self.random_state))
        expected = _expected_depths(self.max_samples_)
        lengths = self.trees_.depths + expected[self.trees_.counts]
        typical = expected[self.max_samples_]
        # Dividing each leaf, not the sum, makes a table without variation score exactly 0.5.
        self._path_lengths = lengths / typical if typical else np.ones_like(lengths)
        return self._score(X)

    def _grow(self, X: Rows, n_trees: int, rng: np.random.Generator) -> Trees:
        n_rows, n_columns = X.shape
        size = self.max_samples_
        width = count_or_share("max_features", self.max_features, n_columns)
        trees = Trees.bare(n_trees, min(max(1, (size - 1).bit_length()), _MAX_HEIGHT))
        all_states = rng.integers(2**64, size=n_trees, dtype=np.uint64)

        def grow_some(start: int, stop: int) -> None:
            states = all_states[start:stop]
            samples = draw_samples(n_rows, size, bool(self.bootstrap), states)
            allowed = draw_samples(n_columns, width, False, states)
            grow(X, samples, allowed, states, trees.part(start, stop))

        in_blocks(grow_some, n_trees, max(1, 6400 // size))
        return trees

    def _score(self, X: Rows) -> Scores:
        sums = np.zeros(len(X))
        self._walk(X, sums, np.empty((0, 0), np.uint8))
        return np.exp2(sums / -len(self._path_lengths))

    def _walk(self, X: Rows, sums: Scores, slots: Indices) -> None:
        model = self.trees_.columns, self.trees_.cuts, self._path_lengths
        in_blocks(lambda a, b: walk(X[a:b], *model, sums[a:b], slots[a:b]), len(X), 4096)

    def _auto_threshold(self, scores: Scores) -> float:
        return 0.5

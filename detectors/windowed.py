"""What the rolling ensembles share: a window of rows, and members that outlast it."""

from abc import abstractmethod

import numpy as np

from .arrays import Indices, Rows, Scores, Seed, read_only
from .base import RollingDetector
from .parameters import require_count


class WindowedEnsemble(RollingDetector):
    """`fit` learns a whole table, and `partial_fit` the last `window` rows.

    Members built on less than a window are built again each time the rows double.

    Attributes:
        replaced_: the members that the last call built anew. The others kept their shape, so
            whatever was learnt about them still holds.
        drifted_: whether it replaced them because the rows had changed.
    """

    window: int
    random_state: Seed
    replaced_: Indices
    drifted_: bool

    @abstractmethod
    def _build(self, X: Rows) -> Scores:
        """Check the settings, make every member, set `replaced_`, and score `X`."""

    @abstractmethod
    def _roll(self, held: Rows, fresh: int) -> Scores:
        """Follow and score the window, whose last `fresh` rows are new."""

    def _fit(self, X: Rows) -> Scores:
        self._held = X[-require_count("window", self.window) :].copy()
        self._rng = np.random.default_rng(self.random_state)
        self._built_on, self.drifted_ = len(X), False
        return self._build(X)

    def _update(self, X: Rows) -> Scores:
        self._held = np.concatenate([self._held, X[-self.window :]])[-self.window :]
        held = read_only(self._held)
        self.replaced_, self.drifted_ = np.empty(0, np.int64), False
        if self._built_on < min(self.window, 2 * self._built_on) <= len(held):
            self._built_on = len(held)
            return self._build(held)
        return self._roll(held, min(len(X), len(held)))

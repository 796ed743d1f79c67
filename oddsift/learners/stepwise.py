"""Students that learn answer by answer, each time from where they stood."""

from abc import abstractmethod

import numpy as np

from ..history import History
from .base import Codes, Ground, Lesson, Student, take

BULK_UPDATES = 20
"""The most updates for the answers of one step."""


class Stepwise(Student):
    """Its state is one array, kept in the ground's memo after each step of a history."""

    def __init__(self, ground: Ground, name: str) -> None:
        self._memo, self._name = ground.memo, name
        self._earlier_steps, self._legacy = ground.earlier_steps, ground.legacy

    @abstractmethod
    def _untaught(self) -> np.ndarray:
        """The state without any label."""

    @abstractmethod
    def _inherit(self, bequest: np.ndarray) -> tuple[np.ndarray, int]:
        """The state that the fit before left, and the updates that it needs on this ground."""

    @abstractmethod
    def _update(self, state: np.ndarray, rows: Codes, signs: np.ndarray, times: int) -> np.ndarray:
        """A new state, after that many updates on all labelled rows."""

    @abstractmethod
    def _lesson(self, state: np.ndarray) -> Lesson: ...

    def learn(self, history: History, answered: Codes) -> Lesson:
        # What came before a stream's latest fit is learnt as one step.
        first = max(1, min(self._earlier_steps, history.steps))
        done, state = self._last_known(history, first)
        for steps in range(max(done + 1, first), history.steps + 1):
            then = history.first(steps)
            if self._legacy and self._legacy.key == then.key:
                state, times = self._inherit(self._legacy.bequest)
            else:
                new = slice(then.ends[done], None)
                # An unsure answer matters only where it withdraws an earlier one.
                changed = (then.signs[new] != 0) | np.isin(then.rows[new], then.rows[: new.start])
                times = min(BULK_UPDATES, int(changed.sum()))
            if len(then.taught) == 0:
                state = self._untaught()
            elif times:
                rows, signs = take(answered, then.taught), then.signs[then.taught]
                state = self._update(state, rows, signs.astype(float), times)
            self._memo.set(f"{self._name}/{then.key}", state)
            done = steps
        return self._lesson(state)

    def _last_known(self, history: History, first: int) -> tuple[int, np.ndarray]:
        for steps in range(history.steps, first - 1, -1):
            if (state := self._memo.get(f"{self._name}/{history.keys[steps]}")) is not None:
                return steps, state
        return 0, self._untaught()

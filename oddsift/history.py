"""The answers that stand, in the order given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise

import numpy as np

from .labels import Label


@dataclass(frozen=True, eq=False)
class History:
    """Answers in steps: a step is one key press or one bulk action, and is undone as one.

    It never changes, so that threads and reviews can share one.
    """

    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The row of each answer. A row answered twice is here twice; the later answer counts."""
    signs: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    """`Label.sign` of each answer."""
    ends: tuple[int, ...] = (0,)
    """How many answers there are after 0, 1, 2, ... steps."""
    keys: tuple[str, ...] = ("",)
    """A fingerprint of the history after 0, 1, 2, ... steps."""

    @property
    def steps(self) -> int:
        return len(self.ends) - 1

    @property
    def key(self) -> str:
        return self.keys[-1]

    def then(self, *steps: Mapping[int, Label]) -> "History":
        """This history with more steps, each of which gives some rows their answers."""
        rows, signs, ends, keys = [self.rows], [self.signs], list(self.ends), list(self.keys)
        for answers in steps:
            rows.append(np.fromiter(answers, np.int64, len(answers)))
            signs.append(np.array([label.sign for label in answers.values()], np.int8))
            content = keys[-1].encode() + rows[-1].tobytes() + signs[-1].tobytes()
            keys.append(blake2b(content, digest_size=16).hexdigest())
            ends.append(ends[-1] + len(answers))
        return History(np.concatenate(rows), np.concatenate(signs), tuple(ends), tuple(keys))

    def followed_by(self, later: "History") -> "History":
        if not (self.steps and later.steps):
            return later if later.steps else self
        return History(
            np.concatenate([self.rows, later.rows]),
            np.concatenate([self.signs, later.signs]),
            (*self.ends, *(len(self.rows) + end for end in later.ends[1:])),
            (*self.keys, *(self.key + key for key in later.keys[1:])),
        )

    def by_step(self) -> list[dict[int, Label]]:
        answers = list(
            zip(self.rows.tolist(), map(Label.of_sign, self.signs.tolist()), strict=True)
        )
        return [dict(answers[start:stop]) for start, stop in pairwise(self.ends)]

    def first(self, steps: int) -> "History":
        """The history as it stood after `steps` steps."""
        end = self.ends[steps]
        return History(
            self.rows[:end], self.signs[:end], self.ends[: steps + 1], self.keys[: steps + 1]
        )

    def within(self, held: range) -> tuple[np.ndarray, np.ndarray]:
        """The positions in `held` of its answered rows, and the signs of their answers."""
        rows, signs = self.rows[self.latest], self.signs[self.latest]
        inside = (rows >= held.start) & (rows < held.stop)
        return rows[inside] - held.start, signs[inside]

    def finds(self, points: int = 200) -> np.ndarray:
        """Up to `points` pairs of answers given and anomalies found, from none to all."""
        # An answer about a made-up row finds nothing.
        found = ((self.signs > 0) & (self.rows >= 0))[self.latest]
        given = np.unique(np.linspace(0, len(found), points).round().astype(int))
        return np.column_stack([given, np.concatenate([[0], np.cumsum(found)])[given]])

    @cached_property
    def latest(self) -> np.ndarray:
        """Where in `rows` each answered row has its latest answer, in the order given."""
        _, from_end = np.unique(self.rows[::-1], return_index=True)
        return np.sort(len(self.rows) - 1 - from_end)

    @cached_property
    def taught(self) -> np.ndarray:
        """`latest` without the unsure answers."""
        return self.latest[self.signs[self.latest] != 0]

    @cached_property
    def labels(self) -> dict[int, Label]:
        """The current label of each answered row."""
        rows, signs = self.rows[self.latest].tolist(), self.signs[self.latest].tolist()
        return dict(zip(rows, map(Label.of_sign, signs), strict=True))

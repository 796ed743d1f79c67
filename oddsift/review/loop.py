"""The loop that the page, the command line and Python all drive."""

import copy
from collections.abc import Callable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from oddsift.detectors import report_progress

from .. import catalog
from ..errors import InputError
from ..history import History
from ..labels import Label
from ..learners.base import Ground, Learner, Lesson
from ..memo import Memo, Recent
from ..strategies.base import Pool, Strategy, Top
from ..strategies.synthesis import Synthesis
from ..tables import Preparation, Table, as_table
from . import checks
from .archive import Saved
from .asking import Caches, Query, pool_of, synthesise, waiting
from .basis import Basis, check_columns, clean_basis, unused_note
from .model import Model, fitted, seeded
from .outside import Outside
from .ranking import Ranking
from .reasons import Explainer, Norms
from .results import Results
from .rolling import for_stream, next_ground
from .schedule import Schedule
from .window import Chunk, Window

WARM_UP = 100
MOST_DRIFTS = 1000
UNDO_DEPTH = 256
"""Learner states kept in memory. Undoing further is as exact, but learns the answers again."""


class Review:
    """Ranks rows by how odd they are, asks about them, and learns from the answers.

    `detector`, `learner` and `strategy` each take a name from `oddsift list` or an object.
    `budget` is the share of rows to flag. With `window`, the review is a stream that holds only
    that many rows and scores each chunk before learning it. `memo` keeps slow results for a later
    review of the same rows with the same settings. `prepare` fits the map from rows to features.
    """

    def __init__(
        self,
        detector: Any = None,
        learner: Learner | str | None = None,
        strategy: Strategy | str | None = None,
        *,
        window: int | None = None,
        budget: float = catalog.DEFAULT_BUDGET,
        random_state: int | None = 0,
        memo: Memo[np.ndarray] | None = None,
        prepare: Callable[[Table], Preparation] = Preparation.fit,
    ) -> None:
        self.seed = checks.seed(random_state)
        self.detector, self.learner, self.strategy = checks.parts(detector, learner, strategy)
        self.budget = budget
        self.history = History()
        self.model: Model | None = None
        self.basis: Basis | None = None
        self.drifts: list[int] = []
        """The newest row at each of a stream's latest drifts, or changes of scale."""
        self._memo, self._prepare = memo, prepare
        self._window, self._schedule = Window(checks.window(window)), Schedule()
        self._clean: Chunk | None = None
        self._outside, self._caches = Outside(), Caches()
        self._rankings: Recent[Ranking] = Recent(4)
        self._norms: Norms | None = None

    @property
    def budget(self) -> float:
        return self._budget

    @budget.setter
    def budget(self, share: float) -> None:
        self._budget = checks.budget(share)

    @property
    def window(self) -> int | None:
        return self._window.size

    @property
    def warm_up(self) -> int:
        """How many rows a stream takes in before it scores any."""
        return min(self.window or 0, WARM_UP)

    @property
    def rows(self) -> range:
        """The ids of the rows held."""
        return range(self._window.first, self._window.seen)

    @property
    def held(self) -> Chunk:
        if self._window.newest is None:
            raise InputError("The review has no rows yet; call ingest first.")
        return self._window.held()

    @property
    def labels(self) -> dict[int, Label]:
        """The current answer for each answered row."""
        return dict(self.history.labels)

    @property
    def answered(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the answered rows among those held, and each one's `Label.sign`."""
        return self.history.within(self.rows)

    @property
    def lesson(self) -> Lesson | None:
        """What the answers have taught; None while the detector's own scores stand."""
        return self.model.lesson(self.history) if self.model else None

    @property
    def notes(self) -> list[str]:
        """What was done to read and prepare the rows, in plain sentences."""
        table = self.held.table
        # The rows that a preparation's notes name are those that it was fitted on.
        prepared = self.model.preparation.notes if self.model and not self.basis else ()
        unused = self.basis and unused_note(table, self.basis.table)
        return [text for text in (table.truth_note, *table.notes, unused, *prepared) if text]

    def fit_on(self, clean: Any, *, like: Table | None = None) -> None:
        """Learn what is normal from `clean`, and only score the rows ingested afterwards.

        `budget` is then a false-alarm rate: the share of such clean rows that would be flagged.
        With `like`, the clean table's columns get the roles that they have there.
        """
        if self.rows:
            raise InputError("Call fit_on before the first ingest.")
        self.basis = basis = clean if isinstance(clean, Basis) else clean_basis(clean, like)
        # Its rows come before row 0, so none of them is ever asked about or exported.
        self.model = self._fitted(basis.table, -len(basis.table), self._memo)
        self.model.freeze(basis.history)
        self._clean = Chunk(basis.table, self.model.ground.X, self.model.ground.scores)
        for key, cells in basis.outside.items():
            self.remember(key, cells)

    def save(self, path: str | Path) -> None:
        """Write the rows, settings and answers to one file, for `load`."""
        Saved.of(self).write(path)

    @classmethod
    def load(cls, path: str | Path) -> "Review":
        """A review without rows, which scores what it ingests by all that the saved one learnt."""
        saved = Saved.read(path)
        parts = map(saved.build, catalog.CATALOG)
        review = cls(*parts, budget=saved.budget, random_state=saved.seed)
        review.fit_on(saved.as_basis())
        return review

    def ingest(self, data: Any, *, learn: bool = True) -> np.ndarray:
        """Add a table, DataFrame or array, and return its rows' scores on arrival.

        With `learn=False`, a stream's model stays as it is until `learn` is called.
        """
        table = as_table(data, like=self._window.newest)
        size = self._window.size
        if len(table) == 0:
            return np.empty(0)
        if self._clean and self.model:
            check_columns(table, self.model.preparation)
            chunk = self.model.read(table)
            self._window.add(chunk)
            return self.model.score(chunk, self.history, self._window.seen - len(table)).copy()
        if size is None:
            whole = Table.concat([self.held.table, table]) if self.rows else table
            model = self._fitted(whole, 0, None if self.rows else self._memo)
            self._window.add(Chunk.unscored(table))
            self._use(model, whole)
            return self.ranking.scores[-len(table) :].copy()
        scores, start = [], 0
        while start < len(table):
            # A model of few rows judges only so many more.
            held = len(self._window)
            stop = start + (min(size, 9 * held) if self.model else self.warm_up - held)
            piece = table if start == 0 and stop >= len(table) else table.take(slice(start, stop))
            scores.append(self._advance(piece, learn))
            start = stop
        return np.concatenate(scores)

    @property
    def next_look(self) -> int:
        """Until a stream has had this many rows, `learn` does nothing unless told `now`."""
        return self._schedule.next_look(self.model) if self.model else self.warm_up

    def learn(self, *, now: bool = False) -> None:
        """Bring a stream's model up to its window, if that is due or asked for `now`."""
        window, model = self._window, self.model
        due = self._schedule.is_due(model, window) if model else len(window) >= self.warm_up
        if due or (now and (model is None or model.end < window.seen)):
            held = window.held().table
            self._use(latest := self._fitted(held, window.first), held)
            if model and self._schedule.drifted(model, latest):
                self.drifts = [*self.drifts[1 - MOST_DRIFTS :], window.seen - 1]

    def resume(self, table: Table, seen: int) -> None:
        """Start a stream from `table`, the last of the `seen` rows that it has had so far."""
        table = table.take(slice(-(self.window or 0), None))
        self._window = Window(self.window, seen - len(table))
        self._window.add(Chunk.unscored(table))
        self.learn(now=True)

    def ask(self, count: int = 1) -> list[Query]:
        """Up to `count` unanswered rows, best first, or a batch. None while a stream warms up."""
        if self.model is None or not self.rows or count <= 0:
            return []
        pool, table, first = self.pool(), self.held.table, self._window.first
        strategy = Top() if waiting(self.strategy, self.history) else self.strategy
        queries = synthesise(self, strategy, pool, count) if isinstance(strategy, Synthesis) else []
        if not queries and len(pool.closed) < len(table):
            positions = strategy.select(pool, count).tolist()
            queries = [Query(first + at, float(pool.scores[at]), table, at) for at in positions]
        for query in queries:
            if self._window.size or query.row is None:
                self._outside.expect(query)
        return queries

    @property
    def fallback(self) -> str | None:
        """A sentence while the strategy lacks answers, and `ask` gives the oddest rows instead."""
        return waiting(self.strategy, self.history)

    def pool(self) -> Pool:
        """The rows held as a strategy sees them."""
        return pool_of(self, self._caches)

    def remember(self, key: int, cells: Mapping[str, str]) -> None:
        """Make a made-up row teachable again, from its query's `key` and `cells`."""
        self._outside.remember(key, cells)

    def look_up(self, keys: np.ndarray) -> Table:
        """Answered rows that are made up, or that a stream may no longer hold."""
        return self._outside.take(keys, (self._clean or self.held).table)

    def tell(self, answers: Mapping[Any, Label | str]) -> None:
        """Record answers, keyed by row or query, as one step. A row's latest answer counts."""
        step = {self._row_of(key): Label.parse(label) for key, label in answers.items()}
        if not step:
            return
        if self._keeps_rows:
            self._outside.keep([row for row in step if row in self.rows], self._take)
        self._outside.keep_asked(step)
        self.history = self.history.then(step)

    def undo(self) -> list[int]:
        """Take back the last `tell`, exactly, and return its rows."""
        before = self.history.first(max(self.history.steps - 1, 0))
        rows = self.history.rows[len(before.rows) :].tolist()
        self.history = before
        return rows

    def adopt(self, history: History, take: Callable[[list[int]], Table]) -> None:
        """Take over another review's answers. `take` gives their rows, which may not be held."""
        if self._keeps_rows and history is not self.history:
            self._outside.keep(history.labels, take)
        self.history = history

    @property
    def ranking(self) -> Ranking:
        model, window = self.model, self._window
        if model is None or not self.rows:
            return Ranking(np.full(len(window), np.nan))

        def rank() -> Ranking:
            clean = model.score(self._clean, self.history, model.first) if self._clean else None
            return Ranking(model.score(self.held, self.history, window.first), clean)

        return self._rankings.fetch(f"{window.seen}/{self.history.key}", rank)

    def scores(self) -> np.ndarray:
        """One per row held; higher is odder."""
        return self.ranking.scores.copy()

    def flagged(self) -> np.ndarray:
        """Which of the rows held are within the budget."""
        return self.ranking.flagged(self.budget)

    @property
    def explainer(self) -> Explainer:
        """Gives reasons as the model stands now, and needs the review no more."""
        if self.model is None:
            raise InputError("The stream is still warming up.")
        if self._norms is None:
            typical = self._clean or self.held
            self._norms = Norms(typical.table, typical.X, self.model.preparation)
        return Explainer(self._norms, self.model.judge(self.history))

    def snapshot(self) -> "Review":
        """A table's review as it stands, for another thread to read while this one goes on."""
        assert self.model and not self.window
        _ = self.ranking, self.explainer  # Worked out once, for both.
        other = copy.copy(self)
        other.model, other._rankings = self.model.fixed(self.history), self._rankings.copy()
        other._caches = Caches()
        return other

    def export(self, target: str | Path | BinaryIO) -> None:
        """Write the rows held with their score, rank, flag, reason and label."""
        Results(self, labels=True).save(target)

    def _advance(self, table: Table, learn: bool) -> np.ndarray:
        model = self.model
        chunk = model.read(table) if model else Chunk.unscored(table)
        scores = model.score(chunk, self.history, self._window.seen) if model else chunk.scores
        self._window.add(chunk)
        if learn or model is None:
            self.learn()
        return scores

    def _fitted(self, table: Table, first: int, memo: Memo[np.ndarray] | None = None) -> Model:
        if len(table) < 2:
            raise InputError("One row cannot be odd by itself: a review needs at least two.")
        report_progress(0, "Preparing the columns")
        detector, before, size = seeded(self.detector, self.seed), self.model, self._window.size
        memo, earlier = memo or Recent(UNDO_DEPTH), self.history.steps if size else 0
        if size:
            detector = for_stream(detector, size)
        if size and before and not before.preparation.outgrown(table):
            preparation = before.preparation
            ground = next_ground(before, detector, self.held, first, self.history, memo)
        else:
            preparation = self._prepare(table)
            X = preparation.transform(table)
            ground = Ground(
                X, lambda: fitted(detector, X), self.seed, memo, earlier, kind=type(detector)
            )
        report_progress(0, "Scoring the rows")
        assert len(ground.scores) == len(table)
        return Model(preparation, ground, self.learner, first, self.look_up)

    def _use(self, model: Model, table: Table) -> None:
        self.model, self._norms, self._caches = model, None, Caches()
        self._window.replace(Chunk(table, model.ground.X, model.ground.scores))

    def _take(self, rows: list[int]) -> Table:
        return self.held.table.take(np.array(rows) - self._window.first)

    def _row_of(self, key: Any) -> int:
        row = key.key if isinstance(key, Query) else key
        if isinstance(row, Integral) and not isinstance(row, bool):
            row = int(row)
            if isinstance(key, Query) and (self._window.size or key.row is None):
                self._outside.expect(key)
            if row in self.rows or row in self._outside:
                return row
        held = f"rows {self.rows[0]} to {self.rows[-1]}" if self.rows else "no rows"
        raise InputError(f"Row {row!r} cannot be labelled: the review holds {held}.")

    @property
    def _keeps_rows(self) -> bool:
        """Whether answered rows may lie outside the model's ground, and so need a copy."""
        return bool(self._window.size or self._clean)

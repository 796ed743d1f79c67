"""A review together with its map: the whole table, or the window of a replay."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from oddsift.detectors import Detector, report_progress

from ..history import History
from ..labels import Label
from ..memo import Memo
from ..review import Review
from ..review.basis import Basis
from ..review.projection import Projection
from ..review.reasons import Explainer
from ..tables import Table, as_table
from .jobs import Job
from .settings import Settings

# Starting from the clock keeps a page from mistaking a restarted worker's map for the one it has.
_versions = itertools.count(time.time_ns() // 1000)


@dataclass(eq=False)
class Analysis:
    review: Review
    projection: Projection
    id: int = field(default_factory=lambda: next(_versions))
    version: int = field(default_factory=lambda: next(_versions))
    """Changes whenever the points on the map do."""
    warm_up: Job | None = None
    """Gets the learner ready while the analyst reads the first row."""
    refit: Job | None = None

    def __post_init__(self) -> None:
        self._drawn = self._state()

    def _state(self) -> tuple[range, object]:
        return self.review.rows, self.review.model and self.review.model.preparation

    @property
    def is_behind(self) -> bool:
        return self._drawn != self._state()

    @property
    def explainer(self) -> Explainer:
        """A review reopened from the cache does not wait for its detector to be fitted again."""
        explainer, model = self.review.explainer, self.review.model
        if model and not model.ground.is_fitted:
            return replace(explainer, judge=lambda X: np.zeros(len(X)))
        return explainer

    def advance(self, chunk: Table) -> None:
        self.review.ingest(chunk)
        self.follow()

    def follow(self) -> None:
        """Move the map to the rows that the review holds now."""
        if self.is_behind:
            (_, before), self._drawn = self._drawn, self._state()
            rows, preparation = self._drawn
            self.projection.follow(self.review.held.X, rows, rescaled=preparation is not before)
            self.version = next(_versions)


class Scene(NamedTuple):
    whole: Analysis
    view: Analysis
    """What is on the map: a replay's window, or else the whole table."""
    take: Callable[[list[int]], Table]
    """Rows by id, whether or not a review still holds them."""

    @property
    def table(self) -> Table:
        return self.whole.review.held.table


def new_review(settings: Settings, detector: Detector | None = None, **options: Any) -> Review:
    """A review without rows. `detector` overrules the settings' own; `options` are `Review`'s."""
    return Review(
        settings.build("detector") if detector is None else detector,
        settings.build("learner"),
        settings.build("strategy"),
        budget=settings.budget,
        random_state=settings.seed,
        **options,
    )


def analyse(
    table: Table,
    settings: Settings,
    teach: Callable[[Review], None],
    *,
    memo: Memo[np.ndarray] | None = None,
    window: int | None = None,
    basis: Basis | None = None,
) -> Analysis:
    """Rank `table`, or its first `window` rows, and do all that the first key press would need."""
    review = new_review(settings, window=window, memo=memo)
    if basis:
        review.fit_on(basis)
    teach(review)
    review.ingest(table.take(slice(window)) if window else table)
    report_progress(0, "Drawing the map")
    projection = Projection(review.held.X, settings.seed, settings.recheck_every)
    report_progress(0, "Learning from your answers" if review.labels else "Choosing a first row")
    analysis, model, held = Analysis(review, projection), review.model, review.held
    assert model
    review.ask(1)
    if window:
        return analysis
    analysis.explainer.sentences(table.take(slice(1)))
    if not model.ground.is_fitted:
        analysis.refit = Job("Fitting the detector", lambda: model.ground.detector).start()
    if not review.history.steps:
        trial = History().then({model.first: Label.NORMAL})
        analysis.warm_up = Job(
            "Getting ready to learn", lambda: model.score(held, trial, 0)
        ).start()
        analysis.warm_up.wait(0.1)
    return analysis


def rehearse() -> None:
    """Run the default path once on a small table, which compiles or loads its kernels."""
    table = as_table(np.random.default_rng(0).normal(size=(400, 4)))
    analyse(table, Settings(), lambda _: None)

"""Views into what a learner works with, as plain data for the page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsift.detectors import Committee

from ..errors import InputError
from ..learners.aad import AAD
from ..learners.base import Codes, Ground, take
from ..learners.glad import GLAD, Localiser, Trust
from ..learners.members import Bags, Members, members_of
from ..memo import Recent
from ..review import Review
from ..tables import wording
from .rules import rules_for

BINS = 50
_SAMPLE, _SAMPLE_CELLS, _FEWEST_ROWS = 4000, 200_000, 500
_TRUST_SAMPLE = 2000
_RULES_PER_MEMBER = 3
_LEAST_REGION = 0.005


def degrees_from_uniform(members: Members, codes: Codes) -> np.ndarray:
    """The angle between each row's member scores and uniform weights; 90 if it has no length."""
    cosines = members.weigh(codes, members.uniform()) / members.lengths(codes).clip(1e-300)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


def angles(review: Review) -> dict[str, Any] | None:
    """Histograms of the angle to uniform weights. Smaller for anomalies means a good prior.

    `edges` has the 51 edges in degrees. `answers` has `counts` and `mean` for `anomaly`, `normal`
    and `unlabelled` rows; `truth` has the first two by the known label, or is None. `rows` were
    counted: every answered row, and a sample of at most 4,000. None while a stream warms up.
    """
    if review.model is None or not review.rows:
        return None
    answered, given = review.answered
    size = min(_SAMPLE, max(_SAMPLE_CELLS // review.held.X.shape[1], _FEWEST_ROWS))
    shown = np.union1d(_sample(review, size), answered)
    theta = degrees_from_uniform(*_member_scores(review, shown, size))
    # Rounding lets angles that are equal but for their last digits share a bin.
    edges = np.histogram_bin_edges(theta := theta.round(6), BINS)
    signs = np.zeros(len(shown))
    signs[np.searchsorted(shown, answered)] = given

    def histograms(**classes: np.ndarray) -> dict[str, Any]:
        return {
            name: {
                "counts": np.histogram(theta[rows], edges)[0].tolist(),
                "mean": float(theta[rows].mean()) if rows.any() else None,
            }
            for name, rows in classes.items()
        }

    truth = review.held.table.truth
    return {
        "edges": edges.tolist(),
        "rows": len(shown),
        "answers": histograms(anomaly=signs > 0, normal=signs < 0, unlabelled=signs == 0),
        "truth": None if truth is None else histograms(anomaly=truth[shown], normal=~truth[shown]),
    }


def _sample(review: Review, size: int) -> np.ndarray:
    count = len(review.rows)
    return np.sort(np.random.default_rng(review.seed).choice(count, min(size, count), False))


def _member_scores(review: Review, shown: np.ndarray, size: int) -> tuple[Members, Codes]:
    """The detector's members, and the rows `shown`. The cost does not grow with the table."""
    ground, held, memo = review.pool().ground, review.held, Recent[np.ndarray](2)
    detector = ground.detector
    if isinstance(detector, Committee):
        # Its own members stand in for bags of it, which would each have to be fitted.
        opinions = detector.training_opinions_
        X, fitted = held.X[shown], held.X is ground.X
        memo.set("bags", opinions[shown] if fitted else detector.opinions(X))
        memo.set("scores", held.scores[shown])
        members: Members = Bags(Ground(X, lambda: detector, ground.seed, memo))
        return members, members.codes
    rows = ground.sample(size // 5)
    memo.set("scores", ground.scores[rows])
    nodes = isinstance(review.learner, AAD) and review.learner.forest_members == "nodes"
    members = members_of(Ground(ground.X[rows], lambda: detector, ground.seed, memo), nodes=nodes)
    return members, members.read(held.X[shown], held.scores[shown])


def trust(review: Review, positions: Sequence[int] | np.ndarray) -> dict[str, Any] | None:
    """Which of GLAD's members is trusted where; None for other learners, and during warm-up.

    `members` has for each its `name`, the `share` of rows where it is the most trusted, and
    `rules`, each a list of conditions that hold together where it is. `most_trusted` and
    `relevance` give that member and its weight at each position among the rows held. Before the
    first answer `learnt` is false, and all are trusted alike.
    """
    if not isinstance(review.learner, GLAD) or review.model is None or not review.rows:
        return None
    asked = np.asarray(positions, np.int64)
    if ((asked < 0) | (asked >= len(review.rows))).any():
        raise InputError(f"Positions must lie between 0 and {len(review.rows) - 1}.")
    pool, preparation = review.pool(), review.model.preparation
    student, codes = pool.student(), pool.codes()
    assert isinstance(student, Localiser)
    lesson = pool.lesson if isinstance(pool.lesson, Trust) else student.primed()
    here = lesson.relevances(take(codes, asked))
    sample = _sample(review, _TRUST_SAMPLE)
    table, relevances = review.held.table.take(sample), lesson.relevances(take(codes, sample))
    names = ["The detector"]
    for columns in student.loda.projections_.columns:
        sources = list(dict.fromkeys(preparation.sources[column] for column in columns))
        names.append(f"View {len(names)}: {wording.names(sources)}")
    members = []
    for member, name in enumerate(names):
        leads = relevances.argmax(axis=1) == member
        trusted = leads & (relevances[:, member] > 0.5) & (pool.lesson is not None)
        trusted &= trusted.mean() >= _LEAST_REGION
        others = np.flatnonzero(~trusted)
        found = rules_for(table, np.flatnonzero(trusted), others, others)[:_RULES_PER_MEMBER]
        rules = [[condition.words() for condition in rule.conditions] for rule in found]
        members.append({"name": name, "share": float(leads.mean()), "rules": rules})
    return {
        "learnt": pool.lesson is not None,
        "members": members,
        "most_trusted": here.argmax(axis=1).tolist(),
        "relevance": here.max(axis=1).tolist(),
    }

"""Comparing detectors on an open review. The session's lock is held only to take a snapshot."""

import copy
import threading
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..experiments.comparison import Comparison
from ..experiments.comparison.columns import columns
from ..experiments.comparison.plan import DEFAULT_DETECTORS, Plan, contenders
from ..experiments.comparison.running import begin
from ..experiments.comparison.subject import Subject
from ..review.projection import Projection
from ..store.cache import DiskMemo, cache_scope
from .lanes import Lane, LaneFacet
from .session import Session
from .settings import Settings
from .spreading import advance_anywhere

_CHOICES = ("detectors", "mode", "seeds", "top", "window")


@dataclass(frozen=True, eq=False)
class Snapshot:
    subject: Subject
    settings: Settings
    projection: Projection
    first: int
    """The id of the subject's first row."""

    @staticmethod
    def of(session: Session) -> "Snapshot":
        with session.current() as scene:
            review, settings = scene.whole.review, session.settings
            if review.model is None:
                raise InputError("There is nothing to compare on until the stream has warmed up.")
            clean = review.model.ground.X if review.basis else None
            subject = Subject(scene.table, review.model.preparation, review.held.X, clean)
            return Snapshot(subject, settings, copy.copy(scene.whole.projection), review.rows.start)

    def memo(self, session: Session) -> tuple[str, DiskMemo]:
        """A name for these very rows, and the place for results on them."""
        settings, rows = self.settings, [self.first, len(self.subject.table)]
        scope = cache_scope(["compare", rows, settings.roles, settings.anomaly, settings.clean])
        return scope, DiskMemo(session.stores.cache, session.id, scope)


class Contest(LaneFacet[Comparison]):
    """The one comparison of detectors that a review shows."""

    snapshot: Snapshot

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.choices: dict[str, Any] = {}
        self._starting = threading.Lock()

    def start(self, changes: dict[str, Any] | None) -> None:
        if unknown := (changes or {}).keys() - set(_CHOICES):
            raise InputError(f"A comparison has no option {min(unknown)!r}.")
        snapshot = Snapshot.of(self.session)
        subject, (scope, memo) = snapshot.subject, snapshot.memo(self.session)
        with self._starting:
            choices = self.choices | (changes or {})
            if changes is None and choices.get("mode") == "novelty" and not subject.labelled:
                del choices["mode"]  # The label has lost its role since.
            first = begin(subject, _plan(choices, snapshot.settings))
            key = f"{scope} {asdict(first.plan)}"
            if self.lane and self.lane.key == key:
                if changes is None or self.lane.job.state in ("running", "done"):
                    return
                first = self.lane.latest
            self.choices = choices | {"detectors": list(first.standings)}
            steps = partial(
                advance_anywhere, session=self.session, settings=snapshot.settings, memo=memo
            )
            self.snapshot = snapshot
            self.run(Lane("Comparing", key, first, steps, self.session.changed))

    def current(self, seen: str | None = None) -> tuple[dict[str, Any], Comparison, Snapshot]:
        """The job, and the comparison so far with the answers as they stand."""
        if self.lane is None:
            self.start(None)
        with self._starting:
            lane, snapshot = self.lane, self.snapshot
        assert lane
        job, comparison = lane.describe(seen)
        with self.session.current() as scene:
            labels = scene.whole.review.history.labels
        held = range(len(snapshot.subject.table))
        answers = {
            at: given for row, given in labels.items() if (at := row - snapshot.first) in held
        }
        return job, replace(comparison, answers=answers), snapshot


def _plan(choices: dict[str, Any], settings: Settings) -> Plan:
    """Each detector runs as the review would run it, so that adopting it changes nothing."""
    names = choices.get("detectors", dict.fromkeys([*DEFAULT_DETECTORS, settings.detector]))
    options = {name: settings.options.get(f"detector/{name}", {}) for name in names}
    others: dict[str, Any] = {"window": settings.window} | {
        k: v for k, v in choices.items() if k != "detectors"
    }
    return Plan(contenders(list(names), options), seed=settings.seed, **others)


def start_comparison(session: Session, changes: dict[str, Any] | None = None) -> None:
    """Compare with `changes` to the last choices, or resume.

    Without `changes`, a comparison that is still about the right rows and settings is left alone.
    """
    session.facet(Contest).start(changes)


def cancel_comparison(session: Session) -> None:
    session.facet(Contest).close()


def rounds(comparison: Comparison) -> dict[str, int] | None:
    """Blind rounds finished, and the rows of the next; None until every detector has run."""
    blind = comparison.blind
    return {"finished": blind.finished, "waiting": len(blind.waiting())} if blind else None


def comparison_board(session: Session, seen: str | None = None) -> dict[str, Any]:
    """The verdict and leaderboard, after a short wait if the job's version is still `seen`."""
    job, comparison, _ = session.facet(Contest).current(seen)
    plan, subject, shown = comparison.plan, comparison.subject, columns(comparison)
    places = {name: at for at, name in enumerate(comparison.standings)}
    unlabelled = np.count_nonzero(subject.signs == 0) if subject.labelled else 0
    return {
        "job": job | {"done": comparison.done, "total": comparison.total},
        "choices": {"detectors": list(places), "top": plan.top}
        | {"mode": plan.mode, "seeds": plan.seeds, "window": plan.window},
        "top": comparison.top,
        "ranked": len(comparison.ranked),
        "basis": comparison.basis,
        "labelled": bool(subject.labelled),
        "unlabelled": int(unlabelled),
        "rounds": None if subject.labelled else rounds(comparison),
        "in_use": session.settings.detector,
        "verdict": comparison.verdict._asdict(),
        "columns": [column._asdict() for column in shown],
        "rows": [
            {key: row[key] for key in ("detector", "title", "place", "error")}
            | {"series": places[row["detector"]], "close": row["detector"] in comparison.close}
            | {"cells": [column.cell(row) for column in shown]}
            for row in comparison.board
        ],
    }

"""One experiment: the review loop, answered by an oracle."""

import json
import platform
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from hashlib import blake2b
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from oddsift.detectors import SVDD, SolverError, report_progress, watch_progress

from .. import catalog
from ..labels import Label
from ..learners.refit import Refit
from ..review import Query, Review
from ..strategies.synthesis import Synthesis
from ..tables import Table
from .design import COSTS, COUNTED, DIVERSITIES, RANKED, Experiment
from .inputs import labelled
from .metrics import diversity, quality
from .oracles import oracle_for
from .recorder import Recorder
from .results import jsonable
from .splits import divide, prepared

_WORDS = ("inlier", "outlier")


def _label(anomaly: bool) -> Label:
    return Label.ANOMALY if anomaly else Label.NORMAL


class _Run:
    def __init__(self, design: Experiment, table: Table) -> None:
        self.design, self.table, self.recorder = design, table, Recorder(design.metrics)
        self.train, self.test, self.initial = divide(design, table)
        self.truth = np.asarray(table.truth)
        self.preparation = prepared(design.scaling, self._rows(self.train))
        self.review = self._review()
        # Synthesis from labelled rows is meant to explore, so it must not see the others.
        hidden = design.split == "Sl" and isinstance(self.review.strategy, Synthesis)
        self.held = self.initial if hidden else self.train
        self.oracle = oracle_for(design, table, self.preparation, self.held)
        apart = not np.array_equal(self.held, self.test)
        self._test_rows = self.preparation.transform(self._rows(self.test)) if apart else None
        self._test_truth = self.truth[self.test]
        self._finds = 0

    def _rows(self, positions: np.ndarray) -> Table:
        """The rows at sorted positions, without a copy if they are all."""
        return self.table if len(positions) == len(self.table) else self.table.take(positions)

    def _review(self) -> Review:
        design = self.design
        detector, learner, strategy = map(design.build, catalog.CATALOG)
        if isinstance(learner, Refit) and design.split in ("Si", "Sl"):
            learner = replace(learner, rows="normal" if design.split == "Si" else "labelled")
        return Review(
            detector,
            learner,
            strategy,
            budget=design.budget,
            random_state=design.seed,
            prepare=lambda _: self.preparation,
        )

    def _rehearse(self) -> None:
        """Load the kernels, or the first iteration's time and memory would be theirs."""
        review = self._review()
        with suppress(ValueError, SolverError):
            review.ingest(self.table.take(self.train[:100]))
            review.tell({0: Label.NORMAL, 1: Label.NORMAL, 2: Label.ANOMALY})
            review.scores()

    def _open(self) -> None:
        review, initial, split = self.review, self.initial, self.design.split
        if split in ("Si", "Sl") and not isinstance(review.learner, Refit):
            review.fit_on(self.table.take(initial[~self.truth[initial] | (split == "Sl")]))
        review.ingest(self._rows(self.held))
        rows = np.searchsorted(self.held, initial).tolist()
        review.tell(dict(zip(rows, map(_label, self.truth[initial]), strict=True)))

    def _evaluate(self, iteration: int) -> None:
        wanted = self.recorder.wanted
        self.recorder.log(iteration, {"finds": self._finds})
        if wanted & {"cm", *COUNTED, *RANKED}:
            pool = self.review.pool()
            scores = pool.scores if self._test_rows is None else pool.judge(self._test_rows)
            values = quality(self._test_truth, scores, pool.threshold, wanted)
            self.recorder.log(iteration, values)

    def _entry(self, query: Query) -> Any:
        if query.row is not None:
            return int(self.held[query.row]) + 1
        values = query.values
        return [values[name] for name in dict.fromkeys(self.preparation.sources)]

    def _answer(self, iteration: int, queries: list[Query]) -> None:
        answers = [self.oracle(query) for query in queries]
        values: dict[str, Any] = {
            "query_history": [self._entry(query) for query in queries],
            "query_labels": [_WORDS[answer] for answer in answers],
        }
        if fallback := self.review.fallback:
            values["fallback"] = fallback
        if self.recorder.wanted & set(DIVERSITIES):
            values |= self._diversity(queries)
        self.recorder.log(iteration, values)
        rows = [query.row for query in queries if query.row is not None]
        self._finds += int(self.truth[self.held[rows]].sum())
        self.review.tell(dict(zip(queries, map(_label, answers), strict=True)))

    def _diversity(self, queries: list[Query]) -> dict[str, float]:
        if len(queries) == 1:
            return dict.fromkeys(DIVERSITIES, 0.0)
        X = self.preparation.transform(Table.concat(query.table for query in queries))
        return diversity(X, self.review.pool().gamma)

    def step(self, iteration: int) -> dict[str, str] | None:
        """Fit and evaluate, then ask unless this is the last. Returns a status once it is over."""
        if iteration == 0 and self.recorder.wanted & set(COSTS):
            self._rehearse()
        try:
            with self.recorder.measuring(iteration, "fit"):
                if iteration == 0:
                    self._open()
                self.review.scores()
            self._evaluate(iteration)
            if iteration == self.design.iterations:
                return {"exit_code": "success"}
            try:
                with self.recorder.measuring(iteration + 1, "qs"):
                    queries = self.review.ask(self.design.batch or 1)
            except (ArithmeticError, LookupError, ValueError) as error:
                singular = isinstance(error, np.linalg.LinAlgError)
                code = "kde_error" if singular else "unknown_qs_error"
                return {"exit_code": code, "message": f"The strategy failed: {error}"}
        except SolverError as error:
            return {"exit_code": "solver_error", "message": str(error)}
        if not queries:
            return {"exit_code": "early_abort", "message": "Every row has a label."}
        self._answer(iteration + 1, queries)
        return None

    def _part(self, kind: catalog.Kind) -> dict[str, Any]:
        choice, made = getattr(self.design, kind), getattr(self.review, kind)
        entry = catalog.entry_of(kind, choice)
        name = entry.name if entry else type(choice).__name__
        return {"type": name, "param": catalog.parameters_of(made)}

    def described(self, name: str) -> dict[str, Any]:
        design, model, rules, fitted = self.design, self.review.model, {}, {}
        if model and isinstance(detector := model.ground.detector, SVDD):
            rules = {"gamma": detector.gamma or detector.gamma_rule}
            rules["C"] = detector.C or detector.cost_rule
            fitted = {"gamma": detector.gamma_, "C": detector.C_}
        pools = np.full(len(self.table), "U", "U4")
        pools[self.initial] = np.where(self.truth[self.initial], "Lout", "Lin")
        oracle = "function" if callable(design.oracle) else design.oracle
        kept = ("batch", "initial_size", "budget", "scaling", "seed")
        return {
            "data_set_name": name,
            "split_strategy_name": design.split,
            "initial_pool_strategy_name": design.initial,
            "model": self._part("detector") | {"init_strategy": rules, "fitted": fitted},
            "learner": self._part("learner"),
            "query_strategy": self._part("strategy"),
            "oracle": {
                "type": oracle,
                "param": {**design.options["oracle"], "noise": design.noise},
            },
            "param": {"num_al_iterations": design.iterations, "initial_pools": pools}
            | {key: getattr(design, key) for key in kept},
        }

    def result(self, name: str, status: dict[str, str]) -> dict[str, Any]:
        rows, experiment = len(self.table), jsonable(self.described(name))
        packages = ("oddsift", "numpy", "scipy", "scikit-learn", "numba")
        return {
            "id": blake2b(json.dumps(experiment).encode(), digest_size=10).hexdigest(),
            "worker_info": {
                "versions": {"python": platform.python_version()}
                | {package: version(package) for package in packages},
                "time": datetime.now(UTC).isoformat(timespec="seconds"),
            },
            "experiment": experiment,
            "data_stats": {
                "num_observations": rows,
                "num_dimensions": len(self.preparation.sources),
                "num_anomalies": int(self.truth.sum()),
                "train_fraction": len(self.train) / rows,
                "test_fraction": len(self.test) / rows,
                "train_indices": (self.train + 1).tolist(),
                "test_indices": (self.test + 1).tolist(),
            },
            "al_history": {"mvhistory": jsonable(self.recorder.series)},
            "al_summary": jsonable(self.recorder.summaries()),
            "status": status,
        }


def _repeat(report: Callable[[], None], share: float, stage: str | None) -> None:
    report()


def simulate(
    data: Any, label: Any = None, *, name: str | None = None, **settings: Any
) -> dict[str, Any]:
    """Run one active-learning experiment, and return its result as plain JSON values.

    `data` is a path, Table, DataFrame or array. `label` names its known-label column, or gives the
    label of each row. `settings` are the fields of `Experiment`. Progress is reported once an
    iteration, to whoever watches with `oddsift.detectors.watch_progress`.
    """
    design = Experiment.of(settings)
    run = _Run(design, labelled(data, label))
    status, iteration = None, 0
    while status is None:
        report = partial(copy_context().run, report_progress, iteration / (design.iterations + 1))
        report()
        # The review's own stages would make the bar run backwards, but must stay stoppable.
        with watch_progress(partial(_repeat, report)):
            status = run.step(iteration)
        iteration += 1
    is_file = isinstance(data, str | PathLike)
    return run.result(name or (Path(data).name if is_file else "table"), status)

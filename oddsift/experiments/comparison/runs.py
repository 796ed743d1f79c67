"""The unit of work: one detector, one seed, one mode. Its result is arrays and JSON."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from oddsift.detectors import Detector, report_progress

from ...memo import Memo
from ...review import Review
from ...review.model import seeded
from .plan import PLANTED, Task
from .subject import GRID, Subject

_REHEARSED_ROWS = 200
_TIMED_ROWS = 1000
_CHUNKS_PER_WINDOW = 3


@dataclass(frozen=True)
class Run:
    """`arrays["scores"]` has one score per row, NaN for a row that was not judged.

    A planted run scores its own rows, whose `kinds` it gives too. A two-column table also gets a
    (GRID, GRID) `surface`. A failed run has nothing but `facts["error"]`.
    """

    facts: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)


def run(subject: Subject, task: Task) -> Run:
    """Never raises for a fault of the detector: the cause is the result."""
    try:
        return _MODES[task.mode](subject, task)
    except MemoryError:
        return Run({"error": "It needs more memory than the machine has free."})
    except Exception as error:
        plain = isinstance(error, ValueError)
        return Run({"error": str(error) if plain else f"{type(error).__name__}: {error}"})


def remembered_run(
    subject: Subject,
    task: Task,
    memo: Memo[np.ndarray],
    perform: Callable[[Subject, Task], Run] = run,
) -> Run:
    """`perform`, unless `memo`, which must belong to this subject, has its result."""
    key = json.dumps(asdict(task), sort_keys=True)
    if (stored := memo.get(key)) is not None:
        facts, names = json.loads(stored.item())
        arrays = {name: array for name in names if (array := memo.get(key + name)) is not None}
        if len(arrays) == len(names):
            return Run(facts, arrays)
    made = perform(subject, task)
    if "error" not in made.facts:
        for name, array in made.arrays.items():
            memo.set(key + name, array)
        memo.set(key, np.array(json.dumps([made.facts, list(made.arrays)])))
    return made


def _scored(detector: Detector, X: np.ndarray, clean: np.ndarray | None) -> np.ndarray:
    scores = detector.fit(X).training_scores_ if clean is None else detector.fit(clean).oddness(X)
    if not np.isfinite(scores).all():
        raise ValueError("Some of its scores are not finite numbers.")
    return scores


def _outlier(subject: Subject, task: Task, axes: np.ndarray | None = None) -> Run:
    detector, X = seeded(task.contender.build(), task.seed), subject.X
    _rehearse(detector, X)
    start = time.perf_counter()
    arrays = {"scores": _scored(detector, X, subject.clean)}
    fitted = time.perf_counter()
    timed = len(detector.oddness(X[:: -(-len(X) // _TIMED_ROWS)]))
    facts = {
        "fit_seconds": fitted - start,
        "score_seconds": (time.perf_counter() - fitted) * _TIMED_ROWS / timed,
    }
    axes = subject.axes if axes is None else axes
    if axes is not None and X.shape[1] == 2:
        grid = subject.preparation.scale.apply(np.dstack(np.meshgrid(*axes)).reshape(-1, 2))
        arrays["surface"] = detector.oddness(grid.astype(np.float32)).reshape(GRID, GRID)
    return Run(facts, arrays)


_rehearsed: set[type] = set()


def _rehearse(detector: Detector, X: np.ndarray) -> None:
    """Load the detector's kernels before the clock starts, once in each process."""
    if type(detector) not in _rehearsed and not hasattr(detector, "estimator"):
        few = X[:: -(-len(X) // _REHEARSED_ROWS)].copy()
        with suppress(ValueError):  # So few rows may not suit its settings.
            detector.fit(few).oddness(few)
        _rehearsed.add(type(detector))


def _novelty(subject: Subject, task: Task) -> Run:
    fitted, tested = subject.split(task.seed)
    # The scales, too, are learnt without the rows that test them.
    held_out = Subject.prepare(subject.table.take(tested), subject.table.take(fitted))
    made = _outlier(held_out, task, subject.axes)
    scores = np.full(len(subject.table), np.nan)
    scores[tested] = made.arrays["scores"]
    return Run(made.facts, made.arrays | {"scores": scores})


def _planted(subject: Subject, task: Task) -> Run:
    X, kinds = subject.planted(task.seed)
    scores = _scored(seeded(task.contender.build(), task.seed), X, subject.clean)
    return Run({}, {"scores": scores, "kinds": kinds})


def _stream(subject: Subject, task: Task) -> Run:
    assert task.window
    table, step = subject.table, max(task.window // _CHUNKS_PER_WINDOW, 1)
    review = Review(task.contender.build(), "none", window=task.window, random_state=task.seed)
    start, scores = time.perf_counter(), []
    for first in range(0, len(table), step):
        report_progress(first / len(table))
        scores.append(review.ingest(table.take(slice(first, first + step))))
    return Run({"fit_seconds": time.perf_counter() - start}, {"scores": np.concatenate(scores)})


_MODES: dict[str, Any] = {
    "outlier": _outlier,
    "novelty": _novelty,
    "stream": _stream,
    PLANTED: _planted,
}

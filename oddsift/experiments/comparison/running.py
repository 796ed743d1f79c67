"""Carrying out a plan, run by run."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from oddsift.detectors import report_progress

from ...errors import InputError
from ...labels import Label
from ...review.loop import WARM_UP
from ..inputs import labelled
from .plan import Plan, Task, contenders
from .result import Comparison
from .runs import Run, run
from .standing import Standing
from .subject import Subject


def begin(subject: Subject, plan: Plan) -> Comparison:
    """A comparison with no run done, or an InputError if the plan does not suit the table."""
    plan, rows = plan.checked(), len(subject.table)
    if plan.mode == "novelty" and not subject.labelled:
        raise InputError(f"Novelty mode needs known anomalies and normal rows. {subject.lack}")
    if plan.mode == "novelty" and np.count_nonzero(subject.signs < 0) < 4:
        raise InputError("Novelty mode needs at least 4 normal rows: half to fit, half to test.")
    if plan.mode == "stream" and rows <= (warm_up := min(plan.window, WARM_UP)):
        raise InputError(
            f"A replay spends its first {warm_up:,} rows warming up, and this table has only "
            f"{rows:,}. Choose a smaller window."
        )
    standings = {each.name: Standing(each) for each in plan.contenders}
    return Comparison(subject, plan, standings, 0, len(_tasks(subject, plan)))


def _tasks(subject: Subject, plan: Plan) -> list[Task]:
    return plan.tasks(planted=plan.mode == "outlier" and subject.plantable)


def _repeats(task: Task, plan: Plan) -> bool:
    """Whether the task would only give what the contender's first seed gave."""
    later = task.seed != plan.seed and task.mode in ("outlier", "stream")
    return later and not task.contender.takes_seed


def still_to_run(comparison: Comparison) -> list[Task]:
    """Every task that `advance` may yet pass to `perform`, in order."""
    left = _tasks(comparison.subject, comparison.plan)[comparison.done :]
    return [task for task in left if not _repeats(task, comparison.plan)]


def advance(
    comparison: Comparison, perform: Callable[[Subject, Task], Run] = run
) -> Iterator[Comparison]:
    """The comparison after each further run. One at a time, so that their times are comparable."""
    subject = comparison.subject
    for task in _tasks(subject, comparison.plan)[comparison.done :]:
        standing = comparison.standings[task.contender.name]
        report_progress(0, task.contender.title)
        if standing.error:
            pass
        elif _repeats(task, comparison.plan):
            standing = standing.repeated(task.seed)
        else:
            standing = standing.after(task, perform(subject, task), subject.signs, comparison.top)
        standings = {**comparison.standings, task.contender.name: standing}
        comparison = replace(comparison, standings=standings, done=comparison.done + 1)
        yield comparison


def compare(
    data: Any,
    detectors: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    label: Any = None,
    answers: Mapping[int, Label | str] | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    mode: str = "outlier",
    seeds: int = 3,
    random_state: int = 0,
    top: int | None = None,
    window: int = 300,
    fit_on: Any = None,
) -> Comparison:
    """Run several detectors on one table, and say which to trust.

    `data` is a path, Table, DataFrame or array. `detectors` lists names from `oddsift list` and
    estimators, or maps names of your own to them; `settings` maps a name to its settings.
    `label` is the known-label column, or one label per row; `answers` are such as `Review.labels`.
    `mode` is `outlier`, `novelty` (fit on half of the normal rows, test on all other rows) or
    `stream` (one replay through `window` rows). In outlier mode, `fit_on` is a clean table to fit
    on. A detector that fails gets an `error` in the result, and the others carry on.
    """
    plan = Plan(contenders(detectors, settings), mode, random_state, seeds, top, window).checked()
    if fit_on is not None and mode != "outlier":
        raise InputError(f"A clean table to fit on works in outlier mode, not in {mode} mode.")
    table = labelled(data, label)
    subject = Subject.prepare(table, None if fit_on is None else labelled(fit_on))
    if label is not None and not subject.labelled:
        raise InputError(f"{subject.lack} Measuring takes both anomalies and normal rows.")
    for row in answers or ():
        if not (isinstance(row, Integral) and 0 <= row < len(table)):
            raise InputError(f"There is no row {row!r} in this table of {len(table):,} rows.")
    given = {int(row): Label.parse(answer) for row, answer in (answers or {}).items()}
    return replace(deque(advance(begin(subject, plan)), 1)[0], answers=given)

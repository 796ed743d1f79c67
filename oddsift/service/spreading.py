"""A comparison whose runs are done by all of a team's workers."""

from collections.abc import Iterator
from concurrent.futures import wait
from dataclasses import asdict
from functools import partial

import numpy as np

from oddsift.detectors import report_progress

from ..errors import InputError
from ..experiments.comparison import Comparison
from ..experiments.comparison.plan import Task
from ..experiments.comparison.running import advance, still_to_run
from ..experiments.comparison.runs import Run, remembered_run
from ..experiments.comparison.subject import Subject
from ..memo import Memo
from . import units
from .origin import is_saved
from .session import PATIENCE, Session
from .settings import Settings

LEAST_ROWS = 5000
"""A smaller table is compared sooner than other workers would be ready for it."""


def advance_anywhere(
    comparison: Comparison, session: Session, settings: Settings, memo: Memo[np.ndarray]
) -> Iterator[Comparison]:
    """As `advance`. A stream's window is in no file, so it stays with its own worker."""
    crew, subject = session.stores.crew, comparison.subject
    here = partial(remembered_run, memo=memo)
    in_a_file = type(session) is Session and not is_saved(session.record.file_name)
    if not (crew and in_a_file and len(subject.table) >= LEAST_ROWS and crew.size > 1):
        yield from advance(comparison, here)
        return
    files = {"table": [session.id]}
    if settings.clean:
        files["clean"] = [session.id, settings.clean["id"]]
    recipe, expected = [session.record.file_name, asdict(settings)], units.fingerprint(subject)
    send = partial(crew.perform, "comparison_run", files, recipe=recipe, expected=expected)

    def elsewhere(_: Subject, task: Task) -> Run:
        return units.unpacked_run(send(task=asdict(task)))

    with crew.threads() as pool:
        begun = {
            repr(task): pool.submit(remembered_run, subject, task, memo, elsewhere)
            for task in still_to_run(comparison)
        }

        def collect(_: Subject, task: Task) -> Run:
            while not wait([begun[repr(task)]], PATIENCE).done:
                report_progress(0)  # Where Cancel takes effect.
            try:
                return begun[repr(task)].result()
            except InputError:  # Such as from a worker with another release of oddsift.
                return here(subject, task)

        yield from advance(comparison, collect)

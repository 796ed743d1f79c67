"""Units of work that any worker can do, in a process beside the one that holds its models.

That process has a low priority and an interpreter of its own, so labelling never waits for it.
"""

import io
import json
import os
import tempfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..experiments.comparison.plan import Contender, Task
from ..experiments.comparison.runs import Run, run
from ..experiments.comparison.subject import Subject
from ..experiments.grid import run_job
from ..tables import read_table
from .origin import Origin
from .settings import Settings


def grid_job(job: dict[str, Any], table: str) -> dict[str, Any]:
    """`run_job`, on this machine's copy of the job's file."""
    with tempfile.TemporaryDirectory() as folder:
        # The file's name tells its format, and is part of the result.
        (named := Path(folder, Path(job["file"]).name)).symlink_to(table)
        return run_job(job | {"file": str(named)})


def fingerprint(subject: Subject) -> list[int]:
    arrays = (subject.X, subject.signs, subject.clean)
    return [zlib.crc32(np.ascontiguousarray(each).data) for each in arrays if each is not None]


@lru_cache(1)
def _subject(table: str, clean: str | None, recipe: str) -> tuple[Subject, list[int]]:
    name, values = json.loads(recipe)
    settings = Settings(**values)
    read = Origin(lambda: Path(table), name).table(settings)
    basis = read_table(clean, name=settings.clean["name"]) if clean and settings.clean else None
    subject = Subject.prepare(read, basis)
    return subject, fingerprint(subject)


def comparison_run(
    task: dict[str, Any], recipe: list[Any], expected: list[int], table: str, clean: Any = None
) -> bytes:
    """One run of a comparison, on the subject that `recipe` makes of the files."""
    subject, found = _subject(table, clean, json.dumps(recipe))
    if found != expected:
        raise InputError("This worker reads the table differently.")
    task["contender"] = Contender(**task["contender"])
    made = run(subject, Task(**task))
    arrays: dict[str, Any] = made.arrays
    np.savez(out := io.BytesIO(), facts=json.dumps(made.facts), **arrays)
    return out.getvalue()


def unpacked_run(packed: bytes) -> Run:
    with np.load(io.BytesIO(packed), allow_pickle=False) as stored:
        arrays = dict(stored)
    return Run(json.loads(arrays.pop("facts").item()), arrays)


class Runner:
    """What a worker's second process serves, in place of a desk."""

    def start(self) -> None:
        os.nice(10)

    def dispatch(self, method: str, arguments: dict[str, Any]) -> Any:
        units: Any = (grid_job, comparison_run)
        return {each.__name__: each for each in units}[method](**arguments)

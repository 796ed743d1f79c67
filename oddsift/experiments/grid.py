"""Many experiments: planned and checked first, run in parallel, and kept as each one ends."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from hashlib import blake2b, file_digest
from itertools import product
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from ..errors import InputError
from ..tables import read_table
from .design import Experiment
from .results import load_results, save_results
from .run import simulate
from .splits import divide

MOST_RUNS = 100_000

Job = dict[str, Any]
"""`id`, `file`, `reading` (for `read_table`) and `settings` (for `simulate`), all plain JSON."""


def _combined(fixed: Mapping[str, Any], chosen: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    options = {kind: dict(values) for kind, values in fixed.get("options", {}).items()}
    settings = {**fixed, "options": options}
    for axis, value in chosen:
        kind, dot, name = axis.partition(".")
        if dot:
            options.setdefault(kind, {})[name] = value
        else:
            settings[axis] = value
    return settings


def designs_of(axes: Mapping[str, Sequence[Any]], fixed: Mapping[str, Any]) -> list[Experiment]:
    """The checked settings of each combination of `axes`."""
    if not 0 < (count := prod(map(len, axes.values()))) <= MOST_RUNS:
        raise InputError(f"A grid has 1 to {MOST_RUNS:,} runs; this one would have {count:,}.")
    combinations = (zip(axes, values, strict=True) for values in product(*axes.values()))
    return [Experiment.of(_combined(fixed, chosen)) for chosen in combinations]


def plan_grid(
    file: str | PathLike[str],
    axes: Mapping[str, Sequence[Any]],
    reading: Mapping[str, Any] | None = None,
    **fixed: Any,
) -> list[Job]:
    """A job for each combination of `axes`, such as {"seed": range(5), "detector.nu": [.05, .1]}.

    If any one of them is impossible, InputError says why. A job's id follows from its settings and
    the file's contents.
    """
    designs = designs_of(axes, fixed)
    reading = dict(reading or {})
    table = read_table(file, **reading)
    for design in {(d.split, d.initial, d.initial_size): d for d in designs}.values():
        divide(design, table)
    with Path(file).open("rb") as source:
        contents = file_digest(source, "sha256").hexdigest()
    jobs = {}
    for settings in map(asdict, designs):
        try:
            text = json.dumps([contents, reading, settings], sort_keys=True)
        except TypeError as error:
            raise InputError(
                f"A grid takes names and plain values, not objects: {error}."
            ) from None
        key = blake2b(text.encode(), digest_size=10).hexdigest()
        place = str(Path(file).resolve())
        jobs[key] = {"id": key, "file": place, "reading": reading, "settings": settings}
    return list(jobs.values())


def run_job(job: Job) -> dict[str, Any]:
    """Run one job of a grid. It needs nothing but the job and the file, so any process can."""
    table = read_table(job["file"], **job["reading"])
    return simulate(table, name=Path(job["file"]).name, **job["settings"]) | {"id": job["id"]}


def draw_progress(done: int, total: int) -> None:
    bar = "#" * (30 * done // total)
    end = "\r" if sys.stderr.isatty() and done < total else "\n"
    print(f"[{bar:-<30}] {done}/{total}", end=end, file=sys.stderr, flush=True)


def _on_this_machine(jobs: Sequence[Job], workers: int | None) -> Iterator[dict[str, Any]]:
    with Parallel(1 if len(jobs) < 2 else workers or -1, return_as="generator_unordered") as run:
        yield from run(delayed(run_job)(job) for job in jobs)


def run_grid(
    jobs: Sequence[Job],
    folder: str | PathLike[str],
    *,
    workers: int | None = None,
    progress: Callable[[int, int], object] = draw_progress,
    spread: Callable[[Sequence[Job]], Iterable[dict[str, Any]]] | None = None,
) -> list[dict[str, Any]]:
    """Each job's result, kept as `folder`/ID.json. Those already there are not run again.

    `spread` runs jobs elsewhere than in `workers` processes here, and gives results in any order.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    results = {}
    for job in jobs:
        with suppress(InputError):
            results[job["id"]] = load_results(folder / f"{job['id']}.json")[0]
    waiting = [job for job in jobs if job["id"] not in results]
    progress(len(results), len(jobs))
    for result in spread(waiting) if spread else _on_this_machine(waiting, workers):
        save_results(result, folder / f"{result['id']}.json")
        results[result["id"]] = result
        progress(len(results), len(jobs))
    return [results[job["id"]] for job in jobs]

"""Learning curves on an open review: simulated on its known labels, or from a saved file."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from oddsift.detectors import Setting, report_progress

from .. import catalog
from ..errors import InputError
from ..experiments import load_results, simulate
from ..experiments.comparison.learning import Json, digest, gather
from ..memo import Memo
from ..tables import Table
from .compare_views import as_csv
from .comparing import Snapshot
from .lanes import Lane, LaneFacet
from .session import Session
from .settings import Settings

MOST_LINES = 24
_LABELS = Setting("labels", "The number of answers", "int", 50, low=1, high=1000)
_SEEDS = Setting("seeds", "The number of seeds", "int", 3, low=1, high=30)
_BASELINE = ("none", "top")


@dataclass(frozen=True)
class Trials:
    total: int
    done: int = 0
    digests: tuple[Json, ...] = ()
    failures: tuple[str, ...] = ()
    file: str | None = None
    """The name of the file that they came from, if they were not simulated here."""


class Simulation(LaneFacet[Trials]):
    choices: Json | None = None


def _usual_choices(settings: Settings) -> Json:
    learners = dict.fromkeys([settings.learner, catalog.default("learner"), "aad"])
    return {
        "learners": [name for name in learners if name != "none"],
        "strategies": [settings.strategy],
        "labels": _LABELS.default,
        "seeds": _SEEDS.default,
    }


def _design(settings: Settings, learner: str, strategy: str, labels: int, seed: int) -> Json:
    """AUC and MCC come from a held-out fifth, so no learner is scored on what it was told."""
    names = {"detector": settings.detector, "learner": learner, "strategy": strategy}
    options = {kind: settings.options.get(f"{kind}/{name}", {}) for kind, name in names.items()}
    batch = catalog.entry("strategy", strategy).batch_size
    measured = {"split": "Sh", "metrics": ["finds", "auc", "matthews_corr"], "seed": seed}
    return names | measured | {"options": options, "iterations": -(-labels // batch)}


def _steps(
    table: Table, designs: list[Json], memo: Memo[np.ndarray], trials: Trials
) -> Iterator[Trials]:
    def simulated(design: Json) -> np.ndarray:
        return np.array(json.dumps(digest(simulate(table, **design))))

    for design in designs:
        kinds: tuple[catalog.Kind, ...] = ("learner", "strategy")
        title = " · ".join(catalog.entry(kind, design[kind]).title for kind in kinds)
        report_progress(0, title)
        try:
            stored = memo.fetch(json.dumps(design), partial(simulated, design))
            trials = replace(trials, digests=(*trials.digests, json.loads(stored.item())))
        except Exception as error:
            failures = dict.fromkeys([*trials.failures, f"{title}: {error}"])
            trials = replace(trials, failures=tuple(failures))
        trials = replace(trials, done=trials.done + 1)
        yield trials


def start_simulation(
    session: Session, learners: list[str], strategies: list[str], labels: Any, seeds: Any
) -> None:
    """Each learner with each strategy, and a review that takes no feedback, on every seed."""
    labels, seeds = catalog.parsed(_LABELS, labels), catalog.parsed(_SEEDS, seeds)
    if not (learners and strategies):
        raise InputError("Choose at least one learner and one strategy.")
    for learner in learners:
        catalog.entry("learner", learner)
    pairs = dict.fromkeys([_BASELINE, *product(learners, strategies)])
    if len(pairs) > MOST_LINES:
        raise InputError(f"That makes {len(pairs)} curves, and at most {MOST_LINES} can be read.")
    snapshot = Snapshot.of(session)
    subject, settings = snapshot.subject, snapshot.settings
    if not subject.labelled:
        raise InputError(f"A simulated analyst answers from known labels. {subject.lack}")
    # The analyst could not answer a row whose label is blank.
    known = np.flatnonzero(subject.signs)
    table = subject.table if len(known) == len(subject.table) else subject.table.take(known)
    designs = [
        _design(settings, *pair, labels, settings.seed + step)
        for step in range(seeds)
        for pair in pairs
    ]
    steps = partial(_steps, table, designs, snapshot.memo(session)[1])
    facet = session.facet(Simulation)
    facet.choices = {
        "learners": learners,
        "strategies": strategies,
        "labels": labels,
        "seeds": seeds,
    }
    facet.run(Lane("Simulating", "", Trials(len(designs)), steps, session.changed))


def cancel_simulation(session: Session) -> None:
    session.facet(Simulation).close()


def open_results(session: Session, upload: dict[str, str]) -> None:
    """Show a file that `oddsift simulate` wrote."""
    home = session.stores.home
    path = home.upload(upload["id"], session.stores.reviews)
    try:
        digests = tuple(map(digest, load_results(path)))
    except InputError as error:
        raise InputError(str(error).replace(path.name, upload["name"])) from error
    finally:
        home.remove_files(upload["id"])
    if (lines := len({json.dumps(each["settings"]) for each in digests})) > MOST_LINES:
        raise InputError(f"The file holds {lines:,} designs, and at most {MOST_LINES} can be read.")
    trials = Trials(len(digests), len(digests), digests, file=upload["name"])
    session.facet(Simulation).run(Lane("Opening", "", trials, lambda _: iter(()), session.changed))


def simulation(session: Session, seen: str | None = None) -> Json:
    """The curves so far, after a short wait if the job's version is still `seen`."""
    facet, settings = session.facet(Simulation), session.settings
    shown = {
        "choices": facet.choices or _usual_choices(settings),
        "in_use": {kind: getattr(settings, kind) for kind in catalog.CATALOG},
        "labelled": bool(session.table and session.table.schema.label),
    }
    if facet.lane is None:
        return shown | {"job": None}
    job, trials = facet.lane.describe(seen)
    return shown | {
        "job": job | {"done": trials.done, "total": trials.total},
        "lines": gather(trials.digests),
        "failures": trials.failures,
        "file": trials.file,
    }


def simulation_csv(session: Session, name: str) -> bytes:
    """The `summary` table, or the `learning` curves point by point."""
    rows = []
    for line in simulation(session).get("lines", ()):
        about = {key: line[key] for key in ("title", *catalog.CATALOG, "seeds")}
        for measure, band in line["curves"].items():
            points = (dict(zip(band, at, strict=True)) for at in zip(*band.values(), strict=True))
            parts = [line["summary"][measure]] if name == "summary" else points
            rows += [about | {"measure": measure} | part for part in parts]
    return as_csv(rows)

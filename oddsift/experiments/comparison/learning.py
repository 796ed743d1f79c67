"""Learning curves: results of `simulate`, gathered over their seeds."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ... import catalog
from ..metrics import summarise

Json = dict[str, Any]

CURVES = ("finds", "auc", "matthews_corr")
_PARTS: dict[str, catalog.Kind] = {
    "model": "detector",
    "learner": "learner",
    "query_strategy": "strategy",
}
_OF_ONE_RUN = ("seed", "random_state", "initial_pools", "fitted")


def _leaves(settings: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if key in _OF_ONE_RUN:
            continue
        if isinstance(value, Mapping) and path.count(".") < 3:
            yield from _leaves(value, f"{path}{key}.")
        else:
            yield path + key, value if isinstance(value, str) else json.dumps(value)


def digest(result: Mapping[str, Any]) -> Json:
    """The little of a result that its curves need. It does not grow with the table."""
    history, batch = result["al_history"]["mvhistory"], result["experiment"]["param"]["batch"]
    curves = {}
    for name in CURVES:
        series = history.get(name, {"iterations": [], "values": []})
        pairs = zip(series["iterations"], series["values"], strict=True)
        if points := [[step * batch, value] for step, value in pairs if value is not None]:
            curves[name] = points
    status = result["status"]
    stopped = status["exit_code"] not in ("success", "early_abort")
    return {
        "settings": dict(_leaves(result["experiment"])),
        "curves": curves,
        "error": str(status.get("message", status["exit_code"])) if stopped else None,
    }


def _title(kind: catalog.Kind, name: str) -> str:
    entry = catalog.CATALOG[kind].get(name)
    return entry.title if entry else name


def _band(runs: list[list[list[float]]]) -> Json:
    """Mean and range over the seeds, as far as all of them came."""
    length = min(map(len, runs))
    points = np.array([run[:length] for run in runs], float)
    values = points[:, :, 1]
    return {
        "labels": points[0, :, 0].tolist(),
        "mean": values.mean(axis=0).tolist(),
        "min": values.min(axis=0).tolist(),
        "max": values.max(axis=0).tolist(),
    }


def _summary(runs: list[list[list[float]]]) -> dict[str, float]:
    each = [summarise([value for _, value in run], []) for run in runs]
    means = {
        key: float(np.mean([summary[key] for summary in each]))
        for key, value in each[0].items()
        if not isinstance(value, list)
    }
    return {key: mean for key, mean in means.items() if np.isfinite(mean)}


def gather(digests: Iterable[Json]) -> list[Json]:
    """`learning_curves`, from each result's `digest`."""
    groups: dict[str, list[Json]] = {}
    for each in digests:
        groups.setdefault(json.dumps(each["settings"], sort_keys=True), []).append(each)
    designs = [runs[0]["settings"] for runs in groups.values()]
    lines = []
    for design, runs in zip(designs, groups.values(), strict=True):
        names = {kind: design[f"{part}.type"] for part, kind in _PARTS.items()}
        baseline = names["learner"] == "none" and names["strategy"] == "top"
        words = [_title(kind, name) for kind, name in names.items()]
        words[1:] = ["No feedback"] if baseline else words[1:]
        if all(other["model.type"] == design["model.type"] for other in designs):
            del words[0]
        twins = [d for d in designs if all(d[f"{p}.type"] == design[f"{p}.type"] for p in _PARTS)]
        words += [
            f"{key.rpartition('.')[2]} {value}"
            for key, value in design.items()
            if any(twin.get(key) != value for twin in twins)
        ]
        curves = {
            name: measured
            for name in CURVES
            if (measured := [run["curves"][name] for run in runs if name in run["curves"]])
        }
        lines.append(
            names
            | {"title": " · ".join(words), "baseline": baseline, "seeds": len(runs)}
            | {"held_out": design["split_strategy_name"] == "Sh"}
            | {"error": next((run["error"] for run in runs if run["error"]), None)}
            | {"curves": {name: _band(each) for name, each in curves.items()}}
            | {"summary": {name: _summary(each) for name, each in curves.items()}}
        )
    return lines


def learning_curves(results: Iterable[Mapping[str, Any]]) -> list[Json]:
    """One entry for each design among `results`, which come from `simulate` or `load_results`.

    Under `curves`, each of `finds`, `auc` and `matthews_corr` has its `mean`, `min` and `max` over
    the seeds at each count of `labels`. `summary` has the means of each curve's summaries.
    """
    return gather(map(digest, results))

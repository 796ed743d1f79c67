"""Results as JSON files."""

import json
import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import replacing
from .design import COUNTED, RANKED

MOST_BYTES = 200_000_000
_CURVES = {"finds", *COUNTED, *RANKED}
_SHAPE = {
    "id": str,
    "experiment.data_set_name": str,
    "experiment.split_strategy_name": str,
    "experiment.initial_pool_strategy_name": str,
    "experiment.model.type": str,
    "experiment.learner.type": str,
    "experiment.query_strategy.type": str,
    "experiment.oracle.type": str,
    "experiment.param.seed": int,
    "experiment.param.batch": int,
    "data_stats.num_observations": int,
    "data_stats.num_anomalies": int,
    "al_history.mvhistory": dict,
    "al_summary": dict,
    "status.exit_code": str,
}


def jsonable(value: Any) -> Any:
    """`value` in JSON's own types. What is undefined becomes None, and other objects text."""
    if isinstance(value, Mapping):
        return {str(key): jsonable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(each) for each in value]
    if hasattr(value, "tolist"):
        plain = getattr(getattr(value, "dtype", None), "kind", "O") in "biuU"
        return value.tolist() if plain else jsonable(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def save_results(results: Any, path: str | PathLike[str]) -> None:
    """Write one result or a list of them."""
    with replacing(Path(path)) as out:
        out.write(json.dumps(results, allow_nan=False).encode())


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def _fault(result: Any) -> str | None:
    for place, kind in _SHAPE.items():
        value = result
        for key in place.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if not isinstance(value, kind):
            return f"{place} is missing or of the wrong type"
    for name, series in result["al_history"]["mvhistory"].items():
        parts = series if isinstance(series, dict) else {}
        steps, values = parts.get("iterations"), parts.get("values")
        if not (isinstance(steps, list) and isinstance(values, list) and len(steps) == len(values)):
            return f"{name!r} lacks a value for each of its iterations"
        numbers = [*steps, *(v for v in values if v is not None and name in _CURVES)]
        if not all(map(_is_number, numbers)):
            return f"{name!r} holds something that is not a number"
    return None


def load_results(path: str | PathLike[str]) -> list[dict[str, Any]]:
    """The checked results in a file, which holds one or a list, or in a grid's folder."""
    path = Path(path)
    if path.is_dir():
        return [result for file in sorted(path.glob("*.json")) for result in load_results(file)]
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is larger than {MOST_BYTES // 10**6} MB")
        loaded = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path.name} as a result: {error}.") from error
    results = loaded if isinstance(loaded, list) and loaded else [loaded]
    if fault := next(filter(None, map(_fault, results)), None):
        raise InputError(f"{path.name} is not a result of `oddsift simulate`: {fault}.")
    return results

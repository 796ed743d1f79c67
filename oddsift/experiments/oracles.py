"""Stand-ins for the analyst. Each says of a query whether it is an anomaly."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy  # It loads each of its parts when first used.

from ..errors import InputError
from ..labels import Label
from ..review import Query
from ..tables import Preparation, Table
from .design import Experiment

Oracle = Callable[[Query], bool]


def _mixture(options: Mapping[str, Any], width: int) -> Oracle:
    """An anomaly is a row of low density, in the units of the table's number columns."""

    try:
        pairs = zip(options["means"], options["covariances"], strict=True)
        parts = [scipy.stats.multivariate_normal(mean, covariance) for mean, covariance in pairs]
        weights = np.array(options.get("weights", [1] * len(parts)), float).reshape(len(parts))
        threshold = float(options.get("threshold", 0.1))
    except (TypeError, ValueError) as error:
        raise InputError(f"The oracle's mixture cannot be used: {error}") from error
    if {part.dim for part in parts} != {width} or not (weights > 0).all():
        raise InputError(f"The mixture needs positive weights, and means of {width} numbers each.")

    def answer(query: Query) -> bool:
        densities = [part.pdf(query.table.numbers[0]) for part in parts]
        return bool(np.average(densities, weights=weights) < threshold)

    return answer


def _function(function: Callable[[Query], Any]) -> Oracle:
    def answer(query: Query) -> bool:
        said = function(query)
        if isinstance(said, bool | np.bool_):
            return bool(said)
        if Label.parse(said) is Label.UNSURE:
            raise InputError("An oracle must answer anomaly or normal, or True for an anomaly.")
        return said == Label.ANOMALY

    return answer


def oracle_for(
    design: Experiment, table: Table, preparation: Preparation, held: np.ndarray
) -> Oracle:
    """The design's oracle, noise included. `held` are the table's rows that the review holds."""
    truth, rng = table.truth, np.random.default_rng([design.seed, 2])
    assert truth is not None
    exact: Oracle
    if callable(design.oracle):
        exact = _function(design.oracle)
    elif design.oracle == "pool":
        exact = lambda query: bool(truth[held[query.key]])  # noqa: E731
    elif design.oracle == "mixture":
        exact = _mixture(design.options["oracle"], table.numbers.shape[1])
    else:
        from .classifiers import classifier_for  # Slow to import.

        predict = classifier_for(design, preparation.transform(table), truth)
        exact = lambda query: bool(predict(preparation.transform(query.table))[0])  # noqa: E731
    return lambda query: exact(query) != (rng.random() < design.noise)

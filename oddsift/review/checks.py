"""What a review may be set up with. Each function returns its argument, fit for use."""

from typing import Any

import numpy as np

from oddsift.detectors import Detector, as_detector

from .. import catalog
from ..errors import InputError
from ..learners.base import Learner
from ..strategies.base import Strategy


def window(rows: Any) -> int | None:
    if rows is not None and not (isinstance(rows, int | np.integer) and rows >= 2):
        raise InputError(f"The window must hold at least 2 rows, not {rows!r}.")
    return None if rows is None else int(rows)


def seed(given: Any) -> int:
    """A new seed in place of None."""
    if given is None:
        return int(np.random.default_rng().integers(2**31))
    if not (isinstance(given, int | np.integer) and given >= 0):
        raise InputError(f"The seed is a whole number from 0, or None, not {given!r}.")
    return int(given)


def budget(share: Any) -> float:
    if not (isinstance(share, float | np.floating) and 0 < share <= 0.5):
        raise InputError(f"The budget is a share above 0 and at most 0.5, not {share!r}.")
    return float(share)


def usable(estimator: Any) -> Detector:
    """`estimator` as a detector. The detectors know nothing of InputError."""
    try:
        return as_detector(estimator)
    except ValueError as error:
        raise InputError(str(error)) from error


def parts(detector: Any, learner: Any, strategy: Any) -> tuple[Detector, Learner, Strategy]:
    """Each is given as a name, an object, or None for the default."""
    if reason := catalog.obstacle(detector, learner, strategy):
        raise InputError(reason)
    learner, strategy = catalog.build("learner", learner), catalog.build("strategy", strategy)
    for part, kind in (learner, Learner), (strategy, Strategy):
        if not isinstance(part, kind):
            raise InputError(f"{part!r} is neither a name nor an instance of {kind.__name__}.")
    return usable(catalog.build("detector", detector)), learner, strategy

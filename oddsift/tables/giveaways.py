"""Features that give the known label away.

They are pointed out but stay features: an obvious fault also shows in a single measurement.
"""

from collections.abc import Iterable

import numpy as np

from . import wording
from .column import Column
from .role import FEATURE_ROLES, Role

# A column that gets this share of the smaller class wrong still gives the label away.
_SLIPS = 0.03
# With fewer rows in a class, a column could tell the classes apart by chance.
_FEWEST = 3
_DOUBT = (
    "alone tells anomalies from normal rows. If it is filled in after the verdict, it gives the "
    "label away and should be ignored."
)


def giveaway_doubts(columns: Iterable[Column], truth: np.ndarray | None) -> dict[str, str]:
    """A sentence for each feature that alone tells nearly every anomaly from the normal rows."""
    if truth is None or (smaller := min(truth.sum(), (~truth).sum())) < _FEWEST:
        return {}
    few = truth if truth.sum() == smaller else ~truth
    return {
        column.name: f"{wording.quoted(column.name)} {_DOUBT}"
        for column in columns
        if column.role in FEATURE_ROLES and _separates(column, few, int(_SLIPS * smaller))
    }


def is_giveaway(doubt: str | None) -> bool:
    return bool(doubt and doubt.endswith(_DOUBT))


def comparable(column: Column) -> np.ndarray:
    """A feature's values as numbers, with all its blanks equal."""
    if column.role is Role.CATEGORY:
        return column.codes
    return np.where(np.isnan(column.parsed), -np.inf, column.parsed)


def _separates(column: Column, few: np.ndarray, slips: int) -> bool:
    values = comparable(column)
    if column.role is Role.CATEGORY:
        size = len(column.categories) + 1
        inside, outside = (np.bincount(values[rows] + 1, minlength=size) for rows in (few, ~few))
        # Values that are seen once are pure by chance, so each counts as a slip.
        lone = (inside[outside == 0] == 1).sum()
        return bool(np.minimum(inside, outside).sum() + lone <= slips)
    inside, outside = np.sort(values[few]), values[~few]
    # Beyond a threshold, on either side of the other class, or where that class is constant.
    overlap = min((outside >= inside[slips]).sum(), (outside <= inside[-1 - slips]).sum())
    if overlap <= slips:
        return True
    rest = np.median(outside[:101])
    return bool((outside != rest).sum() + (inside == rest).sum() <= slips)

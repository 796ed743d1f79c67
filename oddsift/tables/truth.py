"""Known labels: which values mean normal and which mean anomaly."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from oddsift.errors import InputError

from . import wording
from .column import Column, Field
from .role import Role

NORMAL_WORDS = frozenset(
    {"normal", "nominal", "inlier", "benign", "legit", "legitimate", "genuine"}
    | {"not fraud", "non fraud", "no fraud", "not anomaly", "no anomaly"}
)
ANOMALY_WORDS = frozenset(
    {"anomaly", "anomalous", "abnormal", "outlier", "attack", "fraud", "fraudulent", "malicious"}
)
# These say which way a label points, but are no evidence that a column is one.
NO = NORMAL_WORDS | {"0", "false", "no", "n", "f", "ok", "good", "pass", "healthy", "negative"}
YES = ANOMALY_WORDS | {"1", "true", "yes", "y", "t", "o", "bad", "fail", "faulty", "positive"}
_UNKNOWN = frozenset({"", "na", "n/a", "nan", "null", "?", "unsure", "unknown"})


def spelling(value: str) -> str:
    """One spelling for 1, 1.0 and +1, and for Normal, 'normal' and normal. with its full stop."""
    value = re.sub(r"^b?['\"]|['\".]+$", "", value.casefold())
    value = re.sub(r"^\+?(-?\d+)(?:[.,]0+)?(?:e\+?0+)?$", r"\1", value)
    return re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", value)


def tally(column: Column) -> Counter[str]:
    """How many rows have each label."""
    counts: Counter[str] = Counter()
    sizes = np.bincount(column.codes + 1, minlength=1)[1:].tolist()
    for value, size in zip(column.categories, sizes, strict=True):
        if (key := spelling(value)) not in _UNKNOWN:
            counts[key] += size
    return counts


def as_label(column: Column, anomaly: str | None = None) -> Field:
    """The column's field as the known label. `anomaly` is the value that means one, if given."""
    counts = tally(column)
    values, name = set(counts), wording.quoted(column.name)
    doubt = column.doubt if column.role is Role.LABEL else None
    if anomaly is not None:
        if spelling(anomaly) not in values:
            raise InputError(f"No row of {name} has the value {wording.quoted(anomaly)}.")
        normal = values - {spelling(anomaly)}
    elif "-1" in values and values <= {"1", "-1"}:
        # Both conventions are in use, and anomalies are the rarer kind.
        normal = {"-1"} if counts["-1"] > counts["1"] > 0 else {"1"}
    elif values & NO or values <= YES:
        normal = set(NO)
    elif values & YES and not all(value.isdigit() for value in values):
        normal = values - YES
    elif counts.total() < len(column.codes) / 2:
        # Only the odd rows are marked, as in a column of qualifiers.
        normal = set()
    elif len(values) > max(50, len(column.codes) // 2):
        raise InputError(
            f"{name} has {len(values):,} different values, so it cannot be the known label. "
            "Choose a column of classes, such as 0 and 1."
        )
    else:
        normal = {counts.most_common(1)[0][0]}
        doubt = f"Nothing says which value of {name} is normal, so the commonest is taken to be."
    odd = sorted(values - normal)
    if not odd:
        meaning = f"No value of {name} means anomaly."
    elif not normal and len(odd) > 1:
        meaning = f"In {name}, every value but a blank means anomaly."
    elif len(odd) == 1 or not values & normal:
        meaning = f"In {name}, {wording.names(odd)} means anomaly."
    else:
        usual = wording.names(sorted(values & normal))
        meaning = f"In {name}, every value but {usual} means anomaly."
    return replace(
        column.field, role=Role.LABEL, doubt=doubt, normal=frozenset(normal), meaning=meaning
    )


def is_stated(column: Column) -> np.ndarray:
    """True for the rows of which a label column says anything."""
    stated = [*(spelling(value) not in _UNKNOWN for value in column.categories), False]
    return np.array(stated)[column.codes]


def truth_of(column: Column) -> np.ndarray:
    """True for the rows that a label column calls anomalies; a blank is not one."""
    usual = column.field.normal | _UNKNOWN
    return np.array([*(spelling(value) not in usual for value in column.categories), False])[
        column.codes
    ]

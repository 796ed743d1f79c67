"""Finding the known label, and the columns that were added along with it."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from . import naming, wording
from .cells import spread_sample, trimmed
from .column import Column
from .giveaways import comparable
from .role import FEATURE_ROLES, Role
from .schema import Schema
from .table import Table
from .truth import ANOMALY_WORDS, NO, NORMAL_WORDS, YES, spelling, tally

_MOST_CLASSES = 60


def settle_label(table: Table, named: bool) -> Table:
    """Mark the likeliest known label, if any, and set aside what is appended after it."""
    last = len(table.names) - 1
    evidence = [
        _evidence(column, named, at == 0 or at >= last - 1)
        for at, column in enumerate(table.columns)
    ]
    if not any(evidence) or sum(column.role in FEATURE_ROLES for column in table.columns) < 2:
        return table
    position = int(np.argmax(evidence))
    label = table.names[position]
    table = table.with_roles({label: Role.LABEL})
    truth = table.truth
    assert truth is not None
    quoted = wording.quoted(label)
    ignored = {}
    for at, column in enumerate(table.columns):
        if column.role not in FEATURE_ROLES:
            continue
        if evidence[at] >= 2:
            ignored[column.name] = f"looks like another label beside {quoted}"
        elif at > position > 0 and not named and position > last / 2:
            ignored[column.name] = f"comes after the label in {quoted} and may describe it"
        elif at > position > 0 and _only_marks_anomalies(column, truth):
            ignored[column.name] = f"follows {quoted} and changes only where that says anomaly"
    table = table.with_roles(dict.fromkeys(ignored, Role.IGNORE))
    doubts = {name: f"{why}, so it is ignored" for name, why in ignored.items()}
    if not naming.label_evidence(label):
        doubts[label] = "is taken for the known label because of its values"
    return _with_doubts(table, doubts)


def _evidence(column: Column, named: bool, at_edge: bool) -> int:
    """0 for a column that is not a known label; the higher, the surer that it is."""
    by_name = naming.label_evidence(column.name)
    if column.role not in FEATURE_ROLES or not (by_name or column.role is Role.CATEGORY):
        return 0
    sampled = pc.unique(trimmed(spread_sample(column.cells))).to_pylist()
    if len(sampled) > _MOST_CLASSES:
        return 0
    if not by_name and NORMAL_WORDS.isdisjoint(map(spelling, sampled)):
        return 0
    values = set(tally(column))
    has_normal = bool(values & NORMAL_WORDS)
    if not by_name:
        plain = has_normal and values - NORMAL_WORDS and values <= NORMAL_WORDS | ANOMALY_WORDS
        return int(bool(plain) or (has_normal and len(values) > 1 and not named and at_edge))
    binary = 0 < len(values) <= 2 and values <= NO | YES | {"-1"}
    if binary or has_normal or (len(values) == 2 and values & (NO | YES) and by_name == 2):
        return 1 + by_name
    # Class names or numbers under a name like "label"; a "class" of travel is a feature.
    classes = 1 < len(values) <= min(_MOST_CLASSES, len(column.codes) / 2)
    whole = column.role is Role.CATEGORY or not np.any(column.numbers % 1 > 0)
    return int(by_name == 2 and classes and whole)


def _only_marks_anomalies(column: Column, truth: np.ndarray) -> bool:
    if (~truth).sum() < 20:
        return False
    values = comparable(column)
    differs = values != values[~truth][0]
    return bool(differs.any() and not differs[~truth].any())


def _with_doubts(table: Table, doubts: dict[str, str]) -> Table:
    fields = [
        replace(field, doubt=f"{wording.quoted(field.name)} {doubts[field.name]}.")
        if field.name in doubts
        else field
        for field in table.schema.fields
    ]
    return table.under(Schema(tuple(fields))) if doubts else table

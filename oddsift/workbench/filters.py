"""Searching, filtering and sorting a table's rows by their original cells."""

import operator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from ..tables import Column, Role, Table
from ..tables.cells import as_text

NUMBER_TESTS = {
    "greaterThanOrEqual": operator.ge,
    "lessThanOrEqual": operator.le,
    "equals": operator.eq,
    "notEqual": operator.ne,
}
TEXT_TESTS = ("contains", "notContains", "equals", "startsWith", "blank", "notBlank")
"""The names are AG Grid's."""


def _plain(mask: Any) -> np.ndarray:
    return np.asarray(mask.to_numpy(zero_copy_only=False))


def containing(table: Table, text: str) -> np.ndarray:
    """The rows in which any cell holds `text`, whatever its case."""
    found = np.zeros(len(table), bool)
    # Spelling out millions of numbers is slow, and of no use in looking for a word.
    wordy = any(letter not in "0123456789.,-+eE " for letter in text)
    for column in table.columns:
        if not (wordy and pa.types.is_floating(column.cells.type)):
            found |= _plain(pc.match_substring(as_text(column.cells), text, ignore_case=True))
    return found


def numbers_passing(values: np.ndarray, test: dict[str, Any]) -> np.ndarray:
    kind = test["type"]
    if kind in ("blank", "notBlank"):
        return np.isnan(values) == (kind == "blank")
    if kind == "inRange":
        return (values >= float(test["filter"])) & (values <= float(test["filterTo"]))
    return NUMBER_TESTS[kind](values, float(test["filter"]))


def texts_passing(cells: Any, test: dict[str, Any]) -> np.ndarray:
    kind, wanted = test["type"], str(test.get("filter", "")).strip().lower()
    text = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(cells)))
    if kind not in TEXT_TESTS:
        raise InputError(f"There is no filter {kind!r}.")
    match = {"contains": pc.match_substring, "startsWith": pc.starts_with}
    positive = kind.replace("notC", "c").replace("notB", "b")
    passed = match.get(positive, pc.equal)(text, "" if positive == "blank" else wanted)
    return _plain(passed) == (positive == kind)


def passing(column: Column, test: dict[str, Any]) -> np.ndarray:
    """`test` is one of AG Grid's filter models."""
    if column.role is Role.NUMBER:
        return numbers_passing(column.parsed, test)
    return texts_passing(column.cells, test)


def sort_order(column: Column, descending: bool) -> np.ndarray:
    """Positions by the column's values, with blanks last. Numbers and dates sort as such."""
    numeric = column.role is Role.NUMBER or column.field.dated
    if numeric or np.isfinite(column.numbers).mean() > 0.9:
        return np.argsort(-column.parsed if descending else column.parsed, kind="stable")
    text = pc.utf8_lower(as_text(column.cells))
    text = pc.if_else(pc.equal(text, ""), None, text).combine_chunks()
    return _plain(pc.array_sort_indices(text, "descending" if descending else "ascending")).astype(
        int
    )


def enclosed(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Which (n, 2) points lie inside a closed outline, by counting the edges to their left."""
    inside = ((points >= outline.min(axis=0)) & (points <= outline.max(axis=0))).all(axis=1)
    (x, y), crossings = points[inside].T.copy(), np.zeros(inside.sum(), bool)
    for (x0, y0), (x1, y1) in zip(outline.tolist(), np.roll(outline, 1, 0).tolist(), strict=True):
        if y0 != y1:
            crossings ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
    inside[inside] = crossings
    return inside

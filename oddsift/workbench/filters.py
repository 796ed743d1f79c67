"""Searching, filtering and sorting a table's rows by their original cells."""

import operator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from ..tables import Column, Role, Table
from ..tables.bridge import raw_bytes, string, to_numpy
from ..tables.cells import Cells, as_text, is_empty, null_if_empty, spread_sample, trimmed
from ..tables.numerals import parse_numbers
from ..tables.threads import each

NUMBER_TESTS = {
    "greaterThanOrEqual": operator.ge,
    "lessThanOrEqual": operator.le,
    "equals": operator.eq,
    "notEqual": operator.ne,
}
TEXT_TESTS = {
    "contains": pc.match_substring,
    "notContains": lambda text, wanted: pc.invert(pc.match_substring(text, wanted)),
    "equals": lambda text, wanted: pc.equal(text, string(wanted)),
    "startsWith": pc.starts_with,
    "blank": lambda text, _: is_empty(text),
    "notBlank": lambda text, _: pc.invert(is_empty(text)),
}
"""The names are AG Grid's."""


def containing(table: Table, text: str) -> np.ndarray:
    """The rows in which any cell holds `text`, whatever its case."""
    found, cased = np.zeros(len(table), bool), text.lower() != text.upper()
    wordy = any(letter not in "0123456789.,-+eE " for letter in text)

    def search(cells: Cells) -> None:
        # Going through millions of numbers is slow, and of no use in looking for a word.
        if not (wordy and pa.types.is_floating(cells.type)) and (not cased or _has_letters(cells)):
            found[to_numpy(pc.match_substring(as_text(cells), text, ignore_case=cased))] = True

    each(search, table.to_arrow().columns, len(table) * len(table.names))
    return found


def _has_letters(cells: Cells) -> bool:
    chunks = (np.frombuffer(raw_bytes(chunk), np.uint8) for chunk in as_text(cells).chunks)
    return any(letters.max(initial=0) >= ord("A") for letters in chunks)


def numbers_passing(values: np.ndarray, test: dict[str, Any]) -> np.ndarray:
    kind = test["type"]
    if kind in ("blank", "notBlank"):
        return np.isnan(values) == (kind == "blank")
    if kind == "inRange":
        return (values >= float(test["filter"])) & (values <= float(test["filterTo"]))
    return NUMBER_TESTS[kind](values, float(test["filter"]))


def texts_passing(cells: Cells, test: dict[str, Any]) -> np.ndarray:
    kind, wanted = test["type"], str(test.get("filter", "")).strip().lower()
    if kind not in TEXT_TESTS:
        raise InputError(f"There is no filter {kind!r}.")
    return to_numpy(TEXT_TESTS[kind](pc.utf8_lower(trimmed(cells)), wanted))


def passing(column: Column, test: dict[str, Any]) -> np.ndarray:
    """`test` is one of AG Grid's filter models."""
    if column.role is Role.NUMBER:
        return numbers_passing(column.parsed, test)
    return texts_passing(column.cells, test)


def sort_order(column: Column, descending: bool) -> np.ndarray:
    """Positions by the column's values, with blanks last. Numbers and dates sort as such."""
    numeric = column.role is Role.NUMBER or column.field.dated
    if numeric or np.isfinite(parse_numbers(spread_sample(column.cells))).mean() > 0.9:
        return np.argsort(-column.parsed if descending else column.parsed, kind="stable")
    text = null_if_empty(pc.utf8_lower(as_text(column.cells))).combine_chunks()
    order = pc.array_sort_indices(text, "descending" if descending else "ascending")
    return to_numpy(order).astype(int)


def enclosed(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Which (n, 2) points lie inside a closed outline, by counting the edges to their left."""
    inside = ((points >= outline.min(axis=0)) & (points <= outline.max(axis=0))).all(axis=1)
    (x, y), crossings = points[inside].T.copy(), np.zeros(inside.sum(), bool)
    for (x0, y0), (x1, y1) in zip(outline.tolist(), np.roll(outline, 1, 0).tolist(), strict=True):
        if y0 != y1:
            crossings ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
    inside[inside] = crossings
    return inside

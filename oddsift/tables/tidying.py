"""Rows and columns of a sheet that are not data: empty ones, repeated headers and totals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddsift.errors import InputError

from . import wording
from .cells import trimmed
from .numerals import parse_numbers

_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|totale|totaal|average|mean|итого|合計|合计)\s*:?",
    re.IGNORECASE,
)


def is_total(cells: list[str]) -> bool:
    """Whether a row starts with a word like Total."""
    return bool(_TOTAL.fullmatch(next((cell.strip() for cell in cells if cell.strip()), "")))


def tidy(grid: pa.Table, header: list[str]) -> tuple[pa.Table, list[str]]:
    """`grid`, all text, without what is not data, and notes on what was left out."""
    notes = []
    blank = [""] * len(header)
    # In a single column, an empty cell is a row that has no value.
    for unwanted, noun in ((blank, "empty row"), (header, "repeated header row")):
        if (len(header) > 1 or any(unwanted)) and len(rows := _rows_equal(grid, unwanted)):
            keep = np.ones(len(grid), bool)
            keep[rows] = False
            grid = grid[: rows[0]] if not keep[rows[0] :].any() else grid.filter(keep)
            notes.append(f"Left out {wording.counted(len(rows), noun)}.")
    while len(grid) > 2 and _ends_with_total(grid):
        cells = [cell for cell in _last_row(grid) if cell]
        notes.append(f"Left out the last row, as a summary of the others: {wording.names(cells)}.")
        grid = grid[:-1]
    if not len(grid):
        raise InputError("The file has a header but no rows of data.")
    # A separator at the end of every line makes a column with no name and no cells.
    width = len(header)
    while width > 1 and not header[width - 1]:
        if len(_rows_equal(grid.select([width - 1]), [""])) < len(grid):
            break
        width -= 1
    return grid.select(range(width)), notes


def _rows_equal(grid: pa.Table, row: list[str]) -> np.ndarray:
    equal = np.ones(len(grid), bool)
    for cells, wanted in zip(grid.columns, row, strict=True):
        equal &= pc.equal(trimmed(cells), wanted).to_numpy()
        if not equal.any():
            break
    return np.flatnonzero(equal)


def _last_row(grid: pa.Table) -> list[str]:
    return [cells[-1].as_py().strip() for cells in grid.columns]


def _ends_with_total(grid: pa.Table) -> bool:
    last = _last_row(grid)
    values = parse_numbers(pa.array(last))
    if is_total(last):
        at = next(at for at, cell in enumerate(last) if cell)
        above = trimmed(grid.column(at)[:-1])
        # "Total" is also a company, and "mean" a value in a column of statistics.
        elsewhere = pc.any(pc.equal(above, last[at])).as_py()
        if not elsewhere and np.isnan(np.delete(values, at)).sum() == last.count(""):
            return True
    if not np.isnan(values).any() or len(grid) < 5:
        return False
    # Under any other word, or none, a row of totals shows itself by its sums.
    summed = False
    for at in np.flatnonzero(np.isfinite(values) & (values != 0)).tolist():
        numbers = parse_numbers(grid.column(at)[:-1])
        numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
        if len(numbers) < 4 or not np.isclose(numbers.sum(), values[at], rtol=1e-6, atol=0):
            return False
        summed = True
    return summed

"""Rows and columns of a sheet that are not data: empty ones, repeated headers and totals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import wording
from .bridge import edge_bytes, from_numpy, string, strings, to_numpy
from .cells import Cells, trimmed
from .numerals import parse_numbers

_MOST_FOOTNOTES = 20
_MANY_ROWS = 5000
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
    # In a single column, an empty cell is a row that has no value.
    if len(header) > 1 and len(empty := _rows_equal(grid, [""] * len(header))):
        if footnotes := _footnotes(grid, empty):
            notes.append(f"Left out below the table: {wording.names(footnotes.values())}.")
        grid = _without(grid, np.array([*empty, *footnotes]))
        notes.append(f"Left out {wording.counted(len(empty), 'empty row')}.")
    if any(header) and len(repeats := _rows_equal(grid, header)):
        grid = _without(grid, repeats)
        notes.append(f"Left out {wording.counted(len(repeats), 'repeated header row')}.")
    while len(grid) > 2 and _ends_with_total(grid):
        cells = [cell for cell in _row(grid, -1) if cell]
        notes.append(f"Left out the last row, as a summary of the others: {wording.names(cells)}.")
        grid = grid[:-1]
    # A separator at the end of every line, or a margin, makes a column with no name and no cells.
    used = [
        at
        for at, name in enumerate(header)
        if name or len(_rows_equal(grid.select([at]), [""])) < len(grid)
    ]
    return grid.select(used if any(header) else range(max(used, default=0) + 1)), notes


def _without(grid: pa.Table, rows: np.ndarray) -> pa.Table:
    keep = np.ones(len(grid), bool)
    keep[rows] = False
    first = rows.min()
    return grid.filter(from_numpy(keep)) if keep[first:].any() else grid[:first]


def _footnotes(grid: pa.Table, empty: np.ndarray) -> dict[int, str]:
    """Lone remarks such as "Source: ..." that an empty row parts from the end of the table."""
    gaps = set(empty[-_MOST_FOOTNOTES:].tolist())
    found: dict[int, str] = {}
    parted: dict[int, str] = {}
    for at in range(len(grid) - 1, max(1, len(grid) - _MOST_FOOTNOTES), -1):
        cells = [cell for cell in _row(grid, at) if cell]
        if at in gaps:
            parted = dict(reversed(found.items()))
        elif len(cells) == 1 and np.isnan(parse_numbers(strings(cells))[0]):
            found[at] = cells[0]
        else:
            break
    return parted


def _rows_equal(grid: pa.Table, row: list[str]) -> np.ndarray:
    if not all(_may_hold(cells, wanted) for cells, wanted in zip(grid.columns, row, strict=True)):
        return np.empty(0, np.intp)
    equal = np.ones(len(grid), bool)
    for cells, wanted in zip(grid.columns, row, strict=True):
        equal &= to_numpy(pc.equal(trimmed(cells), string(wanted)))
        if not equal.any():
            break
    return np.flatnonzero(equal)


def _may_hold(cells: Cells, wanted: str) -> bool:
    """Whether any cell starts like `wanted` or like padding, which is quick to see."""
    first = wanted.encode()[0] if wanted else 0
    starts = (edge_bytes(chunk, last=False) for chunk in cells.chunks if len(chunk))
    return any(((start == first) | (start <= 32) | (start >= 128)).any() for start in starts)


def _row(grid: pa.Table, at: int) -> list[str]:
    return [cells[at].as_py().strip() for cells in grid.columns]


def _ends_with_total(grid: pa.Table) -> bool:
    last = _row(grid, -1)
    values = parse_numbers(strings(last))
    if is_total(last):
        at = next(at for at, cell in enumerate(last) if cell)
        above = trimmed(grid.column(at)[:-1])
        # "Total" is also a company, and "mean" a value in a column of statistics.
        elsewhere = pc.any(pc.equal(above, string(last[at]))).as_py()
        if not elsewhere and np.isnan(np.delete(values, at)).sum() == last.count(""):
            return True
    if not np.isnan(values).any() or len(grid) < 5:
        return False
    # Under any other word, or none, a row of totals shows itself by its sums.
    filled = np.flatnonzero(np.isfinite(values) & (values != 0)).tolist()
    # Sums of many rows lie beyond the first rows, and seeing that spares adding them up.
    ordinary = (_reaches(grid.column(at)[:_MANY_ROWS], values[at]) for at in filled[:3])
    if len(grid) > _MANY_ROWS and all(ordinary):
        return False
    summed = False
    for at in filled:
        numbers = parse_numbers(grid.column(at)[:-1])
        numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
        if len(numbers) < 4 or not np.isclose(numbers.sum(), values[at], rtol=1e-6, atol=0):
            return False
        summed = True
    return summed


def _reaches(cells: Cells, value: float) -> bool:
    """Whether these few cells, or their sum if none is negative, come to `value` already."""
    numbers = np.nan_to_num(parse_numbers(cells), posinf=0, neginf=0)
    return bool((numbers.sum() if numbers.min() >= 0 else np.abs(numbers).max()) > abs(value))

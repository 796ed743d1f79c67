"""The role of each column, from its cells and its name.

A column of numbers stays a feature unless its name says otherwise or it just counts the rows:
dropping a real measurement is a worse mistake than keeping an ID.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import naming, wording
from .cells import Cells, is_text, null_if_empty, share_matching, spread_sample, trimmed
from .column import Column, Field, unread_rows
from .known_label import settle_label
from .options import TextOptions
from .role import Role
from .schema import Schema
from .spelling import sample_of, spell_fields
from .table import Table
from .threads import each

# With fewer rows than this, all values being different says nothing.
_ENOUGH_ROWS = 20
_MANY_CELLS = 50_000
_MOST_NUMBERED_CATEGORIES = 100


@dataclass(frozen=True)
class Sheet:
    """The cells that a reader found, before any column has a role."""

    grid: pa.Table
    notes: Sequence[str] = ()
    separator: str = ","
    # False if the names are ours.
    named: bool = True
    # Columns whose decimal mark is known to be a point.
    pointed: frozenset[str] = frozenset()


def infer_table(sheet: Sheet, options: TextOptions | None = None, complete: bool = True) -> Table:
    """Make a table with inferred roles. `complete` is False if more rows may follow."""
    grid = sheet.grid
    fields = spell_fields(grid, options or TextOptions(), sheet.separator)
    fields = [replace(f, decimal=".") if f.name in sheet.pointed else f for f in fields]
    calendar = naming.calendar_parts(grid.column_names)
    names = set(grid.column_names)
    slots = [at for at, field in enumerate(fields) if field.role is Role.NUMBER]
    numbers = np.empty((len(grid), len(slots)), order="F")
    homes = dict(zip(slots, numbers.T, strict=True))

    def settle(position: int) -> tuple[Field, np.ndarray]:
        field = fields[position]
        parsed = field.parse(grid.column(position), homes[position]) if position in homes else None
        column = Column(field, grid, position, parsed)
        if field.role is Role.NUMBER:
            field = _number_field(column, field.name in calendar, complete)
            if (
                field.role is Role.NUMBER
                and len(fields) > 1
                and _counts_rows(column, position, sheet.named)
            ):
                field = replace(field, role=Role.ID, doubt=None)
        elif field.role is Role.CATEGORY:
            field = _word_field(column)
        if naming.names_result(field.name):
            reason = "is the result of an earlier run"
            field = _doubted(field, Role.IGNORE, f"{reason}, so it is ignored")
        elif naming.names_review(field.name, names):
            reason = "looks like a correction or a verdict on the column that it is named after"
            field = _doubted(field, Role.IGNORE, f"{reason}, so it is ignored")
        return field, unread_rows(column) if field.role is Role.NUMBER else np.empty(0, int)

    settled = each(settle, range(len(fields)), len(grid) * len(fields))
    schema = Schema(tuple(field for field, _ in settled))
    kept = [at for at, position in enumerate(slots) if schema.fields[position].role is Role.NUMBER]
    table = settle_label(Table(schema, grid, _closed_up(numbers, kept)), sheet.named)
    unread = {field.name: rows for field, rows in settled if len(rows)}
    return table.with_notes([*sheet.notes, *_unread(grid, unread), *table.schema.doubts])


def _closed_up(numbers: np.ndarray, kept: list[int]) -> np.ndarray:
    """These columns, moved together in place."""
    first = kept[0] if kept else 0
    for to, at in enumerate(kept, first):
        if to != at:
            numbers[:, to] = numbers[:, at]
    return numbers[:, first : first + len(kept)]


def _doubted(field: Field, role: Role, reason: str) -> Field:
    return replace(field, role=role, doubt=f"{wording.quoted(field.name)} {reason}.")


def _number_field(column: Column, in_calendar: bool, complete: bool) -> Field:
    field, name = column.field, column.name
    values = column.parsed
    if np.isnan(values[:1]).all() and not np.isfinite(values).any():
        return _doubted(field, Role.IGNORE, "has no values") if complete else field
    timed = naming.names_time(name) or name.casefold() == "day"
    if in_calendar or (timed and _is_clock(name, values[np.isfinite(values)])):
        return replace(field, role=Role.TIME)
    if (np.floor(values[:100]) < values[:100]).any() or (np.floor(values) < values).any():
        return field
    if naming.names_id(name):
        # Long IDs differ in digits that a float does not hold.
        most = min(_MOST_NUMBERED_CATEGORIES, len(values) / 5)
        parts = spread_sample(column.cells), column.cells
        few = all(pc.count_distinct(cells).as_py() <= most for cells in parts)
        return replace(field, role=Role.CATEGORY if few else Role.ID)
    if naming.names_code(name):
        return _word_field(column)
    if is_text(column.cells) and _is_zero_padded(sample_of(column.cells)):
        role = _word_field(column).role
        return _doubted(field, role, "has leading zeros, so it is taken for codes, not amounts")
    if len(values) >= _ENOUGH_ROWS and (values >= 1e14).all() and (values < 1e20).all():
        return _doubted(field, Role.NUMBER, "holds long whole numbers. If they are IDs, say so")
    return field


def _counts_rows(column: Column, position: int, named: bool) -> bool:
    values = column.parsed
    # A later column could be a measurement that happens to rise by one; it takes more rows.
    if len(values) < (_ENOUGH_ROWS if position else 5) or (position and values[0] not in (0, 1)):
        return False
    if not np.isfinite(values[[0, -1]]).all() or values[0] % 1:
        return False
    if named and not position and column.name == "column 1":
        # pandas writes its index with no name, also after rows were dropped or shuffled.
        return bool((np.floor(values) == values).all()) and len(np.unique(values)) == len(values)
    return bool(values[-1] == values[0] + len(values) - 1 and (np.diff(values) == 1).all())


def _is_clock(name: str, values: np.ndarray) -> bool:
    """Whether numbers tell when, as opposed to how long."""
    if not len(values):
        return False
    least, most = values.min(), values.max()
    words = naming.words(name)
    if any(3e8 * unit < least and most < 4.2e9 * unit for unit in (1, 1e3, 1e6, 1e9)):
        return True
    if not {"timestamp", "date", "datetime", "datum", "day"}.isdisjoint(words):
        # A spreadsheet's day numbers, or 20240131.
        if (least > 20_000 and most < 80_000) or (least > 19e6 and most < 21e6):
            return True
        if len(words) == 1 and words != ["day"]:
            return True
    rising = len(values) >= 5 and most > least and np.mean(np.diff(values) >= 0) > 0.99
    return bool(rising and words[0] in ("time", "timestamp", "ts", "epoch"))


def _is_zero_padded(sample: pa.Array) -> bool:
    if not pc.any(pc.starts_with(sample, "0")).as_py():
        return False
    lengths = pc.min_max(pc.utf8_length(sample)).as_py()
    return lengths["min"] == lengths["max"] >= 5 and share_matching(sample, r"^\d+$") == 1


def _word_field(column: Column) -> Field:
    sample = null_if_empty(trimmed(spread_sample(column.cells))).drop_null()
    distinct = pc.count_distinct(sample).as_py()
    role = Role.CATEGORY
    if naming.names_id(column.name):
        if distinct > len(sample) / 2:
            role = Role.ID
    elif len(sample) >= _ENOUGH_ROWS and distinct > len(sample) / 2:
        # It takes many cells to tell thousands of categories from IDs.
        share = _distinct_share(spread_sample(column.cells, _MANY_CELLS))
        if 0.5 < share < 1 and len(column.cells) > _MANY_CELLS:
            share = _distinct_share(column.cells)
        if share > 0.5 and share_matching(sample, r"\S\s+\S+\s+\S") > 0.5:
            role = Role.TEXT
        elif share > 0.9:
            role = Role.TEXT if share_matching(sample, r"\s") > 0.5 else Role.ID
    return replace(column.field, role=role)


def _distinct_share(cells: Cells) -> float:
    used = pc.count(null_if_empty(trimmed(cells))).as_py()
    return float(pc.count_distinct(cells).as_py() / max(used, 1))


def _unread(grid: pa.Table, unread: dict[str, np.ndarray]) -> list[str]:
    if not unread:
        return []
    cells = (grid[name][at].as_py() for name, rows in unread.items() for at in rows[:3].tolist())
    return [
        f"Cells that hold no number are taken as blank in {wording.places(unread)}: "
        f"{wording.names(dict.fromkeys(cells))}."
    ]

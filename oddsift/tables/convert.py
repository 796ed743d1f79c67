"""Tables from what a program holds: arrays, data frames, Arrow tables and lists of records."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from . import wording
from .column import Field, unread_rows
from .grids import flattened, grid_from_arrow, grid_of, unique_names
from .inference import Sheet, infer_table
from .limits import check_cells, check_shape
from .role import Role
from .schema import Schema
from .table import Table

# Up to this many rows, Python values are quicker to handle than Arrow columns.
_FEW_ROWS = 64


def as_table(data: Any, like: Table | None = None) -> Table:
    """Make a table from a Table, DataFrame, Arrow table, 1-D or 2-D array, or list of dicts.

    Every column of an array is a feature. With `like`, an earlier table of the same stream, the
    result has its columns and roles. Fields are matched by name: missing ones are blank, new ones
    are left out, and `notes` says so.
    """
    if isinstance(data, np.ndarray) and data.dtype.names is None:
        return _from_array(data, like)
    if isinstance(data, Table):
        if like is None:
            return data
        if data.names == like.names:
            return data.under(like.schema)
        return _aligned(data.to_arrow(), like.schema, data.notes)
    if isinstance(data, Mapping) and not all(map(_is_column, data.values() or [None])):
        data = [data]
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        records = list(map(flattened, data))
        keys = tuple({key: None for row in records for key in row})
        if like is not None:
            return _from_records(records, keys, like.schema)
        grid = grid_of(keys, [[row.get(key) for row in records] for key in keys])
    elif isinstance(data, np.ndarray):
        grid = grid_of(data.dtype.names or (), [data[name] for name in data.dtype.names or ()])
    elif isinstance(data, Mapping):
        grid = grid_of(list(data), list(data.values()))
    elif hasattr(data, "columns") and hasattr(data, "iloc"):
        if like is not None and len(data) <= _FEW_ROWS:
            keys = tuple(data.columns.tolist())
            if (table := _from_rows(data.to_numpy(object).tolist(), keys, like.schema)) is not None:
                return table
        grid = grid_of(data.columns, [values for _, values in data.items()])
    elif hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        data = data if isinstance(data, pa.Table) else pa.table(data)
        if like is not None and 0 < len(data) <= _FEW_ROWS / 8:
            return as_table(data.to_pylist(), like)
        grid = grid_from_arrow(data)
    elif isinstance(data, str | PathLike):
        raise InputError(
            f"Expected rows, not a name. Open the file with read_table({str(data)!r})."
        )
    elif hasattr(data, "toarray"):
        check_cells(*(*data.shape, 1)[:2])
        return _from_array(data.toarray(), like)
    else:
        try:
            array = np.asarray(data)
        except ValueError:
            raise InputError("The rows have different lengths. Give each the same.") from None
        return _from_array(array, like)
    return infer_table(Sheet(grid), complete=False) if like is None else _aligned(grid, like.schema)


def _is_column(value: Any) -> bool:
    return isinstance(value, list | tuple | range | pa.Array) or getattr(value, "ndim", 0) > 0


@lru_cache(maxsize=16)
def _array_schema(width: int) -> Schema:
    return Schema(tuple(Field(f"x{at}", Role.NUMBER) for at in range(1, width + 1)))


def _from_array(array: np.ndarray, like: Table | None) -> Table:
    if array.ndim == 1:
        one_row = like is not None and len(array) and len(like.schema.feature_names) > 1
        array = array[None, :] if one_row else array[:, None]
    if array.ndim != 2 or array.shape[1] == 0 or array.dtype.kind == "c":
        raise InputError(
            "Expected a DataFrame, a list of dicts, or an array of rows and columns of real "
            f"numbers, not {array.dtype} data of shape {array.shape}."
        )
    check_shape(*array.shape)
    width = array.shape[1]
    if hasattr(array, "filled"):
        array = array.astype(float).filled(np.nan)  # type: ignore[attr-defined]
    schema = _array_schema(width) if like is None else like.schema
    if like is not None and not len(array):
        return like.take(slice(0)).with_notes(())
    if array.dtype.kind in "biuf" and len(schema.names) == len(schema.number_names) == width:
        wide = array.dtype.itemsize > 8
        grid = np.array(array, dtype=np.float64 if wide else array.dtype.newbyteorder("="))
        return Table(schema, grid, grid.astype(np.float64, copy=False))
    names = schema.names if len(schema.names) == width else schema.feature_names
    if len(names) != width:
        raise InputError(
            f"These rows have {wording.counted(width, 'column')}, but earlier rows had "
            f"{len(names):,}. An array's columns have no names, so their number cannot change."
        )
    if like is not None:
        few = _from_rows(array.tolist(), names, schema) if len(array) <= _FEW_ROWS else None
        table = _aligned(grid_of(names, list(array.T)), schema) if few is None else few
        return table.with_notes(
            note for note in table.notes if note not in _match(names, schema)[1]
        )
    table = infer_table(Sheet(grid_of(names, list(array.T))), complete=False)
    return table.with_roles(
        {
            column.name: Role.CATEGORY if np.isnan(column.numbers).all() else Role.NUMBER
            for column in table.columns
            if column.role not in (Role.NUMBER, Role.CATEGORY)
        }
    )


@lru_cache(maxsize=64)
def _match(keys: tuple[Any, ...], schema: Schema) -> tuple[list[int], tuple[str, ...]]:
    """Where among `keys` each column of `schema` is (-1 if absent), and notes on what differs."""
    given = {name: at for at, name in enumerate(unique_names(keys))}
    places = [given.get(name, -1) for name in schema.names]
    notes = []
    if missing := [name for name in schema.names if name not in given]:
        notes.append(f"Some rows arrived without {wording.names(missing)}, taken as blank.")
    if new := [name for name in given if name not in schema.positions]:
        notes.append(f"Some rows arrived with {wording.names(new)}, which is new and not used.")
    if (found := [at for at in places if at >= 0]) != sorted(found):
        notes.append("Some rows arrived with their fields in another order, matched by name.")
    return places, tuple(notes)


def _from_records(records: list[Mapping[Any, Any]], keys: tuple[Any, ...], schema: Schema) -> Table:
    rows = [[record.get(key) for key in keys] for record in records]
    table = _from_rows(rows, keys, schema) if len(rows) <= _FEW_ROWS or not keys else None
    if table is None:
        table = _aligned(grid_of(keys, list(zip(*rows, strict=True))), schema)
    if len(rows) == 1:
        return table
    # Among many records, one that lacks a field is reported like one that comes alone.
    shapes = dict.fromkeys(map(tuple, records))
    notes = [note for shape in islice(shapes, _FEW_ROWS) for note in _match(shape, schema)[1]]
    return table.with_notes(dict.fromkeys([*table.notes, *notes] if rows else ()))


def _from_rows(rows: list[list[Any]], keys: tuple[Any, ...], schema: Schema) -> Table | None:
    """A few rows of Python values as a table, or None if their numbers need parsing."""
    places, notes = _match(keys, schema)
    grid = np.empty((len(rows), len(places)), object)
    try:
        for at, row in enumerate(rows):
            grid[at] = [None if place < 0 else row[place] for place in places]
        numbers = grid[:, schema.number_columns]
        if not schema.plain and any(isinstance(value, str) for value in numbers.flat):
            return None
        return Table(schema, grid, numbers.astype(np.float64), notes)
    except (ValueError, TypeError, OverflowError):
        return None


def _aligned(grid: pa.Table, schema: Schema, notes: Sequence[str] = ()) -> Table:
    places, differences = _match(tuple(grid.column_names), schema)
    if differences:
        columns = [*grid.columns, pa.nulls(len(grid), pa.string())]
        grid = pa.table([columns[at] for at in places], names=schema.names)
    table = Table.parse(schema, grid)
    unread = [
        f"Some rows arrived with text in {wording.quoted(name)}, taken as blank."
        for name, blank in zip(
            schema.number_names, np.isnan(table.numbers).any(axis=0), strict=True
        )
        if blank and len(unread_rows(table.column(name)))
    ]
    return table.with_notes([*notes, *differences, *unread])

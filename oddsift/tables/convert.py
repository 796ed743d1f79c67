"""Tables from what a program holds: arrays, data frames and lists of records."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from . import wording
from .column import Field
from .inference import infer_table
from .limits import check_shape
from .role import Role
from .table import Schema, Table


def as_table(data: Any, like: Table | None = None) -> Table:
    """Make a table from a Table, a DataFrame, a 1-D or 2-D array, or a list of dicts.

    Every column of an array is a feature. With `like`, an earlier table of the same stream, the
    result has its columns and roles: missing fields are blank and new ones are left out, and
    `notes` names both.
    """
    if isinstance(data, np.ndarray) and data.dtype.names is None:
        return _from_array(data, like)
    if isinstance(data, Table):
        if like is None:
            return data
        if data.names == like.names:
            return data.under(like.schema)
        return _aligned(data.to_arrow(), like, data.notes)
    if isinstance(data, Mapping) and all(np.ndim(value) == 0 for value in data.values()):
        data = [data]
    if isinstance(data, np.ndarray):
        grid = grid_of(data.dtype.names or (), [data[name] for name in data.dtype.names or ()])
    elif isinstance(data, Mapping) or (hasattr(data, "columns") and hasattr(data, "items")):
        pairs = list(data.items())
        grid = grid_of([name for name, _ in pairs], [values for _, values in pairs])
    elif isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        keys = list(dict.fromkeys(key for row in data for key in row))
        if not keys and like is not None:
            keys = list(like.names)
        grid = grid_of(keys, [[row.get(key) for row in data] for key in keys])
    else:
        try:
            array = np.asarray(data)
        except ValueError:
            raise InputError("The rows have different lengths. Give each the same.") from None
        return _from_array(array, like)
    return infer_table(grid, complete=False) if like is None else _aligned(grid, like)


def unique_names(written: Iterable[object]) -> list[str]:
    """Trimmed column names; an empty one becomes 'column 3' and a repeat 'amount (2)'."""
    wanted = [str(name).strip() or f"column {at}" for at, name in enumerate(written, 1)]
    reserved = set(wanted)
    repeats: dict[str, int] = {}
    names = []
    for name in wanted:
        free = name
        while name in repeats and free in reserved:
            repeats[name] += 1
            free = f"{name} ({repeats[name]})"
        repeats.setdefault(name, 1)
        reserved.add(free)
        names.append(free)
    return names


def grid_of(names: Sequence[object], columns: Sequence[Any]) -> pa.Table:
    """Arrow columns of numbers, truth values, times or text."""
    if not columns:
        raise InputError("The data has no columns.")
    if len({len(values) for values in columns}) > 1:
        raise InputError("The columns have different lengths. Give each the same.")
    check_shape(len(columns[0]), len(columns))
    return pa.table([_cells(values) for values in columns], names=unique_names(names))


def _cells(values: Any) -> pa.Array:
    # Arrow would share a NumPy buffer that its owner is free to overwrite.
    own = values.copy() if hasattr(values, "copy") else values
    try:
        cells = pa.array(own, from_pandas=True)
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if pa.types.is_duration(cells.type):
            return pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
        if pa.types.is_primitive(cells.type):
            return cells
        return cells.cast(pa.string())
    except (pa.ArrowException, OverflowError, TypeError):
        texts = [None if value is None or value is np.nan else str(value) for value in values]
        return pa.array(texts, pa.string())


def array_names(width: int) -> list[str]:
    return [f"x{at}" for at in range(1, width + 1)]


@lru_cache(maxsize=16)
def _array_schema(width: int) -> Schema:
    return Schema(Field(name, Role.NUMBER) for name in array_names(width))


def _from_array(array: np.ndarray, like: Table | None) -> Table:
    if array.ndim == 1:
        one_row = like is not None and len(array) and len(_feature_names(like.schema)) > 1
        array = array[None, :] if one_row else array[:, None]
    if array.ndim != 2 or array.shape[1] == 0 or array.dtype.kind == "c":
        raise InputError(
            "Expected a DataFrame, a list of dicts, or an array of rows and columns of real "
            f"numbers, not {array.dtype} data of shape {array.shape}."
        )
    check_shape(*array.shape)
    width = array.shape[1]
    if isinstance(array, np.ma.MaskedArray):
        array = array.astype(float).filled(np.nan)
    schema = _array_schema(width) if like is None else like.schema
    if array.dtype.kind in "biuf" and len(schema.names) == len(schema.number_names) == width:
        grid = np.array(array, dtype=array.dtype.newbyteorder("="))
        return Table(schema, grid, grid.astype(np.float64, copy=False))
    names = schema.names if len(schema.names) == width else _feature_names(schema)
    if len(names) != width:
        raise InputError(
            f"These rows have {wording.counted(width, 'column')}, but earlier rows had "
            f"{len(names):,}. An array's columns have no names, so their number cannot change."
        )
    cells = grid_of(names, list(array.T))
    if like is not None:
        return _aligned(cells, like).with_notes(())
    table = infer_table(cells, complete=False)
    return table.with_roles(
        {
            column.name: Role.CATEGORY if np.isnan(column.numbers).all() else Role.NUMBER
            for column in table.columns
            if column.role not in (Role.NUMBER, Role.CATEGORY)
        }
    )


def _feature_names(schema: Schema) -> tuple[str, ...]:
    if len(schema.number_names) == len(schema.names):
        return schema.names
    return tuple(f.name for f in schema.fields if f.role in (Role.NUMBER, Role.CATEGORY))


def _aligned(grid: pa.Table, like: Table, notes: Sequence[str] = ()) -> Table:
    if tuple(grid.column_names) == like.names:
        return Table.parse(like.schema, grid, notes)
    given = dict(zip(grid.column_names, grid.columns, strict=True))
    notes = list(notes)
    if missing := [name for name in like.names if name not in given]:
        notes.append(f"Some rows arrived without {wording.names(missing)}, taken as blank.")
    if new := [name for name in given if name not in like.schema.positions]:
        notes.append(f"Some rows arrived with {wording.names(new)}, which is new and not used.")
    blank = pa.nulls(len(grid), pa.string())
    cells = pa.table([given.get(name, blank) for name in like.names], names=like.names)
    return Table.parse(like.schema, cells, notes)

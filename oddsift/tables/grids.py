"""A grid holds the original cells of a table: making one, and taking and joining its rows."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from .bridge import from_numpy
from .cells import Cells, as_text
from .limits import check_shape

# An array stays an array, of numbers or of Python values, so that a stream of single rows never
# pays for Arrow.
Grid: TypeAlias = pa.Table | np.ndarray

_MOST_CHUNKS = 8
_MOST_LEVELS = 8


def unique_names(written: Iterable[object]) -> list[str]:
    """Trimmed column names; an empty one becomes 'column 3' and a repeat 'amount (2)'."""
    wanted = [_valid(str(name)).strip() or f"column {at}" for at, name in enumerate(written, 1)]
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


def flattened(record: Mapping[Any, Any], levels: int = _MOST_LEVELS) -> Mapping[Any, Any]:
    """{'a': {'b': 1}} as {'a.b': 1}."""
    if not levels or dict not in map(type, record.values()):
        return record
    flat: dict[Any, Any] = {}
    for key, value in record.items():
        inner = flattened(value, levels - 1) if type(value) is dict else {}
        spread = {f"{key}.{name}": item for name, item in inner.items()}
        flat |= spread if spread and not any(name in record for name in spread) else {key: value}
    return flat


def grid_of(names: Sequence[object], columns: Sequence[Any]) -> pa.Table:
    """Arrow columns of numbers, truth values, times or text."""
    if not columns:
        raise InputError("The data has no columns.")
    if len({len(values) for values in columns}) > 1:
        raise InputError("The columns have different lengths. Give each the same.")
    check_shape(len(columns[0]), len(columns))
    return pa.table([_cells(values) for values in columns], names=unique_names(names))


def grid_from_arrow(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return grid_of(table.column_names, table.columns)


def column_of(grid: Grid, position: int) -> Cells:
    if isinstance(grid, np.ndarray):
        values = grid[:, position]
        return pa.chunked_array([_cells(values) if grid.dtype == object else from_numpy(values)])
    return grid.column(position)


def _cells(values: Any) -> pa.Array | pa.ChunkedArray:
    from_arrow = isinstance(values, pa.Array | pa.ChunkedArray)
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.tolist()
    try:
        # Arrow would share a NumPy buffer that its owner is free to overwrite.
        own = values.copy() if hasattr(values, "dtype") else values
        cells = values if from_arrow else pa.array(own, from_pandas=True)
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        kind = cells.type
        if pa.types.is_duration(kind):
            return pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
        if kind == pa.string() or pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
            return cells
        if not isinstance(kind, pa.BaseExtensionType):
            return cells.cast(pa.string())
        values = cells.to_pylist()
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        values = values.to_pylist() if from_arrow else values
    return pa.array(list(map(_spelled, values)), pa.string())


def _spelled(value: Any) -> str | None:
    """A value that shares its column with others of another type, or that has none in Arrow."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    if isinstance(value, bool | list | dict):
        return _valid(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
    return value.hex() if isinstance(value, bytes) else _valid(str(value))


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def gathered(batches: list[pa.RecordBatch], starts: np.ndarray, rows: np.ndarray) -> pa.Table:
    """Take rows batch by batch: Arrow's own `take` would first copy the whole table."""
    homes = np.searchsorted(starts, rows, side="right") - 1
    order = np.argsort(homes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(homes[order])) + 1)
    parts = [
        batches[homes[group[0]]].take(from_numpy(rows[group] - starts[homes[group[0]]]))
        for group in groups
    ]
    grid = pa.Table.from_batches(parts)
    return grid if len(parts) == 1 else grid.take(from_numpy(np.argsort(order)))


def batches_of(grid: pa.Table, cells: int) -> Iterator[pa.RecordBatch]:
    """The rows, about so many cells at a time, with progress."""
    done = 0
    for batch in grid.to_batches(max_chunksize=max(1, cells // grid.num_columns)):
        if len(batch):
            report_progress(done / len(grid))
            yield batch
            done += len(batch)


def in_arrow(grid: Grid, names: Sequence[str]) -> pa.Table:
    if isinstance(grid, np.ndarray):
        return pa.table([column_of(grid, position) for position in range(len(names))], names=names)
    return grid


def joined(grids: list[Grid], names: Sequence[str]) -> Grid:
    """The rows of grids with these names. Arrays are joined first, which is far cheaper."""
    runs: list[Grid] = []
    for _, run in groupby(
        grids, lambda grid: grid.dtype.str if isinstance(grid, np.ndarray) else ""
    ):
        parts = list(run)
        runs += [np.concatenate(parts)] if isinstance(parts[0], np.ndarray) else parts
    return runs[0] if len(runs) == 1 else stacked([in_arrow(run, names) for run in runs])


def stacked(grids: list[pa.Table]) -> pa.Table:
    """The rows of grids with the same names."""
    if any(grid.schema != grids[0].schema for grid in grids):
        columns = zip(*(grid.columns for grid in grids), strict=True)
        grid = pa.table([_one_column(parts) for parts in columns], names=grids[0].column_names)
    else:
        grid = pa.concat_tables(grids)
    chunks = grid.column(0).num_chunks
    # Many small chunks make every later step slow; a few large ones are not worth copying.
    return grid.combine_chunks() if chunks > max(_MOST_CHUNKS, len(grid) // 1000) else grid


def _one_column(parts: Sequence[Cells]) -> Cells:
    """A field may be blank in one chunk of a stream, whole in the next, then a fraction or word."""
    kinds = {part.type for part in parts if part.null_count < len(part)} or {pa.string()}
    if kinds == {pa.int64(), pa.float64()}:
        kinds = {pa.float64()}
    if len(kinds) == 1:
        (kind,) = kinds
        try:
            same = [
                part.cast(kind) if part.null_count < len(part) else pa.nulls(len(part), kind)
                for part in parts
            ]
            return pa.chunked_array(same, kind)
        except pa.ArrowInvalid:
            # A whole number too long for a float.
            pass
    return pa.chunked_array([as_text(part) for part in parts], pa.string())

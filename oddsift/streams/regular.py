"""Lines with nothing amiss, which Arrow reads many times as fast as a loop would."""

import json
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.json as arrow_json

from ..tables.bridge import string, strings, to_numpy
from ..tables.grids import unique_names


def regular_grid(text: bytes, names: Sequence[str], separator: str) -> pa.Table | None:
    """The cells of UTF-8 lines, or None unless each line is one row of data."""
    schema = pa.schema([(name, pa.string()) for name in unique_names(names)])
    try:
        if not separator.isascii() or (b'"' in text and not _quotes_close(text, separator)):
            return None
        grid = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(
                column_names=schema.names, block_size=len(text) + 1, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=schema),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return None if _has_row(grid, names) or _has_row(grid, [""] * len(names)) else grid


def regular_records(lines: Sequence[bytes], schema: pa.Schema) -> pa.Table | None:
    """The cells of JSON Lines, or None unless each is a record with just these fields and types."""
    text = b"".join(lines)
    try:
        grid = arrow_json.read_json(
            pa.BufferReader(text),
            arrow_json.ReadOptions(block_size=len(text) + 1, use_threads=False),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        grid.validate(full=True)
    except pa.ArrowException:
        return None
    # Arrow takes a missing field for a null one, and only the former is reported.
    gapped = (name for name in schema.names if grid[name].null_count)
    whole = all(text.count(json.dumps(name).encode()) == len(lines) for name in gapped)
    return grid if whole and len(grid) == len(lines) else None


def _quotes_close(text: bytes, separator: str) -> bool:
    """Whether every quote wraps a whole cell, on one line. Arrow would let others pass."""
    mark = re.escape(separator)
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{mark}]*)'
    pattern = rf"^{cell}(?:[\r\n{mark}]{cell})*$"
    return pc.match_substring_regex(strings([text.decode()]), pattern)[0].as_py()


def _has_row(grid: pa.Table, cells: Sequence[str]) -> bool:
    same = np.ones(len(grid), bool)
    for at, cell in enumerate(cells):
        same &= to_numpy(pc.equal(grid.column(at), string(cell)))
        if not same.any():
            return False
    return True

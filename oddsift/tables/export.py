"""Writing a table out again, with our columns after the original ones."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from .bridge import from_numpy
from .limits import EXPORT_FORMATS
from .table import Table
from .write_csv import write_csv


def write_table(
    table: Table,
    added: Mapping[str, np.ndarray | pa.Array],
    out: BinaryIO,
    format: str = "csv",
    *,
    header: bool = True,
) -> None:
    """Write the original cells as they were written, then the `added` columns.

    `format` is one of `limits.EXPORT_FORMATS`. An added name that the table already has gets a
    suffix: `_2`, `_3`. Later chunks of a stream pass `header=False`, for CSV. A table that Excel
    cannot hold raises InputError before anything is written.
    """
    if format not in EXPORT_FORMATS:
        raise InputError(
            f"Cannot write the format {format!r}. Choose from {', '.join(EXPORT_FORMATS)}."
        )
    grid = table.to_arrow()
    for name, values in added.items():
        cells = from_numpy(values) if isinstance(values, np.ndarray) else values
        grid = grid.append_column(_free_name(name, grid.column_names), cells)
    if format == "csv":
        write_csv(grid, out, header)
    elif format == "xlsx":
        from .write_excel import write_excel

        write_excel(grid, table.schema, out)
    else:
        import pyarrow.parquet as pq

        pq.write_table(grid, out)


def _free_name(name: str, taken: list[str]) -> str:
    # Spreadsheets and databases do not tell names apart by case.
    used = {other.casefold() for other in taken}
    candidates = (name if count == 1 else f"{name}_{count}" for count in range(1, len(used) + 2))
    return next(candidate for candidate in candidates if candidate.casefold() not in used)

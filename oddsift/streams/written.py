"""A stream's rows as CSV, piece by piece."""

from collections.abc import Sequence
from typing import BinaryIO

import pyarrow as pa

from ..tables import Role, Schema, Table, write_table
from ..tables.column import Field
from .intake import with_fields


def write_rows(
    grid: pa.Table, names: Sequence[str], added: pa.Table, out: BinaryIO, *, header: bool
) -> None:
    """Write the columns `names`, whichever fields these rows have, and then the `added` ones."""
    schema = Schema(tuple(Field(name, Role.TEXT) for name in names))
    columns = dict(zip(added.column_names, added.columns, strict=True))
    write_table(Table.parse(schema, with_fields(grid, list(names))), columns, out, header=header)

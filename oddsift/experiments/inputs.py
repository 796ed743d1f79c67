"""The table and known label that `simulate` and `compare` are given."""

from os import PathLike
from typing import Any

import numpy as np

from ..errors import InputError
from ..tables import Role, Schema, Table, as_table, read_table
from ..tables.column import Field
from ..tables.grids import grid_of, unique_names


def labelled(data: Any, label: Any = None) -> Table:
    """`data` is a path, Table, DataFrame or array; `label` names a column or has a value a row."""
    table = read_table(data) if isinstance(data, str | PathLike) else as_table(data)
    if label is None:
        return table
    if isinstance(label, str):
        known = table.schema.label
        # Giving the role again would forget which value the reader was told means an anomaly.
        settled = known and known.name == table.schema.find(label)
        return table if settled else table.with_roles({label: Role.LABEL})
    if np.shape(label) not in ((len(table),), (len(table), 1)):
        raise InputError(f"The label must name a column, or have {len(table):,} values.")
    name = unique_names([*table.names, "label"])[-1]
    grid = table.to_arrow().append_column(name, grid_of([name], [np.ravel(label)]).column(0))
    schema = Schema((*table.schema.fields, Field(name, Role.IGNORE)))
    return Table(schema, grid, table.numbers, table.notes).with_roles({name: Role.LABEL})

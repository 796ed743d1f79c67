import pyarrow as pa
import numpy as np
from .column import Field, Column
from .role import Role
from .table import Schema, Table
from .numerals import parse_numbers
from .cells import spread_sample


def infer_table(grid: pa.Table, complete: bool = True) -> Table:
    fields = []
    for name, cells in zip(grid.column_names, grid.columns):
        numeric = np.isnan(parse_numbers(spread_sample(cells))).mean() < 0.5
        fields.append(Field(name, Role.NUMBER if numeric else Role.CATEGORY))
    table = Table.parse(Schema(fields), grid)
    return table.with_roles({"label": Role.LABEL}) if "label" in table.names else table

"""From what a source delivers to tables whose columns and roles never change."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..tables import Role, Schema, Table, TextOptions, as_table, wording
from ..tables.grids import stacked, unique_names
from ..tables.inference import Sheet, infer_table
from .records import MOST_FIELDS
from .rolling import Rolling
from .source import Delivery


@dataclass(frozen=True)
class Columns:
    """What the user says about a stream's columns."""

    roles: Mapping[str, str] = field(default_factory=dict)
    anomaly: str | None = None
    span: int = 0
    """The rows that rolling features look back over; 0 for none."""
    text: TextOptions = field(default_factory=TextOptions)


def with_fields(grid: pa.Table, names: list[str]) -> pa.Table:
    """Just these columns. Those that the grid lacks are blank."""
    if grid.column_names == names:
        return grid
    has = dict(zip(grid.column_names, grid.columns, strict=True))
    return pa.table([has.get(name, pa.nulls(len(grid), pa.string())) for name in names], names)


def united(grids: list[pa.Table]) -> pa.Table:
    """The rows of grids, with every field that any of them has."""
    names = list({name: None for grid in grids for name in grid.column_names})
    names = names[: max(MOST_FIELDS, *(grid.num_columns for grid in grids))]
    return stacked([with_fields(grid, names) for grid in grids])


class Intake:
    """Settles the columns on a stream's `first` rows, and reads all later ones the same way.

    Their roles are those of `found`, or are inferred; the user's choices then overrule them.
    """

    def __init__(self, first: pa.Table, found: Schema | None, columns: Columns) -> None:
        if found:
            table = as_table(first, like=_empty(found)).with_notes(())
        else:
            named = first.column_names != unique_names([""] * first.num_columns)
            table = infer_table(Sheet(first, named=named), columns.text, complete=False)
        self.found = table.schema
        self._like = _with_roles(table, columns)
        self.notes = list(self._like.notes)
        self._rolling = Rolling(self._like.schema, columns.span) if columns.span else None
        self.plain = self._like.schema
        self.schema = self._rolling.schema if self._rolling else self.plain
        """`plain` and the rolling features."""

    def fitting(self, part: Table | pa.Table, delivery: Delivery) -> Table:
        """The next rows. What is amiss with them goes on record in `delivery`."""
        table = as_table(part, like=self._like)
        if not isinstance(part, Table):
            delivery.notes += table.notes
            if absent := [name for name in self.plain.names if name in delivery.absent]:
                delivery.notes.append(
                    f"Some rows arrived without {wording.names(absent)}, taken as blank."
                )
            table = _without_strangers(table, part, delivery)
        return self.extended(table)

    def extended(self, rows: Table | pa.Table) -> Table:
        """The next rows, as they are, with their rolling features."""
        table = as_table(rows, like=self._like).with_notes(())
        return self._rolling.extend(table) if self._rolling and len(table) else table

    def recalled(self, rows: pa.Table) -> Table:
        """Earlier rows, which have their rolling features already."""
        return as_table(rows, like=_empty(self.schema)).with_notes(())


def _empty(schema: Schema) -> Table:
    return Table(schema, np.empty((0, len(schema.names))), np.empty((0, len(schema.number_names))))


def _with_roles(table: Table, columns: Columns) -> Table:
    roles = dict(columns.roles)
    if columns.anomaly is not None and Role.LABEL not in roles.values():
        if table.schema.label is None:
            raise InputError("No column is a known label. Say which one is.")
        roles[table.schema.label.name] = Role.LABEL
    if not roles:
        return table
    with suppress(InputError):
        return table.with_roles(roles, anomaly=columns.anomaly)
    # The first rows may well hold no anomaly. Any other fault is raised again here.
    return table.with_roles(roles)


def _without_strangers(table: Table, given: pa.Table, delivery: Delivery) -> Table:
    """A message with none of the stream's values, such as a heartbeat, is not an odd row."""
    grid = table.to_arrow()
    columns = [grid[name] for name in table.schema.feature_names]
    if not all(column.null_count for column in columns):
        return table
    strange = np.all([column.is_null().to_numpy() for column in columns], axis=0)
    for cells in given.filter(strange).to_pylist():
        known = {name: value for name, value in cells.items() if value is not None}
        delivery.reject(str(known), "has none of the stream's values")
    return table.take(~strange)

"""A table: the cells as written, the role of each column, and the numbers parsed once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from . import wording
from .cells import as_text
from .column import Column
from .giveaways import giveaway_doubts, is_giveaway
from .grids import Grid, gathered, in_arrow, joined
from .role import Role
from .schema import Schema
from .truth import as_label, truth_of

if TYPE_CHECKING:
    import pandas as pd

Rows = slice | Sequence[int] | np.ndarray


class Table:
    """Immutable rows and columns, from `read_table` or `as_table`.

    `numbers` is the float64 (n, k) matrix of the number columns, in the order of the columns.
    `notes` are sentences on what reading did or doubts.
    """

    def __init__(
        self, schema: Schema, grid: Grid, numbers: np.ndarray, notes: Iterable[str] = ()
    ) -> None:
        self.schema = schema
        self.names = schema.names
        self.numbers = numbers
        self.notes = tuple(notes)
        self._grid = grid
        self._columns: dict[str, Column] = {}
        numbers.flags.writeable = False

    @classmethod
    def parse(cls, schema: Schema, grid: pa.Table, notes: Iterable[str] = ()) -> "Table":
        """Make a table from cells whose fields are settled."""
        numbers = np.empty((len(grid), len(schema.number_names)), order="F")
        for at, name in enumerate(schema.number_names):
            position = schema.positions[name]
            schema.fields[position].parse(grid.column(position), numbers[:, at])
        return cls(schema, grid, numbers, notes)

    def __len__(self) -> int:
        return len(self.numbers)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows and {len(self.names):,} columns>"

    def column(self, name: str) -> Column:
        if name not in self._columns:
            position = self.schema.positions[name]
            at = self.schema.number_positions.get(name)
            self._columns[name] = Column(
                self.schema.fields[position],
                self._grid,
                position,
                None if at is None else self.numbers[:, at],
            )
        return self._columns[name]

    @cached_property
    def columns(self) -> Sequence[Column]:
        return tuple(map(self.column, self.names))

    @cached_property
    def truth(self) -> np.ndarray | None:
        """True for each row that the known label calls an anomaly; None with no such column."""
        label = self.schema.label
        return truth_of(self.column(label.name)) if label else None

    @property
    def truth_note(self) -> str | None:
        """Which value of the known label means anomaly."""
        return self.schema.label.meaning if self.schema.label else None

    def take(self, rows: Rows) -> "Table":
        """These rows, in this order, in time linear in their number. A slice copies nothing."""
        if not isinstance(rows, slice):
            rows = np.asarray(rows, dtype=None if len(rows) else np.intp)
        numbers, grid = self.numbers[rows], self._grid
        if isinstance(grid, np.ndarray):
            grid = numbers if grid is self.numbers else grid[rows]
        elif not len(numbers):
            grid = grid.slice(0, 0)
        elif isinstance(rows, slice) and rows.step in (None, 1):
            grid = grid.slice(rows.indices(len(self))[0], len(numbers))
        else:
            if isinstance(rows, slice):
                rows = np.arange(*rows.indices(len(self)))
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp) % len(self)
            grid = gathered(*self._batches, rows)
        return Table(self.schema, grid, numbers, self.notes)

    @cached_property
    def _batches(self) -> tuple[list[pa.RecordBatch], np.ndarray]:
        batches = self.to_arrow().to_batches()
        return batches, np.cumsum([0, *map(len, batches)])

    @staticmethod
    def concat(tables: Iterable["Table"]) -> "Table":
        """The rows of tables with the same columns, under the roles of the first."""
        first, *others = tables
        if not others:
            return first
        if any(other.names != first.names for other in others):
            raise InputError("Tables with different columns cannot be joined.")
        parts = [first, *(other.under(first.schema) for other in others)]
        numbers = np.concatenate([part.numbers for part in parts])
        if all(part._grid is part.numbers for part in parts):
            grid = numbers
        else:
            grid = joined([part._grid for part in parts if len(part)] or [first._grid], first.names)
        notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        # A stream joins tables for ever, and its notes must not grow for ever.
        return Table(first.schema, grid, numbers, notes[: max(100, len(first.notes))])

    def select(self, names: Collection[str]) -> "Table":
        """Only these columns, in the table's order. Their numbers are copied."""
        schema = Schema(tuple(field for field in self.schema.fields if field.name in names))
        if len(schema.names) == len(self.names):
            return self
        kept = [self.schema.number_positions[name] for name in schema.number_names]
        return Table(schema, self.to_arrow().select(schema.names), self.numbers[:, kept])

    def under(self, schema: Schema) -> "Table":
        """The same cells, read by other fields of the same names."""
        if schema is self.schema:
            return self
        if schema.fields == self.schema.fields:
            return Table(schema, self._grid, self.numbers, self.notes)
        return Table.parse(schema, self.to_arrow(), self.notes)

    def with_roles(self, roles: Mapping[str, Role | str], *, anomaly: str | None = None) -> "Table":
        """Give some columns other roles. `anomaly` is the known label's value for an anomaly."""
        chosen = {self.schema.find(name): _role(role) for name, role in roles.items()}
        labels = [name for name, role in chosen.items() if role is Role.LABEL]
        if len(labels) > 1:
            raise InputError(f"Only one of {wording.names(labels)} can be the known label.")
        if labels and self.schema.label:
            chosen.setdefault(self.schema.label.name, Role.IGNORE)
        fields = list(self.schema.fields)
        for name, role in chosen.items():
            column = self.column(name)
            field = replace(column.field, role=role, doubt=None)
            if role is Role.LABEL:
                field = as_label(Column(field, self._grid, self.schema.positions[name]), anomaly)
            fields[self.schema.positions[name]] = field
        schema = Schema(tuple(fields))
        numbers = self.numbers
        if schema.number_names == self.schema.number_names[: len(schema.number_names)]:
            # Usual for a label, which tends to come last, and it saves a copy.
            numbers = numbers[:, : len(schema.number_names)]
        else:
            numbers = np.empty((len(self), len(schema.number_names)), order="F")
            for at, name in enumerate(schema.number_names):
                numbers[:, at] = self.column(name).parsed
        table = Table(schema, self._grid, numbers)._with_giveaways()
        before, after = self.schema.doubts, table.schema.doubts
        notes = [note for note in self.notes if note in after or note not in before]
        return table.with_notes([*notes, *(note for note in after if note not in before)])

    def _with_giveaways(self) -> "Table":
        """Point out the features that give the present label away, and no others."""
        doubts = giveaway_doubts(self.columns, self.truth)
        fields = [
            replace(f, doubt=doubts.get(f.name, None if is_giveaway(f.doubt) else f.doubt))
            for f in self.schema.fields
        ]
        return Table(Schema(tuple(fields)), self._grid, self.numbers)

    def with_notes(self, notes: Iterable[str]) -> "Table":
        """The same table with other notes."""
        return Table(self.schema, self._grid, self.numbers, notes)

    def cells(self, rows: Rows) -> list[list[str]]:
        """These rows as they were written."""
        part = self.take(rows).to_arrow()
        columns = [as_text(cells).to_pylist() for cells in part.columns]
        return [list(row) for row in zip(*columns, strict=True)]

    def to_arrow(self) -> pa.Table:
        """The original cells: text from a text file, typed values from anything else."""
        return in_arrow(self._grid, self.names)

    def to_pandas(self) -> "pd.DataFrame":
        """Number columns as float64, dates as datetimes, and the others as they were written."""
        import pandas as pd

        def values(column: Column) -> object:
            if column.role is Role.NUMBER:
                return column.parsed
            if column.role is Role.TIME and column.field.dated:
                return pd.to_datetime(np.round(column.numbers * 1e6), unit="us")
            return column.cells.to_pandas()

        return pd.DataFrame({column.name: values(column) for column in self.columns})


def _role(role: Role | str) -> Role:
    try:
        return Role(role)
    except ValueError:
        raise InputError(f"There is no role {role!r}. Choose from {', '.join(Role)}.") from None

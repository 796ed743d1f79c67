"""Answers that come from a column or a file, not from the keys."""

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..labels import Label, Remark
from ..tables import Column, Role, Table, as_table, naming, read_table, wording, write_table
from ..tables.role import FEATURE_ROLES
from ..tables.schema import Schema
from ..tables.truth import is_stated
from .results import remark_columns

MAX_ANSWERS = 10_000
"""The most answers in one step."""
LABEL_COLUMN, ROW_COLUMN, CHECK_COLUMN = "oddsift_label", "oddsift_row", "oddsift_check"


@dataclass(frozen=True)
class Answers:
    labels: dict[int, Label]
    remark: str = ""

    @property
    def summary(self) -> str:
        counts = Counter(self.labels.values())
        parts = [f"{counts[label]:,} {label}" for label in Label if counts[label]]
        total = wording.counted(len(self.labels), "answer")
        return f"Imported {total}: {wording.listed(parts)}. {self.remark}".strip()


def check_count(count: int) -> None:
    if count > MAX_ANSWERS:
        raise InputError(f"At most {MAX_ANSWERS:,} rows take an answer at once, not {count:,}.")


def _known(table: Table) -> dict[int, Label]:
    if table.truth is None or table.schema.label is None:
        raise InputError("No column is a known label. Give one that role first.")
    rows = np.flatnonzero(is_stated(table.column(table.schema.label.name)))
    labels = (Label.ANOMALY if odd else Label.NORMAL for odd in table.truth[rows])
    return dict(zip(rows.tolist(), labels, strict=True))


def known_answers(table: Table) -> Answers:
    """The known-label column as answers. Of a large table, a sample that favours anomalies."""
    labels = _known(table)
    if len(labels) <= MAX_ANSWERS:
        return Answers(_some(labels))
    assert table.truth is not None
    rows = np.random.default_rng(0).permutation(list(labels))
    odd, usual = rows[table.truth[rows]], rows[~table.truth[rows]]
    odd = odd[: max(MAX_ANSWERS // 2, MAX_ANSWERS - len(usual))]
    chosen = np.sort(np.concatenate([odd, usual])[:MAX_ANSWERS]).tolist()
    remark = f"They are a sample of the {len(labels):,} known labels."
    return Answers({row: labels[row] for row in chosen}, remark)


def read_answers(path: str | PathLike[str], table: Table, *, name: str | None = None) -> Answers:
    """The answers in a file, matched to the rows of `table` by an ID column that both have.

    Without one they go by `oddsift_row`, or by position if the file is an export of `table`.
    """
    given = _named_as(read_table(path, name=name, fewest_rows=1), table)
    if LABEL_COLUMN in given.names:
        words = _texts(given.column(LABEL_COLUMN))
        labels = {at: _answer(word, at) for at, word in enumerate(words) if word}
    elif named := [name for name in given.names if _names_answers(name, given, table)]:
        given = given.with_roles({named[0]: Role.LABEL})
        if doubt := given.column(named[0]).doubt:
            raise InputError(f"{doubt} To be sure, write anomaly or normal in {LABEL_COLUMN}.")
        labels = _known(given)
    else:
        raise InputError(f"The file has no answers. Put them in a column named {LABEL_COLUMN}.")
    check_count(len(labels))
    rows = _matching_rows(given.take(list(labels)), list(labels), len(given), table)
    matched: dict[int, Label] = {}
    for row, label in zip(rows, labels.values(), strict=True):
        if row is not None and matched.setdefault(row, label) is not label:
            raise InputError(f"The file gives two different answers for row {row + 1:,}.")
    missing = rows.count(None)
    remark = f"Left out, as they match no row here: {missing:,}." if missing else ""
    return Answers(_some(matched), remark)


def _named_as(given: Table, table: Table) -> Table:
    """`given` with names such as "Order Id" spelt as in `table`, or as an export spells them."""
    known = {tuple(naming.words(name)): name for name in (*table.names, LABEL_COLUMN, ROW_COLUMN)}
    names = [
        name if name in table.schema.positions else known.get(tuple(naming.words(name)), name)
        for name in given.names
    ]
    if tuple(names) == given.names or len(set(names)) < len(names):
        return given
    fields = (replace(f, name=name) for f, name in zip(given.schema.fields, names, strict=True))
    return Table(Schema(tuple(fields)), given.to_arrow().rename_columns(names), given.numbers)


def _answer(word: str, at: int) -> Label:
    try:
        return Label.parse(word.lower())
    except InputError as error:
        raise InputError(f"Cannot use row {at + 1:,} of the answers. {error}") from None


def _names_answers(name: str, *tables: Table) -> bool:
    known = [table.schema.label.name for table in tables if table.schema.label]
    return name in known or name.lower() in ("label", "answer")


def write_answers(
    table: Table, labels: Mapping[int, Label], remarks: Mapping[int, Remark], out: BinaryIO
) -> None:
    """CSV of the answered and remarked rows alone, under their ID or else their row number."""
    rows = sorted(row for row in {*labels, *remarks} if row >= 0)
    keys = {ROW_COLUMN: np.array(rows, np.int64) + 1, CHECK_COLUMN: _checks(table.take(rows))}
    if key := key_column(table, table.names):
        keys = {key.name: table.take(rows).column(key.name).cells}
    added = {LABEL_COLUMN: pa.array([labels.get(row, "") for row in rows], pa.string())}
    listed = {at: remarks[row] for at, row in enumerate(rows) if row in remarks}
    write_table(as_table(pa.table(keys)), added | remark_columns(listed, range(len(rows))), out)


def _checks(rows: Table) -> pa.Array:
    """A checksum of each row's cells, since a row number alone fits any table."""
    sums = (zlib.crc32(repr(list(cells)).encode()) for cells in rows.cells(slice(None)))
    return pa.array([f"c{each:08x}" for each in sums], pa.string())


def key_column(table: Table, among: tuple[str, ...]) -> Column | None:
    """The first ID column, of those named, in which no value repeats or is blank."""
    ids = (column for column in table.columns if column.role is Role.ID and column.name in among)
    return next((column for column in ids if len(column.categories) == len(table)), None)


def _matching_rows(given: Table, places: list[int], length: int, table: Table) -> list[int | None]:
    if key := key_column(table, given.names):
        rows = {value: row for row, value in enumerate(key.categories)}
        # An export guards text that looks like a formula with an apostrophe, and a program that
        # took the IDs for numbers may have added a point.
        return [
            rows.get(value, rows.get(value.removeprefix("'").removesuffix(".0")))
            for value in _texts(given.column(key.name))
        ]
    described = (f.name for f in table.schema.fields if f.role in (*FEATURE_ROLES, Role.TEXT))
    shared = [name for name in described if name in given.schema.positions]
    if ROW_COLUMN in given.names:
        numbers = np.nan_to_num(given.column(ROW_COLUMN).numbers).clip(0, len(table) + 1)
        places = (numbers.astype(int) - 1).tolist()
    elif length != len(table) or not shared:
        raise InputError(
            "The answers cannot be matched to rows. The file needs a column that is an ID here, "
            f"with a different value in each row, or row numbers in {ROW_COLUMN}, or the same "
            "rows and columns as this table."
        )
    inside = [at for at, row in enumerate(places) if 0 <= row < len(table)]
    ours, theirs = table.take([places[at] for at in inside]), given.take(inside)
    checked = CHECK_COLUMN in given.names
    if checked and _texts(theirs.column(CHECK_COLUMN)) != _checks(ours).to_pylist():
        raise InputError("These answers are for other rows, and have no ID to be matched by.")
    for name in shared:
        # Positions are all there is to go by, so a sorted or different table must not pass.
        if not _agree(ours.column(name), theirs.column(name)):
            raise InputError(
                f"The file's rows differ from this table's in {wording.quoted(name)}, and they "
                "share no ID column to be matched by."
            )
    return [row if 0 <= row < len(table) else None for row in places]


def _agree(ours: Column, theirs: Column) -> bool:
    """Whether the cells are the same, but for what an export or a spreadsheet does to them."""
    close = np.isclose(ours.numbers, theirs.numbers, 1e-6, 0, equal_nan=ours.role is Role.NUMBER)
    a, b = ([text.removeprefix("'").casefold() for text in _texts(c)] for c in (ours, theirs))
    return all(near or x == y for near, x, y in zip(close, a, b, strict=True))


def _texts(column: Column) -> list[str]:
    values = (*column.categories, "")
    return [values[code] for code in column.codes.tolist()]


def _some(labels: dict[int, Label]) -> dict[int, Label]:
    if not labels:
        raise InputError("There is no answer for any row of this table.")
    return labels

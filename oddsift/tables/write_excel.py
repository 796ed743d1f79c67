"""An Excel workbook in which every cell shows as it was written, and none is a formula."""

import datetime
import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from oddsift.errors import InputError

from . import wording
from .cells import as_text, is_text
from .grids import batches_of
from .role import Role
from .schema import Schema

MAX_ROWS = 2**20 - 1
MAX_COLUMNS = 2**14
MAX_CHARACTERS = 2**15 - 1
# Excel keeps 15 digits of a whole number, and shows one of more than 11 as a power of ten.
_MOST_WHOLE = 10**15
_MOST_SHOWN = 10**11
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.([0-9]{1,30}))?")
# Before this day, Excel's calendar is wrong or absent.
_FIRST_DAY = "1900-03-01"
_INSTEAD = "Export it as CSV or Parquet."

Write = Callable[[int, int, Any], object]


class _Exact(float):
    """XlsxWriter rounds to 16 digits, where a float can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def write_excel(grid: pa.Table, schema: Schema, out: BinaryIO) -> None:
    """`grid` starts with the columns of `schema`."""
    _check_fits(grid)
    # Digits in a column of codes are text, and 1.234 is no fraction beside decimal commas.
    measured = {
        field.name
        for field in schema.fields
        if field.decimal == "." and field.role not in (Role.ID, Role.CATEGORY, Role.TEXT)
    }
    with TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(out, options)
        sheet = _Sheet(book, grid.column_names)
        first = 1
        for batch in batches_of(grid, 2**15):
            columns = [
                sheet.column(cells, name in measured)
                for name, cells in zip(grid.column_names, batch.columns, strict=True)
            ]
            for at in range(len(batch)):
                for position, (write, values) in enumerate(columns):
                    if values[at] is not None:
                        write(first + at, position, values[at])
            first += len(batch)
        book.close()


def _check_fits(grid: pa.Table) -> None:
    for count, most, noun in (
        (len(grid), MAX_ROWS, "rows below the header"),
        (grid.num_columns, MAX_COLUMNS, "columns"),
        (max(map(len, grid.column_names)), MAX_CHARACTERS, "characters in a column's name"),
    ):
        if count > most:
            raise InputError(f"Excel holds {most:,} {noun}; this table has {count:,}. {_INSTEAD}")
    for name, cells in zip(grid.column_names, grid.columns, strict=True):
        if is_text(cells) and (pc.max(pc.utf8_length(cells)).as_py() or 0) > MAX_CHARACTERS:
            raise InputError(
                f"Excel holds {MAX_CHARACTERS:,} characters in a cell, and "
                f"{wording.quoted(name)} has a longer one. {_INSTEAD}"
            )


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, names: list[str]) -> None:
        self._sheet = book.add_worksheet("oddsift")
        self._shown_as = cache(lambda pattern: book.add_format({"num_format": pattern}))
        self._sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True, "num_format": "@"})
        for position, name in enumerate(names):
            self._sheet.set_column(position, position, min(40, max(19, len(name) + 3)))
            self._text(0, position, name, bold)

    def column(self, cells: pa.Array, measured: bool) -> tuple[Write, list[Any]]:
        """How to write these cells, and their values."""
        kind = cells.type
        if pa.types.is_boolean(kind):
            return self._sheet.write_boolean, cells.to_pylist()
        if pa.types.is_integer(kind) or kind == pa.float64():
            return self._number, cells.to_pylist()
        texts = as_text(cells).to_pylist()
        if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and not kind.tz):
            return self._date, texts
        numeric = measured or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
        return self._digits if numeric else self._text, texts

    def _text(self, row: int, position: int, text: str, style: object = None) -> None:
        style = style or self._shown_as("@")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and copy it into the XML.
            self._sheet.write_rich_string(row, position, "<", "r", text[2:], style)
        elif text:
            self._sheet.write_string(row, position, text, style)

    def _number(self, row: int, position: int, value: float) -> None:
        if math.isinf(value) or (isinstance(value, int) and abs(value) >= _MOST_WHOLE):
            self._text(row, position, str(value))
        elif not math.isnan(value):
            long = _MOST_SHOWN <= abs(value) < _MOST_WHOLE and value % 1 == 0
            style = self._shown_as("0") if long else None
            self._sheet.write_number(row, position, _Exact(value), style)

    def _digits(self, row: int, position: int, text: str) -> None:
        """Text as a number that can be sorted and summed, if that loses nothing."""
        plain = _DECIMAL.fullmatch(text)
        if not plain or (len(text) > 15 and Decimal(repr(float(text))) != Decimal(text)):
            self._text(row, position, text)
        elif plain[1] and plain[1].endswith("0"):
            style = self._shown_as("0." + "0" * len(plain[1]))
            self._sheet.write_number(row, position, _Exact(text), style)
        else:
            self._number(row, position, float(text))

    def _date(self, row: int, position: int, text: str) -> None:
        exact = re.fullmatch(r"\d{4}-\d\d-\d\d( [\d:]{8}(\.\d{3}0*)?)?", text)
        if not exact or text < _FIRST_DAY:
            self._text(row, position, text)
            return
        pattern = "yyyy-mm-dd" + " hh:mm:ss" * bool(exact[1]) + ".000" * bool(exact[2])
        moment = datetime.datetime.fromisoformat(text)
        self._sheet.write_datetime(row, position, moment, self._shown_as(pattern))

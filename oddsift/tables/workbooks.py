"""Excel and OpenDocument workbooks. A sheet is laid out and tidied like a text file."""

import datetime
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from . import wording
from .bridge import strings
from .cells import null_if_empty
from .grids import unique_names
from .header import Record, find_header, first_records
from .inference import Sheet
from .limits import check_cells
from .options import TextOptions
from .tidying import tidy
from .unpacking import DAMAGE, check_zip, damaged

# Without a column of numbers, fewer rows than this are a cover or a page of notes.
_ROWS_OF_WORDS = 10
_LONGEST_GAP = 10_000
# OpenDocument's durations of under a day arrive as times of day, and longer ones like this.
_ISO_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")


def list_sheets(data: bytes) -> list[str]:
    with _opened(data) as book:
        return [about.name for about in _worksheets(book)]


def read_workbook(data: bytes, options: TextOptions) -> Sheet:
    """The chosen sheet, or else the first visible one that holds a table."""
    with _opened(data) as book:
        sheets = _worksheets(book)
        names = [about.name for about in sheets]
        if options.sheet:
            candidates = [_named(str(options.sheet), names)]
        else:
            candidates = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
        best: tuple[str, Sheet] | None = None
        for name in candidates:
            sheet = _read_sheet(book, name, options)
            if sheet and _is_table(sheet.grid):
                best = name, sheet
                break
            if sheet and (best is None or len(sheet.grid) > len(best[1].grid)):
                best = name, sheet
    if best is None:
        where = f"The sheet {wording.names(candidates)}" if options.sheet else "The workbook"
        raise InputError(f"{where} is empty.")
    name, sheet = best
    if others := [other for other in names if other != name]:
        note = f"This is the sheet {wording.quoted(name)}. The workbook also has"
        return replace(sheet, notes=[f"{note} {wording.names(others)}.", *sheet.notes])
    return sheet


@contextmanager
def _opened(data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        check_zip(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            yield book
    except InputError:
        raise
    except PasswordError:
        raise InputError("It is locked with a password. Save a copy without one.") from None
    except (CalamineError, *DAMAGE) as error:
        if "limit exceeded" in str(error):
            raise InputError(
                "A sheet spans more cells than can be held, most likely because of a stray value "
                "far below and to the right of the table. Delete it, or save the table as CSV."
            ) from error
        raise damaged("an Excel or OpenDocument") from error


def _worksheets(book: CalamineWorkbook) -> list[Any]:
    return [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]


def _named(wanted: str, names: list[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise InputError(
        f"It has no sheet {wording.quoted(wanted)}. Set the sheet to one of {wording.names(names)}."
    )


def _is_table(grid: pa.Table) -> bool:
    if any(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in grid.schema.types):
        return len(grid) > 1
    return grid.num_columns > 1 and len(grid) >= _ROWS_OF_WORDS


def _read_sheet(book: CalamineWorkbook, name: str, options: TextOptions) -> Sheet | None:
    report_progress(0)
    source = book.get_sheet_by_name(name, load_merged_cells=False)
    check_cells(source.height, source.width)
    if not source.height:
        return None
    rows: list[Any] = []
    empty = [""] * source.width
    for blank, run in groupby(source.iter_rows(preserve_errors=True), lambda row: row == empty):
        # A stray cell at the foot of the sheet puts a million empty rows above itself.
        rows += islice(run, _LONGEST_GAP if blank else None)
    lines = (
        Record([_text(value).strip() for value in row], at, at + 1) for at, row in enumerate(rows)
    )
    records = list(first_records(lines))
    if not records:
        return None
    header = find_header(records, options.header)
    names = unique_names(header.names)
    body = rows[header.end :]
    columns = [[row[at] for row in body] for at in range(len(names))]
    texts = []
    for at, values in enumerate(columns):
        report_progress(at / len(names))
        texts.append(strings(map(_text, values)))
    grid, tidied = tidy(pa.table(texts, names), header.names)
    stored = dict(zip(names, columns, strict=True))
    typed = [_retyped(grid[name], stored[name]) for name in grid.column_names]
    # Numbers that share a column with text were spelled by `_text`, with a point.
    pointed = frozenset(
        name for name in names if any(type(v) is float and v % 1 for v in stored[name])
    )
    grid = pa.table(typed, grid.column_names)
    return Sheet(grid, header.notes + tidied, named=any(header.names), pointed=pointed)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str):
        lasts = value.startswith("PT") and _ISO_DURATION.fullmatch(value)
        return ":".join(lasts.groups()) if lasts else value
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, datetime.timedelta):
        return _text(value.total_seconds())
    return str(value).upper() if isinstance(value, bool) else str(value)


def _retyped(cells: pa.ChunkedArray, stored: Sequence[Any]) -> pa.ChunkedArray:
    """A tidied column as numbers, dates or truth values, if that is how the sheet stored it."""
    cells_or_null = null_if_empty(cells)
    words = strings({value for value in stored if isinstance(value, str) and value})
    if cells_or_null.null_count == len(cells) or pc.any(pc.is_in(cells, words)).as_py():
        return cells
    for kind in (pa.int64(), pa.float64(), pa.date32(), pa.timestamp("us"), pa.bool_()):
        try:
            # A cast that fails is slow, so a few cells go first.
            cells_or_null[:20].cast(kind)
            return cells_or_null.cast(kind)
        except pa.ArrowInvalid:
            continue
    return cells

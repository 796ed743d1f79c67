"""Delimited text. Arrow splits it into cells, which stay the text that was written."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from . import wording
from .bridge import from_numpy, raw_bytes, strings, to_numpy
from .cells import is_empty
from .decoding import NOT_TEXT, as_utf8
from .grids import unique_names
from .inference import Sheet
from .layout import NO_SEPARATOR, Layout, find_layout
from .options import TextOptions
from .splitting import Ragged, open_quote, split_cells
from .tidying import is_total, tidy

_HEAD = 2**20
_BLOCK = 2**23
_REMARK = r"#(?!\d|[A-Z/]+[!?]|N/A)|//|```|\(\d+ rows?"
_CUT_SHORT = "Save or download the file again, or delete that row."


def read_delimited(data: memoryview, options: TextOptions) -> Sheet:
    data, decoded = as_utf8(data, options.encoding)
    file = _text(data)
    head = file.read(_HEAD) + file.readline(_BLOCK)
    _check_is_table(head)
    layout = find_layout(head, options)
    grid, notes = _read_cells(data, layout)
    grid, tidied = tidy(grid, layout.names)
    notes = [*decoded, *layout.notes, *notes, *tidied]
    return Sheet(grid, notes, layout.separator, named=any(layout.names))


def _text(data: memoryview, newline: str | None = None) -> io.TextIOWrapper:
    return io.TextIOWrapper(pa.BufferReader(data), encoding="utf-8", newline=newline)


def _check_is_table(head: str) -> None:
    start = head[:4096]
    controls = len(re.findall(r"[\x00-\x08\x0e-\x19\x1c-\x1e\x7f-\x9f]", start))
    signed = start.startswith(("PK\x03", "%PDF", "MATLAB 5", "MATLAB 7", "PAR1\x15"))
    if signed or controls > max(2, len(start) / 50):
        raise InputError(NOT_TEXT)
    if re.match(r"\s*<(!doctype|html|table|\?xml)", start, re.IGNORECASE):
        raise InputError("It holds a web page or XML, not delimited text. Save the table as CSV.")
    if re.match(r"\s*(\[?\s*\{\s*\"|\[\s*\[)", start):
        raise InputError("It holds JSON, not delimited text. Give it the ending .jsonl or .json.")


def _read_cells(data: memoryview, layout: Layout) -> tuple[pa.Table, list[str]]:
    lines = _text(data, newline="")
    start = sum(len(line.encode()) for line in islice(lines, layout.lines_before_data))
    body = _without_padding(lines, layout.separator) if layout.padded else data[start:]
    grid, ragged, has_quotes = split_cells(body, unique_names(layout.names), layout.separator)
    ending = str(data[-1024:], "utf-8", "ignore")
    grid, notes = _with_ragged(grid, ragged, layout, ending)
    if has_quotes:
        _check_quotes(grid, layout.separator, ending)
    lone_blank = len(grid) > 10 and ending.endswith(layout.separator)
    if lone_blank and pc.sum(is_empty(grid.column(-1))).as_py() == 1:
        raise InputError(f"The file looks truncated: its last row has no last cell. {_CUT_SHORT}")
    return grid, notes


def _without_padding(lines: io.TextIOWrapper, separator: str) -> memoryview:
    """The lines again, with no spaces after separators."""
    buffer = io.BytesIO()
    plain = io.TextIOWrapper(buffer, encoding="utf-8", newline="")
    writer = csv.writer(plain, delimiter=separator)
    if separator == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in lines)
    else:
        source = (line.rstrip("\r\n") + "\n" for line in lines)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    try:
        while rows := list(islice(reader, 10_000)):
            writer.writerows(rows)
            report_progress(0)
    except csv.Error as error:
        raise open_quote(reader.line_num) from error
    plain.detach()
    return buffer.getbuffer()


def _with_ragged(
    grid: pa.Table, ragged: Ragged, layout: Layout, ending: str
) -> tuple[pa.Table, list[str]]:
    """Put back the rows that have too few or too many cells, or say why they cannot be used."""
    width, last = grid.num_columns, len(grid) + len(ragged) - 1
    kept: dict[int, list[str]] = {}
    short: list[int] = []
    remarks = []
    *above, below = re.split(r"\n\s*\n", ending.replace("\r\n", "\n").rstrip())
    footnotes = [line for line in below.split("\n") if above and " " in line.strip()]
    for position, text in ragged.items():
        try:
            cells = next(csv.reader(io.StringIO(text, newline=""), delimiter=layout.separator), [])
        except csv.Error:
            raise open_quote(position) from None
        if not text.strip(" \t\0\x1a" + layout.separator):
            continue
        # Words after a gap at the end, such as "Source: ...".
        footnote = position > last - 5 and text in footnotes and layout.separator not in text
        if footnote or (len(cells) == 1 and re.match(_REMARK, text)):
            remarks.append(text)
            continue
        if len(cells) > width and any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"Row {position + 1:,} has {len(cells)} cells, but the table has {width} columns: "
                f"{wording.quoted(text)}. Put quotes around any cell that holds "
                f"{layout.separator!r}, give every column a name, or set another separator."
            )
        if len(cells) < width and text.count('"') % 2 and "\n" in text.strip():
            raise open_quote(position)
        named_width = width - (any(layout.names) and not layout.names[-1])
        if len(cells) < named_width and not is_total(cells):
            # Some programs leave out empty cells at the end of a row, but then not only once.
            if position == last and not (short and ending.endswith(("\n", "\r"))):
                raise InputError(
                    f"The file looks truncated: its last row stops after {len(cells)} of "
                    f"{width} cells, at {wording.quoted(text[-38:])}. {_CUT_SHORT}"
                )
            short.append(position)
        kept[position] = (cells + [""] * width)[:width]
    notes = [f"Left out as comments: {wording.names(remarks)}."] if remarks else []
    if short:
        notes.append(f"Too few cells in {wording.rows(short)}: the last columns are left blank.")
    if kept:
        columns = [strings(cells) for cells in zip(*kept.values(), strict=True)]
        regular = np.delete(np.arange(last + 1), list(ragged))
        order = np.argsort(np.concatenate([regular, list(kept)]), kind="stable")
        grid = pa.concat_tables([grid, pa.table(columns, schema=grid.schema)]).take(
            from_numpy(order)
        )
    return grid, notes


def _check_quotes(grid: pa.Table, separator: str, ending: str) -> None:
    """Arrow lets an open quote swallow the rows after it, or the end of the file, unremarked."""
    if not len(grid):
        return
    cell = grid.column(-1)[-1].as_py()
    unclosed = '"' + cell.replace('"', '""')
    if cell and (ending.endswith(separator + unclosed) or _ends_open(cell, ending)):
        raise open_quote(len(grid) - 1)
    if separator in (NO_SEPARATOR, " "):
        return
    mark, gaps = re.escape(separator), min(grid.num_columns - 1, 500)
    whole_row = rf"\n(?:[^{mark}\n]*{mark}\S?){{{gaps}}}[^\n]*\n"
    for cells in grid.columns if gaps > 1 else ():
        # Looking for a line break in the raw bytes is far quicker than the pattern.
        if any(map(_has_line_break, cells.chunks)):
            swallowing = pc.and_(
                pc.match_substring_regex(cells, whole_row),
                pc.invert(pc.match_substring(cells, separator + " ")),
            )
            if len(rows := np.flatnonzero(to_numpy(swallowing))):
                raise open_quote(int(rows[0]))


def _has_line_break(text: pa.Array) -> bool:
    letters = np.frombuffer(raw_bytes(text), np.uint8)
    return bool(letters.min(initial=255) <= 10 and 10 in letters)


def _ends_open(cell: str, ending: str) -> bool:
    return "\n" in cell and not ending.rstrip().endswith('"') and ending.endswith(cell[-20:])

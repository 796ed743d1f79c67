"""Delimited text. Arrow splits it into cells, which stay the text that was written."""

import csv
import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from . import wording
from .convert import unique_names
from .inference import infer_table
from .layout import NO_SEPARATOR, Layout, find_layout
from .limits import check_shape
from .options import TextOptions
from .table import Table
from .tidying import is_total, tidy

_HEAD = 2**20
_BLOCK = 2**23
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251"]
_ENCODINGS += ["cp932", "gb18030", "cp949"]
_BINARY = "It is a binary file, not a table of text. Save the table as CSV."
_CUT_SHORT = "Save or download the file again, or delete that row."


def read_delimited(path: Path, options: TextOptions) -> Table:
    encoding = options.encoding or _encoding(path)
    try:
        with path.open(encoding=encoding) as file:
            head = (file.read(_HEAD) + file.readline(_BLOCK)).removeprefix("\ufeff")
        _check_is_table(head)
        layout = find_layout(head, options)
        grid, notes = _read_cells(path, encoding, layout)
    except UnicodeError as error:
        raise InputError(
            f"Part of the file is not {encoding} text: it is cut short, damaged or mixes "
            "encodings. Save it again as UTF-8."
        ) from error
    grid, tidied = tidy(grid, layout.names)
    return infer_table(
        grid,
        notes=[*layout.notes, *notes, *tidied],
        options=options,
        separator=layout.separator,
        named=any(layout.names),
    )


def _encoding(path: Path) -> str:
    """charset-normalizer's verdict on the lines that can tell, wherever in the file they are."""
    with path.open("rb") as file:
        sample = file.read(2**16)
        if sample.count(0) < len(sample) / 10:
            file.seek(0)
            sample = b"\n".join(islice(_telling_lines(file), 200))
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    if not (best := matches.best()):
        raise InputError(_BINARY)
    return best.encoding


def _telling_lines(file: BinaryIO) -> Iterator[bytes]:
    while block := file.read(_HEAD) + file.readline(_BLOCK):
        if not block.isascii():
            yield from (line for line in block.splitlines() if not line.isascii())


def _check_is_table(head: str) -> None:
    start = head[:4096]
    controls = len(re.findall(r"[\x00-\x08\x0e-\x19\x1c-\x1e\x7f-\x9f]", start))
    if controls > max(2, len(start) / 50) or start.startswith(
        ("PK\x03", "%PDF", "MATLAB ", "PAR1")
    ):
        raise InputError(_BINARY)
    if re.match(r"\s*(<(!doctype|html|\?xml)|\[?\s*\{\s*\"|\[\s*\[)", start, re.IGNORECASE):
        raise InputError("It holds a web page, XML or JSON, not delimited text. Save it as CSV.")


def _read_cells(path: Path, encoding: str, layout: Layout) -> tuple[pa.Table, list[str]]:
    names = unique_names(layout.names)
    schema = pa.schema([(name, pa.string()) for name in names])
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - skipped - 1] = row.text
        return "skip"

    skipped = layout.lines_before_data
    ending = _ending(path, encoding)
    source: pa.NativeFile = pa.OSFile(os.fspath(path))
    if layout.padded:
        source, encoding, skipped = _without_padding(path, encoding, layout), "utf-8", 0
    size, batches, count = source.size(), [], 0
    # Wide tables take larger blocks, or every column would be in hundreds of tiny pieces.
    block = max(_BLOCK, len(names) * 2**14)
    try:
        for batch in arrow_csv.open_csv(
            source,
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=skipped,
                encoding=encoding.replace("utf_8", "utf8"),
                block_size=block,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            arrow_csv.ConvertOptions(column_types=schema),
        ):
            batches.append(batch)
            count += len(batch)
            check_shape(count + len(ragged), len(names))
            report_progress(0.6 * min(1, len(batches) * block / size))
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise UnicodeError from error
        if "straddl" in str(error):
            raise _open_quote(count) from error
        if not re.search("Empty CSV|skip initial", str(error)):
            raise InputError(f"The file is not delimited text: {error}") from error
    grid = pa.Table.from_batches(batches, schema)
    grid, notes = _with_ragged(grid, ragged, layout, ending)
    _check_quotes(grid, layout.separator, ending)
    return grid, notes


def _without_padding(path: Path, encoding: str, layout: Layout) -> pa.NativeFile:
    """The data lines again, with no spaces after separators."""
    plain = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(plain, delimiter=layout.separator)
    with path.open(encoding=encoding) as file:
        lines = islice(file, layout.lines_before_data, None)
        stripped = (line.strip(" \ufeff\n") + "\n" for line in lines)
        reader = csv.reader(stripped, delimiter=layout.separator, skipinitialspace=True)
        try:
            while rows := list(islice(reader, 10_000)):
                writer.writerows(rows)
                report_progress(0)
        except csv.Error as error:
            raise _open_quote(reader.line_num) from error
    buffer = plain.detach()
    assert isinstance(buffer, io.BytesIO)
    return pa.BufferReader(buffer.getvalue())


def _ending(path: Path, encoding: str) -> str:
    """The last few hundred characters of the file."""
    with path.open("rb") as file:
        # The first bytes may hold a byte-order mark; multiples of four keep UTF-16 in step.
        start = file.read(4)
        file.seek(max(4, (path.stat().st_size - 1024) // 4 * 4))
        return (start + file.read()).decode(encoding, errors="replace")


def _with_ragged(
    grid: pa.Table, ragged: dict[int, str], layout: Layout, ending: str
) -> tuple[pa.Table, list[str]]:
    """Put back the rows that have too few or too many cells, or say why they cannot be used."""
    width, last = grid.num_columns, len(grid) + len(ragged) - 1
    kept: dict[int, list[str]] = {}
    short, remarks = [], []
    for position, text in ragged.items():
        try:
            cells = next(csv.reader(io.StringIO(text, newline=""), delimiter=layout.separator), [])
        except csv.Error:
            raise _open_quote(position) from None
        if not text.strip(" \t\0\x1a" + layout.separator):
            continue
        if len(cells) == 1 and re.match(r"#(?!\d|[A-Z/]+[!?]|N/A)|//|```|\(\d+ rows?", text):
            remarks.append(text)
            continue
        if len(cells) > width and any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"Row {position + 1:,} has {len(cells)} cells, but the table has {width} columns: "
                f"{wording.quoted(text)}. Put quotes around any cell that holds "
                f"{layout.separator!r}, or give every column a name."
            )
        if len(cells) < width and text.count('"') % 2 and "\n" in text.strip():
            raise _open_quote(position)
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
        columns = [pa.array(cells, pa.string()) for cells in zip(*kept.values(), strict=True)]
        regular = np.delete(np.arange(last + 1), list(ragged))
        order = np.argsort(np.concatenate([regular, list(kept)]))
        grid = pa.concat_tables([grid, pa.table(columns, schema=grid.schema)]).take(order)
    return grid, notes


def _check_quotes(grid: pa.Table, separator: str, ending: str) -> None:
    """Arrow lets an open quote swallow the rows after it, or the end of the file, unremarked."""
    if not len(grid):
        return
    final = grid.column(-1)
    cell = final[-1].as_py()
    unclosed = '"' + cell.replace('"', '""')
    if cell and (ending.endswith(separator + unclosed) or _ends_open(cell, ending)):
        raise _open_quote(len(grid) - 1)
    if ending.endswith(separator) and len(grid) > 10 and pc.sum(pc.equal(final, "")).as_py() == 1:
        raise InputError(f"The file looks truncated: its last row has no last cell. {_CUT_SHORT}")
    if separator in (NO_SEPARATOR, " "):
        return
    mark, gaps = re.escape(separator), min(grid.num_columns - 1, 500)
    whole_row = rf"\n(?:[^{mark}\n]*{mark}\S?){{{gaps}}}[^\n]*\n"
    for cells in grid.columns if gaps > 1 else ():
        # Looking for a line break in the raw bytes is far quicker than the pattern.
        if any(
            b"\n" in (chunk.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
            for chunk in cells.chunks
        ):
            swallowing = pc.and_(
                pc.match_substring_regex(cells, whole_row),
                pc.invert(pc.match_substring(cells, separator + " ")),
            )
            if (position := pc.index(swallowing, True).as_py()) >= 0:
                raise _open_quote(position)


def _ends_open(cell: str, ending: str) -> bool:
    return "\n" in cell and not ending.rstrip().endswith('"') and ending.endswith(cell[-20:])


def _open_quote(position: int) -> InputError:
    return InputError(
        f"A quote opens in or soon after row {position + 1:,} and does not close there, so the "
        "file is truncated or the quote is a stray one. Save the file again, or remove the quote."
    )

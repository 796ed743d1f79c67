"""Writing a table out again, with our columns after the original ones."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from .cells import NO_VALUE, as_text, is_text
from .numerals import parse_numbers, plain_numbers
from .table import Table

_BATCH_CELLS = 2**20
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_HARMLESS = pa.array(sorted({*NO_VALUE, "+"}))


def write_table(
    table: Table,
    added: Mapping[str, np.ndarray | pa.Array],
    out: BinaryIO,
    format: str = "csv",
    *,
    header: bool = True,
) -> None:
    """Write the original cells as they were written, then the `added` columns, as UTF-8.

    An added name that the table already has gets a suffix: `_2`, `_3`. Text that a spreadsheet
    would run as a formula gets a leading apostrophe. Later chunks of a stream pass `header=False`.
    """
    if format != "csv":
        raise InputError(f"Cannot write the format {format!r}. Choose csv.")
    grid = table.to_arrow()
    for name, values in added.items():
        cells = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)
        grid = grid.append_column(_free_name(name, grid.column_names), cells)
    if header:
        out.write((",".join(_csv_cells(pa.array(grid.column_names)).to_pylist()) + "\n").encode())
    written = 0
    for batch in grid.to_batches(max_chunksize=_BATCH_CELLS // grid.num_columns):
        if len(batch):
            report_progress(written / len(grid))
            out.write(_lines([_csv_cells(cells) for cells in batch.columns]))
            written += len(batch)


def _free_name(name: str, taken: list[str]) -> str:
    # Spreadsheets and databases do not tell names apart by case.
    used = {other.casefold() for other in taken}
    candidates = (name if count == 1 else f"{name}_{count}" for count in range(1, len(used) + 2))
    return next(candidate for candidate in candidates if candidate.casefold() not in used)


def _bytes(text: pa.Array) -> memoryview:
    """The cells of a string array end to end, without copying."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32)
    return memoryview(data or b"")[ends[text.offset] : ends[text.offset + len(text)]]


def _csv_cells(cells: pa.Array) -> pa.Array:
    """Quote only the cells that need it; Arrow's own writer quotes all text, numbers included."""
    text = as_text(cells)
    if not (is_text(cells) or pa.types.is_dictionary(cells.type)):
        return text
    raw = bytes(_bytes(text))
    if not raw.translate(None, b"0123456789.eE+-") and plain_numbers(text) is not None:
        return text
    text = _defused(text)
    # Spreadsheets in many countries split on semicolons, which could lay a formula bare.
    if any(mark in raw for mark in b',"\r\n;\t'):
        inside = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, '[,"\r\n;\t]'), inside, text)
    return text


def _defused(text: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(text, _FORMULA).to_numpy(zero_copy_only=False)
    if not risky.any():
        return text
    suspects = pc.utf8_trim_whitespace(text.filter(risky))
    harmless = pc.is_in(suspects, _HARMLESS).to_numpy(zero_copy_only=False)
    harmless |= ~np.isnan(parse_numbers(suspects))
    harmless &= ~pc.match_substring(suspects, "=").to_numpy(zero_copy_only=False)
    risky[risky] = ~harmless
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def _lines(columns: list[pa.Array]) -> memoryview:
    *others, last = columns
    if not others:
        # An empty line would not be read as a row.
        last = pc.if_else(pc.equal(last, ""), '""', last)
    last = pc.binary_join_element_wise(last, "\n", "")
    return _bytes(pc.binary_join_element_wise(*others, last, ","))

"""CSV in UTF-8, with text that a spreadsheet would run as a formula made harmless."""

from itertools import islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddsift.detectors import watch_progress

from .bridge import edge_bytes, from_numpy, raw_bytes, string, strings, to_numpy
from .cells import NO_VALUE, as_text, is_empty, is_text
from .grids import batches_of
from .numerals import parse_numbers, plain_numbers
from .threads import each

_AT_ONCE = 4
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_MAY_OPEN_FORMULA = np.isin(np.arange(256), [*b"=+-@ \t\n\f\r", "＝".encode()[0]])
_HARMLESS = strings(sorted({*NO_VALUE, "+"}))


def write_csv(grid: pa.Table, out: BinaryIO, header: bool) -> None:
    if header:
        out.write((",".join(_csv_cells(strings(grid.column_names)).to_pylist()) + "\n").encode())
    # However wide the table, a batch has enough rows to be worth a call for each column.
    batches = batches_of(grid, max(2**19, 4096 * grid.num_columns))
    while some := list(islice(batches, _AT_ONCE)):
        # `batches_of` tells how far the whole is.
        with watch_progress(lambda *_: None):
            texts = each(_lines, some, sum(map(len, some)) * grid.num_columns)
        for text in texts:
            out.write(text)


def _joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    texts = [string(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*texts, string(between))


def _csv_cells(cells: pa.Array) -> pa.Array:
    """Quote only the cells that need it; Arrow's own writer quotes all text, numbers included."""
    text = as_text(cells)
    if not (is_text(cells) or pa.types.is_dictionary(cells.type)):
        return text
    letters, firsts = np.frombuffer(raw_bytes(text), np.uint8), edge_bytes(text, last=False)
    others = np.count_nonzero((letters - ord("0") > 9) & (letters != ord(".")))
    if others == np.count_nonzero(firsts == ord("-")):
        # Only digits, points and leading minus signs, as in most columns.
        return text
    if _MAY_OPEN_FORMULA.take(firsts).any() and plain_numbers(text) is None:
        text = _defused(text)
    raw = letters.tobytes()
    # Spreadsheets in many countries split on semicolons, which could lay a formula bare.
    if any(mark in raw for mark in b',"\r\n;\t'):
        inside = _joined('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(pc.match_substring_regex(text, '[,"\r\n;\t]'), inside, text)
    return text


def _defused(text: pa.Array) -> pa.Array:
    risky = to_numpy(pc.match_substring_regex(text, _FORMULA)).copy()
    if not risky.any():
        return text
    suspects = pc.utf8_trim_whitespace(text.filter(from_numpy(risky)))
    harmless = to_numpy(pc.is_in(suspects, _HARMLESS)) | ~np.isnan(parse_numbers(suspects))
    harmless &= ~to_numpy(pc.match_substring(suspects, "="))
    risky[risky] = ~harmless
    return pc.if_else(from_numpy(risky), _joined("'", text), text)


def _lines(batch: pa.RecordBatch) -> memoryview:
    *others, last = map(_csv_cells, batch.columns)
    if not others:
        # An empty line would not be read as a row.
        last = pc.if_else(is_empty(last), string('""'), last)
    parts = [*others, _joined(last, "\n")]
    while len(parts) > 1:
        # Joining hundreds of columns at once would outrun the processor's cache.
        parts = [_joined(*parts[at : at + 32], between=",") for at in range(0, len(parts), 32)]
    return raw_bytes(parts[0])

"""Splitting UTF-8 text into cells with Arrow, piece by piece on several cores."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from oddsift.errors import InputError

from .limits import check_shape
from .threads import each

# Small enough to stay in the processor's cache.
_PIECE = 2**21
_PER_COLUMN = 2**14
_LONGEST_ROW = 2**23
_LINE_END = re.compile(rb"[\r\n]")

# The text of each row that has too few or too many cells, by its position among all the rows.
Ragged = dict[int, str]


class Split(NamedTuple):
    # The rows that have a cell for each name, as text.
    grid: pa.Table
    ragged: Ragged
    has_quotes: bool


def split_cells(text: memoryview, names: list[str], separator: str) -> Split:
    # Wide tables take larger pieces, or every column would be in hundreds of tiny chunks.
    size = max(_PIECE, len(names) * _PER_COLUMN)
    ends = [0]
    while found := _LINE_END.search(text, ends[-1] + size):
        ends.append(found.end())
    pieces = np.split(np.frombuffer(text, np.uint8), ends[1:])
    quotes = np.cumsum(each(_count_quotes, pieces, len(text) // 8))
    # A line end with an odd number of quotes before it is inside a cell.
    cuts = [0, *(end for end, n in zip(ends[1:], quotes, strict=False) if n % 2 == 0), len(text)]
    grid, ragged = _split([text[start:stop] for start, stop in pairwise(cuts)], names, separator)
    if len(cuts) > 2 and any(row.count('"') % 2 for row in ragged.values()):
        # Stray quotes, as in 5" nail, may have upset that count.
        grid, ragged = _split([text], names, separator)
    return Split(grid, ragged, bool(quotes[-1]))


def open_quote(position: int) -> InputError:
    return InputError(
        f"A quote opens in or soon after row {position + 1:,} and does not close there, so the "
        "file is truncated or the quote is a stray one. Save the file again, or remove the quote."
    )


def _count_quotes(letters: np.ndarray) -> int:
    return int(np.count_nonzero(letters == ord('"')))


def _split(pieces: list[memoryview], names: list[str], separator: str) -> tuple[pa.Table, Ragged]:
    schema = pa.schema([(name, pa.string()) for name in names])
    counts: list[int] = []

    def read(piece: memoryview) -> tuple[list[pa.RecordBatch], Ragged, bool]:
        batches: list[pa.RecordBatch] = []
        ragged: Ragged = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        block = max(_LONGEST_ROW, 2 * len(names) * _PER_COLUMN)
        try:
            for batch in arrow_csv.open_csv(
                pa.BufferReader(piece),
                arrow_csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
                arrow_csv.ParseOptions(
                    delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
                ),
                arrow_csv.ConvertOptions(column_types=schema, check_utf8=False),
            ):
                batches.append(batch)
                counts.append(len(batch))
                check_shape(sum(counts) + len(ragged), len(names))
        except pa.ArrowInvalid as error:
            if "straddl" in str(error):
                return batches, ragged, False
            if "Empty CSV" not in str(error):
                raise InputError(f"The file is not delimited text: {error}") from error
        return batches, ragged, True

    whole: list[pa.RecordBatch] = []
    uneven: Ragged = {}
    first = 0
    for batches, ragged, finished in each(read, pieces, sum(map(len, pieces)) // 8):
        whole += batches
        uneven |= {first + position: row for position, row in ragged.items()}
        first += sum(map(len, batches)) + len(ragged)
        if not finished:
            raise open_quote(first)
    check_shape(first, len(names))
    return pa.Table.from_batches(whole, schema), uneven

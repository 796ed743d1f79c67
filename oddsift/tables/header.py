"""Where the table starts in a file or a sheet: titles above it, its header, units below that."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from . import wording
from .bridge import strings, to_numpy
from .cells import NO_VALUE
from .limits import check_shape
from .numerals import parse_numbers
from .times import TIME

# How many of the first records are looked at: fewer when they are wide.
_MOST_RECORDS, _FEWEST_RECORDS, _MOST_CELLS = 200, 40, 20_000
# A first row of these is a failed reading, and just what a user is looking for.
_FAILURE = re.compile(r"(?i)(err(or)?|fail(ed)?|fault|invalid|pending|unknown|timeout|offline)\b")
_UNIT = re.compile(r"[\[(].*[\])]|\S{1,4}|.*[/°%^].*")


class Record(NamedTuple):
    cells: list[str]
    # The number of lines before it, and up to its end.
    start: int
    end: int

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Header(NamedTuple):
    # As written; empty strings if there is no header.
    names: list[str]
    # The number of lines before the data.
    end: int
    notes: list[str]


def first_records(records: Iterable[Record]) -> Iterator[Record]:
    """Enough records that are not empty to judge a layout by."""
    count = cells = 0
    for record in islice((each for each in records if any(each.cells)), _MOST_RECORDS):
        yield record
        count, cells = count + 1, cells + len(record.cells)
        if count >= _FEWEST_RECORDS and cells > _MOST_CELLS:
            return


def find_header(records: list[Record], has_header: bool | None) -> Header:
    """Judge by the first records that are not empty; `has_header` is the user's word, if any."""
    width = usual_width(records)
    check_shape(0, width)
    first, typed, words = _first_row(records, width)
    notes = []
    if titles := [" ".join(filter(None, record.cells)) for record in records[:first]]:
        notes.append(f"Left out above the table: {wording.names(titles)}.")
    top = records[first]
    if has_header is None and not _is_header(records[first:], typed[first:], words[first]):
        notes.append("The first row looks like data, not a header, so the columns are numbered.")
        has_header = False
    if has_header is False:
        return Header([""] * width, top.start, notes)
    check_shape(0, len(top.cells))
    if has_header is None and typed[first].any():
        notes.append(f"The first row is taken for the header: {wording.names(top.cells)}.")
    end = top.end
    for at in range(first + 1, min(first + 3, len(records) - 2)):
        if not _is_units(records[at], typed[at], words[at], _mostly(typed[at + 1 :])):
            break
        end = records[at].end
        units = wording.names(filter(None, records[at].cells))
        notes.append(f"Left out below the header, as units and not data: {units}.")
    return Header(top.cells, end, notes)


def is_comment(record: Record) -> bool:
    return bool(re.match(r"#(?![A-Z/]+[!?]|N/A|\d|$)|//|```", record.cells[0]))


def usual_width(records: list[Record]) -> int:
    widths = Counter(len(r.cells) for r in records if not is_comment(r))
    return max(widths, key=lambda width: (width > 1, widths[width], width), default=1)


def are_typed(cells: list[str]) -> np.ndarray:
    """Which cells are numbers or dates."""
    text = strings(cells)
    dated = to_numpy(pc.match_substring_regex(text, TIME))
    return ~np.isnan(parse_numbers(text)) | dated


def _mostly(typed: np.ndarray) -> np.ndarray:
    """The columns that hold numbers or dates in these rows."""
    return typed.sum(axis=0) >= max(1, 0.3 * len(typed))


def _first_row(records: list[Record], width: int) -> tuple[int, np.ndarray, np.ndarray]:
    """Where the table starts, and which cells are numbers or dates and which are words."""
    cells = [cell for r in records for cell in (r.cells + [""] * width)[:width]]
    typed = are_typed(cells).reshape(len(records), width)
    words = ~typed & np.array([cell not in NO_VALUE for cell in cells]).reshape(typed.shape)
    numeric = _mostly(typed[len(records) // 2 :])
    usual_fill = np.median([record.filled for record in records[len(records) // 2 :]])

    def is_data(at: int) -> bool:
        shaped = len(records[at].cells) >= width and not is_comment(records[at])
        return bool(shaped and numeric.any() and typed[at, numeric].mean() > 0.5)

    def is_table_row(at: int) -> bool:
        record = records[at]
        if is_comment(record):
            # NumPy writes its header as a comment.
            last = at + 1 < len(records) and is_data(at + 1)
            return last and len(record.cells) == width and not re.search("[:=`]", record.cells[0])
        wide_enough = len(record.cells) >= width or record.filled > 1
        # Above row names, the corner is empty.
        full = record.filled > usual_fill / 2 or (width > 1 and all(record.cells[1:]))
        return wide_enough and (full or is_data(at))

    first = next((at for at in range(len(records)) if is_table_row(at)), 0)
    # A row of names lower down wins over a group heading, or over lines like "Exported,2024-05-01".
    for at in range(first + 1, min(first + 30, len(records) - 1)):
        if is_data(at - 1) and is_data(at):
            break
        fuller = records[at].filled > records[first].filled
        apart = records[at].end - records[at - 1].end > 1 and not is_data(first)
        settings = records[first].cells[0].endswith(":") or (
            typed[first].any() and words[first, 0] and not is_data(first)
        )
        named = numeric.any() and words[at, numeric].all() and not typed[at].any()
        if named and (fuller or apart or settings) and not is_comment(records[at]):
            first = at
    return first, typed, words


def _is_header(records: list[Record], typed: np.ndarray, words: np.ndarray) -> bool:
    cells = records[0].cells
    if len(records) == 1:
        return not typed[0].any()
    numeric = _mostly(typed[1:])
    if not numeric.any():
        # Among words, only a name is sure not to come up again in its column.
        again = [
            any(record.cells[at : at + 1] == [cell] for record in records[1:])
            for at, cell in enumerate(cells)
        ]
        return bool(np.mean(again) <= 0.5)
    if not typed[0].any():
        return bool(words.any())
    # "nm, 400.5, 401.5" names its columns; "about 7.5, 3.1, 2.8" is a row with a bad cell.
    cornered = numeric[0] and words[0] and not re.search(r"[\W\d]\d", cells[0])
    if words[numeric].mean() >= 0.5 or cornered:
        return True
    # Numbers as names: pandas' 0, 1, 2, or years.
    numbers = [cell for cell, is_typed in zip(cells, typed[0], strict=False) if is_typed]
    if not all(re.fullmatch("[0-9]{1,4}", cell) for cell in numbers):
        return False
    counting = all(int(after) == int(before) + 1 for before, after in pairwise(numbers))
    years = len(numbers) > 1 and 1900 <= int(numbers[0]) <= 2100
    fractions = any("." in cell for cell in records[1].cells)
    return counting and (years or (numbers[0] == "0" and (len(numbers) > 3 or fractions)))


def _is_units(record: Record, typed: np.ndarray, words: np.ndarray, numeric: np.ndarray) -> bool:
    if len(record.cells) > 2 and not "".join(record.cells).strip("-–=:"):
        # A rule under the names, or units of which there are none.
        return True
    if typed.any() or not words[numeric].any() or any(map(_FAILURE.match, record.cells)):
        return False
    if words[numeric].sum() > 1:
        return True
    return not words[~numeric].any() and all(_UNIT.fullmatch(c) for c in record.cells if c)

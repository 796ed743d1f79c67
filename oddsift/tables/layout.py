"""How a text file is laid out, judged from its first lines: separator, titles, header, units."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddsift.errors import InputError

from . import wording
from .cells import NO_VALUE
from .limits import check_shape
from .numerals import parse_numbers
from .options import TextOptions
from .times import TIME

# In order of preference: a comma may just as well be a decimal mark or part of a sentence.
_SEPARATORS = "\t;|,"
# Stands in when there is one column; text does not contain it.
NO_SEPARATOR = "\x1f"
_RECORDS = 200
_UNIT = re.compile(r"[\[(].*[\])]|\S{1,4}|.*[/°%^].*")


class Record(NamedTuple):
    cells: list[str]
    # The number of lines before it, and up to its end.
    start: int
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    separator: str
    # Spaces after a separator are padding that Arrow would not skip.
    padded: bool
    # As written; empty strings if the file has no header.
    names: list[str]
    lines_before_data: int
    notes: list[str]


def find_layout(head: str, options: TextOptions) -> Layout:
    """Work out the layout from `head`, the file's first whole lines."""
    declared = re.match(r'"?sep=(.)"?[,;]*\n', head, re.IGNORECASE)
    if declared:
        head = "\n" + head[declared.end() :]
    separator = options.separator or (declared[1] if declared else _find_separator(head))
    records = _records(head, separator)
    if not records:
        raise InputError("The file is empty: it holds only blank lines.")
    width = _usual_width(records)
    check_shape(0, width)
    first, typed, words = _first_row(records, width)
    has_header = options.header
    if has_header is None:
        has_header = _is_header(records[first:], typed[first:], words[first])
    notes = []
    if titles := [" ".join(r.cells).strip() for r in records[:first]]:
        notes.append(f"Left out above the table: {wording.names(titles)}.")
    top = records[first]
    if has_header:
        names, end = top.cells, top.end
        for at in range(first + 1, min(first + 3, len(records) - 2)):
            if not _is_units(records[at], typed[at], words[at], _mostly(typed[at + 1 :])):
                break
            end = records[at].end
            units = wording.names(filter(None, records[at].cells))
            notes.append(f"Left out below the header, as units and not data: {units}.")
        below = [record for record in records[first + 1 :] if record.start >= end]
        if below and all(len(r.cells) == len(names) + 1 for r in below):
            if not any(r.cells[-1] for r in below):
                names = [*names, ""]
            elif len({r.cells[0] for r in below}) == len(below) and '"' in head[:1]:
                # R writes row names with no header cell above them.
                names = ["", *names]
    else:
        names, end = [""] * width, top.start
        notes.append("The first row looks like data, not a header, so the columns are numbered.")
    check_shape(0, len(names))
    padded = separator == " " or bool(
        re.search(f'{re.escape(separator)} +"[^\n{separator}"]', head)
    )
    return Layout(separator, padded, names, end, notes)


def _records(head: str, separator: str) -> list[Record]:
    lines = (line.strip(" \t\n") + "\n" if separator == " " else line for line in io.StringIO(head))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records: list[Record] = []
    start = 0
    try:
        for cells in islice(filter(None, reader), _RECORDS):
            record = Record([cell.strip() for cell in cells], start, reader.line_num)
            start = reader.line_num
            if record.filled:
                records.append(record)
    except csv.Error:
        # A cell too long for the csv module. Arrow reads it, or finds the quote left open.
        pass
    return records


def _is_comment(record: Record) -> bool:
    return bool(re.match(r"#(?![A-Z/]+[!?]|N/A|\d|$)|//|```", record.cells[0]))


def _usual_width(records: list[Record]) -> int:
    widths = Counter(len(r.cells) for r in records if not _is_comment(r))
    return max(widths, key=lambda width: (width > 1, widths[width], width), default=1)


def _typed(cells: list[str]) -> np.ndarray:
    """Which cells are numbers or dates."""
    text = pa.array(cells, pa.string())
    dated = pc.match_substring_regex(text, TIME).to_numpy(zero_copy_only=False)
    return ~np.isnan(parse_numbers(text)) | dated


def _find_separator(head: str) -> str:
    lines = [r.cells[0] for r in _records(head, NO_SEPARATOR) if not _is_comment(r)]
    numbers = [line for line in lines[1:] if line not in NO_VALUE]
    if numbers and not re.search("[,;\t|]", lines[0]) and _typed(numbers).mean() > 0.9:
        # One column, whose commas are decimal marks or group thousands.
        return NO_SEPARATOR
    best, best_score = NO_SEPARATOR, (0.0, 0.0)
    for separator in _SEPARATORS:
        if separator not in head:
            continue
        records = [r for r in _records(head, separator) if not _is_comment(r)]
        width = _usual_width(records)
        split = [record for record in records if len(record.cells) > 1]
        regular = [record for record in split if len(record.cells) == width]
        if not split or (len(split) < len(records) / 2 and len(regular) < 3):
            continue
        if split != records[records.index(split[0]) :] and len(split) < len(records) / 2:
            continue
        score = (len(split) + len(regular)) / len(records), float(_typed(split[-1].cells).mean())
        if score > best_score:
            best, best_score = separator, score
    if best == NO_SEPARATOR:
        records = [r for r in _records(head, " ") if not _is_comment(r)]
        width = _usual_width(records)
        regular = [record for record in records if len(record.cells) == width]
        aligned = width > 1 and len(regular) >= 0.9 * len(records) and records[0] is regular[0]
        if aligned and not np.isnan(parse_numbers(pa.array(regular[-1].cells))).all():
            return " "
    return best


def _mostly(typed: np.ndarray) -> np.ndarray:
    """The columns that hold numbers or dates in these rows."""
    return typed.sum(axis=0) >= max(1, 0.3 * len(typed))


def _first_row(records: list[Record], width: int) -> tuple[int, np.ndarray, np.ndarray]:
    """Where the table starts, and which cells are numbers or dates and which are words."""
    cells = [cell for r in records for cell in (r.cells + [""] * width)[:width]]
    typed = _typed(cells).reshape(len(records), width)
    words = ~typed & np.array([cell not in NO_VALUE for cell in cells]).reshape(typed.shape)
    numeric = _mostly(typed[len(records) // 2 :])
    usual_fill = np.median([record.filled for record in records[len(records) // 2 :]])

    def is_data(at: int) -> bool:
        shaped = len(records[at].cells) >= width and not _is_comment(records[at])
        return shaped and numeric.any() and typed[at, numeric].mean() > 0.5

    def is_table_row(at: int) -> bool:
        record = records[at]
        if _is_comment(record):
            # NumPy writes its header as a comment.
            last = at + 1 < len(records) and is_data(at + 1)
            return last and len(record.cells) == width and not re.search("[:=`]", record.cells[0])
        wide_enough = len(record.cells) >= width or record.filled > 1
        return wide_enough and (record.filled > usual_fill / 2 or is_data(at))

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
        if named and (fuller or apart or settings) and not _is_comment(records[at]):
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
    if words[numeric].mean() >= 0.5 or (numeric[0] and words[0]):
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
    if typed.any() or not words[numeric].any():
        return False
    if words[numeric].sum() > 1:
        return True
    return not words[~numeric].any() and all(_UNIT.fullmatch(c) for c in record.cells if c)

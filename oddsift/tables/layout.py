"""How a text file is laid out, judged from its first lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from oddsift.errors import InputError

from .bridge import strings
from .cells import NO_VALUE
from .header import Record, are_typed, find_header, first_records, is_comment, usual_width
from .numerals import parse_numbers
from .options import TextOptions

# In order of preference: a comma may just as well be a decimal mark or part of a sentence.
_SEPARATORS = "\t;|,"
# Stands in when there is one column; text does not contain it.
NO_SEPARATOR = "\x1f"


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
    separator = options.mark or (declared[1] if declared else _find_separator(head))
    records = _records(head, separator)
    if not records:
        if len(head) > csv.field_size_limit() and not head.isspace():
            raise InputError("Its first line is too long for a row, or opens a quote by mistake.")
        raise InputError("The file is empty: it holds only blank lines.")
    header = find_header(records, options.header)
    names = header.names
    below = [record for record in records if record.start >= header.end]
    if any(names) and below and all(len(r.cells) == len(names) + 1 for r in below):
        if not any(r.cells[-1] for r in below):
            names = [*names, ""]
        elif len({r.cells[0] for r in below}) == len(below) and head.startswith('"'):
            # R writes row names with no header cell above them.
            names = ["", *names]
    padded = separator == " " or bool(
        re.search(f'{re.escape(separator)} +"[^\n{separator}"]', head)
    )
    return Layout(separator, padded, names, max(header.end, bool(declared)), header.notes)


def _records(head: str, separator: str) -> list[Record]:
    lines: Iterable[str] = io.StringIO(head)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)

    def records() -> Iterator[Record]:
        start = 0
        # A cell may be too long for the csv module. Arrow reads it, or finds the quote left open.
        with suppress(csv.Error):
            for cells in filter(None, reader):
                yield Record(list(map(str.strip, cells)), start, reader.line_num)
                start = reader.line_num

    return list(first_records(records()))


def _find_separator(head: str) -> str:
    lines = [r.cells[0] for r in _records(head, NO_SEPARATOR) if not is_comment(r)]
    numbers = [line for line in lines[1:] if line not in NO_VALUE]
    if numbers and not re.search("[,;\t|]", lines[0]) and are_typed(numbers).mean() > 0.9:
        # One column, whose commas are decimal marks or group thousands.
        return NO_SEPARATOR
    best, best_score = NO_SEPARATOR, (0.0, 0.0)
    for separator in _SEPARATORS:
        if separator not in head:
            continue
        records = [r for r in _records(head, separator) if not is_comment(r)]
        width = usual_width(records)
        split = [record for record in records if len(record.cells) > 1]
        regular = [record for record in split if len(record.cells) == width]
        if not split or (len(split) < len(records) / 2 and len(regular) < 3):
            continue
        if split != records[records.index(split[0]) :] and len(split) < len(records) / 2:
            continue
        score = (len(split) + len(regular)) / len(records), float(are_typed(split[-1].cells).mean())
        if score > best_score:
            best, best_score = separator, score
    if best == NO_SEPARATOR:
        records = [r for r in _records(head, " ") if not is_comment(r)]
        width = usual_width(records)
        regular = [record for record in records if len(record.cells) == width]
        aligned = width > 1 and len(regular) >= 0.9 * len(records) and records[0] is regular[0]
        if aligned and not np.isnan(parse_numbers(strings(regular[-1].cells))).all():
            return " "
    return best

"""Which columns hold numbers or dates, and how the file spells them."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddsift.errors import InputError

from . import naming, wording
from .bridge import from_numpy, raw_bytes
from .cells import Cells, as_text, is_text, share_matching, spread_sample, trimmed, without_blanks
from .column import Field
from .numerals import common_unit, decimal_shown, parse_numbers, plain_numbers, undecorated
from .options import TextOptions
from .role import Role
from .threads import each
from .times import DURATION, TIME, day_comes_first

# A column holds numbers, or dates, if this share of its filled cells do.
_MOSTLY = 0.8
# 192.168.100.200 is no number with points between its thousands.
_ADDRESS = r"^(?:(?:[01]?\d?\d|2[0-5]\d)(?:\.|$)){4}$"
_PAST_THE_CLOCK = r"^(?:2[5-9]|[3-9]\d|\d{3,}):"
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def sample_of(cells: Cells) -> pa.Array:
    """Trimmed cells that are not blank, from all over the column."""
    sample = without_blanks(spread_sample(cells)).drop_null()
    if len(sample) < 50 and len(cells) > 1000:
        return spread_sample(without_blanks(cells).drop_null())
    return sample


def spell_fields(grid: pa.Table, options: TextOptions, separator: str) -> list[Field]:
    """A field for each column, with the role NUMBER, TIME or, for all the rest, CATEGORY."""
    columns = list(zip(grid.column_names, grid.columns, strict=True))

    def spell(column: tuple[str, Cells]) -> tuple[Field, pa.Array | None, str | None]:
        if _is_plainly_decimal(column[1]):
            return Field(column[0], Role.NUMBER), None, "."
        field, digits = _spell(*column, options)
        if digits is None or not _has_marks(digits, column[1], separator):
            return field, None, None
        if (
            not (mark := decimal_shown(digits))
            and len(column[1]) > len(digits)
            and separator != ","
        ):
            # The few cells with a mark, such as 1.234 among hundreds, may all lie elsewhere.
            marked = column[1].filter(pc.match_substring_regex(column[1], "[.,]"))
            digits = pa.concat_arrays([digits, undecorated(sample_of(marked), field.unit)])
            mark = decimal_shown(digits)
        return field, digits, mark

    spelled = each(spell, columns, len(grid) * len(columns))
    fields = [field for field, _, _ in spelled]
    shown = {field.name: mark for field, _, mark in spelled if mark}
    unclear = {
        field.name: digits
        for field, digits, mark in spelled
        if digits is not None and not mark and share_matching(digits, _EITHER_WAY)
    }
    marks = set(shown.values())
    for name, digits in unclear.items():
        if not options.decimal:
            shown[name] = next(iter(marks)) if len(marks) == 1 else _usual(name, digits, separator)
    others = "," if marks == {","} else "."
    return [replace(f, decimal=options.decimal or shown.get(f.name, others)) for f in fields]


def _is_plainly_decimal(cells: Cells) -> bool:
    """Whether it holds numbers like 0.5, as most columns do. This is many times quicker to see."""
    if not is_text(cells) or plain_numbers(sample := spread_sample(cells)) is None:
        return False
    texts = sample[:50].to_pylist()
    return any(text and "." in text and not re.match(_EITHER_WAY, text) for text in texts)


def _has_marks(digits: pa.Array, cells: Cells, separator: str) -> bool:
    """Whether a number has a point or comma. Between commas, a late one can only be a point."""
    chunks = [digits] if separator == "," else cells.chunks
    texts = (bytes(raw_bytes(chunk)) for chunk in chunks if len(chunk))
    return any(b"." in text or b"," in text for text in texts)


def _spell(name: str, cells: Cells, options: TextOptions) -> tuple[Field, pa.Array | None]:
    """The field and, for numbers written as text, a sample of their bare digits and marks."""
    if pa.types.is_temporal(cells.type):
        return Field(name, Role.TIME, dated=True), None
    if pa.types.is_boolean(cells.type):
        return Field(name, Role.CATEGORY), None
    if not is_text(cells):
        return Field(name, Role.NUMBER), None
    sample = sample_of(cells)
    if not len(sample):
        # "None" and "NA" with no number among them are words.
        words = pc.count_distinct(trimmed(cells)).as_py() > 1
        return Field(name, Role.CATEGORY if words else Role.NUMBER), None
    if plain_numbers(sample) is not None:
        return Field(name, Role.NUMBER), sample
    if not share_matching(sample, r"\p{Nd}|∞") or share_matching(sample, _ADDRESS) >= _MOSTLY:
        return Field(name, Role.CATEGORY), None
    lasting = naming.names_duration(name) or share_matching(sample, _PAST_THE_CLOCK)
    if lasting and _mostly(share_matching(sample, DURATION), len(sample)):
        return Field(name, Role.NUMBER, clocked=True), None
    if _mostly(share_matching(sample, TIME), len(sample)):
        day_first = options.day_first
        if day_first is None:
            day_first = day_comes_first(as_text(cells), sample)
        doubt = (
            f"The dates in {wording.quoted(name)}, such as {sample[0]}, could have the day or the "
            "month first. They are read month first unless day first is set. Dates do not "
            "affect the ranking."
        )
        doubted = doubt if day_first is None else None
        return Field(name, Role.TIME, doubted, dated=True, day_first=bool(day_first)), None
    unit = common_unit(sample)
    numbers = parse_numbers(sample, unit=unit)
    read = ~np.isnan(numbers)
    words = pc.count_distinct(sample.filter(from_numpy(~read))).as_py()
    # A word or two in many cells, such as "pending" or "<0.1", stand for a missing measurement.
    measured = words <= 3 and len(np.unique(numbers[read])) >= 15
    if _mostly(read.mean(), len(sample)) or measured:
        return Field(name, Role.NUMBER, unit=unit), undecorated(sample, unit)
    field = Field(name, Role.CATEGORY)
    if read.mean() > 0.4:
        doubt = f"{wording.quoted(name)} mixes numbers and words, so it is not read as numbers."
        field = replace(field, doubt=doubt)
    return field, None


def _mostly(share: float, count: int) -> bool:
    """One bad cell is forgiven however short the column is."""
    return share >= _MOSTLY or (share > 0 and round(share * count) == count - 1)


def _usual(name: str, digits: pa.Array, separator: str) -> str:
    """The decimal mark of a column in which every mark has exactly three digits after it."""
    either = digits.filter(pc.match_substring_regex(digits, _EITHER_WAY))
    example = either[0].as_py()
    mark = "," if "," in example else "."
    if separator == "," or (mark == "." and separator != ";"):
        return "."
    if len(either) == len(digits):
        # Both readings differ by a factor of 1,000 throughout, and rank the rows alike.
        return mark
    raise InputError(
        f"In {wording.quoted(name)}, {example} could mean {example.replace(mark, '')} or a number "
        "with three decimals, and nothing else in the file shows which. Set the decimal mark "
        "to “.” or “,”."
    )

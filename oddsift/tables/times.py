"""Dates and times of day in their common spellings."""

import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .bridge import to_numpy
from .cells import Cells, is_text, null_if_empty, share_matching, without_blanks
from .numerals import parse_numbers

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d{2}(?::\d{2}(?:[.,]\d+)?)?\s?(?:[ap]m)?\s?(?:z|utc|gmt|[+-]\d{2}:?\d{0,2})?"
_DAY_AND_MONTH = r"\d{1,2}[-/]\d{1,2}[-/](?:\d{4}|\d{2})|\d{1,2}\.\d{1,2}\.\d{4}|\d\d\.\d\d\.\d\d"
_DATES = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"(?:19|20)\d{2}-(?:0\d|1[012])",
    _DAY_AND_MONTH,
    rf"\d{{1,2}}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/ ,]*\d{{2,4}}",
    rf"{_MONTH}[- ]+\d{{1,2}}(?:st|nd|rd|th)?(?:,? \d{{4}}|\d{{2}})?",
)
TIME = rf"(?i)^(?:(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DATES)})(?:[T ,:_]+{_CLOCK})?|{_CLOCK})$"


DURATION = r"^(?P<first>\d+):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?P<part>\.\d+)?$"


def parse_durations(cells: Cells) -> np.ndarray:
    """Seconds, from h:mm:ss or m:ss; NaN for other cells."""
    found = pc.extract_regex(without_blanks(cells), DURATION)
    first, second, third, part = (parse_numbers(pc.struct_field(found, at)) for at in range(4))
    leading = 60 * first + second
    return np.where(np.isnan(third), leading, 60 * leading + third) + np.nan_to_num(part)


def day_comes_first(cells: Cells, sample: pa.Array) -> bool | None:
    """Whether 01/02/2024 is in February, going by the whole column; None if nothing shows it."""
    if not share_matching(sample, f"^(?:{_DAY_AND_MONTH})"):
        return False
    above_twelve = r"(?:1[3-9]|[23]\d)"
    if share_matching(cells, rf"^\s*{above_twelve}[-/.]|^\s*\d\d?\.\d\d?\."):
        return True
    return False if share_matching(cells, rf"^\s*\d\d?[-/]{above_twelve}[-/]") else None


def parse_times(cells: Cells, day_first: bool) -> np.ndarray:
    """Seconds since 1970 in UTC, or since midnight for times of day; NaN for other cells."""
    if is_text(cells) or pa.types.is_temporal(cells.type):
        # Arrow reads stored and ISO dates many times faster than pandas, and is loaded already.
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            # A cast that fails is slow, so a few cells go first.
            _iso_seconds(cells[:20])
            return _iso_seconds(cells)
    import pandas as pd

    distinct = pc.dictionary_encode(without_blanks(cells).combine_chunks(), null_encoding="encode")
    text = distinct.dictionary
    text = pc.if_else(pc.match_substring_regex(text, TIME), text, None)
    text = pc.replace_substring_regex(text, rf"(?i)^({_CLOCK})$", r"1970-01-01 \1")
    left = text.to_pandas().dropna()
    seconds = np.full(len(text), np.nan)
    # One format for the column is fast; "mixed" reads what is left cell by cell.
    for spelling in ("ISO8601", None, "mixed"):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            read = pd.to_datetime(
                left, format=spelling, dayfirst=day_first, errors="coerce", utc=True
            )
        seconds[left.index] = (read - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
        left = left[read.isna()]
    return seconds[distinct.indices.to_numpy()]


def _iso_seconds(cells: Cells) -> np.ndarray:
    stamps = (null_if_empty(cells) if is_text(cells) else cells).cast(pa.timestamp("us"))
    return to_numpy(stamps.cast(pa.int64()).cast(pa.float64(), safe=False)) / 1e6

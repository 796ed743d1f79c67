"""Numbers as people write them: 1,234.5, 1.234,5, $12, 7 %, (3.50), 4 kg."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .bridge import NO_TEXT, from_numpy, to_numpy
from .cells import Cells, is_text, share_matching, without_blanks

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|kr\\.?|zł|Kč"
_DECORATION = rf"""(?:[A-Z]{{1,2}}\$|\p{{Sc}}|[%‰"]|{_CODES})\s*|^['=]"""
_OTHER_MARK = {".": ",", ",": "."}


def _spelling(decimal: str) -> str:
    point, group = re.escape(decimal), f"[{_OTHER_MARK[decimal]} '’]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    return rf"^[+-]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))$"


_SPELLING = {decimal: _spelling(decimal) for decimal in ".,"}


def parse_numbers(cells: Cells, decimal: str = ".", unit: str = "") -> np.ndarray:
    """float64 values, NaN where a cell holds none. `decimal` settles cells such as 1,234."""
    if pa.types.is_temporal(cells.type):
        return np.full(len(cells), np.nan)
    if not is_text(cells):
        return _floats(cells)
    # Chunk by chunk, so that one odd cell sends only its neighbours down the slow path.
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return np.concatenate([np.empty(0), *(_parse(chunk, decimal, unit) for chunk in chunks)])


def plain_numbers(text: pa.Array) -> np.ndarray | None:
    """The values, if every cell is null or spelled as a program would spell it."""
    try:
        # A cast that fails is slow, so a few cells go first.
        _floats(text[:20])
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def _floats(cells: Cells) -> np.ndarray:
    return to_numpy(pc.cast(cells, pa.float64(), safe=False))


def _parse(text: pa.Array, decimal: str, unit: str) -> np.ndarray:
    if decimal == "." and (values := plain_numbers(text)) is not None:
        return values
    text = without_blanks(text)
    if decimal == "." or not pc.any(pc.match_substring(text, ".")).as_py():
        pointed = text if decimal == "." else pc.replace_substring(text, ",", ".")
        if (values := plain_numbers(pointed)) is not None:
            return values
    text = undecorated(text, unit)
    values = _read(text, decimal)
    # "2,5" among decimal points can mean only one thing.
    unread = np.flatnonzero(np.isnan(values))
    values[unread] = _read(text.take(from_numpy(unread)), _OTHER_MARK[decimal])
    return values


def undecorated(text: pa.Array, unit: str = "") -> pa.Array:
    """Digits, marks and a leading sign, without currency, percent sign or the column's unit."""
    if unit:
        text = pc.replace_substring(text, unit, "")
    text = pc.replace_substring_regex(text, _DECORATION, "")
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
        text = pc.replace_substring(text, "∞", "inf")
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.or_(pc.ends_with(text, ")"), pc.ends_with(text, "-"))).as_py():
        text = pc.replace_substring_regex(text, r"^\((.*?)\s*\)$|^(.*\d)\s*-$", r"-\1\2")
    return text


def _read(text: pa.Array, decimal: str) -> np.ndarray:
    text = pc.if_else(pc.match_substring_regex(text, _SPELLING[decimal]), text, NO_TEXT)
    for group in (_OTHER_MARK[decimal], " ", "'", "’"):
        text = pc.replace_substring(text, group, "")
    return _floats(text if decimal == "." else pc.replace_substring(text, ",", ".")).copy()


def common_unit(sample: pa.Array) -> str:
    """The unit that follows nearly every number, as in '12 kg', or ''."""
    found = pc.extract_regex(sample, r"^[-+]?[\d.,]*\d\s?(?P<unit>[\pL°℃][\pL°/²³]{0,7})$")
    counts = pc.value_counts(found.drop_null().field("unit")).to_pylist()
    return next((c["values"] for c in counts if c["counts"] > 0.6 * len(sample)), "")


def decimal_shown(sample: pa.Array) -> str | None:
    """The decimal mark that undecorated cells prove, if they prove one."""
    point, comma = (share_matching(sample, _SPELLING[decimal]) for decimal in ".,")
    return None if point == comma else "." if point > comma else ","

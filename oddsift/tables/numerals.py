"""Numbers as people write them: 1,234.5, 1.234,5, $12, 7 %, (3.50), 4 kg."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .bridge import NO_TEXT, edge_bytes, from_numpy, to_numpy
from .cells import Cells, is_text, share_matching, without_blanks

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|kr\\.?|zł|Kč"
_DECORATION = rf"""(?:[A-Z]{{1,2}}\$|\p{{Sc}}|[%‰"]|{_CODES})\s*|^['=]"""
_TO_FLOAT = pc.CastOptions.unsafe(pa.float64())
_OTHER_MARK = {".": ",", ",": "."}


def _spelling(decimal: str) -> str:
    point, group = re.escape(decimal), f"[{_OTHER_MARK[decimal]} '’]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    return rf"^[+-]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))$"


_SPELLING = {decimal: _spelling(decimal) for decimal in ".,"}


def parse_numbers(
    cells: Cells, decimal: str = ".", unit: str = "", out: np.ndarray | None = None
) -> np.ndarray:
    """float64 values, NaN where a cell holds none. `decimal` settles cells such as 1,234."""
    values = np.empty(len(cells)) if out is None else out
    if not is_text(cells):
        values[:] = np.nan if pa.types.is_temporal(cells.type) else _floats(cells)
        return values
    # Chunk by chunk, so that one odd cell sends only its neighbours down the slow path.
    start, clean = 0, decimal == "."
    for chunk in cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]:
        parsed = plain_numbers(chunk, likely=start > 0) if clean else None
        if parsed is None:
            clean = False
            parsed = _with_gaps(chunk, unit) if decimal == "." else None
        values[start : start + len(chunk)] = (
            _parse(chunk, decimal, unit) if parsed is None else parsed
        )
        start += len(chunk)
    return values


def _with_gaps(text: pa.Array, unit: str) -> np.ndarray | None:
    """The values, if the cells that end in a digit are plain: only the others are read slowly."""
    if text.offset or text.null_count or text.type != pa.string():
        return None
    last = edge_bytes(text, last=True)
    plain = last - ord("0") < 10
    valid = pa.py_buffer(np.packbits(plain, bitorder="little"))
    values = plain_numbers(
        pa.Array.from_buffers(text.type, len(text), [valid, *text.buffers()[1:]])
    )
    if values is not None and len(others := np.flatnonzero((last > 0) & ~plain)):
        values = values.copy()
        values[others] = _parse(text.take(from_numpy(others)), ".", unit)
    return values


def plain_numbers(text: pa.Array, likely: bool = False) -> np.ndarray | None:
    """The values, if every cell is null or spelled as a program would spell it."""
    try:
        # A cast that fails is slow, so a few cells go first.
        if not likely:
            _floats(text[:20])
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def _floats(cells: Cells) -> np.ndarray:
    return to_numpy(pc.call_function("cast", [cells], _TO_FLOAT))


def _parse(text: pa.Array, decimal: str, unit: str) -> np.ndarray:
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
    if share_matching(sample, r"^[-+]?[\d.,]*\d\s?[^\d.,]+$") <= 0.6:
        # Spares the pattern below, whose classes of letters are slow to compile.
        return ""
    found = pc.extract_regex(sample, r"^[-+]?[\d.,]*\d\s?(?P<unit>[\pL°℃][\pL°/²³]{0,7})$")
    counts = pc.value_counts(found.drop_null().field("unit")).to_pylist()
    return next((c["values"] for c in counts if c["counts"] > 0.6 * len(sample)), "")


def decimal_shown(sample: pa.Array) -> str | None:
    """The decimal mark that undecorated cells prove, if they prove one."""
    point, comma = (share_matching(sample, _SPELLING[decimal]) for decimal in ".,")
    return None if point == comma else "." if point > comma else ","

"""Cells as text, and which of them are blank."""

import unicodedata
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .bridge import NO_TEXT, string, strings, to_numpy

Cells: TypeAlias = pa.ChunkedArray

# Blank among numbers and dates. Among categories, "None" and "NA" are values like any other.
_NO_VALUE = (
    *("", "-", "--", "---", "–", "—", ".", "..", "?", "NA", "N/A", "N.A.", "NaN", "NaT", "<NA>"),
    *("NULL", "None", "nil", "missing", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?"),
    *("#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#ERROR!"),
)
NO_VALUE = frozenset(
    spelling for word in _NO_VALUE for spelling in (word, word.lower(), word.upper(), word.title())
)
_NO_VALUE_ARRAY = strings(sorted(NO_VALUE))
_PADDING = " \t\r\n\0\u00a0\u202f\u200b\ufeff\u3000"


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def as_text(cells: Cells) -> Cells:
    """Text as it was written; other values in their shortest exact spelling; null as ''."""
    if pa.types.is_float16(cells.type):
        cells = cells.cast(pa.float32())
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), pa.nulls(1, cells.type)[0], cells)
    text = cells if cells.type == pa.string() else pc.cast(cells, pa.string())
    if pa.types.is_timestamp(cells.type):
        text = pc.replace_substring_regex(text, r"\.0+(Z|[+-]\d{4})?$", r"\1")
    return pc.coalesce(text, string("")) if text.null_count else text


def trimmed(cells: Cells) -> Cells:
    return pc.utf8_trim(as_text(cells), _PADDING)


def is_empty(text: Cells) -> Cells:
    return pc.equal(text, string(""))


def null_if_empty(text: Cells) -> Cells:
    return pc.if_else(is_empty(text), NO_TEXT, text)


def without_blanks(cells: Cells) -> Cells:
    """Trimmed text, with null for each way of writing that there is no number or date."""
    text = trimmed(cells)
    return pc.if_else(pc.is_in(text, _NO_VALUE_ARRAY), NO_TEXT, text)


def spread_sample(cells: Cells, size: int = 1000) -> pa.Array:
    """Up to `size` cells from all over the column, in order."""
    if len(cells) <= size:
        return cells.combine_chunks()
    # Runs of neighbours: slicing is free, where `take` would first join the column's chunks.
    starts = np.linspace(0, len(cells) - size // 10, 10).astype(int)
    return pa.concat_arrays([part for at in starts for part in cells.slice(at, size // 10).chunks])


def share_matching(text: pa.Array, pattern: str) -> float:
    return float(pc.mean(pc.match_substring_regex(text, pattern)).as_py() or 0)


def as_category(text: str) -> str:
    """What `encode` makes of one cell."""
    return unicodedata.normalize("NFKC", text.strip(_PADDING))


def encode(cells: Cells) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes (-1 for empty) and categories in order of first appearance, ignoring padding."""
    if not len(cells):
        return np.empty(0, np.int32), ()
    # The chunks share one dictionary.
    written = pc.dictionary_encode(as_text(cells)).chunks
    values = trimmed(written[-1].dictionary)
    if not pc.all(pc.string_is_ascii(values)).as_py():
        values = pc.utf8_normalize(values, "NFKC")
    merged = pc.dictionary_encode(null_if_empty(values))
    places = to_numpy(merged.indices, -1)
    codes = np.concatenate([places.take(to_numpy(chunk.indices)) for chunk in written])
    return codes, tuple(merged.dictionary.to_pylist())

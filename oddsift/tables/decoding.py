"""The text of a file, as UTF-8."""

import codecs
import re

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from . import wording

_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250", "cp1251"]
_ENCODINGS += ["cp932", "gb18030", "cp949"]
# A table may hold too little prose to tell by: below this, "España" passes for Polish.
_LEAST_CONFIDENCE = 0.025
NOT_TEXT = (
    "It is a binary file, or text in a rare encoding. Save the table as CSV in UTF-8, set the "
    "encoding, or give the file the ending of its format, such as .xlsx."
)


def as_utf8(data: memoryview, encoding: str | None) -> tuple[memoryview, list[str]]:
    """`data` in UTF-8 with no byte-order mark, and a note if its code page was a guess."""
    guessed = not encoding and not _is_utf8(data)
    if guessed:
        import chardet

        found = chardet.detect(bytes(data), max_bytes=len(data), include_encodings=_ENCODINGS)
        encoding = found["encoding"] if found["confidence"] >= _LEAST_CONFIDENCE else "cp1252"
        if not encoding:
            raise InputError(NOT_TEXT)
    notes = []
    if encoding:
        try:
            text = str(data, encoding)
        except UnicodeError:
            raise InputError(
                f"Part of the file is not {encoding} text: it is cut short, damaged or in another "
                "encoding. Set the encoding, or save the file again as UTF-8."
            ) from None
        data = memoryview(text.encode(errors="replace"))
        unsure = guessed and not encoding.lower().startswith("utf")
        if unsure and (odd := re.search(r"[^\0-\x7f]+\w*", text)):
            notes.append(
                f"The file is not UTF-8 and was read as {encoding}. "
                f"If {wording.quoted(odd[0])} looks garbled, set the encoding."
            )
    return data[3:] if data[:3] == codecs.BOM_UTF8 else data, notes


def _is_utf8(data: memoryview) -> bool:
    """Arrow checks in place, where decoding would copy the file. Early NULs mean UTF-16."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return 0 not in data[:4]

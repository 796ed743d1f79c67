"""The text of a file, as UTF-8."""

import codecs
import re

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from . import wording

# Tables hold too little prose to tell more code pages apart: given them, the library takes
# "España" for Polish and "£5" for Japanese.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
NOT_TEXT = (
    "It is a binary file, or text in a rare encoding. Save the table as CSV in UTF-8, set the "
    "encoding, or give the file the ending of its format, such as .xlsx."
)


def as_utf8(data: memoryview, encoding: str | None) -> tuple[memoryview, list[str]]:
    """`data` in UTF-8 with no byte-order mark, and a note if its code page was a guess."""
    notes = []
    if encoding:
        try:
            data = memoryview(str(data, encoding).encode())
        except UnicodeError:
            raise InputError(
                f"Part of the file is not {encoding} text. Set another encoding, or save the "
                "file again as UTF-8."
            ) from None
    elif not _is_utf8(data):
        from charset_normalizer import from_bytes

        if (best := from_bytes(bytes(data), cp_isolation=_ENCODINGS, threshold=10).best()) is None:
            raise InputError(NOT_TEXT)
        data = memoryview(str(best).encode())
        if best.encoding.startswith("cp") and (odd := re.search(r"[^\0-\x7f]+\w*", str(best))):
            notes.append(
                f"The file is not UTF-8 and was read as {best.encoding}. "
                f"If {wording.quoted(odd[0])} looks garbled, set the encoding."
            )
    return data[3:] if data[:3] == codecs.BOM_UTF8 else data, notes


def _is_utf8(data: memoryview) -> bool:
    """Arrow checks in place, where decoding would copy the file. UTF-16 starts with a NUL."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return 0 not in data[:4]

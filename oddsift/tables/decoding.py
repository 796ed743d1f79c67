"""The text of a file, as UTF-8."""

import codecs
import re

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from . import wording

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# One single-byte code page only: a few accents cannot tell them apart, and España would garble.
_ENCODINGS += ["cp1252", "cp932", "gb18030", "cp949"]
_EXAMINED = 2**24
NOT_TEXT = (
    "It is a binary file, or text in a rare encoding. Save the table as CSV in UTF-8, set the "
    "encoding, or give the file the ending of its format, such as .xlsx."
)


def as_utf8(data: memoryview, encoding: str | None) -> tuple[memoryview, list[str]]:
    """`data` in UTF-8 with no byte-order mark, and a note if its code page was a guess."""
    if encoding:
        return _recoded(data, encoding), []
    import chardet

    head = bytes(data[: _EXAMINED + 1])
    found = chardet.detect(head, max_bytes=_EXAMINED, include_encodings=_ENCODINGS)["encoding"]
    if not found:
        raise InputError(NOT_TEXT)
    found = "utf-8" if found == "ascii" else codecs.lookup(found).name
    data = _recoded(data, found)
    if found.startswith("utf") or not (odd := re.search(rb"[\x80-\xff][\w\x80-\xff]*", data)):
        return data, []
    return data, [
        f"The file is not UTF-8 and was read as {found}. "
        f"If {wording.quoted(odd[0].decode())} looks garbled, set the encoding."
    ]


def _recoded(data: memoryview, encoding: str) -> memoryview:
    try:
        if encoding.startswith("utf-8"):
            # Arrow checks in place, where decoding would copy the file twice.
            buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
            pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
        else:
            data = memoryview(str(data, encoding).encode(errors="replace"))
    except (UnicodeError, pa.ArrowInvalid):
        raise InputError(
            f"Part of the file is not {encoding} text: it is cut short, damaged or in another "
            "encoding. Set the encoding, or save the file again as UTF-8."
        ) from None
    return data[3:] if data[:3] == codecs.BOM_UTF8 else data

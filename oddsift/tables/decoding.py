"""The text of a file, as UTF-8. chardet names the encoding; one that it is unsure of is refused."""

import codecs
import re

import numpy as np
import pyarrow as pa

from oddsift.errors import InputError

from . import wording
from .options import CODE_PAGES

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_EXAMINED = 2**17
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\xff]*")
# A few accents fit several code pages, so any but the commonest must be this much likelier.
_COMMONEST, _CLEAR_LEAD = "cp1252", 1.6
NOT_TEXT = (
    "It is a binary file, or text in a rare encoding. Save the table as CSV in UTF-8, set the "
    "encoding, or give the file the ending of its format, such as .xlsx."
)


def as_utf8(data: memoryview, encoding: str | None) -> tuple[memoryview, list[str]]:
    """`data` in UTF-8 with no byte-order mark, and a note if it was in a code page."""
    if encoding:
        return _recoded(data, encoding), []
    letters = np.frombuffer(data, np.int8)
    # ASCII is UTF-8 already, but with zero bytes from the start it is UTF-16 or UTF-32.
    if letters.min() >= 0 and letters[:8].all():
        return data, []
    first = int(np.argmax(letters <= 0))
    encoding, word = _encoding_of(bytes(data[max(0, first - 20) : first + _EXAMINED]))
    note = f"The file is not UTF-8 and was read as {encoding}, with words such as {word}."
    return _recoded(data, encoding), [] if encoding.startswith("utf") else [note]


def _encoding_of(text: bytes) -> tuple[str, str]:
    """The encoding, and a word to check it by."""
    import chardet

    # Digits and separators say nothing about a code page, and would drown the words that do.
    words = [text] if b"\0" in text else list(dict.fromkeys(_WORD.findall(text)))
    best, *others = chardet.detect_all(
        b" ".join(words),
        ignore_threshold=True,
        compat_names=False,
        include_encodings=[*_UNICODE, *CODE_PAGES],
    )
    if not (found := best["encoding"] or ""):
        raise InputError(NOT_TEXT)

    def shown(word: bytes, encoding: str) -> str:
        return wording.quoted(word.decode(encoding, "replace"))

    close = [o["encoding"] for o in others if o["confidence"] * _CLEAR_LEAD > best["confidence"]]
    for word in words:
        readings = {shown(word, name): name for name in filter(None, [*close, found])}
        if len(readings) > 1 and shown(word, found) != shown(word, _COMMONEST):
            readings[shown(word, _COMMONEST)] = _COMMONEST
            said = wording.listed([f"{text} in {name}" for text, name in readings.items()][::-1])
            raise InputError(
                f"It is not UTF-8, and too few words show its encoding: one reads {said}. "
                "Set the encoding, or save the file as UTF-8."
            )
    return found, shown(words[0], found)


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

"""The text of a file, as UTF-8."""

import codecs
import re

import charset_normalizer

from oddsift.errors import InputError

from . import wording

# Tables hold too little prose to tell more code pages apart: given them, the library takes
# "España" for Polish and "£5" for Japanese.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
NOT_TEXT = (
    "It is a binary file, or text in a rare encoding. Save the table as CSV in UTF-8, set the "
    "encoding, or give the file the ending of its format, such as .xlsx."
)


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """`data` in UTF-8 with no byte-order mark, and a note if its code page was a guess."""
    if encoding:
        try:
            return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), []
        except UnicodeError:
            raise InputError(
                f"Part of the file is not {encoding} text. Set another encoding, or save the "
                "file again as UTF-8."
            ) from None
    best = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    if best is None:
        raise InputError(NOT_TEXT)
    if best.encoding == "utf_8":
        return data.removeprefix(codecs.BOM_UTF8), []
    text, notes = str(best), []
    if best.encoding.startswith("cp") and (word := re.search(r"\w{0,9}[^\0-\x7f]+\w*", text)):
        notes.append(
            f"The file is not UTF-8 and was read as {best.encoding}. "
            f"If {wording.quoted(word[0])} looks garbled, set the encoding."
        )
    return text.encode(), notes

"""What a user can say about a file when the file itself leaves it open."""

from dataclasses import dataclass

from oddsift.errors import InputError

# A form or a shell makes these hard to type.
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp949": "Korean",
    "mac-roman": "Western European, Mac",
    "koi8-r": "Russian, Unix",
}
"""What text is saved in, by region, where it is not Unicode. Most are those of Windows."""


@dataclass(frozen=True)
class TextOptions:
    """None, or an empty string, means: go by the file."""

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, "", ".", ","):
            raise InputError(f"The decimal mark must be “.” or “,”, not {self.decimal!r}.")
        mark = self.mark
        if mark and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(
                f"The separator must be one character such as “;”, or “tab”, not {mark!r}."
            )
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"There is no encoding {self.encoding!r}. Try “cp1252”.") from None

    @property
    def mark(self) -> str | None:
        """The separator as a character."""
        return self.separator and _SEPARATORS.get(self.separator.lower(), self.separator)

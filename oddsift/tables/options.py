"""What a user can say about a text file when the file itself leaves it open."""

from dataclasses import dataclass

from oddsift.errors import InputError


@dataclass(frozen=True)
class TextOptions:
    """None means: go by the file."""

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise InputError(f"The separator must be one character such as ';', not {mark!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}. Try 'cp1252'.") from None

"""The answers an analyst can give."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from .errors import InputError


class Label(StrEnum):
    """An answer about one row. `UNSURE` teaches nothing, but the row is not asked about again."""

    ANOMALY = "anomaly"
    NORMAL = "normal"
    UNSURE = "unsure"

    @property
    def sign(self) -> int:
        """+1 for an anomaly, -1 for a normal row, 0 for unsure."""
        return {Label.ANOMALY: 1, Label.NORMAL: -1, Label.UNSURE: 0}[self]

    @staticmethod
    def parse(answer: Any) -> "Label":
        try:
            return Label(answer)
        except ValueError:
            raise InputError(f"An answer is one of {', '.join(Label)}, not {answer!r}.") from None

    @staticmethod
    def of_sign(sign: int) -> "Label":
        return (Label.UNSURE, Label.ANOMALY, Label.NORMAL)[sign]


@dataclass(frozen=True)
class Remark:
    """What an analyst wrote about a row."""

    kind: str = ""
    note: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.kind, self.note)))

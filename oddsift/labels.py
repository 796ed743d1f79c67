"""The answers an analyst can give."""

from enum import StrEnum


class Label(StrEnum):
    """An answer about one row. `UNSURE` teaches nothing, but the row is not asked about again."""

    ANOMALY = "anomaly"
    NORMAL = "normal"
    UNSURE = "unsure"

"""What a column is used for."""

from enum import StrEnum


class Role(StrEnum):
    """Detectors see numbers and categories. Every column is shown and exported."""

    ID = "id"
    TIME = "time"
    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    LABEL = "label"
    IGNORE = "ignore"


FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY)

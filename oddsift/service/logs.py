"""The log of a server or worker, which never holds a table's values."""

import logging
import os
import traceback
from typing import Any

from ..errors import InputError


class WithoutValues(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Where it failed and how. An exception's message may quote a cell, so it is left out."""
        kind, error, frames = ei
        cause = getattr(error, "strerror", None)
        ending = kind.__qualname__ + (f": {cause}" if cause else "")
        return f"Traceback (most recent call last):\n{''.join(traceback.format_tb(frames))}{ending}"


def start_logging(process: str, default: str) -> None:
    """Log to standard error at ODDSIFT_LOG_LEVEL, unless the program has set logging up itself."""
    level = os.environ.get("ODDSIFT_LOG_LEVEL", default).upper()
    if level not in logging.getLevelNamesMapping():
        raise InputError("ODDSIFT_LOG_LEVEL must be debug, info, warning or error.")
    handler = logging.StreamHandler()
    layout = f"%(asctime)s {process}[%(process)d] %(levelname)s %(message)s"
    handler.setFormatter(WithoutValues(layout))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("oddsift").setLevel(level)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)

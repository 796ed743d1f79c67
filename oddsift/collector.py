"""Python's cycle collector, set for processes of our own."""

import atexit
import gc


def collect_rarely() -> None:
    """The libraries' imports make a million objects that all live on, and collecting walks them
    again and again: a fifth of a short command's time, some of it on the way out."""
    gc.set_threshold(50_000, 5, 5)
    atexit.register(gc.freeze)

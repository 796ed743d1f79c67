"""Outlier detectors that follow scikit-learn's contract."""

from .entries import Entry, Setting, by_name
from .lazy import lazy_exports
from .progress import report_progress, watch_progress

__all__ = ["Entry", "Setting", "by_name", "lazy_exports", "report_progress", "watch_progress"]

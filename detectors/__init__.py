"""Outlier detectors that follow scikit-learn's contract."""

from typing import TYPE_CHECKING

from .catalog import CATALOG
from .entries import Entry, Setting, by_name
from .lazy import lazy_exports
from .progress import report_progress, watch_progress

if TYPE_CHECKING:
    from .base import Detector, RollingDetector
    from .blocks import in_blocks
    from .committee import Committee
    from .iforest import IsolationForest
    from .kmeans import StreamingKMeans
    from .lof import LocalOutlierFactor
    from .neighbors import NeighborIndex
    from .registry import DETECTORS

__all__ = [
    "CATALOG",
    "DETECTORS",
    "Committee",
    "Detector",
    "Entry",
    "IsolationForest",
    "LocalOutlierFactor",
    "NeighborIndex",
    "RollingDetector",
    "Setting",
    "StreamingKMeans",
    "by_name",
    "in_blocks",
    "lazy_exports",
    "report_progress",
    "watch_progress",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Committee": "committee",
        "DETECTORS": "registry",
        "Detector": "base",
        "IsolationForest": "iforest",
        "LocalOutlierFactor": "lof",
        "NeighborIndex": "neighbors",
        "RollingDetector": "base",
        "StreamingKMeans": "kmeans",
        "in_blocks": "blocks",
    },
)

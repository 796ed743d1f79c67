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
    from .envelope import EllipticEnvelope
    from .foreign import ForeignDetector, as_detector
    from .hampel import HampelFilter
    from .iforest import IsolationForest
    from .kmeans import StreamingKMeans
    from .knn import KNNDistance
    from .lof import LocalOutlierFactor
    from .loop import LocalOutlierProbabilities
    from .neighbors import NeighborIndex
    from .ocsvm import OneClassSVM
    from .registry import DETECTORS
    from .sgd import SGDOneClassSVM

__all__ = [
    "CATALOG",
    "DETECTORS",
    "Committee",
    "Detector",
    "EllipticEnvelope",
    "Entry",
    "ForeignDetector",
    "HampelFilter",
    "IsolationForest",
    "KNNDistance",
    "LocalOutlierFactor",
    "LocalOutlierProbabilities",
    "NeighborIndex",
    "OneClassSVM",
    "RollingDetector",
    "SGDOneClassSVM",
    "Setting",
    "StreamingKMeans",
    "as_detector",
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
        "EllipticEnvelope": "envelope",
        "ForeignDetector": "foreign",
        "HampelFilter": "hampel",
        "IsolationForest": "iforest",
        "KNNDistance": "knn",
        "LocalOutlierFactor": "lof",
        "LocalOutlierProbabilities": "loop",
        "NeighborIndex": "neighbors",
        "OneClassSVM": "ocsvm",
        "RollingDetector": "base",
        "SGDOneClassSVM": "sgd",
        "StreamingKMeans": "kmeans",
        "as_detector": "foreign",
        "in_blocks": "blocks",
    },
)

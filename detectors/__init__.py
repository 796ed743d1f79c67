"""Outlier detectors that follow scikit-learn's contract."""

from typing import TYPE_CHECKING

from .catalog import CATALOG
from .entries import Entry, Setting, by_name
from .lazy import lazy_exports
from .progress import report_progress, watch_progress

if TYPE_CHECKING:
    from .arrays import row_keys
    from .bagging import FeatureBagging
    from .base import Detector, RollingDetector
    from .blocks import in_blocks
    from .cells import CellEnsemble, sum_over_trees
    from .committee import Committee
    from .description import OUTSIDE, Description, Problem, Terms
    from .drift import DriftTest, RollingForest
    from .envelope import EllipticEnvelope
    from .foreign import ForeignDetector, as_detector
    from .hampel import HampelFilter
    from .heuristics import choose_gamma, shifted_rows
    from .iforest import IsolationForest
    from .kmeans import StreamingKMeans
    from .knn import KNNDistance
    from .loda import LODA
    from .lof import LocalOutlierFactor
    from .loop import LocalOutlierProbabilities
    from .neighbors import NeighborIndex
    from .ocsvm import OneClassSVM
    from .rbf import kernel_sums
    from .registry import DETECTORS
    from .sgd import SGDOneClassSVM
    from .smo import SolverError
    from .spacetrees import HalfSpaceTrees, RSForest, SpaceForest
    from .svdd import SSAD, SVDD, SVDDNeg
    from .windowed import WindowedEnsemble
    from .windowed_pca import WindowedPCAKMeans

__all__ = [
    "CATALOG",
    "DETECTORS",
    "LODA",
    "OUTSIDE",
    "SSAD",
    "SVDD",
    "CellEnsemble",
    "Committee",
    "Description",
    "Detector",
    "DriftTest",
    "EllipticEnvelope",
    "Entry",
    "FeatureBagging",
    "ForeignDetector",
    "HalfSpaceTrees",
    "HampelFilter",
    "IsolationForest",
    "KNNDistance",
    "LocalOutlierFactor",
    "LocalOutlierProbabilities",
    "NeighborIndex",
    "OneClassSVM",
    "Problem",
    "RSForest",
    "RollingDetector",
    "RollingForest",
    "SGDOneClassSVM",
    "SVDDNeg",
    "Setting",
    "SolverError",
    "SpaceForest",
    "StreamingKMeans",
    "Terms",
    "WindowedEnsemble",
    "WindowedPCAKMeans",
    "as_detector",
    "by_name",
    "choose_gamma",
    "in_blocks",
    "kernel_sums",
    "lazy_exports",
    "report_progress",
    "row_keys",
    "shifted_rows",
    "sum_over_trees",
    "watch_progress",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "CellEnsemble": "cells",
        "Committee": "committee",
        "DETECTORS": "registry",
        "Detector": "base",
        "DriftTest": "drift",
        "EllipticEnvelope": "envelope",
        "FeatureBagging": "bagging",
        "ForeignDetector": "foreign",
        "HalfSpaceTrees": "spacetrees",
        "HampelFilter": "hampel",
        "IsolationForest": "iforest",
        "KNNDistance": "knn",
        "LODA": "loda",
        "LocalOutlierFactor": "lof",
        "LocalOutlierProbabilities": "loop",
        "NeighborIndex": "neighbors",
        "OneClassSVM": "ocsvm",
        "RSForest": "spacetrees",
        "RollingDetector": "base",
        "RollingForest": "drift",
        "SGDOneClassSVM": "sgd",
        "SpaceForest": "spacetrees",
        "StreamingKMeans": "kmeans",
        "WindowedEnsemble": "windowed",
        "WindowedPCAKMeans": "windowed_pca",
        "as_detector": "foreign",
        "in_blocks": "blocks",
        "SVDD": "svdd",
        "SVDDNeg": "svdd",
        "SSAD": "svdd",
        "Description": "description",
        "Problem": "description",
        "Terms": "description",
        "OUTSIDE": "description",
        "SolverError": "smo",
        "kernel_sums": "rbf",
        "shifted_rows": "heuristics",
        "choose_gamma": "heuristics",
        "row_keys": "arrays",
        "sum_over_trees": "cells",
    },
)

"""Outlier detectors that follow scikit-learn's contract."""

from typing import TYPE_CHECKING

from .catalog import CATALOG
from .entries import Entry, Setting, by_name
from .lazy import lazy_exports
from .progress import report_progress, watch_progress

if TYPE_CHECKING:
    from .bagging import FeatureBagging
    from .base import Detector, RollingDetector
    from .blas import one_blas_thread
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
    from .jit import greater, kernel, lesser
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
    "greater",
    "in_blocks",
    "kernel",
    "kernel_sums",
    "lazy_exports",
    "lesser",
    "one_blas_thread",
    "report_progress",
    "shifted_rows",
    "sum_over_trees",
    "watch_progress",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "FeatureBagging": "bagging",
        "Detector": "base",
        "RollingDetector": "base",
        "one_blas_thread": "blas",
        "in_blocks": "blocks",
        "CellEnsemble": "cells",
        "sum_over_trees": "cells",
        "Committee": "committee",
        "Description": "description",
        "OUTSIDE": "description",
        "Problem": "description",
        "Terms": "description",
        "DriftTest": "drift",
        "RollingForest": "drift",
        "EllipticEnvelope": "envelope",
        "ForeignDetector": "foreign",
        "as_detector": "foreign",
        "HampelFilter": "hampel",
        "choose_gamma": "heuristics",
        "shifted_rows": "heuristics",
        "IsolationForest": "iforest",
        "greater": "jit",
        "kernel": "jit",
        "lesser": "jit",
        "StreamingKMeans": "kmeans",
        "KNNDistance": "knn",
        "LODA": "loda",
        "LocalOutlierFactor": "lof",
        "LocalOutlierProbabilities": "loop",
        "NeighborIndex": "neighbors",
        "OneClassSVM": "ocsvm",
        "kernel_sums": "rbf",
        "DETECTORS": "registry",
        "SGDOneClassSVM": "sgd",
        "SolverError": "smo",
        "HalfSpaceTrees": "spacetrees",
        "RSForest": "spacetrees",
        "SpaceForest": "spacetrees",
        "SSAD": "svdd",
        "SVDD": "svdd",
        "SVDDNeg": "svdd",
        "WindowedEnsemble": "windowed",
        "WindowedPCAKMeans": "windowed_pca",
    },
)

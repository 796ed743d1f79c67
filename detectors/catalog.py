"""The detectors that users can choose. Reading this imports none of them."""

from dataclasses import replace

from .entries import Entry, Setting, by_name
from .svdd_entries import DESCRIPTIONS

_NEIGHBORS = Setting(
    "n_neighbors",
    "Neighbours",
    "int",
    20,
    "Choose more than the size of the largest bunch of anomalies you expect.",
    low=1,
    high=200,
)
_OUTSIDE = Setting(
    "nu",
    "Share outside",
    "float",
    0.5,
    "About this share of the rows lies outside the boundary.",
    low=0.001,
    high=0.99,
)
_GAMMA = Setting(
    "gamma",
    "Detail",
    "float",
    None,
    "Higher makes the boundary hug the rows more tightly. Leave empty to suit the data.",
    low=1e-6,
    high=1e6,
)

_SPACE_TREES = (
    Setting("n_estimators", "Trees", "int", 50, "More give a steadier ranking.", low=1, high=500),
    Setting("max_depth", "Depth", "int", 8, "Deeper trees see finer detail.", low=1, high=8),
)

_TREES = Setting(
    "n_estimators",
    "Trees",
    "int",
    100,
    "More trees give a steadier ranking and take longer.",
    low=1,
    high=1000,
)

CATALOG = by_name(
    Entry(
        "auto",
        "Automatic",
        "The best first choice for any table: a committee of distances, a forest and column ends.",
        "oddsift.detectors:Committee",
        (
            Setting(
                "n_landmarks",
                "Landmark rows",
                "int",
                512,
                "Distances are measured to this many rows. More see finer detail and take longer.",
                low=1,
                high=4096,
            ),
            _TREES,
        ),
    ),
    Entry(
        "iforest",
        "Isolation forest",
        "Very fast on any table: finds rows that a few random cuts set apart.",
        "oddsift.detectors:IsolationForest",
        (_TREES,),
    ),
    Entry(
        "kmeans",
        "Streaming k-means",
        "For data that falls into a few groups: finds rows far from every large group.",
        "oddsift.detectors:StreamingKMeans",
        (
            Setting(
                "n_clusters",
                "Groups",
                "int",
                None,
                "Leave empty to choose the number from the data.",
                low=1,
                high=50,
            ),
            Setting(
                "max_clusters",
                "Most groups",
                "int",
                14,
                "The largest number tried when it is chosen from the data.",
                low=1,
                high=50,
            ),
            Setting(
                "recheck_every",
                "Rows between checks",
                "int",
                200,
                "How often a stream reconsiders the number of groups.",
                low=1,
            ),
        ),
    ),
    Entry(
        "lof",
        "Local outlier factor",
        "For groups of unequal density: finds rows that are more alone than their neighbours.",
        "oddsift.detectors:LocalOutlierFactor",
        (_NEIGHBORS,),
    ),
    Entry(
        "loop",
        "Local outlier probabilities",
        "Like the local outlier factor, when you want scores between 0 and 1.",
        "oddsift.detectors:LocalOutlierProbabilities",
        (
            _NEIGHBORS,
            Setting(
                "extent",
                "Strictness",
                "float",
                3.0,
                "Higher lowers every score, in the same order.",
                low=0.1,
                high=10,
            ),
        ),
    ),
    Entry(
        "knn",
        "Nearest-neighbour distance",
        "For data of any shape and fairly even density: finds rows with nothing close by.",
        "oddsift.detectors:KNNDistance",
        (
            replace(_NEIGHBORS, default=5),
            Setting(
                "method",
                "Distance",
                "choice",
                "largest",
                "How the distances to the neighbours become one score.",
                choices=("largest", "mean", "median"),
            ),
        ),
    ),
    Entry(
        "envelope",
        "Elliptic envelope",
        "For one bell-shaped cloud: finds rows that are extreme or that break a correlation.",
        "oddsift.detectors:EllipticEnvelope",
        (
            Setting(
                "support_fraction",
                "Core share",
                "float",
                None,
                "The share of rows trusted to be normal. Leave empty for just over half.",
                low=0.5,
                high=1,
            ),
        ),
    ),
    Entry(
        "ocsvm",
        "One-class SVM",
        "For a clean table of a few thousand rows: draws a smooth boundary around them.",
        "oddsift.detectors:OneClassSVM",
        (_OUTSIDE, _GAMMA),
    ),
    Entry(
        "sgd-ocsvm",
        "One-class SVM, approximate",
        "For a smooth boundary around a large table, far quicker than the exact one.",
        "oddsift.detectors:SGDOneClassSVM",
        (
            _OUTSIDE,
            _GAMMA,
            Setting(
                "n_components",
                "Landmarks",
                "int",
                100,
                "More landmarks follow the data more closely and take longer.",
                low=1,
                high=1000,
            ),
        ),
    ),
    Entry(
        "loda",
        "LODA",
        "For many columns or fast streams: finds rows that are rare in many simple views.",
        "oddsift.detectors:LODA",
        (
            Setting(
                "n_projections",
                "Views",
                "int",
                100,
                "More give a steadier ranking and take longer.",
                low=1,
                high=500,
            ),
            Setting(
                "n_bins",
                "Bins",
                "int",
                None,
                "Leave empty to choose the number for each view from the data.",
                low=1,
                high=240,
            ),
        ),
    ),
    Entry(
        "hstrees",
        "Half-space trees",
        "For fast streams within a steady range: finds rows in thinly filled parts of that range.",
        "oddsift.detectors:HalfSpaceTrees",
        _SPACE_TREES,
    ),
    Entry(
        "rsforest",
        "RS-forest",
        "For fast streams with long tails: finds rows in large random boxes that hold few others.",
        "oddsift.detectors:RSForest",
        _SPACE_TREES,
    ),
    Entry(
        "bagging",
        "Feature bagging",
        "For tables with irrelevant columns: finds rows that are alone in many subsets of them.",
        "oddsift.detectors:FeatureBagging",
        (
            Setting(
                "n_estimators",
                "Subsets",
                "int",
                10,
                "Each one costs a local outlier factor.",
                low=1,
                high=50,
            ),
        ),
    ),
    Entry(
        "hampel",
        "Hampel filter",
        "For readings in time order: finds spikes and shifts of level in each column.",
        "oddsift.detectors:HampelFilter",
        (
            Setting(
                "window",
                "Rows to compare with",
                "int",
                300,
                "Each value is compared with this many before it.",
                low=3,
                high=5000,
            ),
            Setting(
                "cusum",
                "Watch for shifts",
                "bool",
                True,
                "Also flag the row at which a small but lasting change becomes clear.",
            ),
            Setting(
                "cusum_limit",
                "Evidence for a shift",
                "float",
                8.0,
                "Lower notices a shift sooner, with more false alarms.",
                low=1,
                high=100,
            ),
        ),
    ),
    *DESCRIPTIONS,
)

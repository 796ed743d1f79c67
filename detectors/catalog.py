"""The detectors that users can choose. Reading this imports none of them."""

from .entries import Entry, Setting, by_name

CATALOG = by_name(
    Entry(
        "iforest",
        "Isolation forest",
        "Very fast on any table: finds rows that a few random cuts set apart.",
        "oddsift.detectors:IsolationForest",
        (
            Setting(
                "n_estimators",
                "Trees",
                "int",
                100,
                "More trees give a steadier ranking and take longer.",
                low=1,
                high=1000,
            ),
        ),
    ),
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
            Setting(
                "n_estimators",
                "Trees",
                "int",
                100,
                "More trees give a steadier ranking and take longer.",
                low=1,
                high=1000,
            ),
        ),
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
        (
            Setting(
                "n_neighbors",
                "Neighbours",
                "int",
                20,
                "Choose more than the size of the largest bunch of anomalies you expect.",
                low=1,
                high=200,
            ),
        ),
    ),
)

"""The catalog's entries for the strategies of one-class active learning."""

from functools import partial

from oddsift.detectors import Entry, Setting

_BY_SCORE = ("top", "decision-boundary", "random-outlier")
_UTILITIES = (
    *_BY_SCORE,
    *("random", "neighborhood", "boundary-neighbor", "min-margin", "expected-min-margin"),
    *("expected-max-entropy", "min-loss"),
)


def _share(name: str, title: str, default: float, note: str = "") -> Setting:
    return Setting(name, title, "float", default, note, low=0, high=1)


def _based_on(choices: tuple[str, ...]) -> Setting:
    note = "The strategy that says how useful each row is alone."
    return Setting("informativeness", "Based on", "choice", "top", note, choices=choices)


def _entry(name: str, title: str, summary: str, target: str, *settings: Setting) -> Entry:
    make = partial(Entry, name, title, summary, f"oddsift.strategies.{target}", settings)
    if name.startswith("batch-"):
        return make(family="batch", batch_size=4)
    if name.startswith("synth-"):
        return make(family="synthesis", needs_description=name == "synth-margin")
    return make()


_ETA = partial(_share, "eta", "Weight of the boundary", note="At 1, neighbours do not count.")
_PRIOR = _share("prior", "Share of normal rows", 0.95, "What you expect of the whole table.")
_BASE = _based_on(_UTILITIES)
_BOX = (
    Setting("padding", "Reach", "float", 0.1, "How far past the data, in ranges.", 0, 10),
    Setting("plausible", "Plausible values", "bool", True, "Round like the column; keep its sign."),
)
_SEARCH = (
    *_BOX,
    Setting("optimiser", "Search", "choice", "swarm", choices=("swarm", "differential-evolution")),
    Setting("particles", "Particles", "int", 100, "Points tried in each round.", 5, 10_000),
    Setting("iterations", "Rounds", "int", 100, "The most rounds of the search.", 1, 10_000),
)
_MARGIN = (
    *_SEARCH,
    Setting("margin", "Margin", "float", 1.0, "At 0, rows are made on the boundary.", 0, 100),
    Setting("penalty", "Avoid known anomalies", "bool", True),
)

ONE_CLASS = (
    _entry("random", "Random", "Asks about any row: the baseline to beat.", "simple:Random"),
    _entry(
        "random-outlier",
        "Random outlier",
        "Asks about any row that the model takes for an outlier.",
        "simple:RandomOutlier",
    ),
    _entry(
        "decision-boundary",
        "Closest to the boundary",
        "Asks about the row that the model is least sure of.",
        "simple:DecisionBoundary",
    ),
    _entry(
        "neighborhood",
        "Boundary, unexplored",
        "Asks about doubtful rows away from those that you called normal.",
        "neighborhood:Neighborhood",
        _ETA(0.5),
        Setting("k", "Neighbours", "int", 5, "How many nearby rows are looked at.", 1, 100),
    ),
    _entry(
        "boundary-neighbor",
        "Boundary, in company",
        "Asks about doubtful rows that have a close neighbour, and now and then a random one.",
        "neighborhood:BoundaryNeighbor",
        _ETA(0.7),
        _share("random_share", "Share of random rounds", 0.15),
    ),
    _entry(
        "min-margin",
        "Minimum margin",
        "Asks about the row that your normal answers make as likely normal as not.",
        "density:MinimumMargin",
        _PRIOR,
    ),
    _entry(
        "expected-min-margin",
        "Expected minimum margin",
        "Like minimum margin, for when the share of normal rows is unknown.",
        "density:ExpectedMinimumMargin",
    ),
    _entry(
        "expected-max-entropy",
        "Expected maximum entropy",
        "Asks about the row whose answer is hardest to guess from your normal answers.",
        "density:ExpectedMaximumEntropy",
    ),
    _entry(
        "min-loss",
        "Minimum loss",
        "Asks about the row expected to set normal rows and anomalies furthest apart.",
        "density:MinimumLoss",
        _PRIOR,
    ),
    _entry("batch-top-k", "Best few", "Shows the most useful rows together.", "batch:TopK", _BASE),
    _entry("batch-random", "Random few", "Shows a few random rows together.", "batch:RandomBatch"),
    _entry(
        "batch-gapped",
        "Sample of the best",
        "Shows a random few of the most useful rows.",
        "batch:GappedTopK",
        _BASE,
        Setting("gap", "Extra rows", "int", None, "Empty means as many as the batch.", 0, 10_000),
    ),
    _entry(
        "batch-filter-similar",
        "Best, without lookalikes",
        "Shows useful rows after dropping the lesser of each similar pair.",
        "batch:FilterSimilar",
        _BASE,
    ),
    _entry(
        "batch-filter-hierarchical",
        "Typical, useful, varied",
        "Narrows typical rows down to useful ones, and those to ones unlike each other.",
        "batch:FilterHierarchical",
        _BASE,
    ),
    _entry(
        "batch-iterative",
        "Weighted mix",
        "Builds a batch by weighing how useful, how typical and how different each row is.",
        "batch:Iterative",
        _BASE,
        Setting("informative", "Weight of usefulness", "float", 1.0, low=0, high=100),
        Setting("representative", "Weight of typicality", "float", 1.0, low=0, high=100),
        Setting("diverse", "Weight of variety", "float", 1.0, low=0, high=100),
        Setting("distance", "Distance", "choice", "euclidean", choices=("euclidean", "angle")),
    ),
    _entry(
        "batch-cluster",
        "One of each group",
        "Groups the most useful rows and shows the middle row of each group.",
        "batch:ClusterTopK",
        _BASE,
    ),
    _entry(
        "batch-ensemble",
        "Committee",
        "Lets several small models each name a row.",
        "committee:Ensemble",
        _based_on(_BY_SCORE),
    ),
    _entry(
        "synth-margin",
        "Made up: exploring",
        "Makes up a row between what is known as normal and the anomalies found so far.",
        "synthesis:MarginSynthesis",
        *_MARGIN,
    ),
    _entry(
        "synth-naive-margin",
        "Made up: past the boundary",
        "Makes up a row a fixed step outside the boundary.",
        "synthesis:NaiveMarginSynthesis",
        *_MARGIN,
    ),
    _entry(
        "synth-boundary",
        "Made up: on the boundary",
        "Makes up a row that the model cannot decide on.",
        "synthesis:BoundarySynthesis",
        *_SEARCH,
    ),
    _entry(
        "synth-random",
        "Made up: random",
        "Makes up a row anywhere in the range of the data.",
        "synthesis:RandomSynthesis",
        *_BOX,
    ),
    _entry(
        "synth-random-outlier",
        "Made up: random outlier",
        "Makes up a row that the model takes for an outlier.",
        "synthesis:RandomOutlierSynthesis",
        *_BOX,
    ),
)

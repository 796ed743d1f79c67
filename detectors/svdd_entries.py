"""The catalog's entries for the support vector descriptions."""

from .entries import Entry, Setting

GAMMA_RULES = ("scale", "scott", "silverman", "mean", "modified-mean", "shifting")
COST_RULES = ("auto", "tax", "bounded-tax", "search")

_SHARED = (
    Setting(
        "nu",
        "Share outside",
        "float",
        0.1,
        "About this share of the rows falls outside the boundary.",
        low=0.0001,
        high=1,
    ),
    Setting(
        "gamma_rule",
        "Kernel width rule",
        "choice",
        "scale",
        "How closely the boundary follows the rows, unless gamma is given.",
        choices=GAMMA_RULES,
    ),
    Setting("gamma", "Gamma", "float", None, "Larger gives a tighter boundary.", low=1e-9),
    Setting(
        "cost_rule",
        "Cost rule",
        "choice",
        "auto",
        "How the share outside becomes a cost, unless the cost is given.",
        choices=COST_RULES,
    ),
    Setting("C", "Cost", "float", None, "At 1, no row may lie outside.", low=1e-9, high=1e6),
    Setting(
        "max_samples",
        "Rows fitted",
        "int",
        5000,
        "Of a longer table, this many rows and all answered ones shape the boundary.",
        low=10,
        high=100_000,
    ),
)
_LABEL_COST = Setting(
    "C2", "Cost of an answer", "float", None, "Lower it if answers may be wrong.", 1e-9, 1e6
)
_KAPPA = Setting(
    "kappa", "Margin weight", "float", 1.0, "How hard answers push the boundary away.", 1e-9, 1e6
)

DESCRIPTIONS = (
    Entry(
        "svdd",
        "Support vector description",
        "Draws one smooth boundary around the usual rows, and ranks by distance past it.",
        "oddsift.detectors:SVDD",
        _SHARED,
        takes_labels=True,
    ),
    Entry(
        "svdd-neg",
        "SVDD with negative examples",
        "The same boundary; with the refit learner it also bends to keep your anomalies outside.",
        "oddsift.detectors:SVDDNeg",
        (*_SHARED, _LABEL_COST),
        takes_labels=True,
    ),
    Entry(
        "ssad",
        "Semi-supervised description (SSAD)",
        "The same boundary; with the refit learner it keeps a margin from every answered row.",
        "oddsift.detectors:SSAD",
        (*_SHARED, _LABEL_COST, _KAPPA),
        takes_labels=True,
    ),
)

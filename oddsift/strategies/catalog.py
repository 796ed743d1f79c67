"""The query strategies on offer; the first is the default."""

from oddsift.detectors import Entry, by_name

STRATEGIES = by_name(
    Entry(
        "top",
        "Oddest first",
        "Asks about the row most likely to be an anomaly.",
        "oddsift.strategies.base:Top",
    ),
)

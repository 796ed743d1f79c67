"""The query strategies on offer; the first is the default."""

from oddsift.detectors import Entry, by_name

from .one_class import ONE_CLASS

STRATEGIES = by_name(
    Entry(
        "top",
        "Oddest first",
        "Asks about the row most likely to be an anomaly.",
        "oddsift.strategies.base:Top",
    ),
    Entry(
        "discover",
        "Something different",
        "Asks about rows that are odd in another way than any you have answered.",
        "oddsift.strategies.discover:Discover",
    ),
    Entry(
        "top-random",
        "Any of the oddest",
        "Draws at random from the ten oddest rows.",
        "oddsift.strategies.varied:TopRandom",
    ),
    Entry(
        "diverse",
        "Oddest, varied",
        "Asks about those of the ten oddest rows that are least alike.",
        "oddsift.strategies.varied:Diverse",
    ),
    *ONE_CLASS,
)

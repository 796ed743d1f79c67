"""The learners on offer; the first is the default."""

from oddsift.detectors import Entry, by_name

LEARNERS = by_name(
    Entry(
        "aad",
        "Active anomaly discovery",
        "Reweights the detector's parts after each answer, so that rows like your finds rise.",
        "oddsift.learners.aad:AAD",
    ),
    Entry(
        "none",
        "No learning",
        "Records your answers and leaves the detector's ranking as it is.",
        "oddsift.learners.base:NoLearning",
    ),
)

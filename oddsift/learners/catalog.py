"""The learners on offer; the first is the default."""

from oddsift.detectors import Entry, Setting, by_name

_TAU = Setting(
    "tau",
    "Top share",
    "float",
    0.03,
    "Anomalies are pushed into this share of the ranking, and normal rows out of it.",
    low=0.001,
    high=0.5,
)

LEARNERS = by_name(
    Entry(
        "auto",
        "Automatic",
        "Finds the most per answer, forgives slips, and says how likely each row is an anomaly.",
        "oddsift.learners.auto:Auto",
    ),
    Entry(
        "aad",
        "Active anomaly discovery",
        "Reweights the detector's parts after each answer, so that rows like your finds rise.",
        "oddsift.learners.aad:AAD",
        (
            _TAU,
            Setting(
                "forest_members",
                "Parts of a forest",
                "choice",
                "leaves",
                "Nodes carry an answer to more rows than leaves do. Only for the isolation forest.",
                choices=("leaves", "nodes"),
            ),
        ),
    ),
    Entry(
        "glad",
        "Local trust (GLAD)",
        "Learns where to trust the detector, and where one of a few simple views of the rows.",
        "oddsift.learners.glad:GLAD",
        (
            _TAU,
            Setting(
                "n_projections", "Views", "int", 15, "Each mixes a few columns.", low=2, high=30
            ),
        ),
    ),
    Entry(
        "refit",
        "Refit with the answers",
        "Redraws a support vector description's boundary so that it agrees with your answers.",
        "oddsift.learners.refit:Refit",
        (
            Setting(
                "published",
                "Exactly as published",
                "bool",
                False,
                "SVDD then ignores every answer, and SVDD with negative examples the normal ones.",
            ),
        ),
        needs_description=True,
    ),
    Entry(
        "none",
        "No learning",
        "Records your answers and leaves the detector's ranking as it is.",
        "oddsift.learners.base:NoLearning",
    ),
)

"""What a user chooses about a stream. Reading this imports nothing heavy."""

from dataclasses import dataclass

from oddsift.detectors import Setting

KINDS = ("local", "global", "dependency", "spike", "burst")
DRIFTS = ("none", "sudden", "gradual")
DEFAULT_WINDOW = 2048
ROLLING_SPAN = 12

SHARE = Setting("share", "Share of injected anomalies", "float", 0.0, "Such as 0.01.", 0, 0.5)
KIND = Setting("kinds", "Kind of anomaly", "choice", "all", choices=("all", *KINDS))
DRIFT = Setting("drift", "Injected drift", "choice", "none", "Every 5,000 rows.", choices=DRIFTS)
SPAN = Setting(
    "span",
    "Rolling features, in rows",
    "int",
    0,
    f"For rows in time order: makes jumps, level shifts and stuck values stand out. "
    f"Try {ROLLING_SPAN}; 0 is off.",
    0,
    500,
)
KEEP = Setting(
    "keep_mb", "Disk to use, in MB", "int", 256, "Past this, the oldest rows go.", 1, 10_000
)


@dataclass(frozen=True)
class Preset:
    title: str
    window: int
    budget: float
    learner: str


PUBLISHED = Preset("Published windowed PCA and k-means", 300, 0.04, "none")

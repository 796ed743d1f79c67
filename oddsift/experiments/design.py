"""The settings of one experiment, checked before any work. Reading this imports nothing heavy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from oddsift.detectors import Setting

from .. import catalog
from ..errors import InputError

SPLITS = ("Sf", "Sh", "Si", "Sl")
INITIAL_POOLS = ("Pu", "Pp", "Pn", "Pnin", "Pa")
SCALINGS = ("standard", "minmax", "none")
ORACLES: dict[str, tuple[str, ...]] = {
    "pool": (),
    "knn": ("k",),
    "one-class": (),
    "svm": (),
    "cv-one-class": (),
    "cv-svm": (),
    "mixture": ("means", "covariances", "weights", "threshold"),
}
"""Each oracle's settings."""

FPR_LIMITS = (0.01, 0.02, 0.05, 0.1, 0.2)
COUNTED = ("tpr", "fpr", "f1_score", "cohens_kappa", "matthews_corr")
RANKED = (
    "auc",
    *(f"auc_fpr_{kind}{limit}" for kind in ("", "normalized_") for limit in FPR_LIMITS),
    "average_precision",
)
COSTS = ("time_fit", "mem_fit", "time_qs", "mem_qs")
DIVERSITIES = ("euclidean_batch_diversity", "angle_batch_diversity")
METRICS = ("finds", "cm", *COUNTED, *RANKED, *COSTS, *DIVERSITIES)

_NUMBERS = (
    Setting("iterations", "iterations", "int", 50, low=0, high=1_000_000),
    Setting("batch", "batch", "int", None, low=1, high=1_000_000),
    Setting("initial_size", "initial_size", "int", None, low=0),
    Setting("noise", "noise", "float", 0.0, low=0, high=1),
    Setting("budget", "budget", "float", 0.05, low=1e-7, high=0.5),
    Setting("seed", "seed", "int", 0, low=0, high=2**31 - 1),
)


def _require(kind: str, name: Any, choices: Collection[str]) -> None:
    if name not in choices:
        raise InputError(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")


@dataclass
class Experiment:
    """Detector, learner and strategy are names or objects; the oracle is a name or a function.

    docs/experiments.md describes each setting. An impossible combination raises InputError.
    """

    detector: Any = None
    learner: Any = None
    strategy: Any = None
    oracle: Any = None
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Settings under 'detector', 'learner', 'strategy' and 'oracle'."""
    split: str = "Sf"
    initial: str = "Pu"
    initial_size: int | None = None
    iterations: int = 50
    batch: int | None = None
    noise: float = 0.0
    budget: float = 0.05
    scaling: str = "standard"
    metrics: Sequence[str] = METRICS
    seed: int = 0

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Experiment":
        for name in settings:
            _require("setting", name, [each.name for each in fields(cls)])
        return cls(**settings)

    def __post_init__(self) -> None:
        for setting in _NUMBERS:
            setattr(self, setting.name, catalog.parsed(setting, getattr(self, setting.name)))
        for kind in self.options:
            _require("group of options", kind, [*catalog.CATALOG, "oracle"])
        options = {"oracle": dict(self.options.get("oracle", {}))}
        for part in catalog.CATALOG:
            setattr(self, part, choice := getattr(self, part) or catalog.default(part))
            given = self.options.get(part, {})
            if given and not isinstance(choice, str):
                raise InputError(f"Options apply to a {part} given by name, not to an object.")
            options[part] = catalog.checked(part, choice, given) if isinstance(choice, str) else {}
        self.options = options
        self.metrics = [self.metrics] if isinstance(self.metrics, str) else list(self.metrics)
        for metric in self.metrics:
            _require("metric", metric, METRICS)
        _require("split", self.split, SPLITS)
        _require("initial pool", self.initial, INITIAL_POOLS)
        _require("scaling", self.scaling, SCALINGS)
        if reason := catalog.obstacle(self.detector, self.learner, self.strategy):
            raise InputError(reason)
        if self.initial == "Pu" and self.split in ("Si", "Sl"):
            raise InputError(
                f"The split {self.split} fits on labelled rows only, and the initial pool Pu has "
                "none. Choose another initial pool, such as Pnin."
            )
        entry = catalog.entry_of("strategy", self.strategy)
        self.batch = self.batch or (entry.batch_size if entry else 1)
        self._check_oracle(entry is not None and entry.family == "synthesis")

    def _check_oracle(self, synthesis: bool) -> None:
        self.oracle = self.oracle or ("knn" if synthesis else "pool")
        given = self.options["oracle"]
        if not callable(self.oracle):
            _require("oracle", self.oracle, ORACLES)
        known = () if callable(self.oracle) else ORACLES[self.oracle]
        if unknown := sorted(given.keys() - set(known)):
            offered = ", ".join(known) or "none"
            raise InputError(f"This oracle has no setting {unknown[0]!r}. It has: {offered}.")
        if synthesis and self.oracle == "pool":
            raise InputError(
                "The oracle 'pool' knows only the rows of the table, and this strategy makes up "
                "new ones. Choose another oracle, such as 'knn'."
            )
        if self.oracle == "knn" and self.neighbors % 2 == 0:
            raise InputError("The oracle's k must be odd, so that its vote cannot tie.")
        if self.oracle == "mixture" and not {"means", "covariances"} <= given.keys():
            raise InputError("The oracle 'mixture' needs the settings means and covariances.")

    @property
    def neighbors(self) -> int:
        return catalog.parsed(Setting("k", "k", "int", 1, low=1), self.options["oracle"].get("k"))

    def build(self, kind: catalog.Kind) -> Any:
        return catalog.build(kind, getattr(self, kind), self.options[kind])

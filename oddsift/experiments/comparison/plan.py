"""What a comparison is asked to do, and the runs that it comes to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from oddsift.detectors import Setting, as_detector

from ... import catalog
from ...errors import InputError
from ...review.model import awaits_seed

# One of each family that stays quick on a large table.
DEFAULT_DETECTORS = ("auto", "iforest", "kmeans", "envelope", "sgd-ocsvm", "lof")
MODES = ("outlier", "novelty", "stream")
PLANTED = "planted"
"""The mode of the runs that look for planted anomalies."""
_NUMBERS = (
    Setting("seed", "The seed", "int", 0, low=0, high=2**31 - 1),
    Setting("seeds", "The number of seeds", "int", 3, low=1, high=30),
    Setting("top", "The number of top rows", "int", None, low=1, high=5000),
    Setting("window", "The window", "int", 300, low=10, high=100_000),
)


@dataclass(frozen=True)
class Contender:
    """`detector` is a catalog name, with its `settings`, or an estimator."""

    name: str
    title: str
    detector: Any
    settings: Mapping[str, Any] = field(default_factory=dict)

    def build(self) -> Any:
        return as_detector(catalog.build("detector", self.detector, self.settings))

    @property
    def takes_seed(self) -> bool:
        return awaits_seed(self.build())


@dataclass(frozen=True)
class Task:
    """One run. With a contender from the catalog, `dataclasses.asdict` of it is JSON."""

    contender: Contender
    seed: int
    mode: str
    window: int | None = None


def contenders(
    detectors: Iterable[Any] | Mapping[str, Any] | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
) -> tuple[Contender, ...]:
    """From names and estimators, or from a mapping that gives each a name of the caller's own."""
    settings = settings or {}
    if detectors is None or isinstance(detectors, str):
        detectors = [detectors] if detectors else DEFAULT_DETECTORS
    if isinstance(detectors, Mapping):
        named = [(str(name), each) for name, each in detectors.items()]
    else:
        named = [(d if isinstance(d, str) else type(d).__name__, d) for d in detectors]
    chosen: dict[str, Contender] = {}
    for name, detector in named:
        if name in chosen:
            raise InputError(f"{name!r} is listed twice. Each detector needs a name of its own.")
        title, values = name, {}
        if isinstance(detector, str):
            values = catalog.checked("detector", detector, settings.get(name, {}))
            title = catalog.entry("detector", name).title if name == detector else name
        chosen[name] = Contender(name, title, detector, values)
    if not chosen:
        raise InputError("Choose at least one detector to compare.")
    if unused := settings.keys() - chosen.keys():
        raise InputError(f"There are settings for {min(unused)!r}, which is not being compared.")
    return tuple(chosen.values())


@dataclass(frozen=True)
class Plan:
    contenders: tuple[Contender, ...]
    mode: str = "outlier"
    seed: int = 0
    """The first seed. The others count up from it."""
    seeds: int = 3
    top: int | None = None
    """How many of its oddest rows count as a detector's outliers. None suits the table."""
    window: int = 300

    def checked(self) -> "Plan":
        if self.mode not in MODES:
            raise InputError(f"There is no mode {self.mode!r}. Choose from: {', '.join(MODES)}.")
        numbers = {each.name: catalog.parsed(each, getattr(self, each.name)) for each in _NUMBERS}
        return replace(self, **numbers)

    def top_of(self, rows: int) -> int:
        """By default a round number of rows that is at most a tenth of them, and at most 100."""
        usual = next(count for count in (100, 50, 20, 10, 5, 1) if count <= max(rows / 10, 1))
        return min(self.top or usual, rows)

    def tasks(self, *, planted: bool) -> list[Task]:
        """Every contender's first seed comes before any second one, so the board fills early."""
        window = self.window if self.mode == "stream" else None
        return [
            Task(contender, self.seed + step, mode, window)
            for step in range(self.seeds)
            for mode in ((self.mode, PLANTED) if planted else (self.mode,))
            for contender in self.contenders
        ]

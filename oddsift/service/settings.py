"""What a review remembers besides its table and labels."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from oddsift.detectors import Setting

from .. import catalog
from ..errors import InputError
from .live.plan import Plan

MAX_FIELDS = 200
"""The most columns that a card or the ranked table shows."""


@dataclass(frozen=True)
class Settings:
    detector: str = catalog.default("detector")
    learner: str = catalog.default("learner")
    strategy: str = catalog.default("strategy")
    options: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Changed settings of each algorithm, under `kind/name`, so that switching back keeps them."""
    budget: float = catalog.DEFAULT_BUDGET
    seed: int = 0
    window: int = 300
    recheck_every: int = 200
    speed: float = 30
    batch_size: int | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    """Options of `read_table`. They decide which row is which, so they are fixed at import."""
    roles: dict[str, str] = field(default_factory=dict)
    anomaly: str | None = None
    """The known label's value for an anomaly, if the analyst chose it."""
    clean: dict[str, str] | None = None
    """The `id` and `name` of an attached table or saved review to judge the rows by."""
    saved: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Parameters from a saved review, under `kind/name`. Some of them no form offers."""
    stream: dict[str, Any] | None = None
    """For a live stream, its `Plan`."""

    @property
    def is_preset(self) -> bool:
        """Whether a stream runs the published preset, in place of `detector`."""
        return bool(self.stream and self.stream["published"])

    def options_of(self, kind: catalog.Kind) -> dict[str, Any]:
        return self.options.get(f"{kind}/{getattr(self, kind)}", {})

    def build(self, kind: catalog.Kind) -> Any:
        return catalog.entry(kind, getattr(self, kind)).load()(**self._given(kind))

    def _given(self, kind: catalog.Kind) -> dict[str, Any]:
        return self.saved.get(f"{kind}/{getattr(self, kind)}", {}) | self.options_of(kind)

    def changed(self, changes: dict[str, Any]) -> "Settings":
        """These settings with `changes`, checked. `options` maps a kind to its new settings."""
        if unknown := changes.keys() - asdict(self).keys():
            raise InputError(f"There is no setting {min(unknown)!r}.")
        merged = replace(self, **changes)
        if "detector" in changes:
            # A learner or strategy that only suited the old detector gives way to the default.
            for part in {"learner", "strategy"} - changes.keys():
                alone = {"learner": None, "strategy": None} | {part: getattr(merged, part)}
                if catalog.obstacle(merged.detector, **alone):
                    merged = replace(merged, **{part: getattr(Settings, part)})
        if reason := catalog.obstacle(merged.detector, merged.learner, merged.strategy):
            raise InputError(reason)
        if "stream" in changes:
            if self.stream is None:
                raise InputError("This review is not a stream.")
            merged = replace(merged, stream=asdict(Plan(**self.stream).changed(changes["stream"])))
        options = dict(self.options)
        for kind in catalog.CATALOG:
            name = catalog.entry(kind, getattr(merged, kind)).name
            if kind in changes.get("options", {}):
                options[f"{kind}/{name}"] = catalog.checked(kind, name, changes["options"][kind])
        numbers = {each.name: catalog.parsed(each, getattr(merged, each.name)) for each in _NUMBERS}
        return replace(merged, options=options, **numbers)

    @property
    def model(self) -> list[Any]:
        """Everything that the whole table's scores depend on."""
        kinds: tuple[catalog.Kind, ...] = ("detector", "learner")
        data = [self.seed, self.roles, self.anomaly, self.clean]
        if self.stream is not None:
            plan = Plan(**self.stream)
            data += [self.window, self.recheck_every, plan.span, plan.roles]
        return [*data, *([getattr(self, kind), self._in_force(kind)] for kind in kinds)]

    def _in_force(self, kind: catalog.Kind) -> dict[str, Any]:
        """Defaults too, so that a form sent back unchanged fits nothing again."""
        offered = catalog.entry(kind, getattr(self, kind)).settings
        return {each.name: each.default for each in offered} | self._given(kind)


BUDGET = Setting("budget", "Share of rows to flag", "float", Settings.budget, "", 1e-7, 0.5)
SEED = Setting(
    "seed", "Seed", "int", Settings.seed, "The same seed, the same ranking.", 0, 2**31 - 1
)
WINDOW = Setting(
    "window", "Window", "int", Settings.window, "The latest rows, taken as normal.", 10, 100_000
)
RECHECK = Setting(
    "recheck_every",
    "Recount clusters every",
    "int",
    Settings.recheck_every,
    "In rows.",
    10,
    1_000_000,
)
SPEED = Setting("speed", "Rows per second", "float", Settings.speed, "", 0.1, 1_000_000)
BATCH = Setting("batch_size", "Rows in a batch", "int", None, "", 2, 12)
_NUMBERS = (BATCH, BUDGET, SEED, WINDOW, RECHECK, SPEED)

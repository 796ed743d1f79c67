"""Every detector, learner and strategy by name. Reading it imports none of them."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from difflib import get_close_matches
from typing import Any, Literal

from oddsift.detectors import CATALOG as DETECTORS
from oddsift.detectors import Entry, Setting

from .errors import InputError
from .learners.catalog import LEARNERS
from .strategies.catalog import STRATEGIES

Kind = Literal["detector", "learner", "strategy"]

CATALOG: dict[Kind, dict[str, Entry]] = {
    "detector": DETECTORS,
    "learner": LEARNERS,
    "strategy": STRATEGIES,
}
PLURALS: dict[Kind, str] = {
    "detector": "detectors",
    "learner": "learners",
    "strategy": "strategies",
}
DEFAULT_BUDGET = 0.01


def default(kind: Kind) -> str:
    return next(iter(CATALOG[kind]))


def entry(kind: Kind, name: str) -> Entry:
    entries = CATALOG[kind]
    if name not in entries:
        guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, entries, 1))
        raise InputError(f"There is no {kind} {name!r}.{guess} Choose from: {', '.join(entries)}.")
    return entries[name]


def checked(kind: Kind, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of one algorithm in their own types, whether typed in a form or a shell."""
    known = {setting.name: setting for setting in entry(kind, name).settings}
    for key in values:
        if key not in known:
            offered = ", ".join(known) or "none"
            raise InputError(f"The {kind} {name!r} has no setting {key!r}. It has: {offered}.")
    return {key: parsed(known[key], value) for key, value in values.items()}


def parsed(setting: Setting, value: Any) -> Any:
    """`value` in the type of `setting`, within its range. Blank means the default."""
    if value is None or value == "":
        return setting.default
    if setting.kind in ("choice", "bool"):
        choices = setting.choices or ("true", "false")
        text = str(value).lower()
        if text not in choices:
            raise InputError(f"{setting.title} must be one of {', '.join(choices)}, not {value!r}.")
        return text == "true" if setting.kind == "bool" else text
    low = -1e300 if setting.low is None else setting.low
    high = 1e300 if setting.high is None else setting.high
    whole = setting.kind == "int"
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = float("nan")
    if not low <= number <= high or (whole and not number.is_integer()):
        bounds = [
            f"{word} {bound:,.10g}"
            for word, bound in (("at least", setting.low), ("at most", setting.high))
            if bound is not None
        ]
        wanted = ", ".join(["a whole number" if whole else "a number", *bounds])
        raise InputError(f"{setting.title} must be {wanted}; {value!r} is not.")
    return int(number) if whole else number


def build(kind: Kind, choice: Any, values: Mapping[str, Any] | None = None) -> Any:
    """The algorithm that `choice` names (None for the default), or `choice` if it is an object."""
    name = default(kind) if choice is None else choice
    if not isinstance(name, str):
        return choice
    return entry(kind, name).load()(**checked(kind, name, values or {}))


def entry_of(kind: Kind, choice: Any) -> Entry | None:
    """The entry for a name (None for the default) or for an object; None for a user's own class."""
    if choice is None or isinstance(choice, str):
        return entry(kind, choice or default(kind))
    entries = {each.target.rpartition(":")[2]: each for each in CATALOG[kind].values()}
    ours = (cls.__name__ for cls in type(choice).__mro__ if cls.__module__.startswith("oddsift."))
    return next((entries[name] for name in ours if name in entries), None)


def parameters_of(part: Any) -> dict[str, Any]:
    """The settings of a detector, learner or strategy that has been built."""
    if is_dataclass(part):
        return {name: getattr(part, name) for name in part.__dataclass_fields__}
    return part.get_params(deep=False) if hasattr(part, "get_params") else {}


def obstacle(detector: Any, learner: Any, strategy: Any) -> str | None:
    """Why these three, each a name or an object, cannot work together; None if they can."""
    model = entry_of("detector", detector)
    parts: dict[Kind, Any] = {"learner": learner, "strategy": strategy}
    for kind, choice in parts.items():
        part = entry_of(kind, choice)
        if part and part.needs_description and not (model and model.takes_labels):
            name = model.name if model else type(detector).__name__
            able = ", ".join(each.name for each in DETECTORS.values() if each.takes_labels)
            return (
                f"The {kind} {part.name!r} fits a boundary to your answers, which the detector "
                f"{name!r} cannot do. Choose another {kind}, or one of these detectors: {able}."
            )
    return None

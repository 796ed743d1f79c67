"""Every detector, learner and strategy by name. Reading it imports none of them."""

from collections.abc import Mapping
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

"""Checks of a detector's parameters. Each returns the value to use, or names the fault."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from .arrays import Indices


def require_count(name: str, value: Any, low: int = 1, most: float = np.inf) -> int:
    """A whole number from `low` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= most:
        span = f"from {low} to {most}" if most < np.inf else f"of at least {low}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def require_positive(name: str, value: Any, below: float = np.inf) -> float:
    """A number above 0 and under `below`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < below:
        limit = f" and below {below:g}" if below < np.inf else ""
        raise ValueError(f"{name} must be a number above 0{limit}, not {value!r}.")
    return float(value)


def require_share(name: str, value: Any) -> float:
    """A number above 0 and at most 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{name} must be a share above 0 and at most 1, not {value!r}.")
    return float(value)


def require_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return str(value)


def count_or_share(name: str, value: Any, total: int) -> int:
    """How many of `total` a parameter asks for: an int is a count, a float a share."""
    if isinstance(value, Integral):
        return min(require_count(name, value), total)
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise ValueError(f"{name} must be a whole number or a share in (0, 1], not {value!r}.")
    return max(1, int(float(value) * total))


def draw_rows(n: int, max_samples: Any, auto: int, rng: np.random.Generator) -> Indices:
    """Which of `n` rows a costly method learns from, in order. 'auto' means at most `auto`."""
    size = count_or_share("max_samples", auto if max_samples == "auto" else max_samples, n)
    return np.arange(n) if size == n else np.sort(rng.choice(n, size, replace=False))

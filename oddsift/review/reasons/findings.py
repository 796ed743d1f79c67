"""One reason, ready to be shown, and the pieces that it is made of."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

BARS = 24
_WIDTH, _FLOOR, _HEIGHT = 120, 27, 21


@dataclass(frozen=True)
class Finding:
    column: str
    value: str
    typical: str
    sentence: str
    shape: str
    """What is typical, as an SVG path 120 wide."""
    at: float
    """Where the row lies along `shape`."""
    partners: tuple[str, ...] = ()
    """The other columns of an odd combination."""


@lru_cache(maxsize=4096)
def figure(value: float, digits: int = 4) -> str:
    """A number as people would say it: a few digits, and no exponent in everyday sizes."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def figures(*values: float) -> list[str]:
    """Each `figure`, with enough digits to tell apart those that differ."""
    for digits in (4, 7, 10, 17):
        shown = [figure(value, digits) for value in values]
        if len(set(shown)) == len(set(values)):
            break
    return shown


def usually(low: str, high: str) -> str:
    return f"usually {low}" if low == high else f"usually {low} to {high}"


def share(part: float) -> str:
    if part < 1e-4:
        return "under 0.01%"
    return "100%" if part >= 1 else f"{min(100 * part, 99):.2g}%"


def bars(counts: np.ndarray) -> str:
    # Square roots, so that the thin tails where anomalies live can be seen at all.
    heights = _HEIGHT * np.sqrt(counts / max(counts.max(initial=0), 1))
    step = _WIDTH / max(len(counts), 1)
    return "".join(
        f"M{at * step:.1f} {_FLOOR}v-{height:.1f}h{step - 1:.1f}V{_FLOOR}z"
        for at, height in enumerate(heights.tolist())
        if height
    )


def place_among(place: int, count: int) -> float:
    """Where on the path a bar lies, of `count` in all. A late one, or -1, is at the last drawn."""
    count = min(count, BARS)
    return round((min(place, count - 1) % count + 0.5) * _WIDTH / count, 1)


class Histogram:
    """The spread of sorted, finite values. The far ends are piled up in the outer bars."""

    def __init__(self, values: np.ndarray) -> None:
        skip = len(values) // 200
        self._left, right = map(float, values[[skip, -1 - skip]] if len(values) else (0, 0))
        self._scale = (BARS - 4) / (right - self._left or 1e-300)
        places = np.clip((values - self._left) * self._scale + 2, 0, BARS - 1)
        self.shape = bars(np.bincount(np.nan_to_num(places).astype(int), minlength=BARS))

    def place(self, value: float) -> float:
        bar = max(0, min(BARS, (value - self._left) * self._scale + 2))
        return round(bar * _WIDTH / BARS, 1)

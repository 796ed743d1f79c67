"""Number columns on a common scale.

A column is centred on its median and divided by its standard deviation, both in float64, so a
large offset or a tiny spread survives float32. That map is affine between two fences, which lie
outside all the values of an ordinary column, however skewed. Values past a fence keep their order
but are drawn in by a double logarithm, so that one of them cannot flatten all the others.
"""

from collections import defaultdict
from dataclasses import dataclass, fields

import numpy as np

from . import wording
from .threads import each

# Far enough from float64's end that the difference of two values cannot overflow.
_HUGE = 1e300
# (share trimmed from each end, widths of what is left): a tail that reaches further is wild.
_WILD = ((0.1, 1000.0), (0.01, 25.0))
# The fence of a wild tail, in the same widths.
_FENCE = 3.0
# In scaled units: the nearest fence for later rows, and how gently values past one are drawn in.
_LATER_FENCE = 20.0
_SOFTNESS = 3.0
_CODES = frozenset(
    sign * (10.0**digits - short)
    for sign in (-1, 1)
    for digits in range(2, 11)
    for short in (1, 0.1, 0.01)
) | {-32768.0, 32767.0, 65535.0, -2147483648.0, 2147483647.0, 4294967295.0}
_MOST_SAMPLED = 50_000
_WIDE = 200


@dataclass(frozen=True, eq=False)
class Scale:
    """Arrays with an entry for each column."""

    center: np.ndarray
    spread: np.ndarray
    # The fences, in scaled units.
    low: np.ndarray
    high: np.ndarray
    # Codes for "no reading" (NaN if none) at each end, and the values that stand in for them.
    low_code: np.ndarray
    low_stand_in: np.ndarray
    high_code: np.ndarray
    high_stand_in: np.ndarray
    # 1 if the column varied, 0 if it was constant.
    varied: np.ndarray

    def missing(self, values: np.ndarray, columns: np.ndarray | slice | int) -> np.ndarray:
        """Which `values` of these columns are blank or a code for "no reading"."""
        blank = np.isnan(values)
        for code in (self.low_code[columns], self.high_code[columns]):
            if np.count_nonzero(code == code):
                blank |= values == code
        return blank

    @np.errstate(over="ignore")
    def apply(self, values: np.ndarray) -> np.ndarray:
        """Scale (n, k) values; a blank goes to the centre."""
        scaled = values - self.center
        scaled /= self.spread
        inside = scaled >= self.low
        inside &= scaled <= self.high
        if np.count_nonzero(inside) == inside.size:
            return scaled
        blank = np.isnan(scaled)
        np.copyto(scaled, 0, where=blank)
        inside |= blank
        if inside.all():
            return scaled
        columns, rows = np.divmod(np.flatnonzero(~inside.T), len(inside))
        at = Scale(*(getattr(self, part.name)[columns] for part in fields(self)))
        odd = values[rows, columns]
        odd = np.where(odd == at.low_code, at.low_stand_in, odd)
        odd = np.where(odd == at.high_code, at.high_stand_in, odd)
        far = np.nan_to_num((odd - at.center) / at.spread, posinf=_HUGE, neginf=-_HUGE)
        fenced = np.clip(far, at.low, at.high)
        past = far - fenced
        drawn_in = _SOFTNESS * np.log1p(np.log1p(np.abs(past) / _SOFTNESS))
        scaled[rows, columns] = fenced + np.copysign(drawn_in, past)
        return scaled


def fit_scale(numbers: np.ndarray, names: tuple[str, ...]) -> tuple[Scale, list[str]]:
    """The scale of each column of (n, k) `numbers`, and notes on codes and wild values."""
    found: list[dict[str, np.ndarray]] = [{} for _ in names]
    sampled: np.ndarray | slice = slice(None)
    size = _MOST_SAMPLED if len(names) <= _WIDE else _MOST_SAMPLED // 5
    if len(numbers) > size:
        sampled = np.sort(np.random.default_rng(0).integers(len(numbers), size=size))

    def fit(at: int) -> tuple[float, ...]:
        column = np.ascontiguousarray(numbers[:, at])
        return _fit_column(column, sampled, found[at])

    fitted = each(fit, range(len(names)), numbers.size)
    parts = np.array(fitted, dtype=np.float64).reshape(len(names), len(fields(Scale)))
    alike: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for name, of_column in zip(names, found, strict=True):
        for sentence, rows in of_column.items():
            alike[sentence][name] = rows
    notes = [f"In {wording.places(where)}, {sentence}" for sentence, where in alike.items()]
    return Scale(*np.ascontiguousarray(parts.T)), notes


def _fit_column(
    column: np.ndarray, sampled: np.ndarray | slice, notes: dict[str, np.ndarray]
) -> tuple[float, ...]:
    """The fields of a `Scale`. `notes` gains the rows that each sentence is about."""
    # `values` is the column with NaN for whatever is not a measurement.
    values = column
    least, most = _ends(values)
    if max(-least, most) >= _HUGE:
        infinite = np.abs(column) >= _HUGE
        notes["an infinite value counts as extreme."] = np.flatnonzero(infinite)
        values = np.where(infinite, np.nan, column)
        least, most = _ends(values)
    codes = _codes(values, least, most)
    if not np.isnan(codes).all():
        values = np.where(np.isin(values, codes), np.nan, values)
        least, most = _ends(values)
    if np.isnan(least):
        values, sampled, least, most = np.zeros(1), slice(None), 0.0, 0.0
    sample = values[sampled]
    if np.isnan(sample).mean() > 0.9:
        sample = values
    sample = np.sort(sample[~np.isnan(sample)])
    center = float(sample[len(sample) // 2])
    # Values that differ only by rounding, like 0.3 and 0.1 + 0.2, are one value.
    varies = most - least > max(2 * np.spacing(abs(center)), 1 / _HUGE)
    low, high = _fences(sample, least, most)
    if not varies:
        # Any real change is to stand out.
        spread = 1e-3 * (abs(center) if abs(center) > 1 / _HUGE else 1.0)
    else:
        reach = max(high - center, center - low)
        spread = reach * float(np.std((sample.clip(low, high) - center) / reach))
        if _bulk(sample, 0.01)[2] == 0:
            # Otherwise a lone 1 among n zeros would lie √n away.
            spread = max(spread, reach / _LATER_FENCE)
    if low > least or high < most:
        notes[
            "values far beyond the rest keep their order but are drawn closer, so that they do "
            "not flatten the others."
        ] = np.flatnonzero((values < low) | (values > high))
    fences, stand_ins = [], []
    for side, code, edge, end in ((-1, codes[0], low, least), (1, codes[1], high, most)):
        fence = abs(edge - center) / spread
        if edge == end:
            fence = max(2 * fence, _LATER_FENCE)
        gap = (6 if varies else _LATER_FENCE) * spread
        if not np.isnan(code):
            # The code must lie past the fence, where `apply` looks for it.
            fence = min(fence, (abs(edge - center) + abs(code - center)) / 2 / spread)
            notes[
                f"{code:.12g} looks like a code for “no reading”. It is placed just outside the "
                "real values, so it stands out without flattening them."
            ] = np.flatnonzero(column == code)
        fences.append(side * fence)
        stand_ins += [code, edge + side * gap]
    return center, spread, *fences, *stand_ins, float(varies)


def _ends(values: np.ndarray) -> tuple[float, float]:
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def _codes(values: np.ndarray, least: float, most: float) -> list[float]:
    """A lowest and a highest value like -9999 that lie far from all the others, or NaN."""
    suspects = [end for end in (least, most) if end in _CODES]
    codes = [np.nan, np.nan]
    if suspects and len(others := values[~np.isin(values, suspects)]):
        low, high = _ends(others)
        for side, (end, gap) in enumerate(((least, low - least), (most, most - high))):
            # 99 and 999 are also prices and counts, so they need a wider gap.
            if gap > (high - low) * (1 if end < 0 or end > 1000 else 5) and high > low:
                codes[side] = end
    return codes


def _bulk(ordered: np.ndarray, share: float) -> tuple[float, float, float]:
    """The ends and width of what is left after trimming; a short column loses a few values."""
    count = len(ordered)
    trimmed = max(int(share * count), min(5, (count + 5) // 10))
    low, high = float(ordered[trimmed]), float(ordered[count - 1 - trimmed])
    return low, high, high - low


def _fences(ordered: np.ndarray, least: float, most: float) -> tuple[float, float]:
    low, high = least, most
    for share, widths in _WILD:
        start, end, width = _bulk(ordered, share)
        if width > 0 and low < start - widths * width:
            low = start - _FENCE * width
        if width > 0 and high > end + widths * width:
            high = end + _FENCE * width
    return low, high

"""The levels of a stream's latest rows, for its timeline."""

from typing import Any

import numpy as np

from ..errors import InputError

LENGTH = 1 << 20
_SHORTEST = 200


class Trace:
    """A ring that one thread writes, and any may read."""

    def __init__(self) -> None:
        self._ring = np.full(LENGTH, np.nan, np.float32)
        self.stop = 0

    def write(self, first: int, levels: np.ndarray) -> None:
        self._ring[np.arange(first, first + len(levels)) % LENGTH] = levels
        self.stop = first + len(levels)

    def levels(self, start: int, stop: int) -> np.ndarray:
        """NaN for a row that had none, or is not known here. There are at most `LENGTH` rows."""
        at, count = start % LENGTH, stop - start
        return np.concatenate(
            [self._ring[at : at + count], self._ring[: max(at + count - LENGTH, 0)]]
        )

    def peak(self, start: int, stop: int) -> int:
        start, stop = max(start, self.stop - LENGTH, 0), min(stop, self.stop)
        if start >= stop:
            raise InputError("The timeline holds no such rows.")
        return start + int(np.nan_to_num(self.levels(start, stop), nan=-9).argmax())

    def binned(self, span: int, most: int) -> dict[str, Any]:
        """The highest level in each of up to `most` bins over the last `span` rows.

        Bins start at multiples of their size, so that their heights stay put as rows come.
        """
        stop = self.stop
        span = min(max(span, _SHORTEST), LENGTH - LENGTH // 32, max(stop, _SHORTEST))
        size = -(-span // most)
        start = max(stop - span, 0) // size * size
        levels = self.levels(start, stop)
        peaks = np.fmax.reduceat(levels, np.arange(0, len(levels), size)) if stop else levels
        shown = [None if peak != peak else round(peak, 3) for peak in peaks.tolist()]
        return {"start": start, "span": span + size, "size": size, "peaks": shown}

"""Where values fall among many sorted samples at once."""

import numpy as np

from oddsift.detectors import kernel

UNUSUAL = np.log(8)
"""The least surprise, in nats, that counts as unusual."""


@kernel
def _count(lines: np.ndarray, sizes: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    for line in range(len(lines)):
        for row in range(len(values)):
            low, high = 0, sizes[line]
            while low < high:
                middle = (low + high) // 2
                if lines[line, middle] < values[row, line]:
                    low = middle + 1
                else:
                    high = middle
            out[row, line] = low


class Sorted:
    """Each column of an (m, k) sample, sorted, without its blanks and infinities."""

    def __init__(self, sample: np.ndarray) -> None:
        finite = np.isfinite(sample)
        self.sizes = finite.sum(axis=0)
        self.lines = np.ascontiguousarray(np.where(finite, sample, np.inf).T, float)
        self.lines.sort(axis=1)

    def line(self, at: int) -> np.ndarray:
        return self.lines[at, : self.sizes[at]]

    def quantile(self, share: float) -> np.ndarray:
        """One of each column's own values, and of three or more never an extreme; 0 if none."""
        spared = self.sizes > 2
        places = np.round(share * (self.sizes - 1)).astype(int)
        places = places.clip(spared, self.sizes - 1 - spared).clip(0)
        return np.where(self.sizes > 0, self.lines[np.arange(len(places)), places], 0)

    def below(self, values: np.ndarray) -> np.ndarray:
        """For (n, k) values, how many of their column's sample are smaller."""
        out = np.empty(values.shape, np.int64)
        _count(self.lines, self.sizes, np.array(values, float, order="C"), out)
        return out

    def above(self, values: np.ndarray) -> np.ndarray:
        return self.sizes - self.below(np.nextafter(values, np.inf))


def surprise(tail: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """In nats: minus the log of the share of rows as far out, and more the further out it is."""
    return np.log1p(np.clip(deviations - 2, 0, 1e30)) - np.log(np.minimum(tail, 1))

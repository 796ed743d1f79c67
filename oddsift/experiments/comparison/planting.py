"""Made-up anomalies planted among the rows: a test that needs no labels."""

import numpy as np

from ...streams.generator import KINDS, NORMAL, inject

_MOST_ROWS = 5000
_FEWEST_ROWS = 100
_SHARE = 0.03
# A good detector gives its very top to the real anomalies, and must not lose by that.
_OUTRANKED = 0.95


def can_plant(numbers: np.ndarray) -> bool:
    return len(numbers) >= _FEWEST_ROWS and bool((numbers != numbers[0]).any())


def plant(X: np.ndarray, width: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """At most 5,000 rows of `X`, in order, with anomalies put into their first `width` features.

    The second array has each row's position in `KINDS`, or -1 for a row left alone.
    """
    rng = np.random.default_rng(seed)
    rows = X[np.sort(rng.choice(len(X), min(len(X), _MOST_ROWS), replace=False))]
    kinds = np.full(len(rows), -1, np.int8)
    if can_plant(rows[:, :width]):
        rows[:, :width], names = inject(rows[:, :width], _SHARE, seed=seed)
        planted = names != NORMAL
        kinds[planted] = [KINDS.index(name) for name in names[planted]]
    return rows, kinds


def recovery(scores: np.ndarray, kinds: np.ndarray) -> dict[str, float]:
    """The share of planted rows that outrank 95% of the others: of `all`, and of each kind."""
    found = scores > np.quantile(scores[kinds < 0], _OUTRANKED)
    groups = {"all": kinds >= 0} | {kind: kinds == at for at, kind in enumerate(KINDS)}
    return {name: float(found[rows].mean()) for name, rows in groups.items() if rows.any()}

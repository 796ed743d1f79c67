"""A category column as one feature: how rare each row's value is.

One feature for each column keeps thousands of categories cheap, gives the column the same say as
a number column, and never depends on what the categories are called.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import wording
from .column import Column

# Categories with this share of the rows are also told apart from each other.
_COMMON = 0.04
_SPACING = 3.0
# A value never seen counts as this much of one row.
_UNSEEN_COUNT = 0.1
_MOST_COMPARED = 1000


@dataclass(frozen=True)
class Rarity:
    """The feature's value for each category of a column ('' is blank) and for any other."""

    name: str
    categories: tuple[str, ...]
    values: np.ndarray
    unseen: float
    # The share of later rows expected to be unseen: that of values seen once (Good and Turing).
    novelty: float

    @classmethod
    def fit(cls, column: Column) -> "Rarity":
        counts = np.bincount(column.codes + 1, minlength=len(column.categories) + 1)
        seen = np.flatnonzero(counts)
        names = ("", *column.categories)
        counts = counts[seen]
        shares = counts / counts.sum()
        # Equally common values need places of their own, or a row with the numbers of one and
        # the name of the other would look usual. Equally rare ones share a place.
        order = np.argsort(-counts, kind="stable")
        steps = _SPACING * np.where(shares >= _COMMON, shares, 0)[order]
        places = np.log(counts.max() / counts)
        places[order] += np.cumsum(steps) - steps
        unseen = np.log(counts.max() / _UNSEEN_COUNT) + steps.sum()
        center = shares @ places
        spread = max(1.0, np.sqrt(shares @ (places - center) ** 2))
        return cls(
            column.name,
            tuple(names[at] for at in seen),
            (places - center) / spread,
            float((unseen - center) / spread),
            float(shares[counts == 1].sum()),
        )

    def lookalikes(self) -> str | None:
        """Two values that differ only in case or punctuation, which may be typing slips."""
        seen: dict[str, str] = {}
        for category in self.categories[:_MOST_COMPARED]:
            key = re.sub(r"(?<=[^\W\d])[\W_]+(?=[^\W\d]|$)", "", category.casefold())
            if (first := seen.setdefault(key, category)) != category:
                pair = " beside ".join(map(wording.quoted, (first, category)))
                return f"{pair} in {wording.quoted(self.name)}"
        return None

    @cached_property
    def _lookup(self) -> dict[str, float]:
        return dict(zip(self.categories, self.values.tolist(), strict=True))

    def apply(self, column: Column, few: bool = False) -> np.ndarray:
        """The feature for these rows, (n,). A blank where none was seen is neutral."""
        known = self._lookup
        if few:
            words = column.few_words()
            return np.array([known.get(word, self.unseen if word else 0.0) for word in words])
        values = [known.get(category, self.unseen) for category in column.categories]
        return np.array([*values, known.get("", 0.0)], np.float32).take(column.codes)

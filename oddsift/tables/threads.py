"""Work on the columns or blocks of a large table, spread over the cores."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGE = 500_000
_SMALL_ITEM = 2000
"""Items of fewer cells are mostly Python's own work, which threads only slow down."""


def each(work: Callable[[Item], Result], items: Sequence[Item], n_cells: int) -> list[Result]:
    """`work` on every item, in threads and with progress if `n_cells` makes it worth while."""
    if n_cells < max(_LARGE, _SMALL_ITEM * len(items)):
        return [work(item) for item in items]
    # This loads numba, which a small table can do without.
    from oddsift.detectors import in_blocks

    results: dict[int, Result] = {}
    in_blocks(lambda at, _: results.update({at: work(items[at])}), len(items), 1)
    return [results[at] for at in range(len(items))]

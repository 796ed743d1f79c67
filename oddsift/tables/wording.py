"""Pieces of the sentences that notes and errors are made of."""

from collections.abc import Iterable, Sequence

import numpy as np

MOST_NOTES = 12


def quoted(text: str) -> str:
    """A name or a cell, cut to fit in a sentence."""
    return f"“{text if len(text) <= 40 else text[:39] + '…'}”"


def listed(items: Sequence[str], total: int | None = None, most: int = 5) -> str:
    """'a, b and c', or the first few and how many more there are of `total`."""
    shown = list(items[:most])
    if more := (total or len(items)) - len(shown):
        shown.append(f"{more:,} more")
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def names(items: Iterable[str]) -> str:
    return listed([quoted(item) for item in items])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rows(positions: np.ndarray | Sequence[int]) -> str:
    """'rows 3 and 8' for positions 2 and 7: people count rows from 1."""
    first = [str(position + 1) for position in positions[:3]]
    return f"{'row' if len(positions) == 1 else 'rows'} {listed(first, len(positions))}"


def first_few(notes: Sequence[str]) -> list[str]:
    """Notes of one kind, one for each column, cut short so that a wide table stays readable."""
    if len(notes) <= MOST_NOTES:
        return list(notes)
    more = counted(len(notes) - MOST_NOTES, "more column")
    return [*notes[:MOST_NOTES], f"The like goes for {more}."]

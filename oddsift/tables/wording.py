"""Pieces of the sentences that notes and errors are made of."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

_MOST_COLUMNS = 12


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


def places(found: Mapping[str, np.ndarray]) -> str:
    """'“a” (rows 3 and 8) and “b” (120 rows)', for row positions by column."""

    def where(positions: np.ndarray) -> str:
        short = len(found) == 1 or len(positions) <= 3
        return rows(positions) if short else counted(len(positions), "row")

    return listed([f"{quoted(name)} ({where(at)})" for name, at in found.items()], most=8)


def gathered(doubts: Mapping[str, str | None]) -> list[str]:
    """Sentences by column, with those that differ only in their opening name made one."""
    subjects: dict[str, list[str]] = {}
    for name, doubt in doubts.items():
        if doubt:
            subjects.setdefault(doubt.removeprefix(quoted(name)), []).append(name)
    return [
        str(doubts[alike[0]])
        if len(alike) == 1
        else f"Each of {listed([*map(quoted, alike)], most=_MOST_COLUMNS)}{said}"
        for said, alike in subjects.items()
    ]

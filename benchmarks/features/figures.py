"""The measurements as Markdown: a line for each feature, and a column for each shape."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import log10
from typing import Any

from ..common import print_table, short
from ..costs import Cost
from .cases import Case

MOST_GROWTH = 12
_SHORTEST = 0.05
"""Seconds. A time below this is mostly noise, and no growth is worked out towards it."""

Line = dict[str, dict[int, Any]]
"""One feature's figures, by shape and then by rows."""


def _growths(line: Line, measure: str) -> Iterator[tuple[float, str]]:
    """The factor for ten times the rows, between each size and the next."""
    for shape, costs in line.items():
        for (few, before), (many, after) in pairwise(sorted(costs.items())):
            if after.seconds >= _SHORTEST:
                factor = getattr(after, measure) / getattr(before, measure)
                yield factor ** (1 / log10(many / few)), f"{shape}, {few:,} to {many:,} rows"


class Figures:
    def __init__(self, sizes: dict[str, Sequence[int]]) -> None:
        self._shapes, self._sizes = list(sizes), sizes
        self._interfaces: dict[str, dict[str, Line]] = defaultdict(dict)
        self._ratios: dict[str, Line] = {}

    def add(self, interface: str, case: Case, costs: dict[str, Cost]) -> None:
        for feature, cost in costs.items():
            line = self._interfaces[interface].setdefault(feature, {})
            line.setdefault(case.shape, {})[case.rows] = cost

    def add_peers(self, case: Case, times: dict[tuple[str, str], float]) -> None:
        lines = self._lines()
        for (feature, peer), seconds in times.items():
            if ours := lines.get(feature, {}).get(case.shape, {}).get(case.rows):
                line = self._ratios.setdefault(f"{feature} against {peer}", {})
                line.setdefault(case.shape, {})[case.rows] = seconds / ours.seconds

    def _lines(self) -> dict[str, Line]:
        return {name: line for each in self._interfaces.values() for name, line in each.items()}

    def _print(self, title: str, lines: dict[str, Line], cell: Callable[..., str]) -> None:
        rows = (
            [name, *(cell(line[shape]) if shape in line else "–" for shape in self._shapes)]
            for name, line in lines.items()
        )
        print_table([title, *map(str.capitalize, self._shapes)], rows)
        print()

    def print(self) -> None:
        def costs(by_rows: dict[int, Cost]) -> str:
            times = " / ".join(short(cost.seconds) for cost in by_rows.values())
            return f"{times} ({by_rows[max(by_rows)].gigabytes:.1f})"

        groups: dict[str, list[str]] = defaultdict(list)
        for shape, sizes in self._sizes.items():
            groups[" / ".join(f"{rows:,}" for rows in sizes)].append(shape)
        legend = "; ".join(f"{rows} ({', '.join(shapes)})" for rows, shapes in groups.items())
        print(
            f"Cells go by rows: {legend}. In brackets is the process's "
            "peak memory in GB at the last size. Sizes that a cell lacks are left out to keep the "
            "run short; `--unlimited` adds them.\n"
        )
        for interface, lines in self._interfaces.items():
            self._print(f"{interface}, seconds", lines, costs)
        if self._ratios:
            title = "The peer's time over ours"
            self._print(title, self._ratios, lambda each: " / ".join(map(short, each.values())))
        for measure, word in (("seconds", "time"), ("gigabytes", "memory")):
            found = [
                (factor, f"{factor:.1f}× ({name}; {where})")
                for name, line in self._lines().items()
                for factor, where in _growths(line, measure)
            ]
            found.sort(reverse=True)
            if worst := [text for factor, text in found if factor > MOST_GROWTH]:
                print(f"Ten times the rows, over {MOST_GROWTH}× the {word}: {', '.join(worst)}.")
            elif found:
                print(f"Ten times the rows, the worst growth of {word}: {found[0][1]}.")

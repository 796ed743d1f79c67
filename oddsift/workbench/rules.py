"""Confirmed anomalies as a few short rules in the original columns.

The rules are chosen as in Das et al. (2024): the cheapest set that covers the anomalies, where a
rule costs V(1 + normal rows inside) + 2^(conditions - 1). We depart in two ways. Candidates are
grown on the original columns, as a forest's leaves are up to eight cuts deep and lie in scaled
features. And V is the share of ordinary rows inside, which categories have too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..learners.descriptions import cheapest_cover
from ..review import Review
from ..review.reasons.tails import Sorted
from ..tables import Column, Role, Table
from .conditions import Blank, Bound, Category, Condition

MOST_CONDITIONS = 3
LEAST_PRECISION = 0.4
_EXAMPLES = 1000
_BACKGROUND = 3000
_SEEDS = 40
_CUTS = 12
_MOST_COLUMNS, _MOST_TESTS = 80, 2000
_ANSWER_WEIGHT = 3
"""A row called normal counts for this many that are only presumed to be."""


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    rows: int
    """How many rows of the table it selects."""
    anomalies: int
    normals: int
    coverage: float
    """Its share of all confirmed anomalies."""

    @property
    def precision(self) -> float:
        """The share of anomalies among the answered rows that it selects."""
        return self.anomalies / (self.anomalies + self.normals)

    def holds(self, table: Table) -> np.ndarray:
        return _all_hold(self.conditions, table)

    def words(self) -> str:
        return " and ".join(condition.words() for condition in self.conditions)

    def sql(self) -> str:
        return "SELECT * FROM data WHERE " + " AND ".join(each.sql() for each in self.conditions)

    def pandas(self) -> str:
        return f"df[{' & '.join(condition.pandas() for condition in self.conditions)}]"


def _all_hold(conditions: tuple[Condition, ...], table: Table) -> np.ndarray:
    return np.logical_and.reduce([condition.holds(table) for condition in conditions])


def _roundest(value: float, room: float) -> float:
    """The number with the fewest digits from `value` to `value + room`."""
    middle = value + room / 2
    for digits in range(17):
        if abs((rounded := float(f"{middle:.{digits}e}")) - middle) <= abs(room) / 2:
            return rounded if (rounded - value) * room >= 0 else value
    return value


def _tests(column: Column, targets: int) -> Iterator[Condition]:
    """Conditions that some of the column's first `targets` rows meet."""
    if column.role is Role.CATEGORY:
        counts = np.bincount(column.codes[:targets] + 1)[1:]
        for code in np.argsort(-counts)[: min(_CUTS, np.count_nonzero(counts))].tolist():
            yield Category(column.name, column.categories[code])
    elif column.role is Role.NUMBER:
        if np.isnan(column.parsed[:targets]).any():
            yield Blank(column.name)
        own, known = (v[~np.isnan(v)] for v in (column.numbers[:targets], column.numbers))
        cuts = np.quantile(own, np.linspace(0, 1, _CUTS), method="nearest") if len(own) else []
        middle = np.median(known) if len(known) else 0
        for cut in np.unique(cuts).tolist():
            room = float(abs(cut - middle) / 8)
            yield Bound(column.name, _roundest(cut, -room), is_lower=True)
            yield Bound(column.name, _roundest(cut, room), is_lower=False)


def _gains(kept: np.ndarray, wrong: np.ndarray, odd: float, usual: float) -> np.ndarray:
    """Quinlan's information gain of tests that keep these weights of odd and of usual rows."""
    return kept * np.log((kept / (kept + wrong + 1e-9)).clip(1e-9) * (odd + usual) / odd)


def _gains_of(met: np.ndarray, odd: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The gain of adding each test, given the weights of the rows still in."""
    return _gains(met @ odd, met @ usual, odd.sum(), usual.sum())


def _promising(table: Table, anomalies: np.ndarray, others: np.ndarray) -> Table:
    """`table` with its categories, and the number columns in which a single test gains most."""
    names = table.schema.number_names
    if len(names) <= _MOST_COLUMNS:
        return table
    values = table.numbers[anomalies]
    odd, usual, cuts = Sorted(values), Sorted(table.numbers[others]), values[:_SEEDS]
    kept, wrong = (
        np.vstack([rows.below(cuts, "right"), rows.sizes - rows.below(cuts), count - rows.sizes])
        for rows, count in ((odd, len(anomalies)), (usual, len(others)))
    )
    gains = _gains(kept, wrong, len(anomalies), len(others)).max(axis=0)
    left_out = {names[at] for at in np.argsort(-gains, kind="stable")[_MOST_COLUMNS:]}
    return table.select(set(table.schema.feature_names) - left_out)


def _grow(met: np.ndarray, odd: np.ndarray, usual: np.ndarray, seed: int) -> list[int]:
    """Tests that the row `seed` passes, each the best to add to those before it."""
    chosen: list[int] = []
    # Excluding the last few presumed normal rows would only fit noise.
    while len(chosen) < MOST_CONDITIONS and usual.sum() > odd.sum() / 8:
        gains = _gains_of(met, odd, usual) * met[:, seed]
        if gains.max() <= 0:
            break
        chosen = [*chosen, int(gains.argmax())]
        odd, usual = odd * met[chosen[-1]], usual * met[chosen[-1]]
    return chosen


def find_rules(review: Review) -> list[Rule]:
    """Rules for the anomalies among the rows held, the widest first."""
    table, (answered, signs) = review.held.table, review.answered
    anomalies, normals = answered[signs > 0], answered[signs < 0]
    presumed = ~review.flagged()
    # The rows that now rank beside the confirmed ones are probably anomalies too.
    presumed[review.ranking.top(min(3 * len(anomalies), len(table) // 2))] = False
    presumed[answered] = False
    return rules_for(table, anomalies, normals, np.flatnonzero(presumed))


def rules_for(
    table: Table, anomalies: np.ndarray, normals: np.ndarray, presumed: np.ndarray
) -> list[Rule]:
    """Rules that select the rows `anomalies`, few `normals` and few `presumed` to be normal.

    Those under `LEAST_PRECISION` are dropped, except the best. The widest comes first.
    """
    if len(anomalies) == 0:
        return []
    rng = np.random.default_rng(0)
    parts = [
        rng.choice(rows, min(len(rows), most), replace=False)
        for rows, most in [
            (anomalies, _EXAMPLES),
            (normals, _EXAMPLES),
            (presumed, _BACKGROUND),
        ]
    ]
    table = _promising(table, parts[0], np.concatenate(parts[1:]))
    sample, kinds = table.take(np.concatenate(parts)), np.repeat([0, 1, 2], list(map(len, parts)))
    tests = list(dict.fromkeys(t for c in sample.columns for t in _tests(c, len(parts[0]))))
    odd, usual = np.array([[1, 0, 0], [0, _ANSWER_WEIGHT, 1]], np.float32)[:, kinds]
    passed = np.array([test.holds(sample) for test in tests]).reshape(len(tests), len(sample))
    useful = np.argsort(-_gains_of(passed, odd, usual), kind="stable")[:_MOST_TESTS]
    met = passed[useful].astype(np.float32)

    candidates: list[np.ndarray] = []
    left = odd > 0
    while left.any() and len(candidates) < _SEEDS and len(met):
        seed = int(left.argmax())
        if chosen := _grow(met, odd, usual, seed):
            candidates.append(useful[chosen])
            left &= ~met[chosen].all(axis=0)
        left[seed] = False
    if not candidates:
        return []
    inside = np.array([passed[chosen].all(axis=0) for chosen in candidates]).T
    volumes = inside[kinds == 2].sum(axis=0) + 1
    costs = volumes / volumes.sum() * (1 + inside[kinds == 1].sum(axis=0))
    costs += [2.0 ** (len(chosen) - 1) for chosen in candidates]
    cover = cheapest_cover(inside[(kinds == 0) & inside.any(axis=1)], costs)
    rules = [
        _measured([tests[t] for t in candidates[at]], table, anomalies, normals) for at in cover
    ]
    least = min(LEAST_PRECISION, max(rule.precision for rule in rules))
    return sorted((r for r in rules if r.precision >= least), key=lambda rule: -rule.anomalies)


def _measured(
    tests: list[Condition], table: Table, anomalies: np.ndarray, normals: np.ndarray
) -> Rule:
    # A later bound on the same side of a column is the tighter one.
    last = {(test.column, getattr(test, "is_lower", None)): test for test in tests}
    order = list(dict.fromkeys(test.column for test in tests))
    kept = sorted(last.values(), key=lambda test: order.index(test.column))
    conditions = tuple(
        test.spelt_as_in(table) if isinstance(test, Category) else test for test in kept
    )
    inside = _all_hold(conditions, table)
    found = int(inside[anomalies].sum())
    return Rule(
        conditions, int(inside.sum()), found, int(inside[normals].sum()), found / len(anomalies)
    )

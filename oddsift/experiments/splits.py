"""Which rows an experiment trains and tests on, which start with a label, and their scale."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..tables import Preparation, Table
from .design import Experiment


def known_labels(table: Table) -> np.ndarray:
    if table.truth is None:
        raise InputError("An experiment needs a known-label column. Name it with the label option.")
    if table.truth.all() or not table.truth.any():
        raise InputError("The known label must mark some rows as anomalies and some as normal.")
    return table.truth


def _stratified(truth: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sorted positions of `count` rows, with anomalies in about their true share."""
    count = min(count, len(truth))
    anomalies = round(count * truth.mean())
    parts = ((truth, anomalies), (~truth, count - anomalies))
    return np.sort(np.concatenate([rng.choice(np.flatnonzero(of), n, False) for of, n in parts]))


def divide(design: Experiment, table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sorted positions of the training rows, the test rows and the rows labelled at the start."""
    truth, rng = known_labels(table), np.random.default_rng([design.seed, 1])
    train = test = np.arange(len(table))
    if design.split == "Sh":
        train = _stratified(truth, round(0.8 * len(truth)), rng)
        test = np.delete(test, train)
        if len(np.unique(truth[test])) < 2:
            raise InputError("The split Sh needs at least 3 anomalies and 3 normal rows to share.")
    normal, size = train[~truth[train]], design.initial_size
    if design.initial == "Pu":
        initial = train[:0]
    elif design.initial == "Pa":
        width = len(Preparation.fit(table.take(train)).sources)
        initial = normal[: width + (size or 0)]
    elif design.initial == "Pnin":
        initial = np.sort(rng.permutation(normal)[: 20 if size is None else size])
    else:
        usual = 20 if design.initial == "Pn" else round(0.1 * len(train))
        initial = train[_stratified(truth[train], usual if size is None else size, rng)]
    if design.split in ("Si", "Sl") and np.count_nonzero(~truth[initial]) < 2:
        raise InputError(
            f"The split {design.split} needs at least 2 normal rows in the initial pool. "
            "Raise the initial size."
        )
    return train, test, initial


def prepared(scaling: str, table: Table) -> Preparation:
    """A review's own preparation, or the same with numbers scaled to [0, 1] or left alone."""
    preparation = Preparation.fit(table)
    if scaling == "standard":
        return preparation
    scale, numbers = preparation.scale, table.numbers
    if np.isinf(numbers).any() or np.isnan(numbers).any() or (np.abs(numbers) > 1e30).any():
        raise InputError(
            f"The scaling {scaling!r} cannot take blanks or numbers beyond ±1e30. Use 'standard'."
        )
    center, spread = numbers.min(axis=0), np.ptp(numbers, axis=0)
    if scaling == "none":
        center, spread = np.zeros_like(center), np.ones_like(spread)
    far, no_code = np.full_like(center, 1e31), np.full_like(center, np.nan)
    scale = replace(
        scale, center=center, spread=np.where(spread > 0, spread, 1), low=-far, high=far
    )
    return replace(preparation, scale=replace(scale, low_code=no_code, high_code=no_code))

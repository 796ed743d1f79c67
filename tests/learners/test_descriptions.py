from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift.detectors import HalfSpaceTrees, IsolationForest
from oddsift.learners.descriptions import Box, candidates, describe, inside_each

X = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32)


def volume(box):
    low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
    for feature, lower, upper in box.bounds:
        low[feature], high[feature] = max(lower, low[feature]), min(upper, high[feature])
    return np.prod(high - low)


def least_cost(inside, costs):
    choices = np.array(list(product([0, 1], repeat=len(costs))))
    return (choices @ costs)[(choices @ inside.T).all(axis=1)].min()


@pytest.mark.parametrize("make", [IsolationForest, HalfSpaceTrees])
def test_a_box_holds_exactly_the_rows_of_its_leaf(make):
    forest = make(n_estimators=4, random_state=0).fit(X)
    leaves = forest.leaves(X) if make is IsolationForest else forest.cells(X)
    for tree in range(4):
        for slot in np.unique(leaves[:, tree]).tolist():
            inside = Box.of_leaf(forest, tree, slot).contains(X)
            np.testing.assert_array_equal(inside, leaves[:, tree] == slot)


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 3))
def test_covers_cost_what_brute_force_finds(seed, count):
    forest = IsolationForest(n_estimators=12, random_state=seed).fit(X)
    targets = X[np.argsort(X[:, seed % 3])[:count]]
    boxes = candidates(forest, targets)
    inside, volumes = inside_each(boxes, targets), np.array([volume(box) for box in boxes])
    chosen = describe(forest, X, targets)
    assert inside_each(chosen, targets).any(axis=1).all()
    assert sum(map(volume, chosen)) == pytest.approx(least_cost(inside, volumes))


def test_weights_decide_which_leaves_are_candidates():
    forest, weights = IsolationForest(random_state=0).fit(X), np.ones((100, 256))
    weights[40:45] = -1
    slots = forest.leaves(X[:1])[0].tolist()
    expected = {Box.of_leaf(forest, tree, slots[tree]) for tree in range(40, 45)}
    assert set(candidates(forest, X[:1], weights)) == expected


def test_no_targets_or_no_variation_is_no_error():
    flat = np.ones((20, 2))
    forest = IsolationForest(random_state=0).fit(flat)
    assert describe(forest, flat, flat[:0]) == []
    assert describe(forest, flat, flat[:3]) == [Box(())]

import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors

from oddsift import InputError
from oddsift.detectors import LocalOutlierFactor
from oddsift.tables import Preparation, as_table

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(1000, 3))


def features(data):
    table = as_table(data)
    return Preparation.fit(table).transform(table)


def notes(data):
    return " ".join(Preparation.fit(as_table(data)).notes)


def farthest(X):
    """Rows by the distance to their tenth neighbour, farthest first."""
    return np.argsort(-NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[0][:, -1])


def test_ordinary_columns_are_only_shifted_and_scaled():
    raw = np.column_stack([NOISE[:, 0] * 50, np.exp(NOISE[:, 1]), NOISE[:, 2] > 1])
    expected = (raw - np.sort(raw, axis=0)[500]) / raw.std(axis=0)
    assert_allclose(features(raw), expected, atol=1e-5)


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1e-3), (0, 1e-60), (0, 1e60), (1.7e18, 1e9)])
def test_size_and_tiny_spread_survive_float32(offset, unit):
    assert_allclose(features(offset + unit * NOISE), features(NOISE), atol=1e-3)


@pytest.mark.parametrize("wild", [-9999, 1e12, 1e308, np.inf])
def test_a_wild_value_stands_out_without_flattening_its_column(wild):
    raw = NOISE.copy()
    raw[7, 0] = wild
    X = features(raw)
    assert 0.8 < np.delete(X[:, 0], 7).std() < 1.2
    assert farthest(X)[0] == 7
    assert "row 8" in notes(raw)


def test_a_common_code_for_no_reading_does_not_flatten_its_column():
    raw = NOISE.copy()
    raw[:200, 0] = -9999
    assert 0.9 < features(raw)[200:, 0].std() < 1.1
    assert "no reading" in notes(raw)


def test_a_mostly_zero_column_keeps_its_order_and_does_not_drown_the_others():
    cost = np.zeros(1000)
    cost[:5] = [10, 300, 5e3, 8e4, 7e6]
    X = features(np.column_stack([cost, NOISE]))
    assert (np.diff(X[[999, 0, 1, 2, 3, 4], 0]) > 0).all()
    assert X[4, 0] < 50


def test_empty_infinite_and_dashed_cells_are_named_and_scored(read):
    cells = [f"{value:.3f}" for value in NOISE[:50, 0]]
    cells[3], cells[10], cells[20] = "", "inf", "-"
    table = read("a,b\n" + "".join(f"{a},{b}\n" for a, b in zip(cells, NOISE[:, 1], strict=False)))
    preparation = Preparation.fit(table)
    said = " ".join(preparation.notes)
    assert "In “a” (row 11), an infinite value" in said
    assert "no number in “a” (rows 4 and 21). The median" in said
    assert set(farthest(preparation.transform(table))[:3]) == {3, 10, 20}


def test_a_rare_blank_is_odd_and_a_common_one_is_not():
    raw = NOISE.copy()
    raw[::2, 0] = raw[5, 1] = np.nan
    order = farthest(features(raw))
    assert order[0] == 5
    assert np.mean(order[:50] % 2 == 0) < 0.6


def test_repeats_are_reported_and_share_a_score():
    raw = np.array([*[5.0] * 30, *np.linspace(5.01, 6, 40), 50])
    scores = -LocalOutlierFactor(n_neighbors=20).fit(features(raw)).negative_outlier_factor_
    assert scores.argmax() == 70
    assert len(set(scores[:30])) == 1
    assert "29 of 71" in notes(raw)


def test_constant_columns_are_named_and_a_later_change_stands_out():
    assert "Always the same, so of no help in ranking: “x2”" in notes(NOISE * [1, 0, 1] + 7)
    table = as_table(np.full((100, 3), 4.0))
    preparation = Preparation.fit(table)
    assert "Nothing varies" in preparation.notes[0]
    same, other = preparation.transform(as_table(np.array([[4, 4, 4], [4, 90, 4]]), like=table))
    assert not same.any()
    assert other[1] > 10


def test_rare_and_unseen_categories_are_odd(oddest):
    kind = RANDOM.choice(["a", "b", "c"], 1000).astype(object)
    kind[17] = "z"
    table = as_table(pd.DataFrame({"kind": kind, "size": NOISE[:, 0]}))
    preparation = Preparation.fit(table)
    X = preparation.transform(table)
    assert farthest(X)[0] == 17
    assert 17 in oddest(table, max_samples=1000)[:10]
    assert preparation.transform(as_table({"kind": "new", "size": 0}, like=table))[0, 1] > X[17, 1]


def test_what_holds_for_several_columns_is_said_once():
    X = NOISE[:200, :2].copy()
    X[3], X[10:20], X[30], X[40] = -9999, np.nan, np.inf, 2000
    table = as_table({"a": X[:, 0], "b": X[:, 1], "a_cor": X[:, 0], "b_cor": X[:, 1], "c": X[:, 0]})
    said = Preparation.fit(table).notes
    for words in "a code for", "no number", "infinite", "far beyond":
        (note,) = [note for note in said if words in note]
        assert all(f"“{name}” (" in note for name in "abc")
    (note,) = table.notes
    assert note.startswith("Each of “a_cor” and “b_cor” looks like a correction")
    (note,) = table.with_roles({"a_cor": "number"}).notes
    assert note.startswith("“b_cor” looks like a correction")


def test_categories_that_look_alike():
    assert as_table({"c": ["a b", "a\u00a0b ", "ａ b"]}).column("c").categories == ("a b",)
    assert "“Small” beside “SMALL.” in “c”" in notes({"c": ["Small", "Big", "SMALL."]})
    assert "different" not in notes({"c": ["x1.5", "x15", "+", "-"]})


def test_thousands_of_categories_make_one_feature():
    shops = [f"shop{at}" for at in RANDOM.integers(3000, size=20_000)]
    assert features({"shop": shops}).shape == (20_000, 1)


def test_a_table_with_nothing_to_rank_by():
    with pytest.raises(InputError, match=r"No column holds numbers.*“id” \(id\)"):
        features({"id": ["a", "b", "c"]})


def test_outgrown_tells_a_new_regime_from_more_of_the_same():
    table = as_table(NOISE[:500])
    preparation = Preparation.fit(table)
    assert not preparation.outgrown(as_table(NOISE[500:], like=table))
    for changed in (NOISE + 100, NOISE * 100, NOISE / 1000, NOISE * [1, np.nan, 1]):
        assert preparation.outgrown(as_table(changed, like=table))


def test_fitted_state_is_plain_data():
    def rebuilt(value):
        if dataclasses.is_dataclass(value):
            return type(value)(
                *(rebuilt(getattr(value, f.name)) for f in dataclasses.fields(value))
            )
        if type(value) in (tuple, frozenset):
            return type(value)(map(rebuilt, value))
        assert value is None or isinstance(value, str | int | float) or value.dtype.kind in "biuf"
        return value

    table = as_table({"a": [1, None, 3, 9], "b": list("xyxx"), "label": [0, 0, 1, 0]})
    preparation = Preparation.fit(table)
    assert rebuilt(table.schema).fields == table.schema.fields
    assert_array_equal(rebuilt(preparation).transform(table), preparation.transform(table))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(*[st.lists(st.floats() | st.sampled_from([0, 1, -9999]), min_size=2, max_size=40)] * 2)
def test_any_floats_give_finite_features_that_do_not_depend_on_the_chunk(fitted, later):
    table = as_table(np.array(fitted, float))
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        preparation = Preparation.fit(table)
        rows = as_table(np.array(fitted + later, float), like=table)
        X = preparation.transform(rows)
    assert np.isfinite(X).all()
    assert_array_equal(X[-1:], preparation.transform(rows.take([-1])))

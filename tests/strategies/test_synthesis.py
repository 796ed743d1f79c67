import io
import re

import numpy as np
import pandas as pd
import pytest

from oddsift import InputError, Review, read_table
from oddsift.catalog import CATALOG
from oddsift.strategies import synthesis

NAMES = [name for name, entry in CATALOG["strategy"].items() if entry.family == "synthesis"]
DATA = np.random.default_rng(1).normal(size=(200, 2))


@pytest.mark.parametrize("name", NAMES)
def test_queries_stay_in_the_box(answered, name):
    low, high = DATA.min(axis=0), DATA.max(axis=0)
    pad = 0.1 * (high - low) + 1e-4
    for query in answered(DATA, name).ask(3):
        assert query.row is None
        assert -(2**52) < query.key < -(2**32)
        assert (low - pad <= query.values.to_numpy()).all()
        assert (query.values.to_numpy() <= high + pad).all()


def test_the_box_is_padded_on_both_sides_and_leaves_out_anomalies(answered):
    review = answered(np.vstack([DATA, [9, 9]]), "synth-random", anomalies=[200])
    values = np.array([query.values for query in review.ask(60)])
    assert (values.min(axis=0) < DATA.min(axis=0)).all()
    assert (values.max(axis=0) > DATA.max(axis=0)).all()
    assert values.max() < 4


@pytest.mark.parametrize("optimiser", ["swarm", "differential-evolution"])
def test_the_boundary_is_reached(answered, optimiser):
    (query,) = answered(DATA, synthesis.BoundarySynthesis(optimiser=optimiser)).ask()
    assert abs(query.score) < 1e-4


def test_margins_lie_outside_and_vanish_with_epsilon(answered):
    def ask(strategy):
        return answered(DATA, strategy).ask()[0]

    assert ask(synthesis.NaiveMarginSynthesis(margin=0)).key == ask("synth-boundary").key
    strategy = synthesis.NaiveMarginSynthesis(margin=0.5)
    epsilon = strategy.epsilon(answered(DATA, strategy).pool())
    assert ask(strategy).score == pytest.approx(epsilon, abs=1e-4)
    assert min(epsilon, ask("synth-margin").score, ask("synth-random-outlier").score) > 1e-3


def test_the_penalty_falls_on_the_anomalies_side(answered):
    pool = answered(np.vstack([DATA, [5, 5]]), "top", anomalies=[200]).pool()
    with_it, without = (
        synthesis.NaiveMarginSynthesis(penalty=on).objective(pool)(pool.X) for on in (True, False)
    )
    assert np.flatnonzero(with_it < without).tolist() == [200]


def test_a_made_up_row_looks_like_the_table(answered, payments, tmp_path):
    frame = payments.assign(items=np.arange(600) * 7 % 41, gift=np.arange(600) % 3 == 0)
    frame.loc[7, "amount"], frame.loc[9, "distance"] = np.nan, -9999
    frame.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    for query in answered(read_table(tmp_path / "t.csv"), "synth-random").ask(30):
        cells = query.cells
        assert cells["id"] == cells["label"] == ""
        assert cells["channel"] in ("shop", "web")
        assert cells["gift"] in ("True", "False")
        assert re.fullmatch(r"\d+", cells["items"])
        assert re.fullmatch(r"\d+,\d\d", cells["amount"])
        assert 0 <= query.values["distance"] < 200


@pytest.mark.parametrize("model", [("svdd-neg", "refit"), ("iforest", "aad")], ids=str)
def test_a_made_up_row_teaches_but_is_never_data(answered, payments, model):
    review, out = answered(payments, "synth-random-outlier", model=model), io.BytesIO()
    before, (query,) = review.scores(), review.ask()
    review.tell({query: "normal", 3: "anomaly"})
    after = review.scores()
    assert len(after) == 600
    assert (after != answered(payments, "top", anomalies=[3], model=model).scores()).any()
    review.export(out)
    assert pd.read_csv(io.BytesIO(out.getvalue()))["oddsift_label"].count() == 1

    reopened = Review(*model)
    reopened.remember(query.key, query.cells)
    reopened.ingest(payments)
    reopened.tell({query.key: "normal", 3: "anomaly"})
    np.testing.assert_array_equal(reopened.scores(), after)
    assert review.undo() == [query.key, 3]
    np.testing.assert_array_equal(review.scores(), before)


def test_an_unknown_made_up_row_is_refused(answered):
    review = answered(DATA, "synth-random")
    with pytest.raises(InputError, match="cannot be labelled"):
        review.tell({-(2**40): "normal"})
    with pytest.raises(InputError, match="not the key"):
        review.remember(5, {})

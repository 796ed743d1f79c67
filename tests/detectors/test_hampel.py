import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift.detectors import HampelFilter


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def plain_z(window, row):
    median = np.median(window, axis=0)
    gaps = np.abs(window - median)
    spreads = 1.4826 * np.median(gaps, axis=0)
    spreads = np.where(spreads > 0, spreads, 1.2533 * gaps.mean(axis=0))
    pairs = zip(np.abs(row - median), spreads, strict=True)
    return max(gap / spread if spread else 240 * (gap > 0) for gap, spread in pairs)


@settings(max_examples=25)
@given(window=st.integers(3, 40), grain=st.sampled_from([0.3, 1, 3, 1e6]), drift=st.booleans())
def test_scores_equal_the_formula(window, grain, drift):
    X = (grain * (noise(120, 2) + drift * np.arange(120)[:, None] / 9)).round()
    expected = [plain_z(X[max(0, at - window) : max(at, window)], X[at]) for at in range(120)]
    assert HampelFilter(window, cusum=False).fit(X).training_scores_ == pytest.approx(expected)


def test_a_stream_scores_as_the_whole_table_does():
    X = noise(9000, 2)
    X[8500:, 1] += 1.5
    whole = HampelFilter().fit(X).training_scores_
    model, arrivals = HampelFilter(), []
    for chunk in np.split(X[:8400], [1, 7, 290, 350]):
        model.partial_fit(chunk)
    for row in X[8400:, None]:
        arrivals.append(model.oddness(row)[0])
        model.partial_fit(row)
    assert arrivals == pytest.approx(whole[8400:])
    assert model.training_scores_ == pytest.approx(whole[-300:])


def test_spikes_on_a_wave_are_found_and_do_not_hide_each_other():
    X = 0.1 * noise(3000, 1) + 5 * np.sin(np.arange(3000) / 900)[:, None]
    X[[1400, 1401, 1403], 0] -= [4, 2, 2]
    scores = HampelFilter(50).fit(X).training_scores_
    assert sorted(scores.argsort()[-3:]) == [1400, 1401, 1403]
    assert HampelFilter(50).fit(9 - 1e4 * X).training_scores_ == pytest.approx(scores)


def test_cusum_finds_a_shift_that_no_single_value_shows():
    X = np.random.default_rng(0).uniform(size=(1000, 1))
    X[600:] += 0.4
    assert HampelFilter(cusum=False).fit(X).training_scores_.max() < 3.5
    assert 600 < np.argmax(HampelFilter().fit(X).training_scores_ > 3.5) < 625


def test_skew_does_not_set_cusum_off():
    X = np.exp(noise(20_000, 1))
    with_it, without = (HampelFilter(cusum=on).fit(X).training_scores_ for on in (True, False))
    assert np.mean(with_it != without) < 5e-4

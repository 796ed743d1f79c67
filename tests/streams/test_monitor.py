import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from oddsift import Review, read_table
from oddsift.catalog import CATALOG
from oddsift.detectors import WindowedPCAKMeans
from oddsift.review.monitor import Monitor
from oddsift.streams.events import Events
from oddsift.streams.generator import synthetic
from oddsift.streams.intake import Columns, united
from oddsift.streams.records import read_messages
from oddsift.streams.rolling import rolling_features
from oddsift.streams.source import Delivery


class Watched:
    def __init__(self, detector=None, window=2048, span=0, eager=False, **options):
        review = Review(detector, window=window, **options)
        self.monitor, self.events = Monitor(review, Columns(span=span), eager=eager), {}
        self.tally = self.monitor.tally

    def send(self, X, size=10**6):
        grid = pa.table(dict(zip("abcdefgh", np.transpose(X), strict=False)))
        starts = range(0, len(X), size)
        return pd.concat([self.take(Delivery([grid.slice(at, size)])) for at in starts])

    def take(self, delivery):
        outcome = self.monitor.take(delivery)
        self.events |= outcome.events
        if outcome.grids:
            united(outcome.grids).validate(full=True)
        found = pa.concat_tables(outcome.verdicts).to_pandas()
        return found.rename(columns=lambda name: name.removeprefix("oddsift_"))


def noise(rows, width=3):
    return np.random.default_rng(0).normal(size=(rows, width))


@pytest.mark.parametrize("detector", CATALOG["detector"])
def test_every_detector_warms_up_and_survives_a_start_without_spread(detector):
    stream = Watched(detector, window=120)
    first = stream.send([[3.0, 3.0]]).iloc[0]
    assert np.isnan(first.score) and pd.isna(first.flagged) and first.reason == "Warming up"
    rest = stream.send(np.vstack([np.full((4, 2), 3.0), noise(295, 2), [[40, -40]]]), 70)
    assert np.isfinite(rest.score[99:]).all()
    assert rest["rank"].iloc[-1] <= 12
    assert len(stream.monitor.review.held.X) == 120


def test_after_constant_rows_only_a_change_is_flagged():
    stream = Watched()
    stream.send(np.full((100, 3), 4.0))
    assert any("Nothing varies" in note for note in stream.tally.notes)
    assert stream.send([[4.0, 4, 4], [4, 90, 4]]).flagged.tolist() == [False, True]


@pytest.mark.parametrize("window", [300, 2048])
def test_a_burst_is_one_event_and_does_not_hide_what_follows(window):
    stream, X = Watched(window=window), noise(3000)
    X[1000:1600] = 30 + X[1000:1600] / 100
    stream.send(X, 50)
    (burst,) = (event for event in stream.events.values() if event.last in range(1000, 1640))
    assert burst.first <= 1000 and burst.alerts >= 600
    assert stream.tally.alerts < 660
    assert stream.send([[0.0, -25, 0]]).flagged.all()


def test_steady_drift_is_followed_and_not_taken_for_one_long_burst():
    X = noise(12_000)
    X[3000:] += np.arange(9000)[:, None] / 250
    at_once, in_bits = (Watched().send(X, size) for size in (12_000, 333))
    assert at_once.flagged[5000:].mean() < 0.4
    assert at_once.flagged[100:].tolist() == in_bits.flagged[100:].tolist()


def test_a_stream_without_a_header_finds_its_known_label_as_a_file_does(tmp_path):
    table = pd.DataFrame(noise(200)).assign(kind=["normal", "normal", "normal", "smurf"] * 50)
    table.to_csv(path := tmp_path / "t.csv", header=False, index=False)
    stream, whole = Watched(), read_table(path)
    stream.take(Delivery([whole.to_arrow()]))
    assert stream.monitor.found.label.name == whole.schema.label.name == "column 4"


def test_a_short_burst_does_not_raise_the_threshold():
    stream, X = Watched(), noise(2000)
    X[500:560] = 100 * X[500:560]
    stream.send(X)
    later = stream.send([[0.0, 15, 0]]).iloc[0]
    assert later.flagged and later["rank"] > 0.01 * len(X)


def test_verdicts_do_not_depend_on_how_rows_arrive_and_keep_to_the_budget():
    X = synthetic(6000, seed=0)
    at_once, in_bits = (Watched(window=1024, budget=0.02).send(X, size) for size in (6000, 137))
    np.testing.assert_allclose(at_once.score, in_bits.score, rtol=1e-4)
    assert at_once.reason.tolist() == in_bits.reason.tolist()
    assert 0.012 < at_once.flagged[1024:].mean() < 0.03


@pytest.mark.parametrize("detector", ["auto", "kmeans", "iforest"])
def test_drift_is_marked_and_becomes_the_new_normal(detector):
    stream, X = Watched(detector, window=1024), noise(9000)
    X[5000:, 0] += 5
    flagged = stream.send(X).flagged
    assert any(5000 < row < 6600 for row in stream.tally.drifts)
    assert detector == "iforest" or min(stream.tally.drifts) > 5000
    assert flagged[7500:].mean() < 0.03


def test_missing_new_and_foreign_fields_are_reported():
    stream = Watched()
    rows = [f'{{"a": {a}, "b": {b * 1e6}}}'.encode() for a, b in noise(500, 2)]
    rows[300], rows[400], rows[450] = b'{"a": 0}', b'{"a": 0, "b": 1, "c": 2}', b'{"ping": 1}'
    read_messages(rows[:200], first := Delivery())
    read_messages(rows[200:], second := Delivery())
    stream.take(first)
    assert np.isfinite(scores := stream.take(second).score).all()
    assert (len(scores), stream.tally.malformed) == (299, 1)
    notes = " ".join(stream.tally.notes)
    assert "without “a” and “b”" in notes and "with “c”" in notes


_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.just(10**400)
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=1), inner, max_size=2)
    ),
    max_leaves=3,
)
_RECORDS = st.dictionaries(st.sampled_from(["a", "b", " a", "", "time", "a (jump)"]), _VALUES)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 79), _RECORDS), max_size=12), st.sampled_from([0, 2]))
def test_no_message_stops_a_stream(odd_ones, span):
    stream = Watched(window=20, span=span)
    rows = [
        {"time": f"2026-01-{at % 28 + 1:02}", "a": at % 7 / 2, "b": "xy"[at % 2]}
        for at in range(80)
    ]
    for at, record in odd_ones:
        rows[at] = record
    for start in range(0, 80, 16):
        read_messages(
            [json.dumps(row).encode() for row in rows[start : start + 16]], sent := Delivery()
        )
        found = stream.take(sent)
    assert stream.tally.rows + stream.tally.malformed == 80
    assert np.isfinite(found.score).all()


@pytest.mark.parametrize("fault", ["jump", "shift", "stuck"])
def test_rolling_features_show_faults_that_stay_within_the_usual_range(fault):
    series = 10 * np.sin(np.arange(2500) / 150) + noise(2500, 1)[:, 0] / 3
    at = 2356  # The wave crosses zero here.
    if fault == "stuck":
        series[at : at + 20] = series[at]
    else:
        series[at : at + 1 if fault == "jump" else None] -= 5
    assert np.abs(series[at : at + 20]).max() < 8
    rolling = Watched(span=12).send(series[:, None], 333)[at : at + 20]
    assert rolling.reason.str.contains(f"a ({fault})", regex=False).any()


@given(st.integers(1, 5), st.integers(1, 59))
def test_rolling_features_match_pandas_wherever_the_rows_are_cut(span, cut):
    values = noise(60, 1).round()
    parts = (
        rolling_features(values[:cut], values[:0], span),
        rolling_features(values[cut:], values[:cut], span),
    )
    series = pd.Series(values[:, 0])
    shift = series.rolling(span).mean() - series.shift(span).rolling(4 * span).mean()
    stuck = series.groupby((series.diff() != 0).cumsum()).cumcount().clip(upper=5 * span)
    expected = np.column_stack([series.diff(), shift, stuck.where(stuck >= 3, 0)])
    np.testing.assert_allclose(np.vstack(parts)[5 * span :], expected[5 * span :], atol=1e-5)


@given(st.sets(st.integers(0, 300), min_size=1), st.sampled_from([0.001, 0.01, 0.2]))
def test_every_alert_is_in_one_event_and_neighbours_share_it(alerts, budget):
    rows = np.array(sorted(alerts))
    levels, grouper, found = np.zeros(320), Events(), {}
    levels[rows] = 2 + np.sin(rows)
    for start in range(0, 320, 40):
        found |= {e.first: e for e in grouper.add(start, levels[start : start + 40], budget, 0)}
    events = list(found.values())
    assert events == Events().add(0, levels, budget, 0)
    assert sum(event.alerts for event in events) == len(rows)
    for event in events:
        assert not {event.first - 1, event.last + 1} & alerts
        assert event.examples[0] == event.first and len(event.examples) <= 8
        assert event.level == levels[event.peak] == levels[event.first : event.last + 1].max()


@pytest.mark.parametrize(("between", "count"), [(0.9, 1), (0.1, 2)])
def test_a_value_that_hovers_at_the_threshold_is_one_event(between, count):
    assert len(Events().add(0, np.array([1.1, *[between] * 30, 1.1]), 0.01, 0)) == count


def test_the_published_method_flags_4_percent_of_each_cluster_in_the_pca_plane():
    X = synthetic(700, seed=2)
    detector = WindowedPCAKMeans(random_state=0).fit(X[:300])
    for start in range(300, 700, 20):
        detector.partial_fit(X[start : start + 20])
    plane = PCA(2).fit_transform(StandardScaler().fit_transform(X[-300:]))
    np.testing.assert_allclose(np.abs(detector._plane(X[-300:])), np.abs(plane), atol=1e-8)
    assert len(detector.cluster_centers_) == 3
    for label in range(3):
        scores = detector.training_scores_[detector.labels_ == label]
        assert abs(np.count_nonzero(scores > 1) - 0.04 * len(scores)) <= 1

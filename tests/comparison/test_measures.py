import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from oddsift.experiments.comparison import intervals
from oddsift.experiments.comparison.standing import mid_ranks
from oddsift.experiments.sweep import Sweep

# Few distinct scores, so that ties are the rule.
tied = st.lists(st.tuples(st.integers(-4, 4), st.booleans()), max_size=60).map(
    lambda rows: np.array([(0, False), (1, True), (0, True), *rows])
)


@given(tied)
def test_figures_and_curves_equal_scikit_learns(rows):
    scores, odd = rows[:, 0].astype(float), rows[:, 1].astype(bool)
    sweep = Sweep(scores, odd)
    assert sweep.roc_auc == pytest.approx(metrics.roc_auc_score(odd, scores))
    assert sweep.average_precision == pytest.approx(metrics.average_precision_score(odd, scores))
    curve = sweep.curve()
    rate, recall, _ = metrics.roc_curve(odd, scores, drop_intermediate=False)
    precision = metrics.precision_recall_curve(odd, scores)[0][-2::-1]
    theirs = np.column_stack([rate[1:], recall[1:], precision]).round(9).tolist()
    assert all(point in theirs for point in np.transpose([*curve.values()]).round(9).tolist())
    area = metrics.auc([0, *curve["false_alarm_rate"]], [0, *curve["recall"]])
    assert area == pytest.approx(metrics.auc(rate, recall))
    assert mid_ranks(scores) == pytest.approx(stats.rankdata(-scores))


@given(tied)
def test_the_jackknife_equals_leaving_each_fold_out(rows):
    scores, odd = rows[:, 0].astype(float), rows[:, 1].astype(bool)
    figures = Sweep(scores, odd).jackknife()
    fold = np.where(odd, odd.cumsum(), (~odd).cumsum()) % len(figures)
    for at in (0, len(figures) - 1):
        kept = fold != at
        assert figures[at] == pytest.approx(
            metrics.average_precision_score(odd[kept], scores[kept])
        )


def test_a_long_curve_is_thinned_to_points_on_it():
    rng = np.random.default_rng(0)
    odd = rng.random(20_000) < 0.02
    scores = rng.normal(size=20_000) + 2 * odd
    curve = Sweep(scores, odd).curve()
    rate, recall, _ = metrics.roc_curve(odd, scores, drop_intermediate=False)
    points = list(zip(curve["false_alarm_rate"], curve["recall"], strict=True))
    assert len(points) <= 300
    assert set(points) <= set(zip(rate, recall, strict=True))
    area = metrics.auc(curve["false_alarm_rate"], curve["recall"])
    assert area == pytest.approx(metrics.roc_auc_score(odd, scores), abs=0.002)


def test_file_order_does_not_break_a_tie_for_the_top():
    odd = np.arange(100) < 10
    assert Sweep(np.zeros(100), odd).hits(20) == Sweep(np.zeros(100), odd[::-1]).hits(20) == 2


@pytest.mark.parametrize(("hits", "tries"), [(0, 8), (5, 8), (8, 8), (30, 200)])
def test_the_interval_of_a_share_is_wilsons(hits, tries):
    expected = stats.binomtest(hits, tries).proportion_ci(method="wilson")
    assert intervals.share_interval(hits, tries) == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize("gap", [0.5, 2.5])
def test_the_interval_of_an_auc_covers_the_truth_with_few_answers(gap):
    rng, odd = np.random.default_rng(0), np.arange(16) < 4
    truth = stats.norm.cdf(gap / np.sqrt(2))
    aucs = [Sweep(rng.normal(size=16) + gap * odd, odd).roc_auc for _ in range(500)]
    low, high = np.array([intervals.auc_interval(auc, 4, 12) for auc in aucs]).T
    assert 0.93 <= np.mean((low <= truth) & (truth <= high)) < 0.995


def test_equally_good_detectors_are_seldom_told_apart():
    rng, odd = np.random.default_rng(0), np.arange(1000) < 40
    apart = 0
    for _ in range(300):
        a, b = (Sweep(rng.normal(size=1000) + 2 * odd, odd) for _ in range(2))
        margin = intervals.margin_of_difference(a.jackknife(), b.jackknife())
        apart += abs(a.average_precision - b.average_precision) > margin
    assert 3 <= apart <= 27

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from benchmarks.common import suite
from benchmarks.published import AUTHORS, answer
from oddsift import InputError, Review
from oddsift.learners.aad import AAD, at_quantile, hinge_loss

ENSEMBLES = {
    "leaves": ("iforest", "aad"),
    "nodes": ("iforest", AAD(forest_members="nodes")),
    "loda": ("loda", "aad"),
    "hstrees": ("hstrees", "aad"),
    "rsforest": ("rsforest", "aad"),
    "bagging": ("bagging", "aad"),
    "bags of knn": ("knn", "aad"),
}
each_ensemble = pytest.mark.parametrize("name", ENSEMBLES)


def opened(name, data, **options):
    review = Review(*ENSEMBLES[name], "top", **options)
    review.ingest(data)
    return review


def dense(review):
    """Every row's z."""
    members = review.model.student.members
    places, values = members.vectors(members.codes)
    z = np.zeros((len(places), members.size))
    np.add.at(z, (np.arange(len(z))[:, None], places), values)
    return z


@given(st.lists(st.sampled_from([-1.0, 1.0]), min_size=1, max_size=8), st.integers(0, 99))
def test_the_hinges_and_their_gradient_follow_the_formula(labels, seed):
    rng, y = np.random.default_rng(seed), np.array(labels)
    z, w, q = rng.normal(size=(len(y) + 1, 6)), rng.normal(size=6), 0.3

    def formula(w):
        scores = z @ w
        costs = sum(np.maximum(0, y * (bar - scores[:-1])) for bar in (q, scores[-1]))
        return sum(costs[y == sign].mean() for sign in set(labels))

    gradient, places = np.zeros(6), np.tile(np.arange(6, dtype=np.uint32), (len(z), 1))
    assert hinge_loss(w, places, z, y, 0, len(y), q, gradient) == pytest.approx(formula(w))
    np.testing.assert_allclose(gradient, approx_fprime(w, formula), atol=1e-5)


def test_the_quantile_row_has_a_share_tau_above_it():
    scores = np.random.default_rng(0).permutation(200).astype(float)
    q, (row,) = at_quantile(scores, 0.03)
    assert (scores > scores[row]).sum() == 6
    assert q == pytest.approx(np.quantile(scores, 0.97))


@each_ensemble
def test_scores_are_unit_weights_times_member_scores(name, payments):
    review = opened(name, payments)
    review.tell({0: "anomaly", 25: "normal"})
    lesson, z = review.pool().lesson, dense(review)
    assert np.linalg.norm(lesson.w) == pytest.approx(1)
    np.testing.assert_allclose(review.scores(), z @ lesson.w, atol=1e-12)
    lengths = lesson.members.lengths(lesson.members.codes)
    np.testing.assert_allclose(lengths, np.linalg.norm(z, axis=1))
    assert np.allclose(lengths, 1) == (name in ("leaves", "nodes"))


def test_forest_vectors_hold_one_leaf_or_one_path_per_tree(payments):
    review = opened("leaves", payments)
    forest, X = review.model.ground.detector, review.held.X
    depths = forest.leaf_depths_[np.arange(100), forest.leaves(X)].astype(float)
    z = dense(review)
    np.testing.assert_allclose(
        z[z != 0].reshape(depths.shape), -depths / np.linalg.norm(depths, axis=1, keepdims=True)
    )
    z = dense(opened("nodes", payments))
    np.testing.assert_array_equal((z < 0).sum(axis=1), depths.sum(axis=1))
    assert z.shape[1] == 2 * np.isfinite(forest.trees_.cuts).sum()


@pytest.mark.parametrize("name", list(ENSEMBLES)[2:])
def test_uniform_weights_give_the_detectors_own_ranking(name, payments):
    review = opened(name, payments)
    assert spearmanr(dense(review).sum(axis=1), review.scores())[0] > 0.999


@each_ensemble
@pytest.mark.parametrize(("label", "rank", "way"), [("normal", 0, -1), ("anomaly", 60, 1)])
def test_an_answer_of_one_class_moves_its_row_the_right_way(name, label, rank, way, payments):
    review = opened(name, payments)
    before = dense(review) @ review.model.student.members.uniform()
    row = int(np.argsort(-before)[rank])
    review.tell({row: label})
    assert way * (review.scores()[row] - before[row]) > 0


@each_ensemble
def test_answers_carry_over_to_rows_like_them(name, payments):
    review, others = opened(name, payments), np.r_[10:20, 30:40]
    before = roc_auc_score(others < 20, review.scores()[others])
    review.tell(dict.fromkeys(range(10), "anomaly") | dict.fromkeys(range(20, 30), "normal"))
    assert roc_auc_score(others < 20, review.scores()[others]) > before + 0.2


@pytest.mark.parametrize("detector", ["knn", "kmeans", "lof", "bagging"])
def test_bags_learn_from_a_single_column(detector):
    spread = np.linspace(0, 0.3, 10)
    values = np.r_[5 + spread, -6 - spread, np.random.default_rng(0).normal(size=300)]
    for odd, usual in [(range(10), range(10, 20)), (range(10, 20), range(10))]:
        review = Review(detector, "aad", "top")
        review.ingest(values)
        review.tell(dict.fromkeys(odd[::4], "anomaly") | dict.fromkeys(usual[::4], "normal"))
        assert roc_auc_score([1] * 10 + [0] * 10, review.scores()[[*odd, *usual]]) > 0.9


@each_ensemble
def test_undo_and_reopening_are_exact(name, payments):
    review, fresh = opened(name, payments), opened(name, payments)
    for step in {3: "anomaly"}, {22: "normal", 5: "unsure"}, {3: "unsure"}, {7: "anomaly"}:
        review.tell({40: "anomaly"})
        review.scores()
        review.undo()
        review.tell(step)
        review.scores()
        fresh.tell(step)
    np.testing.assert_array_equal(review.scores(), fresh.scores())


@each_ensemble
def test_rows_scored_against_a_clean_table_can_teach(name, payments):
    review = Review(*ENSEMBLES[name], "top")
    review.fit_on(payments[100:])
    before = review.ingest(payments[:100])
    assert roc_auc_score(np.arange(100) < 40, before) > 0.9
    review.tell(dict.fromkeys(range(10), "anomaly") | dict.fromkeys(range(20, 30), "normal"))
    ranks, first = review.ranking.ranks, np.argsort(np.argsort(-before))
    assert ranks[10:20].mean() - ranks[30:40].mean() < first[10:20].mean() - first[30:40].mean()


@pytest.mark.parametrize("name", list(ENSEMBLES)[:6])
@settings(max_examples=8)
@given(st.integers(2, 12), st.integers(1, 3), st.integers(1, 3))
def test_tiny_and_constant_tables_keep_finite_scores(name, rows, columns, kinds):
    review = opened(name, np.random.default_rng(rows).integers(kinds, size=(rows, columns)) / 2)
    review.tell({0: "anomaly", 1: "normal"})
    assert np.isfinite(review.scores()).all()


@pytest.mark.parametrize("bad", [{"tau": 0}, {"tau": "a"}, {"forest_members": "roots"}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        AAD(**bad)


@pytest.mark.parametrize("name", ["vowels", "letter", "cardio"])
def test_the_authors_count_lies_within_our_spread(name, shared_data):
    X, y = next((X, y) for found, X, y in suite(shared_data) if found == name)
    counts = [answer(opened("leaves", X, random_state=seed), y, 100) for seed in range(3)]
    assert abs(np.mean(counts) - AUTHORS[name][1]) <= max(4, 2 * np.std(counts, ddof=1))

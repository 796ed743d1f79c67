import json

import numpy as np
import pytest

from oddsift import InputError, Review
from oddsift.learners.members import Cells
from oddsift.workbench.diagnostics import angles, degrees_from_uniform, trust


def opened(data, detector="iforest", learner="aad"):
    review = Review(detector, learner, "top")
    review.ingest(data)
    return review


@pytest.mark.parametrize("scale", [1, 7.5])
def test_the_angle_is_zero_along_uniform_weights_at_any_scale(scale):
    entries, places = scale * np.array([[2.0, 1, -1], [2, 0, -1]]), np.array([[0] * 3, [1] * 3])
    members = Cells(
        lambda X: X, np.arange(3, dtype=np.uint8)[:, None].repeat(2, 1), entries, places
    )
    np.testing.assert_allclose(
        degrees_from_uniform(members, members.codes), [0, 45, 180], atol=1e-5
    )


def test_for_unit_vectors_a_smaller_angle_is_a_higher_first_score(payments):
    members = opened(payments).model.student.members
    theta = degrees_from_uniform(members, members.codes)
    assert (np.diff(members.weigh(members.codes, members.uniform())[theta.argsort()]) < 1e-12).all()
    assert 95 < theta.mean() < 100


@pytest.mark.parametrize("detector", ["iforest", "loda", "hstrees", "bagging", "kmeans", "auto"])
def test_angles_count_each_row_once_by_answer_and_by_truth(detector, payments):
    review = opened(payments, detector, "none")
    review.tell({0: "anomaly", 1: "anomaly", 30: "normal", 31: "unsure"})
    found = json.loads(json.dumps(angles(review), allow_nan=False))
    assert len(found["edges"]) == 51
    totals = {
        kind: {name: sum(one["counts"]) for name, one in found[kind].items()}
        for kind in ("answers", "truth")
    }
    assert totals["answers"] == {"anomaly": 2, "normal": 1, "unlabelled": 597}
    assert totals["truth"] == {"anomaly": 20, "normal": 580}


def test_a_forest_gives_anomalies_the_smaller_angle(payments):
    truth = angles(opened(payments))["truth"]
    assert truth["anomaly"]["mean"] < truth["normal"]["mean"]
    assert angles(opened(np.ones((9, 2))))["truth"] is None


def test_there_is_nothing_to_show_in_warm_up_or_without_glad(payments):
    review = Review("loda", "glad", window=300)
    review.ingest(payments[:10])
    assert angles(review) is trust(review, [0]) is trust(opened(payments), [0]) is None


def test_trust_names_members_and_regions_in_the_tables_columns(payments):
    review = opened(payments, "iforest", "glad")
    assert not any(member["rules"] for member in trust(review, [])["members"])
    review.tell(dict.fromkeys(range(10), "anomaly") | dict.fromkeys(range(20, 30), "normal"))
    found = json.loads(json.dumps(trust(review, [15, 35, 100]), allow_nan=False))
    pool = review.pool()
    relevances = pool.lesson.relevances(pool.codes())[[15, 35, 100]]
    assert found["most_trusted"] == relevances.argmax(axis=1).tolist()
    assert sum(member["share"] for member in found["members"]) == pytest.approx(1)
    said = [text for member in found["members"] for rule in member["rules"] for text in rule]
    assert said
    for text in said + [member["name"] for member in found["members"][1:]]:
        assert any(column in text for column in payments.columns)
    with pytest.raises(InputError, match="599"):
        trust(review, [600])

import io
import threading

import pandas as pd
import pytest

import oddsift
from oddsift import InputError
from oddsift.service.lanes import Lane

TWO = {"detectors": ["iforest", "lof"]}


def finished(review, **changes):
    review.ask("start_comparison", changes=changes or None)
    board = review.ask("comparison_board")
    while board["job"]["state"] == "running":
        board = review.ask("comparison_board", seen=board["job"]["version"])
    return board


def table(review, name="leaderboard"):
    content = review.ask("comparison_csv", name=name)
    return pd.read_csv(io.BytesIO(content))


@pytest.mark.parametrize("mode", ["outlier", "novelty"])
def test_the_page_gives_the_numbers_of_python(review, payments_csv, mode):
    review.configure(detector="lof", options={"detector": {"n_neighbors": 30}}, seed=2)
    board = finished(review, **TWO, mode=mode)
    settings = {"lof": {"n_neighbors": 30}}
    python = oddsift.compare(payments_csv, **TWO, mode=mode, settings=settings, random_state=2)
    assert board["verdict"] == python.verdict._asdict()
    for name in ("detector", "roc_auc", "average_precision_mean", "hits", "stability"):
        assert table(review)[name].tolist() == [row[name] for row in python.board]


def test_results_are_cached_and_follow_the_columns(review):
    finished(review, **TWO)
    before = table(review)
    finished(review, detectors=["kmeans"])
    finished(review, **TWO)
    # Times never repeat to the nanosecond, unless they come from the cache.
    pd.testing.assert_frame_equal(table(review), before, check_exact=True)
    review.ask("set_role", name="hour", role="ignore")
    review.settled()
    finished(review)
    assert table(review)["roc_auc"].max() < before["roc_auc"].min()


def test_a_cancelled_comparison_stays_so_until_it_is_resumed(review):
    slow = {"detectors": ["iforest"], "mode": "stream", "window": 30, "seeds": 8}
    review.ask("start_comparison", changes=slow)
    assert review.send({"rows": [0], "label": "anomaly"})["labels"] == 1
    review.ask("cancel_comparison")
    job = finished(review)["job"]
    assert (job["state"], job["done"] < 8) == ("cancelled", True)
    assert finished(review, seeds=8)["job"]["done"] == 8


def test_a_blind_row_gives_nothing_away(open_file, payments):
    review = open_file(payments.assign(oddsift_rank=7).to_csv(index=False).encode())
    finished(review, **TWO)
    shown = review.ask("comparison_view", name="blind")
    assert [name for name, *_ in shown["fields"]] == list(payments.columns[:-1])
    assert shown["fields"][0][1] == payments["id"][shown["row"]]
    review.send({"rows": [shown["row"]], "label": "unsure"})
    assert review.ask("comparison_view", name="blind")["waiting"] == shown["waiting"] - 1


def test_a_refused_choice_leaves_the_comparison_as_it_was(review):
    before = finished(review, **TWO)
    for changes in ({"detectors": []}, {"seeds": "many"}, {"colour": 1}):
        with pytest.raises(InputError):
            review.ask("start_comparison", changes=changes)
    assert finished(review) == before


def test_a_lane_shows_each_result_and_none_after_cancel():
    go, ended = threading.Event(), threading.Event()

    def steps(first):
        try:
            yield first + 1
            go.wait()
            yield first + 2
        finally:
            ended.set()

    lane = Lane("Counting", "key", 0, steps, threading.Condition())
    job, latest = lane.describe()
    while latest == 0:
        job, latest = lane.describe(job["version"])
    assert (job["state"], latest) == ("running", 1)
    lane.cancel()
    go.set()
    assert ended.wait(30)
    assert lane.describe()[1] == 1

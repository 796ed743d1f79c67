import io

import numpy as np
import pytest
import sqlalchemy as sa

from oddsift import Review, read_table
from oddsift.errors import InputError, NotFoundError
from oddsift.store.schema import chunks
from oddsift.streams.examples import EXAMPLES

ANSWERS = [{"rows": [3], "label": "anomaly"}, {"rows": [25, 26], "label": "normal"}]


def test_the_worker_and_python_give_the_same_export(review, payments_csv):
    review.send(*ANSWERS)
    plain, out = Review(), io.BytesIO()
    plain.ingest(read_table(payments_csv))
    for event in ANSWERS:
        plain.tell(dict.fromkeys(event["rows"], event["label"]))
    plain.export(out)
    assert review.exported() == out.getvalue()


def test_labels_settings_and_ranking_survive_a_kill_and_a_damaged_cache(review, installation):
    review.configure(detector="lof", budget=0.05)
    review.send(*ANSWERS, {"rows": [7], "label": "unsure"}, {"undo": True})
    before = review.exported()
    installation.kill_worker(review.id)
    assert review.exported() == before
    installation.kill_worker(review.id)
    for home in installation.worker_homes:
        for path in [*home.folder("cache").rglob("*.*"), *home.folder("copies").iterdir()]:
            # Replaced, not overwritten: a live worker may have the file mapped.
            path.unlink(missing_ok=True)
            path.write_bytes(b"damaged" * 999)
    assert review.exported() == before
    assert review.send()["labels"] == 3


def test_a_change_of_detector_keeps_the_labels(review):
    review.send(*ANSWERS)
    before = review.exported()
    assert review.configure(detector="kmeans")["settings"]["detector"] == "kmeans"
    assert review.exported() != before
    assert review.send()["labels"] == 3


def test_an_event_sent_twice_counts_once(review):
    undo = {"id": "twice", "undo": True}
    assert review.send(*ANSWERS, undo, undo)["labels"] == 1
    assert review.send(undo)["labels"] == 1


def test_the_card_sent_ahead_is_the_one_that_the_answer_leads_to(review):
    outlook = review.send()
    for label in ("anomaly", "normal", "normal", "anomaly"):
        promised = review.ask("branches", row=outlook["queue"][0]["row"])[label]["row"]
        outlook = review.send({"rows": [outlook["queue"][0]["row"]], "label": label})
        assert outlook["queue"][0]["row"] == promised


def test_reviews_keep_their_own_labels(review, open_file, payments_csv):
    other = open_file(payments_csv.read_bytes())
    review.send({"rows": [1], "label": "anomaly"})
    assert other.send({"rows": [1], "label": "normal"})["anomalies"] == 0
    assert review.send()["anomalies"] == 1


def test_cancel_keeps_the_model_that_was_there(open_file):
    out = io.BytesIO()
    np.savez(out, X=np.random.default_rng(0).normal(size=(150_000, 19)).astype("f4"))
    review = open_file(out.getvalue(), "large.npz")
    assert review.ask("configure", changes={"detector": "lof"})["job"]["state"] == "running"
    assert review.send(*ANSWERS)["labels"] == 3
    status = review.ask("cancel")
    assert status["job"]["state"] == "cancelled"
    assert status["settings"]["detector"] == review.workspace.settings(review.id).detector != "lof"


def test_a_form_sent_back_unchanged_fits_nothing_again(review):
    before = review.settled()["version"]
    options = {"detector": {"n_estimators": "100"}}
    assert review.configure(options=options, window=50)["version"] == before


def test_a_bad_setting_is_refused_by_name(review):
    with pytest.raises(InputError, match="Trees must be a whole number"):
        review.configure(detector="iforest", options={"detector": {"n_estimators": "many"}})


def test_a_refused_file_leaves_nothing_behind(review, open_file, workspace):
    def stored():
        with workspace.home.engine.connect() as connection:
            shared = connection.scalars(sa.select(chunks.c.file)).all()
        return workspace.summaries(), {*shared, *workspace.home.folder("files").iterdir()}

    before = stored()
    with pytest.raises(InputError, match="empty"):
        open_file(b"")
    assert stored() == before


def test_deleting_removes_the_file_and_the_labels(review, workspace):
    review.send(*ANSWERS)
    workspace.delete(review.id)
    assert not workspace.home.file_of(review.id).exists()
    with pytest.raises(NotFoundError):
        review.send(*ANSWERS)


def test_a_replay_steps_through_a_window_and_takes_answers(review):
    review.ask("replay", action="step")
    assert review.settled()["replay"]["seen"] == 300
    assert (
        review.ask("replay", action="step")["replay"] | {"first": 1, "seen": 301}
        == (review.settled()["replay"])
    )
    outlook = review.send({"rows": [0], "label": "anomaly"})
    assert outlook["labels"] == 1
    assert all(1 <= card["row"] < 301 for card in outlook["queue"])


@pytest.mark.parametrize(("name", "anomalies"), [("biopsies", 21), ("pump", 72)])
def test_examples_know_their_anomalies(open_file, name, anomalies):
    assert open_file(EXAMPLES[name].csv()).send()["known"]["total"] == anomalies


def test_an_export_waits_for_a_review_that_is_being_opened_again(review, installation):
    review.send({"rows": [1], "label": "anomaly"})
    before = review.exported()
    installation.kill_worker(review.id)
    with review.workspace.download(review.id, "export") as file:
        assert file.read() == before

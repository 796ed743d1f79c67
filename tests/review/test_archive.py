import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import IsolationForest

from oddsift import InputError, Review
from oddsift.catalog import CATALOG
from oddsift.review.archive import FORMAT, Saved

CHOICES = [
    *((name, None) for name in CATALOG["detector"]),
    *(("ssad", name) for name in CATALOG["learner"]),
]


def taught(table, *choices, **options):
    review = Review(*choices, **options)
    review.ingest(table)
    review.tell(dict.fromkeys(range(6), "anomaly"))
    review.tell({25: "normal", 99: "unsure"})
    review.tell({26: "normal"})
    return review


@pytest.fixture(scope="module")
def saved(payments, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "march.oddsift"
    taught(payments).save(path)
    return path


@pytest.mark.parametrize(("detector", "learner"), CHOICES)
def test_a_loaded_review_scores_and_flags_as_the_saved_one(payments, tmp_path, detector, learner):
    review = taught(payments, detector, learner, random_state=3, budget=0.03)
    review.save(tmp_path / "saved")
    loaded = Review.load(tmp_path / "saved")
    np.testing.assert_array_equal(loaded.ingest(payments), review.scores())
    np.testing.assert_array_equal(loaded.flagged(), review.flagged())
    assert loaded.labels == {}


def test_the_command_line_gives_the_same_scores_in_a_new_process(payments, payments_csv, saved):
    command = [sys.executable, "-m", "oddsift", "score", payments_csv, "--model", saved]
    table = pd.read_csv(io.BytesIO(subprocess.check_output(command)))
    np.testing.assert_array_equal(table["oddsift_score"], taught(payments).scores())


def test_what_was_learnt_carries_on_through_a_chain_of_tables(payments, saved, tmp_path):
    april = payments.assign(hour=payments["hour"] + 0.05)[["hour", "channel", "amount", "distance"]]
    review = Review.load(saved)
    review.ingest(april)
    assert review.ranking.ranks[6:20].mean() < review.ranking.ranks[27:40].mean()
    review.tell({30: "normal", 7: "anomaly"})
    review.save(tmp_path / "april.oddsift")
    np.testing.assert_array_equal(
        Review.load(tmp_path / "april.oddsift").ingest(april), review.scores()
    )


def test_columns_that_do_not_match_are_named(payments, saved):
    with pytest.raises(InputError, match="lacks “amount” and “channel”"):
        Review.load(saved).ingest(payments.drop(columns=["amount", "channel"]))
    with pytest.raises(InputError, match="numbers in “hour”"):
        Review.load(saved).ingest(payments.assign(hour=payments["channel"]))
    review = Review.load(saved)
    review.ingest(payments.assign(fee=payments["amount"] % 3))
    assert "Not known to the model, so not used: “fee”." in review.notes


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_review_saved_in_each_format_still_opens(number):
    path = Path(__file__).with_name("formats") / f"{number}.oddsift"
    saved, review = Saved.read(path), Review.load(path)
    assert (len(saved.table), len(saved.basis.table), len(saved.basis.outside)) == (23, 43, 1)
    assert saved.history.labels == {22: "anomaly", 1: "unsure"}
    assert str(saved.remarks[22]) == "typo: too large"
    assert (review.seed, review.budget, saved.parts["detector"][0]) == (7, 0.05, "lof")
    assert review.ingest([{"size": 3, "kind": "a"}, {"size": 98, "kind": "c"}]).argmax() == 1


def test_cells_that_would_unpack_past_the_limit_are_refused(saved, tmp_path):
    with pytest.raises(InputError, match="limit of 4 GiB"):
        Review.load(rewritten(saved, tmp_path, bytes={"rows": 5 << 30}))


def rewritten(saved, folder, **changes):
    about = json.loads(zipfile.Path(saved, "review.json").read_text()) | changes
    with zipfile.ZipFile(folder / "changed", "w") as archive:
        archive.writestr("review.json", json.dumps(about))
    return folder / "changed"


def test_a_later_format_is_refused_by_name(saved, tmp_path):
    with pytest.raises(InputError, match="newer oddsift"):
        Review.load(rewritten(saved, tmp_path, format=99))


@settings(max_examples=25)
@given(share=st.floats(0, 0.9), cut=st.booleans())
def test_a_damaged_file_is_refused(saved, tmp_path_factory, share, cut):
    content = saved.read_bytes()
    at = 100 + int(share * len(content))
    path = tmp_path_factory.mktemp("damaged") / "file"
    path.write_bytes(content[:at] + (b"" if cut else b"damage" * 20 + content[at + 120 :]))
    with pytest.raises(InputError, match="damaged"):
        Review.load(path)


def test_code_is_never_saved(payments, tmp_path):
    with pytest.raises(InputError, match="own detectors"):
        taught(payments, IsolationForest(n_estimators=10)).save(tmp_path / "saved")

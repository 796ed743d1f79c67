import numpy as np
import pandas as pd
import pytest

from oddsift import InputError, Label, Review, read_table
from oddsift.review.answers import MAX_ANSWERS, known_answers, read_answers, write_answers
from oddsift.tables import as_table

GIVEN = {3: Label.ANOMALY, 25: Label.NORMAL, 99: Label.UNSURE}


def export(table, path):
    review = Review("iforest", "none")
    review.ingest(table)
    review.tell(GIVEN)
    review.export(path)
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_answers_follow_their_ids_into_a_reordered_table(payments, tmp_path, suffix):
    path = export(payments, tmp_path / f"old.{suffix}")
    found = read_answers(path, as_table(payments[::-1][:590]))
    assert found.labels == {599 - 25: Label.NORMAL, 599 - 99: Label.UNSURE}
    assert "match no row here: 1" in found.summary


def test_without_ids_only_the_same_rows_match(payments, tmp_path):
    plain = payments.drop(columns="id")
    path = export(plain, tmp_path / "old.csv")
    assert read_answers(path, as_table(plain)).labels == GIVEN
    with pytest.raises(InputError, match="differ"):
        read_answers(path, as_table(plain[::-1]))
    with path.open("wb") as out:
        write_answers(as_table(plain), GIVEN, {}, out)
    assert read_answers(path, as_table(plain)).labels == GIVEN
    with pytest.raises(InputError, match="other rows"):
        read_answers(path, as_table(plain[::-1]))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_of_words_takes_only_the_answers_of_its_own_export(tmp_path, suffix):
    rng = np.random.default_rng(0)
    words = pd.DataFrame(rng.choice(["red", "=blue", "007", "None", ""], (100, 3)), None, [*"abc"])
    path = export(words, tmp_path / f"old.{suffix}")
    assert read_answers(path, as_table(words)).labels == GIVEN
    with pytest.raises(InputError, match="differ"):
        read_answers(path, as_table(words[::-1]))
    with pytest.raises(InputError, match="cannot be matched"):
        read_answers(path, as_table(words.add_prefix("other ")))


def test_a_single_answer_and_a_contradiction(payments_csv, tmp_path):
    table, path = read_table(payments_csv), tmp_path / "answers.csv"
    path.write_text("id,oddsift_label\n000007,Anomaly\n")
    assert read_answers(path, table).labels == {7: Label.ANOMALY}
    path.write_text("id,oddsift_label\n000007,anomaly\n000007,normal\n")
    with pytest.raises(InputError, match="two different answers for row 8"):
        read_answers(path, table)


def test_a_large_known_label_is_sampled_with_all_its_anomalies():
    truth = np.arange(30_000) % 100 == 0
    table = pd.DataFrame({"x": np.sin(np.arange(30_000)), "label": truth.astype(int)})
    labels = known_answers(as_table(table)).labels
    assert len(labels) == MAX_ANSWERS
    assert [row for row in labels if labels[row] is Label.ANOMALY] == list(np.flatnonzero(truth))


def test_names_and_ids_may_be_spelt_as_other_programs_do(tmp_path):
    table, path = as_table({"order_id": [70, 14, 35], "x": [1.5, 2, 9]}), tmp_path / "answers.csv"
    path.write_text("Order Id,ODDSIFT_LABEL\n35.0,anomaly\n70.0,normal\n")
    assert read_answers(path, table).labels == {2: Label.ANOMALY, 0: Label.NORMAL}
    path.write_text("order_id,oddsift_label\n35,anomaly\n70,fine\n")
    with pytest.raises(InputError, match="row 2 of the answers"):
        read_answers(path, table)

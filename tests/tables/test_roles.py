import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from oddsift import InputError
from oddsift.tables import Preparation, Role, as_table

N = 200
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=N)
ODD = np.arange(N) % 20 == 3
SHUFFLED = RANDOM.permutation(N)


@pytest.fixture(params=["file", "frame"])
def table_of(request, read):
    def make(**columns):
        frame = pd.DataFrame({"noise": NOISE, **columns})
        return as_table(frame) if request.param == "frame" else read(frame.to_csv(index=False))

    return make


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("n", np.arange(N), "id"),
        ("customer_id", SHUFFLED * 7, "id"),
        ("TransactionID", SHUFFLED + 10**17, "id"),
        ("token", [f"a{at:x}f" for at in SHUFFLED], "id"),
        ("store_id", SHUFFLED % 5, "category"),
        ("zip", [f"{at % 9:05}" for at in SHUFFLED], "category"),
        ("host", [f"192.168.100.{100 + at % 9}" for at in SHUFFLED], "category"),
        ("release", [f"1.{at % 3}.12" for at in SHUFFLED], "category"),
        ("damage", np.where(ODD, "Minor", "None"), "category"),
        ("class", np.where(ODD, "First", "Economy"), "category"),
        ("remark", [f"the pump {at} was noisy" for at in SHUFFLED], "text"),
        ("timestamp", 1_700_000_000 + SHUFFLED * 60, "time"),
        ("seen", pd.date_range("2024-01-01", periods=N, freq="h"), "time"),
        ("response_time", SHUFFLED * 3, "number"),
        ("bytes", SHUFFLED * 1001, "number"),
        ("paid", SHUFFLED, "number"),
        ("odometer", np.cumsum(SHUFFLED), "number"),
        ("logged_in", ODD * 1, "number"),
        ("y", NOISE**2, "number"),
        ("y", ODD * 1, "label"),
        ("is_fraud", ODD, "label"),
        ("verdict", np.where(ODD, "attack", "normal"), "label"),
        ("oddsift_score", NOISE**2, "ignore"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_roles(table_of, name, values, role):
    assert table_of(**{name: values}, last=NOISE**3).column(name).role == role


@pytest.mark.parametrize(
    ("normal", "anomaly"),
    [(0, 1), (1, -1), (-1, 1), ("normal", "attack"), ("no", "yes"), (False, True), ("cat", "dog")],
)
def test_a_known_label_in_any_spelling(table_of, normal, anomaly):
    table = table_of(label=np.where(ODD, anomaly, normal))
    assert_array_equal(table.truth, ODD)
    assert f"“{str(anomaly).lower()}” means anomaly" in table.truth_note
    assert Preparation.fit(table).sources == ("noise",)


def test_class_names(table_of):
    table = table_of(label=np.where(ODD, "normal", np.where(NOISE > 0, "smurf", "neptune")))
    assert_array_equal(table.truth, ~ODD)
    assert "every value but “normal”" in table.truth_note


def test_a_label_that_marks_only_the_odd_rows(table_of):
    table = table_of(mark=np.where(ODD, np.where(NOISE > 0, "ice", "drift"), ""))
    assert_array_equal(table.with_roles({"mark": "label"}).truth, ODD)


def test_the_user_says_which_value_means_anomaly(table_of):
    table = table_of(label=np.where(ODD, "dog", "cat"))
    assert "commonest" in table.column("label").doubt
    turned = table.with_roles({"label": "label"}, anomaly="cat")
    assert_array_equal(turned.truth, ~ODD)
    assert turned.column("label").doubt is None
    with pytest.raises(InputError, match="No row"):
        table.with_roles({"label": "label"}, anomaly="cow")
    with pytest.raises(InputError, match="cannot be the known label"):
        table.with_roles({"noise": "label"})


@pytest.mark.parametrize(
    "leak",
    [
        np.where(ODD, 100 + NOISE, NOISE),
        np.where(ODD, NOISE, 0),
        np.where(ODD, NOISE, np.nan),
        np.where(ODD, "refunded", np.where(NOISE > 0, "paid", "open")),
    ],
    ids=["threshold", "zero unless", "blank unless", "category"],
)
def test_a_column_that_gives_the_label_away_is_pointed_out(table_of, leak):
    table = table_of(leak=leak, kind=np.where(NOISE > 0, "a", "b"), label=ODD * 1)
    assert [column.name for column in table.columns if column.doubt] == ["leak"]
    assert "gives the label away" in table.column("leak").doubt
    assert table.column("leak").doubt in table.notes
    unlabelled = table.with_roles({"label": "ignore"})
    assert unlabelled.column("leak").doubt is None
    assert unlabelled.notes == ()
    assert unlabelled.with_roles({"label": "label"}).column("leak").doubt


def test_a_few_slips_do_not_hide_a_giveaway(table_of):
    truth = SHUFFLED < 80
    table = table_of(leak=np.where(truth ^ (SHUFFLED == 7), "x", "y"), label=truth)
    assert "gives the label away" in table.column("leak").doubt


def test_changing_roles_keeps_the_rows_and_cells(table_of):
    table = table_of(store_id=SHUFFLED % 5, n=np.arange(N))
    changed = table.with_roles({"STORE_ID": Role.NUMBER, "noise": "ignore"})
    assert_array_equal(changed.numbers.ravel(), SHUFFLED % 5)
    assert changed.cells(slice(None)) == table.cells(slice(None))
    assert table.schema.number_names == ("noise",)


def test_a_day_is_a_time_only_if_it_holds_a_spreadsheets_dates(read):
    for first, role in (45356, Role.TIME), (3, Role.NUMBER):
        table = read("x,day\n" + "".join(f"{at / 7},{first + at * 2}\n" for at in range(9)))
        assert table.column("day").role is role

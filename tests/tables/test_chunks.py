"""Tables from a program's data, and later chunks of a stream."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddsift import InputError
from oddsift.tables import Preparation, Table, as_table

RECORDS = [
    {"id": 7 * at, "size": at * at % 11 / 2, "kind": "ab"[at % 3 == 0], "count": at % 4}
    for at in range(100)
]
FIRST = as_table(RECORDS)
PREPARATION = Preparation.fit(FIRST)
KINDS = {
    "dicts": list,
    "frame": pd.DataFrame,
    "arrow": pa.Table.from_pylist,
    "batch": pa.RecordBatch.from_pylist,
    "table": as_table,
    "text": lambda rows: [{key: str(value) for key, value in row.items()} for row in rows],
}
every_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
few_and_many = pytest.mark.parametrize("size", [1, 3, 100])


@every_kind
@few_and_many
def test_a_chunk_is_read_like_the_first(make, size):
    chunk = as_table(make(RECORDS[:size]), like=FIRST)
    assert chunk.notes == ()
    assert_array_equal(PREPARATION.transform(chunk), PREPARATION.transform(FIRST)[:size])
    joined = Table.concat([FIRST, chunk, chunk])
    assert [row[2] for row in joined.cells([100, 99 + 2 * size])] == [
        "b",
        RECORDS[size - 1]["kind"],
    ]


@every_kind
@few_and_many
def test_missing_new_and_reordered_fields_are_reported(make, size):
    rows = [{"kind": row["kind"], "extra": 1, "size": row["size"], "id": 1} for row in RECORDS]
    chunk = as_table(make(rows[:size]), like=FIRST)
    assert chunk.names == FIRST.names
    assert_array_equal(chunk.numbers, FIRST.numbers[:size] * [1, np.nan])
    assert np.isfinite(PREPARATION.transform(chunk)).all()
    for told in ("without “count”", "with “extra”", "another order"):
        assert told in " ".join(chunk.notes)


@few_and_many
def test_one_record_among_others_lacks_a_field_or_has_text_for_a_number(size):
    chunk = as_table([*RECORDS[:size], {"id": 1, "size": "broken", "kind": None}], like=FIRST)
    assert np.isnan(chunk.numbers[-1]).all()
    assert chunk.column("kind").codes[-1] == -1
    assert "without “count”" in " ".join(chunk.notes)
    assert "text in “size”" in " ".join(chunk.notes)


def test_later_text_is_read_with_the_decimal_mark_of_the_first(read):
    first = read("a;b\n1,5;2\n2,25;7\n")
    assert as_table({"a": "1.250", "b": 3}, like=first).numbers.tolist() == [[1250, 3]]


def test_an_array_may_hold_all_the_columns_or_only_the_features():
    whole = as_table(np.array([[1, 2.5, "a", 3]], object), like=FIRST)
    bare = as_table(np.array([2.5, "a", 3], object), like=FIRST)
    assert whole.numbers.tolist() == bare.numbers.tolist() == [[2.5, 3]]
    assert whole.notes == bare.notes == ()
    with pytest.raises(InputError, match="2 columns, but earlier rows had 3"):
        as_table(np.zeros((1, 2)), like=FIRST)


@pytest.mark.parametrize("empty", [[], np.empty((0, 4)), pd.DataFrame(RECORDS)[:0]])
def test_an_empty_chunk(empty):
    chunk = as_table(empty, like=FIRST)
    assert PREPARATION.transform(chunk).shape == (0, 3)
    assert len(Table.concat([FIRST, chunk])) == 100


def test_a_table_does_not_change_with_the_data_it_was_made_from():
    array = np.array([[1.0, 5], [4, 2]])
    frame = pd.DataFrame(array, copy=False)
    tables = [as_table(array), as_table(frame)]
    array[:] = 0
    assert [table.cells([0]) for table in tables] == [[["1", "5"]]] * 2


def test_every_column_of_an_array_is_a_feature():
    array = np.column_stack([np.arange(50), np.arange(50) % 2])
    assert_array_equal(as_table(array).numbers, array)


def test_pandas_blanks_and_categories():
    frame = pd.DataFrame({"n": pd.array([1, None, 5]), "c": pd.Categorical(["x", None, "y"])})
    first = as_table(frame)
    for table in (first, as_table(frame, like=first)):
        assert table.cells(slice(None)) == [["1", "x"], ["", ""], ["5", "y"]]


@pytest.mark.parametrize("data", [[[1, 2], [3]], np.zeros((2, 2, 2)), "a.csv", None, [], {}])
def test_data_that_is_no_table(data):
    with pytest.raises(InputError):
        as_table(data)


PIECES = Table.concat(
    as_table(pa.Table.from_pylist(RECORDS[at : at + 25]), like=FIRST) for at in range(0, 100, 25)
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(-100, 99)) | st.slices(100) | st.just(np.arange(100) % 3 == 0))
def test_take_is_numpy_indexing(rows):
    expected = np.array(FIRST.cells(slice(None)))[rows]
    assert PIECES.cells(rows) == expected.tolist()
    assert_array_equal(PIECES.take(rows).numbers, FIRST.numbers[rows])

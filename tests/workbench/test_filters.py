import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsift.tables import as_table
from oddsift.workbench.filters import containing, passing, sort_order

CELLS = {"word": ["Öl", "", "oil ", "Boil"], "amount": ["12.5", "n/a", "-3", "1e2"]}


@given(st.text("öOil12.-ne/ ", min_size=1, max_size=2))
def test_a_search_finds_what_pandas_finds(text):
    frame = pd.DataFrame(CELLS | {"plain": ["1", "2.5", "7", "21"]})
    found = frame.apply(lambda cells: cells.str.contains(text, case=False, regex=False))
    assert containing(as_table(frame), text).tolist() == found.any(axis=1).tolist()


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("contains", [2, 3]),
        ("notContains", [0, 1]),
        ("equals", [2]),
        ("startsWith", [2]),
        ("blank", [1]),
        ("notBlank", [0, 2, 3]),
    ],
)
def test_text_filters_mind_neither_case_nor_padding(kind, rows):
    passed = passing(as_table(CELLS).column("word"), {"type": kind, "filter": "OIL"})
    assert np.flatnonzero(passed).tolist() == rows


def test_numbers_sort_as_numbers_and_blanks_come_last():
    table = as_table(CELLS | {"order_id": ["9", "100", "20", "3"]})
    assert sort_order(table.column("amount"), descending=True).tolist() == [3, 0, 2, 1]
    assert sort_order(table.column("order_id"), descending=False).tolist() == [3, 0, 2, 1]
    assert sort_order(table.column("word"), descending=False).tolist() == [3, 2, 0, 1]

import csv
import io

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift import InputError
from oddsift.tables import as_table

WRITTEN = """\
id,zip,amount,damage,country,when
12345678901234567890,00501,1.50,None,NA,03/04/2024
12345678901234567891,02134,-9999,Minor,FR,13/04/2024
12345678901234567892,10001,1e3,None,NA,
12345678901234567893,10002,"1,200.00", padded ,"say ""hi""\",14/04/2024
"""
FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=A1", " =A1", '=HYPERLINK("x")']
HARMLESS = ["-9999", "+1.5", "-1e-3", "-", "-1,5", "-$5", "a=b"]


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_csv_keeps_every_cell_as_written(read, exported):
    assert exported(read(WRITTEN)).decode() == WRITTEN


def test_added_columns_follow_and_never_replace_an_input_column(read, exported):
    table = read("Score,score_2\n1,5\n2,3\n")
    added = {"score": np.array([0.5, np.nan]), "flag": np.array([True, False])}
    assert rows_of(exported(table, added | {"why": pa.array(["a, b", ""])})) == [
        ["Score", "score_2", "score_3", "flag", "why"],
        ["1", "5", "0.5", "true", "a, b"],
        ["2", "3", "", "false", ""],
    ]


def test_csv_puts_an_apostrophe_before_formulas_only(exported):
    header, *rows = rows_of(exported(as_table({"=name": FORMULAS + HARMLESS})))
    assert header == ["'=name"]
    assert [cell for (cell,) in rows] == ["'" + text for text in FORMULAS] + HARMLESS


def test_later_chunks_of_a_stream_have_no_header(exported):
    assert exported(as_table(np.array([[0.1, 2.0]])), header=False) == b"0.1,2\n"


def test_an_unknown_format(read, exported):
    with pytest.raises(InputError, match=r"'pdf'.*csv"):
        exported(read(WRITTEN), format="pdf")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.text(',;"\n\r aé1', max_size=5)] * 2), min_size=1, max_size=6))
def test_the_csv_module_reads_back_any_text(exported, rows):
    table = as_table([{"a": "x" + a, "b": b.lstrip("\r")} for a, b in rows])
    assert rows_of(exported(table))[1:] == table.cells(slice(None))

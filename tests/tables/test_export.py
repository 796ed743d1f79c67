import csv
import datetime
import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift import InputError
from oddsift.tables import as_table, write_table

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


def test_a_wide_table_written_in_threads_is_as_it_was_read(read, exported):
    rows = np.random.default_rng(0).integers(-99, 99, (10_000, 70)).tolist()
    content = "".join(",".join(map(str, row)) + "\n" for row in rows)
    assert exported(read(content), header=False) == content.encode()


def test_an_unknown_format(read, exported):
    with pytest.raises(InputError, match=r"'pdf'.*csv"):
        exported(read(WRITTEN), format="pdf")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.text(',;"\n\r aé1', max_size=5)] * 2), min_size=1, max_size=6))
def test_the_csv_module_reads_back_any_text(exported, rows):
    table = as_table([{"a": "x" + a, "b": b.lstrip("\r")} for a, b in rows])
    assert rows_of(exported(table))[1:] == table.cells(slice(None))


def sheet_of(content):
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows())


def test_excel_keeps_codes_as_text_and_amounts_as_numbers(read, exported):
    added = {"score": np.array([0.1 + 0.2, np.nan, np.inf, 1]), "flag": np.arange(4) == 0}
    rows = sheet_of(exported(read(WRITTEN), added, "xlsx"))
    assert [[cell.value for cell in row] for row in rows[:4]] == [
        ["id", "zip", "amount", "damage", "country", "when", "score", "flag"],
        ["12345678901234567890", "00501", 1.5, "None", "NA", "03/04/2024", 0.1 + 0.2, True],
        ["12345678901234567891", "02134", -9999, "Minor", "FR", "13/04/2024", None, False],
        ["12345678901234567892", "10001", "1e3", "None", "NA", None, "inf", False],
    ]
    assert rows[1][2].number_format == "0.00"
    assert rows[4][3].value == " padded "


def test_excel_cells_are_never_formulas_links_or_markup(exported):
    texts = [*FORMULAS, "{=A1}", "https://example.org", "<r><t>x</t></r>", "<r>&</r>", "#N/A"]
    cells = [cell for (cell,) in sheet_of(exported(as_table({"=name": texts}), format="xlsx"))]
    assert [cell.value for cell in cells] == ["=name", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_excel_keeps_typed_cells(read, exported):
    noon = datetime.datetime(2024, 5, 1, 12, 0, 0, 250_000)
    table = as_table({"at": [noon, datetime.datetime(1850, 1, 1)], "n": [2**60 + 1, 10**12]})
    _, first, second = sheet_of(exported(table, format="xlsx"))
    assert [cell.value for cell in first] == [noon, str(2**60 + 1)]
    assert [cell.value for cell in second] == ["1850-01-01 00:00:00", 10**12]


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_an_export_reads_back_with_the_same_numbers_and_roles(read, exported, format):
    table = read(WRITTEN)
    again = read(exported(table, {"oddsift_score": np.arange(4.0) / 3}, format), f"out.{format}")
    assert again.schema.fields[:-1] == table.schema.fields
    np.testing.assert_array_equal(again.numbers, table.numbers)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(np.zeros(2**20), "1,048,575 rows"), ({"essay": ["x" * 40_000, "y"]}, "32,767.*“essay”")],
)
def test_what_excel_cannot_hold_is_refused_before_anything_is_written(data, cause):
    out = io.BytesIO()
    with pytest.raises(InputError, match=f"{cause}.*CSV or Parquet"):
        write_table(as_table(data), {}, out, "xlsx")
    assert out.getvalue() == b""


def test_parquet_keeps_text_as_written_and_types_as_stored(read, exported):
    def back(table):
        return pq.read_table(
            io.BytesIO(exported(table, {"rank": np.arange(len(table))}, "parquet"))
        )

    header, *rows = rows_of(WRITTEN.encode())
    assert back(read(WRITTEN)).select(header).to_pylist() == [
        dict(zip(header, row, strict=True)) for row in rows
    ]
    typed = pa.table({"f": ["=1+1", None], "n": pa.array([1, 5], pa.int8())})
    assert back(as_table(typed)).drop_columns("rank") == typed

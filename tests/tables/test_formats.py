"""Archives, workbooks, Parquet and JSON."""

import datetime
import gzip
import io
import json
import uuid
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from oddsift import InputError
from oddsift.tables import Role, jsonlines, limits, sheet_names

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "order_id": np.arange(30) * 3 + 100,
        "day": pd.date_range("2024-01-20", periods=30),
        "city": RANDOM.choice(["Köln", "None", "NA"], 30),
        "amount": np.where(np.arange(30) == 4, np.nan, RANDOM.normal(50, 9, 30).round(2)),
        "label": np.arange(30) % 10 == 0,
    }
)


def written(save):
    out = io.BytesIO()
    save(out)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    return written(book.save)


def parquet(**columns):
    return written(lambda out: pq.write_table(pa.table(columns), out))


CSV = FRAME.to_csv(index=False).encode()
JSONL = FRAME.to_json(orient="records", lines=True, date_format="iso").encode()
XLSX = written(lambda out: FRAME.to_excel(out, index=False))
FILES = {
    "t.csv.gz": gzip.compress(CSV),
    "t.zip": zipped({"d/t.csv": CSV, "__MACOSX/d/._t.csv": b"\0", "README.txt": "Hello"}),
    "book.zip": zipped({"t.xlsx": XLSX}),
    "t.xlsx": XLSX,
    "t.parquet": written(FRAME.to_parquet),
    "t.jsonl": JSONL,
    "t.jsonl.gz": gzip.compress(JSONL),
    "t.json": FRAME.to_json(orient="records", date_format="iso", indent=2).encode(),
}
TABLE = [["a", "b"], [1, 2.5], [7, 3.5], [4, 1]]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_table(read, name):
    table = read(FILES[name], name)
    assert name.endswith(limits.SUFFIXES)
    assert table.names == tuple(FRAME)
    assert [column.role for column in table.columns] == [
        "id",
        "time",
        "category",
        "number",
        "label",
    ]
    assert_array_equal(table.numbers[:, 0], FRAME["amount"])
    assert_array_equal(table.truth, FRAME["label"])
    assert_array_equal(table.column("day").numbers, FRAME["day"].dt.as_unit("s").astype("int64"))
    assert [row[2] for row in table.cells(slice(None))] == list(FRAME["city"])


@pytest.mark.parametrize("name", FILES)
def test_every_format_names_a_cut_file_and_an_empty_one(read, name):
    with pytest.raises(InputError, match=r"cut short|truncated"):
        read(FILES[name][: len(FILES[name]) // 2 - 7], name)
    with pytest.raises(InputError, match="empty"):
        read(b"", name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.zip", zipped({"a.csv": CSV, "b.csv": CSV}), "“a.csv” and “b.csv”"),
        ("t.zip", zipped({}), "no file"),
        ("t.zip", zipped({"t.csv.gz": FILES["t.csv.gz"]}), "another archive"),
        ("t.csv.gz", gzip.compress(b""), "empty"),
        ("t.csv", XLSX, "ending of its format"),
        ("t.csv", JSONL, r"ending \.jsonl"),
        ("t.xlsx", CSV, "not an Excel"),
        ("t.xlsx", workbook(One=[]), "empty"),
        ("t.xlsx", workbook(One=TABLE[:2]), "only one row"),
        ("t.parquet", parquet(a=pa.array([], pa.string())), "no rows"),
        ("t.jsonl", '{"a": 1}\n{"a": oops}\n{"a": 2}\n', "Line 2 is not valid JSON"),
        ("t.jsonl", '{"a": 1}\n[2]\n', "Line 2 is not a record"),
        ("t.jsonl", '{"a": ' * 5000 + "\n", "nested too deeply"),
        ("t.json", "[]", "no records"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_files_that_hold_no_table(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_the_first_sheet_with_a_table_opens_and_the_others_are_named(read, saved):
    content = workbook(
        Cover=[["Report"], ["Made in May"], ["Ask the office"]],
        Old=TABLE,
        Data=TABLE,
        More=[["c"], [5], [9]],
        hidden=["Old"],
    )
    table = read(content, "t.xlsx")
    assert table.notes == (
        "This is the sheet “Data”. The workbook also has “Cover”, “Old” and “More”.",
    )
    assert read(content, "t.xlsx", sheet="more").names == ("c",)
    with pytest.raises(InputError, match=r"no sheet “Less”.*“Cover”"):
        read(content, "t.xlsx", sheet="Less")
    assert sheet_names(saved(content, "blob"), "t.xlsx") == ["Cover", "Old", "Data", "More"]


@pytest.mark.parametrize("name", FILES)
def test_only_workbooks_have_sheets(saved, name):
    expected = ["Sheet1"] if name in ("t.xlsx", "book.zip") else []
    assert sheet_names(saved(FILES[name], "blob"), name) == expected


def test_a_sheet_made_for_people(read):
    rows = [
        ["Sales in May"],
        [],
        [None, "code", "amount", "share"],
        [None, "00501", 10.5, "#DIV/0!"],
        [None, "00502", "20", 0.125],
        [],
        [None, "00503", 4, 0.5],
        [None, "Total", 34.5],
        [],
        ["Source: the ledger"],
    ]
    table = read(workbook(One=rows), "t.xlsx")
    assert table.names == ("code", "amount", "share")
    assert table.cells([0]) == [["00501", "10.5", "#DIV/0!"]]
    assert_array_equal(table.numbers, [[10.5, np.nan], [20, 0.125], [4, 0.5]])


@pytest.mark.parametrize("suffix", ["xls", "ods", "xlsb"])
def test_workbooks_that_other_programs_saved(read, suffix):
    """LibreOffice 7.4 saved the .xls and .ods, with a title and a total; pyxlsbwriter the .xlsb."""
    content = Path(__file__).with_name("workbooks").joinpath(f"orders.{suffix}").read_bytes()
    table = read(content, f"t.{suffix}")
    assert table.notes[0] == "This is the sheet “Orders”. The workbook also has “Old”."
    assert table.cells([2])[0][:5] == ["106", "2024-01-30", "2024-01-28 23:30:00", "Łódź", "00500"]
    assert table.schema.number_names[:3] == ("amount", "share", "took")
    assert_array_equal(table.column("amount").numbers, [12.5, 1234.25, np.nan, -3, 0.1, 99])
    assert_array_equal(table.column("share").numbers, [0.25, 0.5, 0.125, 1, 0.75, np.nan])
    assert_array_equal(table.column("took").numbers / 60, [1, 90, 5, 1500, 2, 3])
    with pytest.raises(InputError, match="cut short"):
        read(content[: len(content) // 2], f"t.{suffix}")


def test_stored_numbers_are_not_read_by_the_decimal_mark_of_text(read):
    rows = [["a", "b", "c"], ["1,5", 1.234, 1.234], ["2,25", 7, "n/a"], ["3", 2.125, 5]]
    table = read(workbook(One=rows), "t.xlsx")
    assert_array_equal(table.numbers, [[1.5, 1.234, 1.234], [2.25, 7, np.nan], [3, 2.125, 5]])


def test_parquet_columns_of_every_kind(read):
    key = uuid.UUID(int=5)
    content = parquet(
        price=[Decimal("1.50"), Decimal("2.25")],
        place=[{"lat": 1.5, "name": "x"}, None],
        tags=[["a", "b"], []],
        raw=[b"\xff\x00", None],
        took=[datetime.timedelta(minutes=1), None],
        kind=pa.array(["u", "v"]).dictionary_encode(),
        key=pa.array([key.bytes, None], pa.uuid()),
        half=np.array([0.5, 2], np.float16),
    )
    table = read(content, "t.parquet")
    assert table.schema.number_names == ("price", "place.lat", "took", "half")
    assert table.cells([0]) == [
        ["1.50", "1.5", "x", '["a", "b"]', "ff00", "60", "u", str(key), "0.5"]
    ]


@pytest.mark.parametrize("batch", [1, 2, 100])
def test_json_records_that_differ(read, monkeypatch, batch):
    monkeypatch.setattr(jsonlines, "_BATCH", batch)
    records = [
        {"id": 2**70 + 1, "v": 1, "who": {"age": 30}, "ok": True},
        {"v": 2.5, "id": 2, "who": {"age": 41}, "tags": ["x"], "ok": "maybe"},
        {"id": 3, "v": "n/a", "note": "\ud83d"},
    ]
    table = read("\n\n".join(map(json.dumps, records)), "t.jsonl")
    assert table.names == ("id", "v", "who.age", "ok", "tags", "note")
    assert table.cells(slice(None)) == [
        [str(2**70 + 1), "1", "30", "true", "", ""],
        ["2", "2.5", "41", "maybe", '["x"]', ""],
        ["3", "n/a", "", "", "", "\\ud83d"],
    ]
    assert table.column("v").role is Role.NUMBER


BIG = b"a,b\n" + b"1,2\n" * 300_000


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("t.csv", lambda: BIG),
        ("t.csv.gz", lambda: gzip.compress(BIG)),
        ("t.zip", lambda: zipped({"t.csv": BIG})),
        ("t.xlsx", lambda: zipped({"xl/worksheets/sheet1.xml": BIG})),
        ("t.npz", lambda: written(lambda out: np.savez_compressed(out, X=np.zeros((10**5, 2))))),
        ("t.parquet", lambda: parquet(a=np.zeros(200_000))),
        ("t.parquet", lambda: parquet(a=["x" * 2000] * 2000)),
        ("t.parquet", lambda: parquet(a=[[{"b": "x" * 2000}]] * 2000)),
        ("t.jsonl", lambda: "".join(f'{{"k{at}": 1}}\n' for at in range(600))),
    ],
)
def test_the_size_limit_holds_after_unpacking(read, monkeypatch, name, make):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match=r"limit of 1 MiB.*oddsift stream"):
        read(make(), name)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("limit", "size"), [("MAX_ROWS", 30), ("MAX_COLUMNS", 5)])
def test_the_limits_on_rows_and_columns(read, monkeypatch, name, limit, size):
    monkeypatch.setattr(limits, limit, size + 1)
    assert len(read(FILES[name], name)) == 30
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(InputError, match=f"limit of {size - 1}"):
        read(FILES[name], name)


def test_a_table_that_starts_far_from_the_corner(read):
    rows = [[], [], *([None, None, *row] for row in TABLE), *[[]] * 30_000, [None, None, "x y"]]
    table = read(workbook(One=rows), "t.xlsx")
    assert (table.names, table.numbers.tolist()) == (("a", "b"), TABLE[1:])
    assert read(workbook(One=rows), "t.xlsx", header=False).names == ("column 1", "column 2")


def test_a_stray_cell_in_the_far_corner_of_a_sheet(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="stray value"):
        read(written(book.save), "t.xlsx")

"""Delimited text gives the same table however it was saved."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oddsift import InputError, read_table
from oddsift.tables import Role, reading, splitting, threads
from oddsift.tables.decoding import as_utf8

NAMES = ("city", "amount", "change")
CITIES = ["Zürich", "São Paulo", "España", "Zürich", "New York", "España"]
NUMBERS = [[1234.5, -0.25], [17.25, 3], [98765.75, 1.5], [4, -12], [250.5, 0.75], [8, 2.125]]


def lines(separator=",", spell="{:.12g}".format, quote=""):
    rows = [NAMES, *([c, *map(spell, row)] for c, row in zip(CITIES, NUMBERS, strict=True))]
    return [separator.join(f"{quote}{cell}{quote}" for cell in row) for row in rows]


def text(*args, **kwargs):
    return "\n".join(lines(*args, **kwargs)) + "\n"


def european(group):
    return lambda value: f"{value:,}".translate({ord(","): group, ord("."): ","})


HEAD, *ROWS = lines()
SAME = {
    "plain": text(),
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text("   ", quote='"'),
    "padded": text(", ", quote='"'),
    "crlf": text().replace("\n", "\r\n"),
    "cr": text().replace("\n", "\r"),
    "no last line end": text().rstrip(),
    "blank lines": "\n\n" + text().replace("\n", "\n\n"),
    "bare separators": text() + ",,\n,,\n",
    "trailing separator": text().replace("\n", ",\n"),
    "margin": "".join(f",{line}\n" for line in lines()),
    "sep line": "sep=;\n" + text(";"),
    "decimal commas": text(";", european("")),
    "thousands points": text(";", european(".")),
    "thousands spaces": text(";", european("\u00a0")),
    "thousands commas": text(spell="{:,}".format, quote='"'),
    "currency": text(spell="${}".format),
    "percent": text(spell="{} %".format),
    "unit": text(spell="{} kg".format),
    "accounting": text(spell=lambda value: f"({-value})" if value < 0 else str(value)),
    "typographic minus": text().replace("-", "−"),
    "exponents": text(spell="{:.9E}".format),
    "title": "Sales, by city\n\n" + text(),
    "padded title": "Sales,,\nExported,2024-05-01,\n,,\n" + text(),
    "comments": "# made by a logger\n# rate: 5\n" + text(),
    "units row": "\n".join([HEAD, ",EUR,%", *ROWS]),
    "rule": "\n".join([HEAD, "----,---,-", *ROWS]),
    "header again": "\n".join([HEAD, *ROWS[:3], HEAD, *ROWS[3:]]),
    "total": text() + "Total,100280,-4.875\n",
    "unnamed total": text() + ",100280,-4.875\n",
    "footnote": text() + "Total,100280,\n,,\nSource: the ledger,,\n",
    "bare footnote": text() + "\nSource: the ledger\n",
    **{name: text().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "pounds in cp1252": text(spell="£{}".format).encode("cp1252"),
}


@pytest.mark.parametrize("way", SAME)
def test_every_way_of_saving_gives_the_same_table(read, way):
    table = read(SAME[way])
    assert table.names == NAMES
    assert [row[0] for row in table.cells(slice(None))] == CITIES
    assert_allclose(table.numbers, NUMBERS)


@pytest.mark.parametrize(
    ("way", "told"),
    [
        ("title", "Sales"),
        ("units row", "EUR"),
        ("header again", "1 repeated header"),
        ("bare separators", "2 empty rows"),
        ("total", "Total"),
        ("footnote", "Source"),
        ("bare footnote", "Source"),
        ("cp1252", "1252"),
    ],
)
def test_what_was_left_out_or_guessed_is_told(read, way, told):
    assert told in " ".join(read(SAME[way]).notes)


def test_a_clean_file_has_no_notes(read):
    assert read(text()).notes == ()


def test_no_header(read):
    table = read("\n".join(ROWS))
    assert table.names == ("column 1", "column 2", "column 3")
    assert_allclose(table.numbers, NUMBERS)
    assert read("\n".join(ROWS), ignore="3").column("column 3").role is Role.IGNORE


@pytest.mark.parametrize("first", ["1.5,2,3", "sep=,\n1.5,2,3", "about 1.5,2,3", ",2,3"])
def test_the_first_row_of_a_file_with_no_header_is_kept(read, first):
    assert read(f"{first}\n4.5,1,9\n2.5,7,2\n").numbers[:, 1].tolist() == [2, 1, 7]


def test_repeated_and_empty_names(read):
    assert read("a,a,,a (2)\n1,2,3,4\n5,7,6,9\n").names == ("a", "a (3)", "column 3", "a (2)")


def test_a_company_called_total_is_a_row(read):
    assert len(read("firm,sales\nShell,5\nTotal,3\nEni,4\nTotal,6\n")) == 4
    assert len(read("firm,country,sales\nShell,NL,5\nBP,UK,3\nEni,IT,4\nTotal,FR,6\n")) == 4


@pytest.mark.parametrize("bad", ["", " ", "-", "n/a", "#DIV/0!", "#N/A", "about 5", "1.2.3"])
def test_one_bad_cell_leaves_a_column_numeric(read, bad):
    table = read(f"a,b\n1,5\n{bad},6\n2.5,8\n")
    assert_array_equal(table.numbers, [[1, 5], [np.nan, 6], [2.5, 8]])
    assert (bad in ("about 5", "1.2.3")) == any("row 2" in note for note in table.notes)


def test_three_spaces_among_97_numbers(read):
    cells = [" " if at in (5, 50, 70) else f"{at * 7 % 31}.5" for at in range(100)]
    table = read("amount,other\n" + "".join(f"{cell},1\n" for cell in cells))
    assert table.column("amount").role is Role.NUMBER
    assert np.isnan(table.column("amount").numbers).sum() == 3
    assert len(table.with_roles({"amount": "category"}).column("amount").categories) == 31


def test_an_ambiguous_mark_stops_the_reading_until_it_is_set(read):
    content = "a;b\n1.234;x\n87;y\n2.500;x\n"
    with pytest.raises(InputError, match=r"“a”, 1\.234 could mean 1234.*Set the decimal mark"):
        read(content)
    assert_array_equal(read(content, decimal=",").numbers.ravel(), [1234, 87, 2500])
    assert_array_equal(read(content, decimal=".").numbers.ravel(), [1.234, 87, 2.5])


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%b %d, %Y", "%Y-%m-%dT%H:%M:%SZ"],
)
def test_dates(read, spelling):
    days = np.array(["2024-01-02", "2024-01-31", "2024-11-05"], "datetime64[s]")
    table = read("seen;v\n" + "".join(f"{day.item():{spelling}};1\n" for day in days))
    assert table.column("seen").role is Role.TIME
    assert_array_equal(table.column("seen").numbers, days.astype(float))


def test_one_ambiguous_mark_far_down_a_long_column(read):
    rows = "".join(f"{at % 900};x\n" for at in range(3000))
    with pytest.raises(InputError, match=r"1\.234 could mean"):
        read(f"a;b\n{rows}1.234;x\n{rows}")
    assert read(f"a;b\n{rows}1.234;x\n2,5;x\n{rows}").numbers.max() == 1234


def test_a_first_row_of_failed_readings_is_no_row_of_units(read):
    assert len(read("a,b\nERR,ERR\n1,2\n3,4\n5,1\n7,2\n")) == 5


def test_durations_are_numbers(read):
    table = read("duration,b\n0:01:05,1\n125:00:00,2\n2:30.5,5\n,1\n")
    assert_array_equal(table.column("duration").numbers, [65, 450_000, 150.5, np.nan])


def test_the_index_that_pandas_writes_is_an_id(read):
    assert read(",a\n7,1\n2,5\n9,2\n4,4\n0,1\n").schema.number_names == ("a",)
    assert read("a\n1\n2\n3\n4\n5\n").schema.number_names == ("a",)


def test_dates_that_could_be_read_either_way(read):
    content = "seen,v\n01/02/1970,1\n01/03/1970,5\n"
    assert "day or the month" in read(content).column("seen").doubt
    settled = read(content, day_first=True).column("seen")
    assert settled.doubt is None
    assert settled.numbers[0] == 31 * 86400


def test_options_overrule_the_file(read):
    assert read("1,2\n3,5\n7,4\n", header=True).names == ("1", "2")
    assert len(read("a,b\n3,5\n7,4\n", header=False)) == 3
    assert read("a:b\n3:5\n7:4\n", separator=":").names == ("a", "b")
    assert read("a\tb,c\n3\t5,1\n7\t4,2\n", separator="tab").names == ("a", "b,c")
    assert read("都市,b\n東京,1\n大阪,5\n".encode("cp932"), encoding="cp932").names[0] == "都市"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"encoding": "klingon"}, "no encoding"),
        ({"encoding": "ascii"}, "not ascii"),
        ({"separator": ";;"}, "one character"),
        ({"decimal": ";"}, "decimal mark"),
        ({"sheet": "One"}, "Only a workbook"),
        ({"label": "amout"}, "Did you mean “amount”"),
        ({"roles": {"city": "place"}}, "no role"),
    ],
)
def test_wrong_options(read, option, cause):
    with pytest.raises(InputError, match=cause):
        read(text(), **option)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "ville Orléans Besançon Nîmes"),
        ("mac_roman", "Stadt Köln München Düsseldorf"),
        ("cp1250", "miasto Łódź Kraków Wrocław"),
        ("cp1250", "město Plzeň Ústí Třebíč"),
        ("cp1251", "город Москва Казань Пермь"),
        ("cp1253", "πόλη Αθήνα Πάτρα Βόλος"),
        ("cp1254", "şehir İzmir Muğla Şanlıurfa"),
        ("cp1255", "עיר ירושלים חיפה אילת"),
        ("cp1256", "مدينة القاهرة دبي الرياض"),
        ("cp1257", "pilsēta Rīga Liepāja Cēsis"),
        ("cp874", "เมือง กรุงเทพ เชียงใหม่ ภูเก็ต"),
        ("cp950", "城市 臺北 高雄 臺中"),
        ("cp1252", "fee £5 £7 £9"),
        ("cp1252", "año Málaga Coruña León"),
        ("cp932", "都市 東京 さいたま 名古屋"),
        ("gb18030", "城市 北京 上海 广州"),
        ("cp949", "도시 서울 부산 인천"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 30_000])
def test_code_pages(read, encoding, words, plain_rows):
    rows = ["a;b\n", "Rome;1\n" * plain_rows, *(f"{word};2\n" for word in words.split())]
    table = read("".join(rows).encode(encoding))
    assert table.columns[0].categories[-4:] == tuple(words.split())


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "España"), ("cp1250", "Gdańsk")])
def test_a_word_that_fits_two_code_pages_stops_the_reading_until_one_is_set(read, encoding, word):
    content = f"place,n\nRome,1\n{word},5\n".encode(encoding)
    with pytest.raises(InputError, match=f"“{word}” in {encoding}.*Set the encoding"):
        read(content)
    assert read(content, encoding=encoding).cells([1]) == [[word, "5"]]


def test_short_rows_keep_their_place_among_blank_lines_and_line_breaks(read):
    table = read('a,b,c\n1,"x\ny",2\n\n3,z\n4,w,5\n\n6,v\n7,u,8\n')
    assert [row[0] for row in table.cells(slice(None))] == ["1", "3", "4", "6", "7"]
    assert "rows 2 and 4" in table.notes[0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text(',;"\n\t aé', max_size=6), min_size=3, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, words, separator, quoting):
    rows = [[f"{at * 1.5}", f"w{word}x", f"{at * at}"] for at, word in enumerate(words)]
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows([["a", "b", "c"], *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(out.getvalue().encode())
    assert read_table(path).cells(slice(None)) == rows


@pytest.mark.parametrize("stray", [[], [40, 300], [40]])
def test_a_file_read_in_pieces_and_threads_is_the_same(read, monkeypatch, stray):
    rows = [[f"{at}.5", "a\nb\n" * (at % 3) + "c", "" if at % 9 else "n/a"] for at in range(400)]
    for at in range(0, 400, 2):
        rows[at][2] = str(at * at)
    body = [f'{a},"{b}",{c}' for a, b, c in rows]
    for at in stray:
        rows[at][1] = '5" nail'
        body[at] = ",".join(rows[at])
    rows[200][1:], body[200] = ["", ""], rows[200][0]
    content = "\r\n".join(["a,b,c", *body, ""])
    whole = read(content)
    monkeypatch.setattr(splitting, "_PIECE", 100)
    monkeypatch.setattr(splitting, "_PER_COLUMN", 1)
    monkeypatch.setattr(threads, "_LARGE", 0)
    monkeypatch.setattr(threads, "_SMALL_ITEM", 0)
    monkeypatch.setattr(reading, "_MAPPED", 0)
    table = read(content)
    assert table.cells(slice(None)) == rows
    assert table.notes == whole.notes
    assert_array_equal(table.numbers, whole.numbers)


def test_zero_bytes_that_a_logger_left_at_the_end_are_no_row(read):
    assert len(read("a,b\n" + "1.5,2\n" * 1000 + "\0" * 512)) == 1000


def test_totals_under_a_long_table(read):
    body = "".join(f"k{at % 3},{at % 7}\n" for at in range(7000))
    assert len(read(f"kind,n\n{body}All,21000\n")) == 7000


def test_from_text_to_export_needs_no_library_but_arrow_and_numpy(saved):
    rows = [
        f"{at},2024-01-{at % 28 + 1:02},w{at % 3},{at % 7 or ''},{at % 9 // 8}" for at in range(99)
    ]
    contents = [*SAME.values(), "\n".join(["id,date,kind,size,label", "1,,=x", *rows])]
    paths = [saved(content, f"{at}.csv") for at, content in enumerate(contents)]
    script = """
import io, sys
from oddsift.tables import Preparation, read_table, write_table
for path in sys.argv[1:]:
    table = read_table(path)
    X = Preparation.fit(table).transform(table)
    write_table(table.take([2, 0]), {"score": X[:2, 0], "flag": X[:2, 0] > 0}, io.BytesIO())
others = {"pandas", "sklearn", "scipy", "numba", "python_calamine", "xlsxwriter", "pyarrow.parquet"}
print(sorted(others & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_two_files_joined_in_different_encodings_are_refused(read):
    content = "city,amount\n" + "Málaga,2\n" * 20_000
    with pytest.raises(InputError, match=r"not utf-8.*Set the encoding"):
        read(content.encode() + content.encode("cp1252"))


@given(st.text(st.characters(categories=["L", "S"], min_codepoint=128), min_size=1, max_size=8))
def test_utf8_is_never_taken_for_a_code_page(word):
    content = f"name,n\n{word},1\n".encode()
    text, notes = as_utf8(memoryview(content), None)
    assert (bytes(text), notes) == (content, [])

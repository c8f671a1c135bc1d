import csv
import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fs_automl import load_dataset
from fs_automl.data.files.loading import read_source

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "self": RNG.choice(["Biscoe", "Dream", "Île Noire"], 30),
        "bill length": np.where(np.arange(30) == 4, np.nan, RNG.normal(40, 5, 30)),
        "mass": RNG.integers(2700, 6300, 30),
        "depth": RNG.normal(17, 2, 30).round(1),
        "species": RNG.choice(["Adelie", "Gentoo"], 30),
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)


def written(table=TABLE, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


@pytest.fixture
def read(tmp_path):
    def read(text, **dialect):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_source(path, **dialect)

    return read


MESSY = {
    "clean": CLEAN,
    "semicolons": written(sep=";"),
    "tabs": written(sep="\t"),
    "bars": written(sep="|"),
    "spaces": written(sep=" ", na_rep="?"),
    "decimal commas": written(sep=";", decimal=","),
    "thousands commas": written(TABLE.assign(mass=TABLE.mass.map("{:,}".format))),
    "thousands points": written(
        TABLE.assign(mass=TABLE.mass.map(lambda mass: f"{mass:,}".replace(",", "."))), sep=";", decimal=","
    ),
    "all quoted": written(quoting=1),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "padded cells": CLEAN.replace(",", " , "),
    "empty rows": f"\n{HEADER}\n\n  \n,,,,\n{BODY},,,,\n\n",
    "separator after each row": CLEAN.replace("\n", ",\n"),
    "separator after each row but the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": f"Penguins, by island\n\n{CLEAN}",
    "title padded by a spreadsheet": f'"Penguins\n2024",,,,\nExported,2024,,,\n,,,,\n{CLEAN}',
    "Excel's hint": "sep=;\n" + written(sep=";"),
    "runs of tabs in some rows": written(sep="\t").replace("\tGentoo", "\t\tGentoo"),
    "runs of tabs below the header": HEADER.replace(",", "\t")
    + "\n"
    + written(sep="\t", header=False, na_rep="?").replace("\t", "\t\t"),
    "no end to the last line": CLEAN.rstrip(),
    "NA": written(na_rep="NA"),
    "spreadsheet error": written(na_rep="#DIV/0!"),
}


@pytest.mark.parametrize("text", MESSY.values(), ids=MESSY)
def test_messy_files_give_the_clean_table_exactly(read, text):
    assert_frame_equal(read(text).frame.reset_index(drop=True), TABLE, check_exact=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        (HEADER, "no rows of data"),
        ("a\n1\n2\n", "only one column"),
        (f"{HEADER}\nDream,1,2,Adelie\n{BODY}", r"row 2 has 4 cell\(s\), and the others 5"),
        (f"{CLEAN}Dream,1,2,3,4,Adelie\n", r"row 32 has 6 cell\(s\)"),
        (f"{HEADER}\n,mm,g,mm,\n{BODY}", "the row 'mm, g, mm' has text"),
        (CLEAN + CLEAN, "second header"),
        (f"{CLEAN}Total,1,2,3,\n", "sums up the others"),
        (f"{HEADER},more\n{BODY}", "header has 6 names, but the rows have 5"),
        (CLEAN.encode("cp1252"), "not utf-8 text.*encoding"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_the_cause(read, text, message):
    with pytest.raises(ValueError, match=f"Cannot read .*table.csv: .*{message}"):
        read(text)


def test_the_dialect_can_be_given(read):
    assert_frame_equal(read(written(sep=":").encode("utf-16"), encoding="utf-16", separator=":").frame, TABLE)
    assert read("400,410\n1,2\n", header=True).frame.to_dict("list") == {"400": [1], "410": [2]}
    assert read("a;b\n1,250;2\n", decimal=",").frame.a.tolist() == [1.25]


@pytest.mark.parametrize(
    "table", [TABLE, TABLE[["mass", "depth"]], TABLE[["self", "species"]], TABLE.iloc[4:]], ids=range(4)
)
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_a_header_is_told_from_a_first_row(read, table, options):
    table = table.reset_index(drop=True)
    assert_frame_equal(read(written(table, **options)).frame, table)
    bare = read(written(table, header=False, **options))
    assert_frame_equal(bare.frame, table.set_axis([f"x{i}" for i in range(table.shape[1])], axis=1))
    assert "no header" in bare.notes[0]


@pytest.mark.parametrize("names", ["0,1,2,3,4", "400,410,420,430,class", "site,2019,2020,2021,2022"])
def test_numbers_can_be_names(read, names):
    body = written(pd.DataFrame(RNG.integers(0, 5, (30, 5))), header=False)
    assert list(read(f"{names}\n{body}").frame) == names.split(",")


def test_a_first_row_with_gaps_or_a_slip_is_still_data(read):
    assert len(read(",,3000,,Adelie\n" + BODY).frame) == 31
    assert len(read("Dream,about 40,3000,17.1,Adelie\n" + BODY).frame) == 31


def test_row_names_and_repeated_names_are_named_as_by_pandas(read, tmp_path):
    frame = read(",a,a,b\n0,1,2,3\n1,4,5,6\n").frame
    assert_frame_equal(frame, pd.read_csv(tmp_path / "table.csv"))
    assert_frame_equal(read("a,a,b\n0,1,2,3\n1,4,5,6\n").frame, frame)
    assert list(read("a,a,a.1,a\n0,1,2,3\n").frame) == list(pd.read_csv(tmp_path / "table.csv"))


@pytest.mark.parametrize(("separator", "decimal"), [(" ", "."), ("\t", "."), (",", "."), (" ", ",")])
def test_a_table_as_r_writes_it_is_indexed_by_its_row_names(tmp_path, separator, decimal):
    lines = ['"dose, mg"~"kind"~"y"', '"m 1"~1.5~"a b"~0', '"m 2"~NA~"c"~1', '"m 3"~2.25~NA~1']
    text = "\n".join(lines).replace("~", separator).replace(".", decimal)
    (tmp_path / "r.txt").write_text(text)
    with pytest.warns(UserWarning, match="the first column names the rows"):
        X, y = load_dataset(tmp_path / "r.txt", "y")
    expected = pd.DataFrame({"dose, mg": [1.5, None, 2.25], "kind": ["a b", "c", None], "y": [0, 1, 1]})
    assert_frame_equal(X.join(y), expected.set_axis(["m 1", "m 2", "m 3"]), check_names=False)


def test_r_escapes_a_quote_with_a_backslash(read):
    assert read('"part" "n"\n"1" "5\\" pipe" 3\n"2" "nut" 4\n').frame.part.tolist() == ['5" pipe', "nut"]


def test_row_names_that_repeat_are_a_column_that_can_be_the_target(tmp_path):
    (tmp_path / "segments.data").write_text("hue,area\n\nsky,1.5,9\nsky,2.5,8\npath,3.5,9\n")
    with pytest.warns(UserWarning, match="one name fewer"):
        X, y = load_dataset(tmp_path / "segments.data", 0)
    assert X.to_dict("list") == {"hue": [1.5, 2.5, 3.5], "area": [9, 8, 9]}
    assert y.tolist() == ["sky", "sky", "path"]


def test_a_mixture_of_tabs_and_spaces_names_an_option_that_works(read):
    text = "a\tb\tc\n2.7\t5\t1\n2.8  6\t\t0\n2.9  7\t1\n3\t8\t1\n"
    with pytest.raises(ValueError, match="give a space as the separator"):
        read(text.replace("\t\t", "\t"))
    assert read(text, separator=" ").frame.b.tolist() == [5, 6, 7, 8]


def test_quoted_cells_keep_their_separators_and_line_ends(read):
    table = pd.DataFrame({"a": ["x,y", 'say "no"', "two\nlines, three,", "5' 3\""], "b": range(4), "c": 0.5})
    for separator in ",\t ":
        assert_frame_equal(read(written(table, sep=separator), separator=separator).frame, table)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%d %b %Y", "%B %d, %Y"])
def test_local_dates_are_read_where_only_one_order_fits(read, form):
    days = pd.date_range("2024-05-01", periods=30)
    assert read(written(TABLE.assign(day=days.strftime(form)))).frame.day.tolist() == days.tolist()


@pytest.mark.parametrize("form", ["{}/02/2024", "1,{:03}"])
def test_ambiguous_cells_stay_text_and_are_named(tmp_path, form):
    cells = [form.format(number) for number in range(1, 13)]
    pd.DataFrame({"a": cells, "b": 1}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.warns(UserWarning, match=f"'a' looks like .* but holds '{re.escape(cells[0])}'"):
        assert load_dataset(tmp_path / "t.csv", "b")[0].a.tolist() == cells


def test_compressed_and_very_wide_files(tmp_path):
    wide = pd.DataFrame(RNG.random((3, 8000))).add_prefix("gene ")
    (tmp_path / "wide.TSV.GZ").write_bytes(gzip.compress(written(wide, sep="\t").encode()))
    assert_frame_equal(read_source(tmp_path / "wide.TSV.GZ").frame, wide, check_exact=True)


@pytest.mark.filterwarnings("error")
def test_a_workbook_gives_the_table_on_its_largest_sheet(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"key": ["a"], "value": [1]}).to_excel(book, sheet_name="Notes", index=False)
        TABLE.to_excel(book, sheet_name="Birds", index=False, startrow=2, startcol=1)
        book.sheets["Birds"]["A1"] = "Penguins"
    source = read_source(path)
    assert_frame_equal(source.frame, TABLE)
    assert "'Birds'" in source.notes[0]
    assert list(read_source(path, sheet="Notes").frame) == ["key", "value"]
    with pytest.raises(ValueError, match="'Notes', 'Birds', not 'Fish'"):
        read_source(path, sheet="Fish")


@pytest.mark.parametrize("cells", [["54,990.58", "1,200", 7.5], ["54.990,58", "1.200", 7.5]])
def test_numbers_as_text_in_a_workbook_are_read_as_in_a_text_file(tmp_path, cells):
    pd.DataFrame({"price": cells, "y": [0, 1, 0]}).to_excel(tmp_path / "book.xlsx", index=False)
    assert load_dataset(tmp_path / "book.xlsx", "y")[0].price.tolist() == [54990.58, 1200, 7.5]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_any_cells_that_the_csv_module_writes_are_read_back(read, separator, seed):
    rng = np.random.default_rng(seed)
    pieces = np.array(["a", "é", "1", ",", ";", "\t", " ", '"', "'", "\n", "\r\n", "#", "\\"], object)
    rows = [[f"<{''.join(rng.choice(pieces, rng.integers(4)))}>" for _ in range(3)] for _ in range(40)]
    text = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["a", "b", "c"], *rows])
    source = read(text.getvalue(), separator=separator, header=True)
    assert source.frame.to_numpy().tolist() == source.cells(["a", "b", "c"]).to_numpy().tolist() == rows

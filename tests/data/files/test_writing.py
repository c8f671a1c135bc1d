import csv

import openpyxl
import pandas as pd
import pytest

from fs_automl.data.files.loading import read_source
from fs_automl.data.files.writing import check_destination, write_columns, write_table

ROWS = [
    ["zip", "account", "count", "ratio", "country", "sign"],
    ["00501", "12345678901234567891", "3", "0.30000000000000004", "NA", "+"],
    ["10001", "9007199254740993", "", "-1e-300", 'a "b", c\nd', "-"],
    ["", "", "-7", "", "None", "+"],
]
FORMULAS = pd.DataFrame({"=name()": ["=1+1", "@SUM(A1)", "-2+3", "#REF!"], "n": [-1, 2, 3, 4]})


def cells(path):
    if path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path).active.values)
    elif path.suffix == ".parquet":
        frame = pd.read_parquet(path).astype(object)
        rows = [list(frame), *frame.where(frame.notna(), None).to_numpy()]
    else:
        rows = pd.read_csv(
            path, sep="\t" if ".tsv" in path.name else ",", header=None, dtype=str, na_filter=False
        ).to_numpy()
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "xlsx"])
def test_no_value_is_lost_from_file_to_file(tmp_path, suffix):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["unwanted", *row] for row in ROWS])
    assert write_columns(read_source(tmp_path / "in.csv"), ROWS[0], tmp_path / f"out.{suffix}") == []
    assert cells(tmp_path / f"out.{suffix}") == ROWS


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_long_integers_with_gaps_survive_from_parquet(tmp_path, suffix):
    pd.DataFrame({"a": pd.Series([2**53 + 1, None], dtype=object), "b": 1}).to_parquet(
        tmp_path / "in.parquet"
    )
    write_columns(read_source(tmp_path / "in.parquet"), ["a", "b"], tmp_path / f"out.{suffix}")
    assert cells(tmp_path / f"out.{suffix}")[1:] == [["9007199254740993", "1"], ["", "1"]]


def test_cells_go_from_text_to_text_as_they_were_read(tmp_path):
    rows = [
        ["phone", "well", "amount", "version", "day", "flag", "gap"],
        ["+4412345", "1E5", "12345678901234567.89", "1.10", "31/01/2024", "TRUE", "NA"],
        ["+4498765", "2E7", "0.5", "2.0", "01/02/2024", "false", "-inf"],
    ]
    (tmp_path / "in.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    source = read_source(tmp_path / "in.csv")
    assert write_columns(source, rows[0], tmp_path / "out.csv") == []
    assert cells(tmp_path / "out.csv") == rows

    write_columns(source, rows[0], tmp_path / "out.parquet")
    first = pd.read_parquet(tmp_path / "out.parquet").iloc[0].tolist()
    assert first[:6] == [*rows[1][:3], 1.1, pd.Timestamp("2024-01-31"), True]


def test_decimal_commas_are_written_so_that_they_read_back(tmp_path):
    text = "a;b\n-1,50;x\n2,25;y\n"
    (tmp_path / "in.csv").write_text(text)
    write_columns(read_source(tmp_path / "in.csv"), ["a", "b"], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == text


def test_a_workbooks_cells_keep_their_types(tmp_path):
    table = pd.DataFrame({"code": ["501", "77"], "n": [1, 2.5], "day": pd.to_datetime(["2024-01-31"] * 2)})
    table.to_excel(tmp_path / "in.xlsx", index=False)
    source = read_source(tmp_path / "in.xlsx")
    for suffix in ("xlsx", "parquet", "csv"):
        write_columns(source, list(table), tmp_path / f"out.{suffix}")
    written, original = (openpyxl.load_workbook(tmp_path / name).active for name in ("out.xlsx", "in.xlsx"))
    assert list(written.values) == list(original.values)
    assert pd.read_parquet(tmp_path / "out.parquet").to_dict() == table.to_dict()
    assert cells(tmp_path / "out.csv")[1] == ["501", "1", "2024-01-31"]


def test_formulas_are_text_in_a_workbook(tmp_path):
    write_table(FORMULAS, tmp_path / "out.xlsx")
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in column] == [
        (text, "s") for text in ["=name()", *FORMULAS["=name()"]]
    ]


def test_formulas_are_marked_as_text_in_a_csv_file(tmp_path):
    (note,) = write_table(FORMULAS.astype({"=name()": "category"}), tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv")[:4] == [
        ["'=name()", "n"],
        ["'=1+1", "-1"],
        ["'@SUM(A1)", "2"],
        ["'-2+3", "3"],
    ]
    assert note.startswith("4 cell(s)")


def test_a_failed_write_leaves_the_older_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("older")
    with pytest.raises(ValueError, match="cannot hold the text"):
        write_table(pd.DataFrame({"a": ["x" * 40_000]}), tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("in.csv", "it is the input"),
        ("link.csv", "it is the input"),
        ("nowhere/out.csv", "a folder that exists"),
        ("out.docx", "end its name in"),
    ],
)
def test_bad_destinations_are_refused(tmp_path, name, message):
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(ValueError, match=message):
        check_destination(tmp_path / name, [str(tmp_path / "in.csv")])

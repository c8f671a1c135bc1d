"""Expression matrices, and labels that are joined by sample name."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fs_automl import load_dataset
from fs_automl.data.files.loading import read_source
from fs_automl.data.files.writing import write_columns

SAMPLES = [f"S-{number}" for number in range(1, 7)]
X = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 4)), SAMPLES, ["TP53", "NA", "007", "MT-CO1"])
X.iloc[2, 1] = np.nan
SHEET = pd.DataFrame({"age": range(40, 46), "id": SAMPLES, "status": list("abbaab")})
MATRIX = X.T.rename_axis("gene")


@pytest.fixture
def load(tmp_path):
    def load(matrix, sheet=SHEET, target="status", **options):
        (tmp_path / "matrix.txt").write_text(matrix if isinstance(matrix, str) else matrix.to_csv(sep="\t"))
        sheet.iloc[::-1].to_csv(tmp_path / "sheet.csv", index=False)
        return load_dataset(tmp_path / "matrix.txt", target, labels=tmp_path / "sheet.csv", **options)

    return load


def assert_is_the_table(features, labels, expected=X):
    assert_frame_equal(features, expected, check_names=False, check_exact=True)
    assert labels.tolist() == SHEET.status.tolist()


LAYOUTS = {
    "genes in rows": MATRIX,
    "samples in rows": X,
    "no name above the genes": X.T,
    "write.table": X.T.to_csv(sep=" ", index_label=False, quoting=2, na_rep="NA"),
    "a spreadsheet abroad": "Counts;;;;;;\n\n" + MATRIX.to_csv(sep=";", decimal=",") + ";;;;;;\n",
    "a separator after each row": MATRIX.to_csv(lineterminator=",\n"),
    "featureCounts": "# Program\n" + MATRIX.assign(Chr="chr1", Length=900).to_csv(sep="\t"),
    "GCT": "#1.2\n4\t6\n" + MATRIX.assign(Note="a gene").iloc[:, [6, *range(6)]].to_csv(sep="\t"),
    "names last": MATRIX.reset_index().iloc[:, [*range(1, 7), 0]].to_csv(index=False),
    "row numbers first": MATRIX.reset_index(),
    "a spreadsheet error": MATRIX.to_csv(na_rep="#DIV/0!"),
}


@pytest.mark.filterwarnings("ignore:matrix.txt")
@pytest.mark.parametrize("matrix", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_a_row_for_each_sample_with_its_own_label(load, matrix):
    assert_is_the_table(*load(matrix))


def test_workbooks_and_parquet_hold_matrices_and_sheets_too(tmp_path):
    MATRIX.round(6).to_excel(tmp_path / "matrix.xlsx")
    X.T.round(6).to_parquet(tmp_path / "matrix.parquet")
    SHEET.iloc[::-1].to_excel(tmp_path / "sheet.xlsx", index=False)
    for name in ("matrix.xlsx", "matrix.parquet"):
        assert_is_the_table(
            *load_dataset(tmp_path / name, "status", labels=tmp_path / "sheet.xlsx"), X.round(6)
        )


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_the_labels_may_be_a_row_of_the_matrix(tmp_path, options):
    labels = pd.DataFrame([SHEET.status.tolist()], ["status"], SAMPLES)
    text = labels.to_csv(**options) + X.T.to_csv(header=False, **options)
    (tmp_path / "matrix.csv").write_text(text)
    assert_is_the_table(*load_dataset(tmp_path / "matrix.csv", "status", transpose=True))
    with pytest.raises(ValueError, match="transpose"):
        load_dataset(tmp_path / "matrix.csv", "status")


def test_the_sheets_other_columns_join_only_when_asked(load):
    assert_is_the_table(*load(MATRIX, covariates="age"), X.assign(age=range(40, 46)))
    assert_is_the_table(*load(MATRIX, SHEET[["id", "status"]], target=None))
    with pytest.raises(ValueError, match="sample sheet has 'age', 'id', 'status'"):
        load(MATRIX, target=None)
    with pytest.raises(ValueError, match="Both files have a column 'TP53'"):
        load(MATRIX, SHEET.assign(TP53=1), "TP53")


def test_numbers_are_names_as_they_are_written(load):
    names = [f"{number:03}" for number in range(1, 7)]
    assert_is_the_table(*load(MATRIX.set_axis(names, axis=1), SHEET.assign(id=names)), X.set_axis(names))


def test_a_row_number_in_the_sheet_is_not_taken_for_the_name(load):
    matrix = MATRIX.set_axis(range(6), axis=1)
    sheet = SHEET.assign(id=range(6), row=range(5, -1, -1))
    with pytest.raises(ValueError, match="'id', 'row' could name the sheet's samples"):
        load(matrix, sheet)
    assert load(matrix, sheet, sample_column="id")[1].tolist() == SHEET.status.tolist()


def test_respelled_names_are_matched(load):
    with pytest.warns(UserWarning, match="as R rewrites them: 's.1 = S-1'"):
        assert load(MATRIX.rename(columns=lambda name: name.replace("S-", "s.")))[1].tolist() == list(
            "abbaab"
        )


@pytest.mark.parametrize(
    ("matrix", "sheet", "message"),
    [
        (MATRIX, SHEET[2:], r"lacks the sample\(s\) 'S-1', 'S-2'"),
        (MATRIX, SHEET.replace("S-3", "s_03"), "'S-3'. The table lacks its 's_03'. 'S-3' may be 's_03'"),
        (MATRIX, SHEET.replace("S-3", "S-4"), "several rows for each of 'S-4'"),
        (MATRIX.rename(columns={"S-3": "S-4"}), SHEET, "several columns: 'S-4'"),
        (X.rename(index={"S-3": "S-4"}), SHEET, "more than once: 'S-4'"),
        (MATRIX, SHEET.assign(id=list("uvwxyz")), "no name in the sample sheet.*'S-1'.*'z'"),
        (MATRIX.to_csv().replace("\n", "\n" + ",mg" * 6 + "\n", 1), SHEET, "second header"),
        (MATRIX[:0], SHEET, "no rows of data"),
        (pd.concat([MATRIX, MATRIX.sum().to_frame("Total").T]), SHEET, "sums up the others"),
    ],
)
def test_names_that_do_not_match_are_listed(load, matrix, sheet, message):
    with pytest.raises(ValueError, match=message):
        load(matrix, sheet)


def test_what_is_left_out_or_renamed_is_listed(load):
    with pytest.warns(UserWarning, match="that the table lacks: 'S-6'"):
        assert len(load(MATRIX.iloc[:, :5])[0]) == 5
    with pytest.warns(UserWarning, match="that the sample sheet lacks: 'S-1'"):
        assert load(MATRIX, SHEET[1:], unmatched="drop")[1].to_dict() == dict(SHEET.to_numpy()[1:, 1:])
    with pytest.warns(UserWarning, match="Repeated names were numbered.*'TP53'"):
        assert list(load(MATRIX.rename(index={"007": "TP53"}))[0]) == ["TP53", "NA", "TP53.1", "MT-CO1"]
    with pytest.warns(UserWarning, match="into dates: '2-Sep'"):
        load(MATRIX.rename(index={"007": "2-Sep"}))


def test_kept_cells_are_written_for_each_sample_as_they_were_read(tmp_path):
    (tmp_path / "matrix.csv").write_text("gene,01,02,03\nA,1.10,2.0,1E2\nB,5,6,7\nC,0.50,,NA\n")
    (tmp_path / "sheet.csv").write_text("name,dose,y\n03,1.0,no\n01,2.50,yes\n02,3,no\n")
    source = read_source(tmp_path / "matrix.csv", labels=tmp_path / "sheet.csv")
    write_columns(source, {"y", "C", "A", "sample", "dose"}, tmp_path / "out.csv")
    expected = "sample,A,C,dose,y\n01,1.10,0.50,2.50,yes\n02,2.0,,3,no\n03,1E2,NA,1.0,no\n"
    assert (tmp_path / "out.csv").read_text() == expected

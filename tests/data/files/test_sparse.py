"""svmlight, MATLAB and Matrix Market files."""

import gzip
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse

from fs_automl import load_dataset

COUNTS = sparse.csr_array(np.array([[0, 2, 0], [1, 0, 0], [0, 0, 7], [3, 0, 4]]))
GENES = ["TP53", "NA", "MT-CO1"]
CELLS = ["AAAC-1", "AAAG-1", "AACT-1", "AAGG-1"]
LABELS = ["T", "B", "B", "T"]


def is_sparse(frame):
    return all(dtype == pd.SparseDtype(dtype.subtype, 0) for dtype in frame.dtypes)


@pytest.fixture
def svmlight(tmp_path):
    def load(text, **options):
        (tmp_path / "rows.txt").write_text(text)
        return load_dataset(tmp_path / "rows.txt", **options)[0]

    return load


def test_an_svmlight_column_keeps_its_name_from_file_to_file(svmlight):
    train = svmlight("1 0:5 2:7\n0 1:1\n")
    test = svmlight("1 2:7\n0 1:1\n")
    assert is_sparse(train)
    assert train.f2.tolist() == test.f2.tolist() == [7, 0]
    assert (list(train), list(test)) == (["f0", "f1", "f2"], ["f1", "f2"])


def test_svmlight_columns_can_be_named_by_position(svmlight):
    assert svmlight("1 2:7\n0 1:1\n", zero_based=False).to_dict("list") == {"x0": [0, 1], "x1": [7, 0]}
    assert list(svmlight("1 2:7\n0 1:1\n", zero_based=True)) == ["x0", "x1", "x2"]


def test_queries_are_a_column(svmlight):
    with pytest.warns(UserWarning, match="as groups"):
        assert svmlight("# qid:9\n1 qid:3 1:1 # doc\n0 qid:3 2:1\n2 qid:8 1:4\n").qid.tolist() == [3, 3, 8]
    with pytest.raises(ValueError, match="1 of its 2 rows have a qid"):
        svmlight("1 qid:3 1:1\n0 2:1\n")


def test_a_far_index_costs_no_empty_columns(svmlight):
    with pytest.warns(UserWarning, match="the 2 that have a filled cell"):
        assert svmlight("1 3:1 6000000:2\n0 3:4\n").to_dict("list") == {"f3": [1, 4], "f6000000": [2, 0]}
    with pytest.raises(ValueError, match="index above 2,147,483,647"):
        svmlight("1 3:1 1000000000000:2\n0 3:4\n")


def test_a_bad_svmlight_line_is_named(svmlight):
    with pytest.raises(ValueError, match="line 2 is not of the form"):
        svmlight("1 1:1\n0 1:2,5\n1 1:3\n")


@pytest.mark.parametrize("compress", [False, True])
def test_a_sparse_matlab_matrix_stays_sparse_and_has_its_names(tmp_path, compress):
    content = {"X": COUNTS.astype(float), "Y": np.array(LABELS, object), "genes": np.array(GENES, object)}
    io.savemat(tmp_path / "a.mat", content, do_compression=compress)
    X, y = load_dataset(tmp_path / "a.mat")
    assert is_sparse(X)
    assert (list(X), y.tolist()) == (GENES, LABELS)
    assert_array_equal(X, COUNTS.toarray())


def market(matrix):
    io.mmwrite(content := BytesIO(), matrix)
    return content.getvalue().decode()


def lines(names):
    return "".join(f"{name}\n" for name in names)


TEN_X = {
    "matrix.mtx": market(COUNTS.T),
    "genes.tsv": lines(f"ENSG{number}\t{gene}" for number, gene in enumerate(GENES)),
    "barcodes.tsv": lines(CELLS),
}
FOLDERS = {
    "Cell Ranger": TEN_X,
    "GEO": {f"GSM1_{name.replace('genes', 'features')}.gz": text for name, text in TEN_X.items()},
    "Windows": {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in TEN_X.items()},
    "cells in rows": {"a.mtx": market(COUNTS), "a.genes.txt": lines(GENES), "a.barcodes.txt": lines(CELLS)},
    "Expression Atlas": {"e.mtx": market(COUNTS.T), "e.mtx_rows": lines(GENES), "e.mtx_cols": lines(CELLS)},
    "with headings": TEN_X | {"genes.tsv": lines(["gene", *GENES]), "barcodes.tsv": lines(['"x"', *CELLS])},
}


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            content = text.encode()
            (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        pd.DataFrame({"type": LABELS, "cell": CELLS})[::-1].to_csv(tmp_path / "samples.csv", index=False)
        return tmp_path

    return write


@pytest.mark.parametrize("files", FOLDERS.values(), ids=FOLDERS)
def test_matrix_market_is_read_with_its_name_files(folder, files):
    path = folder(files)
    for source in (path, path / next(iter(files))):
        X, y = load_dataset(source, labels=path / "samples.csv")
        assert is_sparse(X)
        assert (list(X), list(X.index), y.tolist()) == (GENES, CELLS, LABELS)
        assert_array_equal(X, COUNTS.toarray())


def test_name_files_can_be_given_and_bare_labels_go_by_order(folder):
    path = folder({"m.mtx": market(COUNTS.T), "left": lines(GENES), "top": lines(CELLS), "y": lines(LABELS)})
    X, y = load_dataset(path, labels=path / "samples.csv", row_names=path / "left", column_names=path / "top")
    assert (list(X), y.tolist()) == (GENES, LABELS)
    with pytest.warns(UserWarning, match="in the order of their file"):
        X, y = load_dataset(path, labels=path / "y")
    assert (list(X), y.tolist()) == (["x0", "x1", "x2"], LABELS)
    with pytest.raises(ValueError, match="no names to join the sample sheet by"):
        load_dataset(path, labels=path / "samples.csv")


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"genes.tsv": lines(GENES[1:])}, "3 rows, but genes.tsv has 2 names"),
        ({"barcodes.tsv": lines([*CELLS, "TTTT-1"])}, "4 columns, but barcodes.tsv has 5 names"),
        ({"barcodes.tsv": lines([*CELLS[:3], CELLS[0]])}, "more than once: 'AAAC-1'"),
        ({"matrix.mtx": TEN_X["matrix.mtx"].replace(" 7", " 7,5")}, "line 6 holds something other"),
        ({"matrix.mtx": TEN_X["matrix.mtx"].replace("3 4 5", "3 4 5000")}, "cut short"),
    ],
)
def test_matrix_market_files_that_disagree_are_refused(folder, changed, message):
    path = folder(TEN_X | changed)
    with pytest.raises(ValueError, match=message):
        load_dataset(path, labels=path / "samples.csv")

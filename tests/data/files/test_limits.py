"""Files that are small on disk and huge in memory, read by a process that has little memory."""

import gzip
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import io, sparse

from fs_automl import load_dataset

READER = """
import json, resource, sys, warnings
import psutil
from fs_automl import load_dataset

warnings.simplefilter("ignore")
room = psutil.Process().memory_info().data + 600 * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
for path in sys.argv[1:]:
    try:
        print(json.dumps(load_dataset(path, -1)[0].shape))
    except ValueError as error:
        print(json.dumps(str(error)))
"""
MARKET = "%%MatrixMarket matrix coordinate real general\n"


def write_repeated(path, head, piece, times):
    """A gzip file may hold many members, so one piece is compressed once."""
    path.write_bytes(gzip.compress(head.encode()) + gzip.compress(piece.encode()) * times)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("The limit on memory needs Linux.")
    folder = tmp_path_factory.mktemp("large")
    header = ",".join(f"c{index}" for index in range(100)) + "\n"
    write_repeated(folder / "cells.csv.gz", header, ("0," * 99 + "0\n") * 10_000, 300)
    write_repeated(folder / "line.csv.gz", "", "0," * 2_500_000, 1000)
    write_repeated(folder / "late line.csv.gz", "a,b\n" + "1,2\n" * 1000, "0" * 5_000_000, 1000)
    write_repeated(folder / "line.svm.gz", "1", " 1:1" * 1_000_000, 1000)
    write_repeated(folder / "line.arff.gz", "@relation ", "r" * 5_000_000, 1000)
    write_repeated(folder / "columns.csv.gz", "", "0," * 5_000_000 + "\n", 3)
    write_repeated(folder / "blank.csv.gz", "a,b\n1,2\n", "\n" * 5_000_000, 1000)
    attributes = "".join(f"@attribute a{index} real\n" for index in range(30_000))
    write_repeated(
        folder / "sparse.arff.gz", f"@relation r\n{attributes}@data\n", "{7 1,29999 1}\n" * 30_000, 1
    )
    (folder / "declared.mtx").write_text(f"{MARKET}100000 100000 5000000000\n1 1 1\n")
    (folder / "wide.mtx").write_text(f"{MARKET}40000000 40000000 1\n1 1 1\n")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(folder / "stray.xlsx")
    texts = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    parquet.write_table(
        pa.table({"a": texts, "b": texts.indices}), folder / "text.parquet", store_schema=False
    )
    parquet.write_table(pa.table({"a": pa.nulls(60_000_000)}), folder / "rows.parquet")

    paths = sorted(folder.iterdir())
    done = subprocess.run([sys.executable, "-c", READER, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {path.name: json.loads(line) for path, line in zip(paths, done.stdout.splitlines(), strict=True)}


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("cells.csv.gz", "250,000,000 cells"),
        ("line.csv.gz", "32,000,000 characters in one line"),
        ("late line.csv.gz", "32,000,000 characters in one line"),
        ("line.svm.gz", "32,000,000 characters in one line"),
        ("line.arff.gz", "32,000,000 characters in one line"),
        ("columns.csv.gz", "1,000,000 columns"),
        ("blank.csv.gz", "50,000,000 rows"),
        ("declared.mtx", "250,000,000 cells"),
        ("wide.mtx", "1,000,000 columns"),
        ("stray.xlsx", "25,000,000 cells up to row 1,048,576"),
        ("text.parquet", "4,000,000,000 bytes of text"),
        ("rows.parquet", "50,000,000 rows"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_little_memory(outcomes, name, limit):
    assert f"more than {limit}" in outcomes[name]


def test_zeros_of_a_sparse_file_take_no_memory(outcomes):
    assert outcomes["sparse.arff.gz"] == [30_000, 29_999]


@pytest.mark.parametrize("matrix", [np.ones((40, 50)), sparse.csc_array(np.ones((40, 50)))])
def test_a_matlab_file_is_measured_before_it_is_loaded(tmp_path, monkeypatch, matrix):
    io.savemat(tmp_path / "a.mat", {"X": matrix, "Y": np.arange(40)}, do_compression=True)
    monkeypatch.setattr("fs_automl.data.files.limits.MAX_CELLS", 1500)
    monkeypatch.delattr(io, "loadmat")
    with pytest.raises(ValueError, match="more than 1,500 cells"):
        load_dataset(tmp_path / "a.mat")

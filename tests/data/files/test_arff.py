import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import arff

from fs_automl.data.files.loading import read_source

CLEAN = """@relation birds
@attribute span numeric
@attribute 'main colour' {red,blue}
@attribute kind {rare,common}
@data
12.5,red,common
?,blue,rare
3,?,rare
"""
HEADER, ROWS = CLEAN.split("@data\n")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "table.arff").write_bytes(text.encode())
        return read_source(tmp_path / "table.arff").frame

    return read


AS_WEKA_ACCEPTS = {
    "clean": CLEAN,
    "a comma after each row": HEADER + "@data\n" + ROWS.replace("\n", ",\n"),
    "tabs": CLEAN.replace("@attribute ", "\t@ATTRIBUTE\t").replace(" numeric", "\tREAL\t").replace(",", "\t"),
    "trailing comments": CLEAN.replace("\n", " % it's 100%, {sure}\n"),
    "quotes": CLEAN.replace("red", "'red'").replace("rare", '"rare"').replace(",", " , "),
    "no blank before the braces": CLEAN.replace("kind {", "kind{"),
    "a range": CLEAN.replace("numeric", "integer [0,90]"),
    "weights of one": HEADER + "@data\n" + ROWS.replace("\n", ", {1}\n"),
    "empty cells": CLEAN.replace("?", ""),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("text", AS_WEKA_ACCEPTS.values(), ids=AS_WEKA_ACCEPTS)
def test_each_spelling_gives_what_scipy_reads_from_the_clean_file(read, tmp_path, text):
    (tmp_path / "clean.arff").write_text(CLEAN)
    expected = pd.DataFrame(arff.loadarff(tmp_path / "clean.arff")[0])
    for name, levels in {"main colour": ["red", "blue"], "kind": ["rare", "common"]}.items():
        expected[name] = pd.Categorical(expected[name].str.decode("ascii").replace("?", None), levels)
    assert_frame_equal(read(text), expected)


@pytest.mark.parametrize(
    ("declared", "cell"),
    [
        ("", "2024-02-01T15:04:00"),
        ('"dd/MM/yyyy HH:mm"', "'01/02/2024 15:04'"),
        ("'MM/dd/yy h:mm a'", '"02/01/24 3:04 PM"'),
        ("\"d MMM yyyy 'at' HH:mm:ss.SSSZ\"", "'1 Feb 2024 at 16:04:00.000+0100'"),
    ],
)
def test_dates_are_read_in_the_declared_format(read, declared, cell):
    frame = read(f"@relation r\n@attribute seen date {declared}\n@attribute y real\n@data\n{cell},1\n?,2\n")
    assert frame.seen.tolist() == [pd.Timestamp("2024-02-01 15:04"), pd.NaT]


def test_strings_keep_what_their_quotes_protect(read):
    frame = read("@relation r\n@attribute s string\n@attribute y real\n@data\n'it\\'s 5%, {ok}',1\n?,2\n")
    assert frame.s.fillna("gap").tolist() == ["it's 5%, {ok}", "gap"]


def test_sparse_rows_give_sparse_columns(read):
    header = "@attribute a real\n@attribute word {0,1}\n@attribute c {x,y}\n@attribute class {0,1}\n"
    frame = read(f"@relation r\n{header}@data\n{{0 1.5, 3 1}}\n{{}}, {{2.5}}\n{{0 ?,1 1,2 y}}\n")
    assert [isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes] == [False, True, True, False, False]
    np.testing.assert_array_equal(frame.iloc[:, :3], [[1, 1.5, 0], [2.5, 0, 0], [1, np.nan, 1]])
    assert (frame.c.tolist(), frame["class"].tolist()) == (["x", "x", "y"], ["1", "0", "0"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,red", "line 9, there are 2 values for 3 attributes"),
        ("1,green,rare", "'green' is no value of the nominal attribute 'main colour'"),
        ("tall,red,rare", "'tall' is no value of the numeric attribute 'span'"),
        ("{3 1}", "below 3"),
        ("{0 1, 0 2}", "distinct"),
        ("{0 1", "not of the form"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, row, message):
    with pytest.raises(ValueError, match=message):
        read(f"{CLEAN}{row}\n")

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from fs_automl.data.table import as_table

NAN = np.nan
DAY = 86_400


@pytest.mark.parametrize(
    "convert",
    [np.asarray, np.asfortranarray, np.ndarray.tolist, sparse.csr_array, sparse.dok_matrix, np.float32],
)
def test_arrays_of_every_kind_give_the_same_table(convert):
    X = np.array([[0, 1.5, NAN], [2, 0, -3]])
    table = as_table(convert(X))
    assert_array_equal(table.values, X)
    assert table.values.dtype == np.float64
    assert table.names == ["x0", "x1", "x2"]


@pytest.mark.parametrize(
    ("cells", "dtype", "kind", "expected"),
    [
        ([1, None, 3], "Int64", "number", [1, NAN, 3]),
        ([1.5, None, 3], "double[pyarrow]", "number", [1.5, NAN, 3]),
        ([1.5, 0, 3], pd.SparseDtype(float, 0), "number", [1.5, 0, 3]),
        ([True, None, False], "boolean", "number", [1, NAN, 0]),
        ([True, None, False], object, "number", [1, NAN, 0]),
        (["TRUE", "", "false"], "string", "number", [1, NAN, 0]),
        (["0.1", "?", " 1e3"], object, "number", [0.1, NAN, 1000]),
        ([decimal.Decimal("1.25"), None, 2], object, "number", [1.25, NAN, 2]),
        ([None, None, None], object, "number", [NAN, NAN, NAN]),
        (["1s", None, "1D"], "timedelta64[ms]", "number", [1, NAN, DAY]),
        (["1970-01-02", None, "1969-12-31"], "datetime64[ns]", "date", [DAY, NAN, -DAY]),
        (["1970-01-02", None, "1970-01-01"], "datetime64[s, Etc/GMT-1]", "date", [DAY - 3600, NAN, -3600]),
        (["1970-01-02", None, "1970-01-03"], "period[D]", "date", [DAY, NAN, 2 * DAY]),
        (["1970-01-02", "", "1970-01-01T01:00:00+01:00"], object, "date", [DAY, NAN, 0]),
        (
            [datetime.date(1970, 1, 2), None, datetime.date(9999, 12, 31)],
            object,
            "date",
            [DAY, NAN, 253402214400],
        ),
        (["b", None, "a"], object, "text", [1, NAN, 0]),
        (["b ", "?", "b"], "string", "text", [0, NAN, 0]),
        (["None", "NA", "x"], object, "text", [1, 0, 2]),
        (["\u00e9", "e\u0301", "a"], object, "text", [1, 1, 0]),
        ([3, None, 10], "category", "text", [1, NAN, 0]),
        ([[1], None, {"a": 1}], object, "text", [0, NAN, 1]),
    ],
)
def test_columns_are_read_by_what_they_hold(cells, dtype, kind, expected):
    table = as_table(pd.DataFrame({"plain": [7, 8, 9], "it": pd.Series(cells, dtype=dtype)}))
    assert table.kinds == ["number", kind]
    assert_array_equal(table.values.T, [[7, 8, 9], expected])


def test_text_after_many_numbers_makes_the_column_text():
    assert as_table(pd.DataFrame({"a": ["1"] * 500 + ["x"]})).levels == [["1", "x"]]


def test_polars_gives_what_pandas_gives():
    columns = {"n": [1, None, 3], "t": ["b", "a", None], "b": [True, None, False]}
    columns["d"] = [datetime.date(2020, 1, day) for day in (1, 5, 9)]
    ours = as_table(pl.DataFrame(columns))
    theirs = as_table(pd.DataFrame(columns))
    assert_array_equal(ours.values, theirs.values)
    assert (ours.names, ours.kinds, ours.levels) == (theirs.names, theirs.kinds, theirs.levels)


def test_masked_cells_are_missing():
    assert_array_equal(as_table(np.ma.masked_equal([[1, -9], [3, 4]], -9)).values, [[1, NAN], [3, 4]])


def test_names_become_text_and_the_users_frame_is_untouched():
    frame = pd.DataFrame([[1, 2, 3]], columns=[2020, "a", ("b", 1)])
    assert as_table(frame).names == ["2020", "a", "('b', 1)"]
    assert frame.columns[0] == 2020


def test_rows_and_columns_are_taken_with_their_names_and_levels():
    table = as_table(pd.DataFrame({"a": [1, 2, 3], "b": list("xyx"), "c": [4, 5, 6]}))
    for columns in ([1, 2], np.array([False, True, True])):
        part = table.take([2, 1]).select(columns)
        assert_array_equal(part.values, [[0, 6], [1, 5]])
        assert (part.names, part.levels, len(part)) == (["b", "c"], [["x", "y"], None], 2)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1, NAN], "ratio": [NAN, -np.inf]}), "'ratio' holds infinity"),
        (pd.DataFrame({"a": ["1", "inf"]}), "'a' holds infinity"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "2 columns are named '1'"),
        (np.ones((2, 2), complex), "Complex data"),
        (np.ones(3), "Reshape your data"),
        ([[1, 2], [3]], "rows of equal length"),
        (np.ones((0, 2)), "0 sample"),
        (np.broadcast_to(0.0, (100_000, 100_000)), "limit is 250,000,000"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(X, message):
    with pytest.raises(ValueError, match=message):
        as_table(X)


@pytest.mark.parametrize(("cells", "kind"), [([7, 0, 9], "number"), (["b", "a", "b"], "text")])
def test_a_few_ordinary_columns_leave_a_sparse_frame_sparse(cells, kind):
    matrix = sparse.csr_array(np.array([[0, 1.5, 0], [2, 0, 0], [0, NAN, 4]]))
    frame = pd.DataFrame.sparse.from_spmatrix(matrix, columns=["a", "b", "c"])
    frame.insert(1, "other", cells)
    table = as_table(frame)
    assert table.is_sparse
    assert table.kinds == ["number", kind, "number", "number"]
    dense = pd.DataFrame({name: np.asarray(frame[name]) for name in frame})
    assert_array_equal(table.take([2, 0]).select([1, 2]).values, as_table(dense).values[[2, 0], 1:3])


def test_zeros_of_a_sparse_matrix_are_not_counted_or_stored():
    table = as_table(sparse.csr_array(([1.0, 2.0], ([0, 5], [3, 3])), shape=(100_000, 10_000)))
    assert table.select([3]).values.sum() == 3
    with pytest.raises(ValueError, match="columns, and the limit"):
        as_table(sparse.csr_array((2, 10**12)))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pa.array([datetime.date(1970, 1, 2), None]), "date"),
        (pa.array([datetime.datetime(1970, 1, 2), None], pa.timestamp("ms", "UTC")), "date"),
        (pa.array([datetime.timedelta(days=1), None]), "number"),
        (pa.array([decimal.Decimal(DAY), None]), "number"),
        (pa.array([DAY, None]), "number"),
    ],
)
def test_arrow_and_polars_columns_are_read_as_numpy_ones_are(cells, kind):
    columns = pa.table({"a": cells})
    for frame in (columns.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(columns)):
        table = as_table(frame)
        assert table.kinds == [kind]
        assert_array_equal(table.values[:, 0], [DAY, NAN])


def test_an_arrow_dictionary_is_a_category():
    codes = pa.table({"a": pa.array(["02134", "10001", None]).dictionary_encode()})
    assert as_table(codes.to_pandas(types_mapper=pd.ArrowDtype)).levels == [["02134", "10001"]]

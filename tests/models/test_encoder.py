import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder, StandardScaler

from fs_automl.data.table import as_table
from fs_automl.models import encoder
from fs_automl.models.encoder import TableEncoder


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=40).round(6),
            "colour": rng.choice(list("rgbyk"), 40),
            "zone": pd.Categorical(rng.choice([1, 2, 30], 40)),
            "member": rng.random(40) < 0.5,
            "since": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 9999, 40), "h"),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1).set_axis(rng.permutation(40))


@pytest.mark.parametrize("seed", range(10))
def test_numbers_are_imputed_and_scaled_from_the_training_rows_as_in_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30 + seed, 6)) * 10.0 ** rng.integers(-5, 9, 6)
    X[:, 0] = 3
    X[rng.random(X.shape) < 0.3] = X[:20, 1] = np.nan
    before = X.copy()
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    for scale, reference in (("minmax", make_pipeline(imputer, MinMaxScaler())), (None, imputer)):
        fitted = TableEncoder(scale).fit(X[:20])
        ours = fitted.transform(X)[:, np.unique(fitted.owners_, return_index=True)[1]]
        assert_allclose(ours, reference.fit(X[:20]).transform(X), atol=1e-12)
    assert_array_equal(X, before)


def test_text_is_one_hot_in_the_levels_of_the_training_rows():
    frame = pd.DataFrame({"n": range(7), "t": ["b", "d", "c", "b", "a", None, "d"]})
    table = as_table(frame)
    fitted = TableEncoder().fit(table.take(np.arange(4)))
    expected = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(frame[["t"]][:4])
    for X in (table, frame):
        assert_array_equal(fitted.transform(X)[:, 1:], expected.transform(frame[["t"]].fillna("-")))
    assert fitted.owners_.tolist() == [0, 1, 1, 1]


def test_two_levels_weigh_as_much_as_a_boolean():
    fitted = TableEncoder().fit([["no"], ["yes"]])
    assert fitted.transform([["yes"], ["no"], [None], ["maybe"]]).ravel().tolist() == [1, 0, 0.5, 0.5]


def test_text_with_no_level_in_the_training_rows_still_owns_a_column():
    table = as_table([[None], [None], ["a"]])
    assert TableEncoder().fit(table.take([0, 1])).transform(table).tolist() == [[0], [0], [0]]


def test_many_levels_are_cut_to_the_frequent_ones(monkeypatch):
    frame = pd.DataFrame({"t": [f"once {i}" for i in range(5000)] + [f"n{i % 300}" for i in range(610)]})
    fitted = TableEncoder().fit(frame)
    assert fitted.transform(frame).shape == (5610, encoder.MAX_LEVELS)
    monkeypatch.setattr(encoder, "MAX_INDICATOR_CELLS", 56_100)
    assert TableEncoder().fit(frame).levels_ == [[f"n{i}" for i in range(10)]]


SERVED = {
    "reordered, with another column": lambda frame: frame.iloc[:, ::-1].assign(other=np.inf),
    "all as text": lambda frame: frame.astype(object).map(str, na_action="ignore"),
    "JSON records": lambda frame: json.loads(frame.to_json(orient="records", date_format="iso")),
    "categories as floats": lambda frame: frame.astype({"zone": float}),
    "Polars": lambda frame: pl.from_pandas(frame.astype({"zone": float})),
    "an array": lambda frame: frame.to_numpy(),
}


@pytest.mark.parametrize("serve", SERVED.values(), ids=SERVED)
def test_rows_are_encoded_alike_in_whatever_form_and_number_they_arrive(frame, serve):
    fitted = TableEncoder().fit(frame)
    expected = fitted.transform(as_table(frame))
    assert_array_equal(fitted.transform(serve(frame)), expected)
    for row in range(15):
        assert_array_equal(fitted.transform(serve(frame.iloc[[row]])), expected[[row]])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.drop(columns="zone"), "lacks 1 needed column.*'zone'"),
        (lambda frame: frame.assign(size="large"), "'size' should hold numbers, but it has 'large'"),
        (lambda frame: frame.assign(since="01/02/2020"), "'since' should hold dates"),
        (lambda frame: frame.assign(since=1_600_000_000_000), "'since' should hold dates"),
        (lambda frame: frame.assign(size=frame.since), "'size' should hold numbers"),
        (lambda frame: pd.concat([frame, frame[["size"]]], axis=1), "2 columns are named 'size'"),
        (lambda frame: frame.to_numpy()[:, :4], "4 features"),
    ],
)
def test_rows_that_would_be_misread_are_refused(frame, spoil, message):
    fitted = TableEncoder().fit(frame)
    with pytest.raises(ValueError, match=message):
        fitted.transform(spoil(frame))


def test_an_encoder_of_an_array_reads_the_frame_made_of_it():
    X = np.random.default_rng(0).random((5, 3))
    fitted = TableEncoder(None).fit(as_table(X).select([0, 2]))
    assert_array_equal(fitted.transform(pd.DataFrame(X)), X[:, [0, 2]])


def test_skops_need_trust_only_the_encoder(frame):
    fitted = TableEncoder().fit(frame)
    loaded = skops.io.loads(skops.io.dumps(fitted), trusted=[TableEncoder])
    assert_array_equal(loaded.transform(frame), fitted.transform(frame))


def test_robust_is_minmax_on_well_behaved_columns():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=500), rng.random(500), rng.poisson(2, 500), rng.random(500) < 0.02])
    assert_array_equal(TableEncoder().fit_transform(X), TableEncoder("minmax").fit_transform(X))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda b: np.append(b[:-1], 9999),
        lambda b: np.append(b[:-1], -1e12),
        lambda b: np.exp(2.5 * b),
        lambda b: np.sinh(3 * b),
    ],
)
def test_robust_scaling_gives_a_wild_column_the_spread_of_a_clean_one(spoil):
    clean = np.random.default_rng(0).normal(size=500)
    expected = TableEncoder().fit_transform(clean[:, None])[:-1, 0]
    found = TableEncoder().fit_transform(spoil(clean)[:, None])[:-1, 0]
    assert np.corrcoef(found, expected)[0, 1] > 0.99
    assert found.std() == pytest.approx(expected.std(), rel=0.2)
    assert TableEncoder("minmax").fit_transform(spoil(clean)[:, None])[:-1].std() < expected.std() / 2


def test_standard_scaling_is_scikit_learns_but_for_a_sentinel():
    X = np.random.default_rng(0).lognormal(size=(300, 2))
    X[0] = X.max(axis=0)
    expected = StandardScaler().fit_transform(X)
    X[X[:, 1].argmax(), 1] = 1e6
    assert_allclose(TableEncoder("standard").fit_transform(X), expected, atol=1e-12)


@pytest.mark.parametrize("scale", ["robust", "standard", None])
def test_a_gap_can_be_told_from_any_value(scale):
    X = pd.DataFrame({"box": [1, np.nan, 1, np.nan], "dose": [1, 2, np.nan, 3], "full": [1, 2, 3, 4]})
    encoder = TableEncoder(scale).fit(X)
    assert encoder.owners_.tolist() == [0, 0, 1, 1, 2]
    matrix = encoder.transform(X)
    assert matrix[:, 1].tolist() == [0, 1, 0, 1]
    assert (matrix[:, 3] > 0).tolist() == [False, False, True, False]
    assert TableEncoder("minmax").fit(X).owners_.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("scale", "scaler"), [("robust", MaxAbsScaler()), ("standard", StandardScaler(with_mean=False))]
)
def test_a_sparse_table_can_stay_sparse(scale, scaler):
    X = sparse.random_array((50, 6), density=0.3, rng=0, format="csr")
    X.data[0] = np.nan
    gappy = X.indices[0]
    matrix = TableEncoder(scale, keep_sparse=True).fit_transform(X)
    assert sparse.issparse(matrix)
    numbers = np.delete(matrix.toarray(), gappy + 1, axis=1)
    assert_allclose(numbers, scaler.fit_transform(np.nan_to_num(X.toarray())))
    assert_array_equal(matrix.toarray()[:, gappy + 1] > 0, np.isnan(X.toarray()[:, gappy]))


@pytest.mark.parametrize("scale", ["robust", "standard"])
def test_a_frequent_sentinel_counts_as_a_gap(scale):
    rng = np.random.default_rng(0)
    gappy = np.where(rng.random((300, 2)) < [0.2, 0.9], np.nan, rng.normal(size=(300, 2)))
    coded = np.nan_to_num(gappy, nan=-999)
    assert_array_equal(TableEncoder(scale).fit_transform(coded), TableEncoder(scale).fit_transform(gappy))


def test_text_beside_sparse_columns_is_one_hot():
    X = pd.DataFrame.sparse.from_spmatrix(sparse.eye_array(6, format="csc")).astype(pd.SparseDtype(float, 0))
    X = X.fillna(0).add_prefix("gene").assign(site=[*"pqrpq", None], sex=list("fmfmfm"))
    matrix = TableEncoder(None, keep_sparse=True).fit_transform(X)
    assert sparse.issparse(matrix)
    assert_array_equal(matrix.toarray(), TableEncoder(None).fit_transform(X))

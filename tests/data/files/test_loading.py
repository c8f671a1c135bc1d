import hashlib
import io
import json
from urllib.error import HTTPError

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file, load_wine

from fs_automl import load_dataset

X = np.array([[0, 1.5, 2], [3, 0, 0], [0, 0, 4.25], [1, 1, 1]])
Y = np.array([1, -1, 1, -1])
ARFF = """% A comment
@RELATION birds
@ATTRIBUTE 'wing span' integer [0,90]
@attribute colour { 'dark red', grün}
@attribute seen date "yyyy-MM-dd"
@attribute Class {rare,common}
@data
12.5,'dark red',2024-01-31,common
% Another
?, grün,?,rare
{0 3, 2 2024-02-01}
"""


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "ship.csv"
    path.write_text("survived,class,2,alone\n1,First,5,True\n0,Third,6,False\n")
    return path


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("survived", "survived"),
        ("Survived", "survived"),
        (0, "survived"),
        ("1", "class"),
        ("-1", "alone"),
        ("2", "2"),
    ],
)
def test_the_target_is_a_name_or_a_position(table, target, name):
    features, labels = load_dataset(table, target)
    pd.testing.assert_series_equal(labels, pd.read_csv(table)[name])
    pd.testing.assert_frame_equal(features, pd.read_csv(table).drop(columns=name))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (None, "Give the target.*'survived', 'class'"),
        ("survive", "Did you mean 'survived'"),
        (4, "4 columns"),
        (-5, "4 columns"),
    ],
)
def test_the_target_is_not_guessed(table, target, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(table, target)


def test_arff_with_weka_habits_and_a_last_column_that_says_it_is_the_class(tmp_path):
    (tmp_path / "birds.arff").write_text(ARFF, "utf-8")
    with pytest.warns(UserWarning, match="No target was given, so it is the last column, 'Class'"):
        features, labels = load_dataset(tmp_path / "birds.arff")
    assert_array_equal(features["wing span"], [12.5, np.nan, 3])
    assert features.colour.tolist() == ["dark red", "grün", "dark red"]
    assert features.seen.dropna().tolist() == pd.to_datetime(["2024-01-31", "2024-02-01"]).tolist()
    assert (labels.tolist(), list(labels.cat.categories)) == (["common", "rare", "rare"], ["rare", "common"])


WRITERS = {
    "a.mat": lambda path: savemat(path, {"X": X, "Y": Y[:, None]}),
    "sparse.mat": lambda path: savemat(path, {"fea": sparse.csc_array(X), "gnd": Y, "about": "text"}),
    "transposed.mat": lambda path: savemat(path, {"data": X.T, "labels": Y}),
    "no_suffix": lambda path: dump_svmlight_file(X, Y, str(path), zero_based=False, comment="A comment"),
    "a.svm": lambda path: dump_svmlight_file(X, Y, str(path)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats_that_declare_their_label(tmp_path, name):
    WRITERS[name](tmp_path / name)
    features, labels = load_dataset(tmp_path / name)
    assert_array_equal(features, X)
    assert_array_equal(labels, Y)


def test_parquet_keeps_its_types_and_a_named_index(tmp_path):
    frame = pd.DataFrame({"key": [7, 8], "a": pd.Categorical(["x", "y"]), "b": [0.1, np.nan], "y": [1, 0]})
    frame.set_index("key").to_parquet(tmp_path / "a.parquet")
    features, labels = load_dataset(tmp_path / "a.parquet", "y")
    pd.testing.assert_frame_equal(features.join(labels), frame)


@pytest.mark.parametrize(
    "suffix", ["parquet", "xlsx", "mat", "arff", "svm", "mtx", "csv.gz", "csv.xz", "csv.bz2"]
)
@pytest.mark.parametrize("content", [b"", b"not what it says\n" * 20])
def test_a_broken_file_is_a_value_error_that_names_it(tmp_path, suffix, content):
    (tmp_path / f"broken.{suffix}").write_bytes(content)
    with pytest.raises(ValueError, match=f"Cannot read .*broken.{suffix}: ."):
        load_dataset(tmp_path / f"broken.{suffix}")


def test_bundled_sets_go_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features, labels = load_dataset("wine")
    pd.testing.assert_frame_equal(features.join(labels), load_wine(as_frame=True).frame)
    assert load_dataset("Breast-Cancer")[0].shape == (569, 30)
    with pytest.raises(ValueError, match=r"no file at .*wines.*breast_cancer"):
        load_dataset("wines")


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """Answers scikit-learn's requests for data set 7 from memory. No socket is opened."""
    data = b"@relation r\n@attribute kind {a,b}\n@attribute size numeric\n@data\nb,1.5\na,?\n"
    description = {"id": "7", "name": "r", "version": "1", "status": "active", "format": "ARFF"}
    description |= {"url": "http://127.0.0.1/data/7.arff", "md5_checksum": hashlib.md5(data).hexdigest()}
    usual = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": "0", "name": "kind", "data_type": "nominal", "is_target": "true", **usual},
        {"index": "1", "name": "size", "data_type": "numeric", "is_target": "false", **usual},
    ]
    answers = {
        "data/7": json.dumps({"data_set_description": description | {"description": ""}}).encode(),
        "features/7": json.dumps({"data_features": {"feature": features}}).encode(),
        "qualities/7": b"{}",
        "data/7.arff": data,
    }

    class Response(io.BytesIO):
        def info(self):
            return {}

    def answer(request):
        if (key := "/".join(request.full_url.split("/")[-2:])) not in answers:
            raise HTTPError(request.full_url, 412, "Unknown dataset", {}, io.BytesIO())
        return Response(answers[key])

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", answer)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))


@pytest.mark.usefixtures("openml")
def test_openml_by_id():
    for source in (7, "7", "OpenML:7"):
        features, labels = load_dataset(source)
        assert_array_equal(features, [[1.5], [np.nan]])
        assert (labels.name, labels.tolist()) == ("kind", ["b", "a"])
    assert load_dataset(7, "size")[0].columns.tolist() == ["kind"]
    with pytest.raises(ValueError, match=r"Cannot read 8: .*not found"):
        load_dataset(8)


def test_full_width_digits_are_numbers_and_powers_are_not(tmp_path):
    (path := tmp_path / "typed.csv").write_text("a,b,y\n\uff17\uff11\uff0e\uff15,10²,0\n2,3,1\n", "utf-8")
    X, _ = load_dataset(path, "y")
    assert X.to_dict("list") == {"a": [71.5, 2], "b": ["10²", "3"]}

"""A request gets the answers of the model in memory, whatever its form has done to the rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.models.estimator.cases import lightgbm, mixed, model_of, numbers, xgboost
from tests.tracking.serving import answers_by_format, post, served


def one_hot(column):
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), [column]), remainder="passthrough"
    )
    return make_pipeline(columns, LogisticRegression())


@pytest.mark.parametrize(
    "levels",
    [["02134", "02139", "10001"], ["02134", "2134", "1e3"], ["NA", "DE", "FR"], ["TRUE", "false", "None"]],
    ids=" ".join,
)
@pytest.mark.parametrize(
    ("estimator", "dtype"),
    [("knn", "category"), (lightgbm(), "category"), (one_hot("code"), "str"), (one_hot("code"), object)],
)
def test_levels_that_csv_would_misread(levels, estimator, dtype):
    X = pd.DataFrame({"code": pd.Series(levels * 20).astype(dtype)})
    y = [1, 0, 0] * 20
    server = served(model_of(estimator, X, y, ["code"]))
    for rows in (X, X[:1]):
        for form, predictions in answers_by_format(server, rows).items():
            assert predictions == y[: len(rows)], form


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(np.int64),
        lambda X: X.astype(np.float32),
        sparse.csr_matrix,
        sparse.coo_array,
        pd.DataFrame,
        lambda X: pd.DataFrame(X, columns=[1, 2, 3, 4]),
    ],
    ids=["int64", "float32", "csr", "coo", "numbered", "numbered from 1"],
)
@pytest.mark.parametrize("estimator", ["linear", xgboost()], ids=["linear", "xgboost"])
def test_a_table_without_names_is_served_in_every_form(convert, estimator):
    frame, y = numbers(60)
    cells = (2 * frame.to_numpy()).round()
    X = convert(cells)
    labels = list(getattr(X, "columns", range(4)))
    model = model_of(estimator, X, y, [labels[1], labels[3]])
    server = served(model)
    expected = model.predict(X).tolist()
    assert server.predict(X).tolist() == expected
    for rows in (cells, cells[:, [1, 3]]):
        assert post(server, {"inputs": rows.tolist()}) == expected
        assert post(server, {"instances": rows.tolist()}) == expected
    assert post(server, {"dataframe_split": {"data": cells.tolist()}}) == expected
    assert post(server, {"dataframe_split": {"columns": labels, "data": cells.tolist()}}) == expected
    assert post(server, pd.DataFrame(cells, columns=labels).to_csv(index=False), "text/csv") == expected


def test_an_array_with_text_is_served_as_a_tensor():
    frame, y = mixed(60)
    X = frame[["b", "shop"]].to_numpy(object)
    model = model_of(one_hot(1), X, y, [0, 1])
    assert post(served(model), {"inputs": X.tolist()}) == model.predict(X).tolist()


@pytest.mark.parametrize("estimator", ["knn", lightgbm(), xgboost()], ids=["knn", "lightgbm", "xgboost"])
def test_a_batch_may_have_other_dtypes_than_the_training_table(estimator):
    X, y = mixed(60)
    X = X.assign(b=(3 * X.b).round(), shop=X.shop.astype("string"))
    model = model_of(estimator, X, y, ["b", "shop"])
    server = served(model)
    for batch in (X.astype({"b": "int64"}), X.astype({"shop": "category"})):
        assert server.predict(batch).tolist() == model.predict(X).tolist()
    empty = X.assign(shop=pd.array([None] * 60, "string"))
    assert server.predict(X.assign(shop=np.nan)).tolist() == model.predict(empty).tolist()

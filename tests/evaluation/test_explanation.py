from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge

from fs_automl.data.table import as_table
from fs_automl.evaluation.substitutes import Substitutes
from tests.evaluation.jobs import noise, run


def test_causes_copies_and_noise_are_each_named_rightly(explained):
    table = explained.explanation
    used, spare = ("b", "b2") if table.loc["b", "selected"] else ("b2", "b")
    roles = dict.fromkeys("ace", "no gain") | dict.fromkeys(["flat", "secret"], "left out")
    assert table["role"].to_dict() == roles | {"d": "needed", used: "needed", spare: "redundant"}
    assert table.index[table["selected"]].tolist() == explained.ranking[:2]
    assert table["substitutes"].to_dict() == {name: [] for name in table.index} | {"b": ["b2"], "b2": ["b"]}
    assert f"{spare!r} could stand in" in table.loc[used, "reason"]
    assert f"nearly copies the selected {used!r}" in table.loc[spare, "reason"]
    assert table.loc["flat", "reason"] == "Left out before the search: constant."
    assert table.loc[["d", used], "frequency_with_substitutes"].tolist() == [1, 1]


def test_a_gain_is_what_the_folds_selections_lose_or_win_on_their_test_rows():
    X, rng = noise(600, 4)
    y = X.a + 2 * X.b + 3 * X.d + rng.normal(size=600)
    result = run(X, y, estimator=Ridge(), max_features=2)

    def score(fold, columns):
        model = Ridge().fit(X.loc[fold.train, list(columns)], y[fold.train])
        return model.score(X.loc[fold.test, list(columns)], y[fold.test])

    for name, row in result.explanation.iterrows():
        chosen = [set(result.names_of(fold.support)) for fold in result.folds]
        gains = [
            score(f, own | {name}) - score(f, own - {name})
            for f, own in zip(result.folds, chosen, strict=True)
        ]
        margin = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * np.var(gains, ddof=1))
        expected = np.mean(gains) + np.array([0, -margin, margin])
        assert row[["gain", "gain_low", "gain_high"]].tolist() == pytest.approx(expected, abs=1e-8)
    assert result.explanation.loc["a", "reason"].startswith("Out for max_features, though it would help")


@pytest.mark.parametrize("target", ["rare", "outlier"])
def test_causes_are_needed_though_the_score_is_too_coarse_to_show_it(target):
    X, rng = noise(700, 6)
    y = X.a + X.b + X.c + X.d + 1.5 * rng.normal(size=700)
    y = y > y.quantile(0.85) if target == "rare" else y.mask(y.index == 5, 99999)
    roles = run(X, y, min_features=5, max_features=5).explanation["role"]
    assert roles[list("abcd")].tolist() == ["needed"] * 4
    assert sorted(roles[["e", "f"]]) == ["no gain", "unproven"]


@pytest.mark.parametrize(("saved", "role"), [(0.005, "redundant"), (0.2, "useful")])
def test_a_copy_is_useful_only_if_it_saves_more_than_a_halved_penalty_would(explained, saved, role):
    each = {"saved_losses": np.full(6, saved), "saved_loss_variances": np.zeros(6)}
    table = replace(explained, folds=[replace(fold, **each) for fold in explained.folds]).explanation
    assert table.loc[["b", "b2"]].query("not selected")["role"].tolist() == [role]


def test_swapping_a_column_for_its_twin_is_no_instability(explained):
    def choosing(fold, twin):
        support = np.isin(explained.feature_names, ["d", twin])
        return replace(fold, searches={"tuned": replace(fold.searches["tuned"], support=support)})

    result = replace(explained, folds=list(map(choosing, explained.folds, ["b", "b2", "b", "b2", "b"])))
    assert result.stability < 0.6
    assert result.stability_with_substitutes == 1
    assert "1.00 with substitutes counted as one" in " ".join(result.findings)


def test_constraints_hold_for_every_subset_that_the_model_sees():
    X, rng = noise(150, 6)
    y = X.b + X.d + X.e + 0.3 * rng.normal(size=150)
    options = {"min_features": 4, "max_features": 4, "keep": ["a"], "feature_groups": [["d", "e"]]}
    result = run(X, y, estimator=PLSRegression(4), outer_folds=2, **options)
    table = result.explanation
    assert result.selected_features == ["a", "b", "d", "e"]
    assert table.loc["a", "role"] == "required"
    assert table.loc[["b", "d", "e"], "role"].tolist() == ["needed"] * 3
    assert table["gain"].dropna().index.sort_values().tolist() == ["c", "f"]


def test_pure_noise_has_no_needed_column():
    rng = np.random.default_rng(0)
    result = run(rng.normal(size=(60, 100)), np.arange(60) % 2, min_features=3, max_features=3)
    assert result.outcome == "no evidence"
    assert set(result.explanation.query("selected")["role"]) == {"unproven"}


def pairs_in(X):
    table = as_table(X)
    found = Substitutes.of(table, *np.ones((2, table.shape[1]), bool))
    return {(table.names[first], table.names[second]) for first, second in found.pairs}


def test_substitutes_are_found_through_curves_signs_gaps_and_other_names():
    X, rng = noise(600, 4)
    town = rng.integers(6, size=600)
    X = X.assign(
        curved=np.exp(3 * X.a),
        reversed=-X.b.mask(rng.random(600) < 0.03),
        loose=X.c + rng.normal(size=600),
        town=np.array(list("pqrstu"))[town],
        code=np.array([4, 0, 5, 2, 1, 3])[town],
        other=rng.choice(list("pqrstu"), 600),
        flat=1.0,
    )
    assert pairs_in(X) == {("a", "curved"), ("b", "reversed"), ("town", "code")}


def test_a_sparse_table_has_the_substitutes_that_its_correlations_give():
    X = sparse.random_array((300, 40), density=0.05, rng=0).tocsc()
    X = sparse.hstack([X, 2 * X[:, [3, 9]]])
    similar = np.triu(pd.DataFrame(X.toarray()).corr().abs().to_numpy() >= 0.9, 1)
    assert pairs_in(X) == {(f"x{first}", f"x{second}") for first, second in np.argwhere(similar)} != set()


def test_a_chain_of_similar_columns_is_not_one_group():
    chain = Substitutes(np.array([[0, 1], [1, 2], [2, 3]]), np.full(3, 0.92))
    assert chain.groups(np.arange(4)).tolist() == [0, 0, 2, 2]

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, get_scorer, make_scorer
from sklearn.svm import LinearSVC

from fs_automl import FeatureSelector
from fs_automl.evaluation.design import jackknife_rows
from fs_automl.evaluation.held_out import evaluate_selection
from fs_automl.evaluation.refitting import selectors_of
from fs_automl.evaluation.variants import FoldScorer
from tests.evaluation.jobs import causes, noise, run


def test_predictions_are_the_folds_models_by_the_users_rows():
    X, y = causes(200)
    labels = pd.Series(np.where(y, "yes", "no")).mask(np.arange(200) % 7 == 0)
    model = LogisticRegression()
    result = run(X.set_axis(np.arange(200)[::-1]), labels.to_numpy(), estimator=model, max_features=2)
    table = result.predictions
    assert table.index.tolist() == np.flatnonzero(labels.notna()).tolist()
    assert table.columns.tolist() == ["fold", "y_true", "y_pred", "proba_no", "proba_yes"]
    assert table["y_true"].tolist() == labels.dropna().tolist()
    for number, fold in enumerate(result.folds, 1):
        test = table[table["fold"] == number]
        train = table.index.difference(test.index)
        fitted = clone(model).fit(X.loc[train, fold.support], labels[train])
        assert test["proba_yes"].tolist() == pytest.approx(
            fitted.predict_proba(X.loc[test.index, fold.support])[:, 1]
        )
        assert (test["y_pred"] == test["y_true"]).mean() == pytest.approx(fold.scores["tuned"])


def test_a_model_without_probabilities_and_a_scorer_that_reads_x():
    def scorer(model, X, y):
        if hasattr(model, "coef_"):
            return np.mean((np.asarray(X) @ model.coef_[0] > 0) == y)
        return np.mean(model.predict(X) == y)

    result = run(
        *causes(100), estimator=LinearSVC(), scoring=scorer, min_features=2, max_features=2, outer_folds=2
    )
    assert ((result.predictions["decision_1"] > 0) == result.predictions["y_pred"]).all()
    assert 0 <= result.test_interval[0] < result.test_score < result.test_interval[1] <= 1


@pytest.mark.parametrize("scoring", ["f1", make_scorer(f1_score)])
def test_a_replicate_is_the_score_without_a_block_of_whole_groups(scoring):
    X, y = causes(200)
    groups = np.arange(200) // 4
    selector = FeatureSelector(estimator=LogisticRegression(), scoring=scoring)
    data = selector.dataset(X, y, groups)
    test = data.take(np.arange(120, 200))
    tested = evaluate_selection(selector, np.ones(5, bool), data, data.take(np.arange(120)), test)
    parts = jackknife_rows(test, selector.score_for(data))
    assert [set(np.bincount(test.groups[rows])) for rows in parts] == [{0, 4}] * 10
    rows = tested.predictions
    expected = [f1_score(rows["y_true"].iloc[part], rows["y_pred"].iloc[part]) for part in parts]
    assert tested.replicates["tuned"].tolist() == pytest.approx(expected)


def test_a_perfect_score_has_an_interval_below_it():
    X, _ = noise(100, 3)
    y = X.b > 0
    result = run(X.assign(b=X.b + 10 * y), y, keep=["b"], max_features=1)
    assert result.test_score == result.test_interval[1] == 1
    assert 0.85 < result.test_interval[0] < 0.97


def test_one_outer_fold_gives_an_interval_too():
    result = run(*causes(), outer_folds=1, max_features=2)
    assert result.test_interval[0] < result.test_score < result.test_interval[1]
    assert result.tests["constant"].verdict == "better"


@pytest.mark.parametrize("labels", [[5, 4, 3, 2, 1], [("x", 1), ("x", 2), ("y", 1), ("y", 2), ("z", 1)]])
def test_columns_come_back_by_the_users_own_labels(labels):
    X, y = causes(200)
    X.columns = pd.Index(labels)
    result = run(X, y, drop=[labels[0]], max_features=2, outer_folds=2)
    assert X[result.selected_features].columns.tolist() == [labels[1], labels[3]]
    assert sorted(result.ranking) == sorted(result.frequency.index) == sorted(labels[1:])
    assert result.size_curve["features"].iloc[-1] == result.selected_features
    assert result.explanation.loc[labels[0], "role"] == "left out"
    assert str(labels[1]) in result.summary()


def test_frequency_counts_the_outer_folds(explained):
    chosen = [name for fold in explained.folds for name in explained.names_of(fold.support)]
    assert explained.frequency.to_dict() == {name: chosen.count(name) / 5 for name in explained.feature_names}


def test_a_fold_that_selects_nothing_scores_as_the_constant_guess(explained):
    data = explained.data
    fold = explained.folds[0]
    selector = selectors_of(explained, explained.selector, data)[1]
    tested = evaluate_selection(
        selector, np.zeros(6, bool), data, data.take(fold.train), data.take(fold.test)
    )
    assert tested.scores["tuned"] == tested.scores["constant"] == fold.scores["constant"]
    assert tested.predictions["y_pred"].nunique() == 1


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [("knn", "accuracy"), ("linear", "balanced_accuracy"), ("boosting", "neg_log_loss")],
)
def test_the_curve_is_that_of_each_folds_own_model_of_its_own_subsets(estimator, scoring):
    X, rng = noise(240, 4)
    y = (X.b + X.d + 0.5 * rng.normal(size=240) > 1) * 1
    X.loc[:3, "d"] = [4.0, -4.5, 5.0, -3.5]  # These would shift a scaler that saw the test rows.
    result = run(X, y, estimator=estimator, scoring=scoring, outer_folds=2, max_evaluations=60)
    expected = []
    for fold in result.folds:
        selector = FeatureSelector(estimator=estimator, scoring=scoring, random_state=0)
        train = selector.dataset(X.iloc[fold.train], y[fold.train])
        masks = [np.isin(np.arange(4), subset) for subset in fold.curve_subsets]
        assert [mask.sum() for mask in masks] == [1, 2, 3, 4]
        models = [selector.model(train, mask) for mask in masks]
        expected.append([get_scorer(scoring)(model, X.iloc[fold.test], y[fold.test]) for model in models])
    assert result.size_curve["test_score"].tolist() == pytest.approx(np.mean(expected, axis=0), abs=1e-6)


def test_the_curves_intervals_cover_the_score_on_fresh_rows(explained):
    X, y = causes(5000, seed=2)
    X["b2"] = X.b + 0.05 * noise(5000, 1, seed=3)[0].a
    for row in explained.size_curve.iloc[[0, 1, 5]].itertuples():
        assert row.test_low < explained.at_size(row.n_features).model.score(X, y) < row.test_high
        assert row.test_high - row.test_low < 0.2


def test_at_size_is_that_row_of_the_curve_after_saving_and_with_no_search(
    explained, table, tmp_path, monkeypatch
):
    X, y = table
    explained.save(tmp_path / "saved")
    monkeypatch.setattr(FeatureSelector, "fit_dataset", lambda *_: pytest.fail("It searched again."))
    result = type(explained).load(tmp_path / "saved").at_size(1)
    row = explained.size_curve.iloc[0]
    assert (result.selected_features, result.chosen_size) == (row["features"], 1)
    assert (result.test_score, *result.test_interval) == pytest.approx(
        row[["test_score", "test_low", "test_high"]].tolist()
    )
    assert (result.predictions["y_true"] == result.predictions["y_pred"]).mean() == pytest.approx(
        result.test_score
    )
    assert result.model.score(X[row["features"]], y) == pytest.approx(result.test_score, abs=0.06)
    assert result.verdict.startswith("Worse than all features. With 1 of 6 columns")
    assert "taken from the size curve" in result.verdict
    assert "useful" in result.explanation["role"].tolist()
    pd.testing.assert_frame_equal(result.at_size(3).size_curve, explained.size_curve)
    assert explained.chosen_size is None


def test_a_saved_result_holds_no_column_that_was_left_out(explained, tmp_path):
    explained.save(tmp_path / "saved")
    assert b"hush-hush" not in (tmp_path / "saved").read_bytes()


@pytest.mark.parametrize("container", ["array", "frame", "sparse"])
def test_at_size_is_not_swayed_by_later_edits_of_the_table(container):
    X, y = causes(100)
    given = {"array": X.to_numpy(copy=True), "frame": X.copy(), "sparse": sparse.csr_array(X)}[container]
    result = run(given, y, max_features=2, outer_folds=0)
    cells = given.iloc if container == "frame" else given.data if container == "sparse" else given
    cells[:] = 0
    smaller = result.at_size(1)
    assert smaller.test_score is None
    assert smaller.model.score(X.to_numpy()[:, smaller.support], y) > 0.65


@pytest.mark.parametrize("size", [0, 7, 2.5, "2", True])
def test_at_size_refuses_a_size_that_is_no_row(explained, size):
    with pytest.raises(ValueError, match=r"Its sizes are \[1, 2, 3, 4, 5, 6\]"):
        explained.at_size(size)


def test_at_size_scores_a_row_that_the_run_could_not_afford(explained, table, monkeypatch):
    for allowance in ("_SECONDS", "_OWN_FITS", "_STEERING_FITS", "_SMOOTH_FITS"):
        monkeypatch.setattr(f"fs_automl.evaluation.effort.{allowance}", 0)
    result = run(*table, drop=["secret"])
    assert result.size_curve["test_score"].isna().iloc[-1]
    assert "unmeasured" in result.explanation["role"].tolist()
    assert result.at_size(6).test_score == pytest.approx(explained.size_curve["test_score"].iloc[-1])


def test_with_data_refits_what_a_run_does_not_store_and_refuses_other_rows(explained):
    again = explained.with_data(explained.data, explained.selector)
    pd.testing.assert_frame_equal(again.predictions, explained.predictions)
    with pytest.raises(ValueError, match="digest differs"):
        explained.with_data(explained.data.take(np.arange(399)), explained.selector)


@pytest.mark.parametrize(
    ("fault", "reason"), [("error", "no luck"), ("interrupt", "interrupted"), ("late", "time limit")]
)
def test_the_headline_outlives_a_curve_that_cannot_be_scored(monkeypatch, fault, reason):
    def fail(*_):
        raise ValueError("no luck") if fault == "error" else KeyboardInterrupt

    monkeypatch.setattr(FoldScorer, "complete", fail)
    monkeypatch.setattr("fs_automl.evaluation.nested._SPARE_FITS", 1e12)
    result = run(*causes(100), max_features=2, outer_folds=2, time_limit=1000 if fault == "late" else None)
    assert result.test_score > 0.7
    assert result.size_curve["test_score"].isna().all()
    assert any(note.startswith("Other sizes") and reason in note for note in result.notes)
    assert ("random" in result.tests) == (fault != "interrupt")
    assert result.interrupted == (fault == "interrupt")
    assert result.at_size(1).outcome == "not tested"

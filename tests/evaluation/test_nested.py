import os
import pickle
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, RepeatedStratifiedKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from fs_automl import FeatureSelector
from fs_automl.tuning import budget
from tests.jobs import Counter, job_of, outcome, planted, selector, tuned

X, y = planted()


@pytest.fixture(scope="module")
def result():
    return tuned(outer_folds=3, n_trials=12)


def knn_score(columns, k, fold, weights=None):
    values = X.loc[:, columns].to_numpy()
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(k)).fit(values[fold.train], y[fold.train])
    weights = None if weights is None else weights[fold.test]
    return accuracy_score(y[fold.test], model.predict(values[fold.test]), sample_weight=weights)


def test_outer_folds_are_ordinary_cross_validation_of_the_tuned_selector(result):
    assert sorted(np.concatenate([fold.test for fold in result.folds])) == list(range(90))
    for fold in result.folds:
        alone = selector(n_trials=12).fit(X.iloc[fold.train], y[fold.train])
        assert alone.best_params_ == fold.params
        assert np.array_equal(alone.support_, fold.searches["tuned"].support)
        assert fold.scores["tuned"] == pytest.approx(
            knn_score(alone.support_, fold.params["n_neighbors"], fold)
        )
    assert result.test_score == pytest.approx(np.mean([fold.scores["tuned"] for fold in result.folds]))


def test_the_baselines_are_what_they_are_called(result):
    plain = FeatureSelector("lrgoa", max_evaluations=20, population=5, cv=3, random_state=0)
    for fold in result.folds:
        defaults = plain.fit(X.iloc[fold.train], y[fold.train]).support_
        random = fold.searches["random"]
        guess = DummyClassifier().fit(X.iloc[fold.train], y[fold.train])
        expected = {
            "defaults": knn_score(defaults, 5, fold),
            "random": knn_score(random.support, fold.params["n_neighbors"], fold),
            "all_features": knn_score(X.columns, fold.all_features_params["n_neighbors"], fold),
            "constant": guess.score(X.iloc[fold.test], y[fold.test]),
        }
        assert {name: fold.scores[name] for name in expected} == pytest.approx(expected)
        assert random.n_evaluations == fold.searches["tuned"].n_evaluations == 20


def test_all_features_get_their_k_tuned_too():
    rng = np.random.default_rng(0)
    values = rng.random((600, 2))
    noisy = (values[:, 0] > 0.5) ^ (rng.random(600) < 0.25)
    assert all(
        fold.all_features_params["n_neighbors"] > 5 for fold in tuned(values, noisy, n_trials=15).folds
    )
    assert all(fold.all_features_params == {} for fold in tuned(n_neighbors=3, n_trials=2).folds)


def test_the_delivered_selection_and_model_use_all_rows(result):
    alone = selector(n_trials=12).fit(X, y)
    assert (result.selected_features, result.best_params) == (alone.selected_features_, alone.best_params_)
    restored = pickle.loads(pickle.dumps(result))
    columns = X[result.selected_features]
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(result.best_params["n_neighbors"]))
    assert np.array_equal(restored.model.predict(columns), model.fit(columns, y).predict(columns))
    assert restored.summary() == result.summary()
    assert len(restored.study.trials) == 12


def test_scrambling_a_folds_test_rows_changes_nothing_but_its_scores():
    cv = KFold(3, shuffle=True, random_state=0)
    pairs = list(cv.split(X))
    test = pairs[0][1]
    scrambled = X.copy()
    labels = y.copy()
    scrambled.iloc[test] = 1000 * X.iloc[test[::-1], ::-1].to_numpy()
    labels[test] = 1 - y[test]
    before, after = (tuned(*data, cv=pairs, outer_folds=3).folds[0] for data in ((X, y), (scrambled, labels)))
    assert np.array_equal(before.test, test)
    assert (before.params, before.all_features_params) == (after.params, after.all_features_params)
    for method, search in before.searches.items():
        assert np.array_equal(search.support, after.searches[method].support)
        assert np.array_equal(search.history, after.searches[method].history)
    assert before.scores != after.scores


@pytest.mark.parametrize("algo", ["auto", "lrgoa"])
def test_pure_noise_scores_at_chance_and_claims_no_gain(algo):
    rng = np.random.default_rng(0)
    options = {"n_trials": 3, "validation_splits": 2, "max_evaluations": 200, "population": 10}
    result = tuned(rng.normal(size=(60, 2000)), np.arange(60) % 2, algo=algo, outer_folds=5, **options)
    assert result.test_score == pytest.approx(0.5, abs=0.15)
    assert result.search_score > result.test_score
    assert result.verdict.startswith("No evidence")


def every_split(monkeypatch, **options):
    """The (train, test) rows of the outer, validation and search splits. Column 0 holds the row's number."""
    found = []
    fit = FeatureSelector.fit_dataset
    score = FeatureSelector.held_out_score

    def fit_dataset(self, data):
        rows = data.table.values[:, 0].astype(int)
        found.extend((rows[train], rows[test]) for train, test in fit(self, data).splits_)
        return self

    def held_out_score(self, train, test, support=None):
        found.append(tuple(part.table.values[:, 0].astype(int) for part in (train, test)))
        return score(self, train, test, support)

    monkeypatch.setattr(FeatureSelector, "fit_dataset", fit_dataset)
    monkeypatch.setattr(FeatureSelector, "held_out_score", held_out_score)
    values, labels = planted(100)
    tuned(values.assign(c0=np.arange(100)), labels, n_trials=2, outer_folds=3, **options)
    assert len(found) > 100
    return found


def test_no_patient_is_on_both_sides_of_any_split(monkeypatch):
    patients = np.random.default_rng(0).permutation(100) // 5
    for train, test in every_split(monkeypatch, groups=patients):
        assert not set(patients[train]) & set(patients[test])


def test_no_split_trains_on_the_future(monkeypatch):
    assert all(train.max() < test.min() for train, test in every_split(monkeypatch, cv=TimeSeriesSplit(3)))


def test_repeated_splits_repeat_the_outer_folds():
    result = tuned(cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=2), n_trials=1)
    assert np.bincount(np.concatenate([fold.test for fold in result.folds])).tolist() == [2] * 90


def test_sample_weights_reach_the_trials_and_the_outer_scores():
    weights = np.random.default_rng(0).exponential(size=90)
    weighted = tuned(X, y, sample_weight=weights, n_trials=2)
    plain = tuned(n_trials=2)
    assert weighted.trials[0].losses != plain.trials[0].losses
    for fold in weighted.folds:
        expected = knn_score(fold.searches["tuned"].support, fold.params["n_neighbors"], fold, weights)
        assert fold.scores["tuned"] == pytest.approx(expected)


def test_regression_with_an_error_as_its_score():
    result = tuned(
        X, 100 * (X.c0 - X.c1), scoring="neg_mean_squared_error", max_evaluations=200, outer_folds=5
    )
    assert result.selected_features == ["c0", "c1"]
    assert result.scores["constant"] < result.all_features_score < result.test_score < 0


def test_folds_on_which_the_score_has_no_value_are_left_out_and_named():
    rare = np.isin(np.arange(90), [0, 1, 20, 21, 40, 41])
    result = tuned(X, rare, scoring="roc_auc", cv=list(KFold(5).split(X)), outer_folds=5, n_trials=2)
    assert len(result.folds) == 3
    assert "2 of 5 outer folds were not scored: roc_auc needs" in " ".join(result.notes)


def test_without_outer_folds_there_is_no_headline():
    result = tuned(outer_folds=0)
    assert (result.test_score, result.all_features_score, result.stability, result.tests) == (None,) * 3 + (
        {},
    )
    assert "no figure for unseen rows" in result.verdict


def test_large_tables_are_sampled_with_their_rare_class_and_say_so(monkeypatch):
    for name, rows in {"TRIAL_TRAIN": 400, "FOLD_TRAIN": 700, "TEST": 100}.items():
        monkeypatch.setattr(budget, f"_{name}_ROWS", rows)
    monkeypatch.setattr(budget, "_TRIAL_SECONDS", 5e-12 * 300**2 * 26)
    values, labels = planted(2000)
    labels[:6] = 2
    result = tuned(values, labels, n_trials=2)
    for fold in result.folds:
        assert (fold.n_train, fold.n_test) == (700, 100)
        assert not set(fold.train) & set(fold.test)
        assert set(labels[fold.test]) == {0, 1, 2}
        assert labels[fold.test].mean() == pytest.approx(labels.mean(), abs=0.03)
    assert "samples of 300 rows" in " ".join(result.notes)
    assert "700 training and 100 test rows" in " ".join(result.notes)
    assert result.model.estimator_.n_samples_fit_ == 2000


@pytest.mark.parametrize("place", ["processes", "dask"])
def test_workers_do_not_change_the_result_even_if_one_is_killed(place, request, result, tmp_path):
    def kill_once(state):
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    where = {"scheduler": request.getfixturevalue("dask_address")} if place == "dask" else {"n_jobs": 2}
    assert outcome(tuned(outer_folds=3, n_trials=12, callbacks=[kill_once], **where)) == outcome(result)
    assert (tmp_path / "killed").exists()


def test_the_hash_seed_does_not_change_the_result():
    options = {"algo": ["izoa", "abba"], "n_trials": 13, "outer_folds": 0}
    program = f"from tests.jobs import *; print(outcome(tuned(**{options})))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.strip() == str(outcome(tuned(**options)))


def test_one_failing_trial_does_not_end_the_study():
    result = tuned(callbacks=[Counter(RuntimeError("out of luck"), at=3)])
    assert [trial.number for trial in result.trials if trial.state == "failed"] == [2]
    assert len(result.trials) == 7
    assert "1 of 21 trials failed. The first error: RuntimeError: out of luck" in result.notes


def test_ctrl_c_keeps_the_finished_trials_and_the_best_result(result):
    stopped = tuned(outer_folds=3, n_trials=12, callbacks=[Counter(KeyboardInterrupt, at=26)])
    assert stopped.interrupted
    assert outcome(stopped)["trials"] == outcome(result)["trials"][:2]
    assert stopped.selected_features == tuned(outer_folds=0, n_trials=2).selected_features
    assert stopped.test_score is None
    assert "Interrupted after 2 of 12 trials" in stopped.summary()
    with pytest.raises(KeyboardInterrupt):
        tuned(callbacks=[Counter(KeyboardInterrupt, at=1)])


def test_a_real_interrupt_ends_busy_workers(tmp_path):
    parent = os.getpid()
    journal = tmp_path / "study.log"

    def interrupt_once(state):
        if journal.read_bytes().count(b'"losses"') >= 5:
            try:
                (tmp_path / "sent").touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(parent, signal.SIGINT)

    stopped = tuned(n_trials=5000, n_jobs=2, storage=journal, callbacks=[interrupt_once])
    assert stopped.interrupted
    assert 4 <= len(stopped.trials) < 100
    assert stopped.n_selected > 0


@pytest.mark.parametrize(("limit", "n_trials", "n_folds"), [(200, 5, 2), (10, 0, 2), (1, 0, 0)])
def test_a_time_limit_ends_the_tuning_and_then_the_folds_but_gives_a_selection(
    monkeypatch, limit, n_trials, n_folds
):
    counter = Counter()
    clock = SimpleNamespace(
        time=lambda: 1 + counter.searches * (1 if limit > 10 else 0.0) + (limit <= 10) * 5
    )
    monkeypatch.setattr("fs_automl.tuning.clock.time", clock)
    with job_of(
        selector(n_trials=50, time_limit=limit, callbacks=[counter]), X, y, outer_folds=2, started=1
    ) as job:
        result = job.run(progress=False)
    assert (len(result.trials), len(result.folds)) == (n_trials, n_folds)
    assert result.n_selected > 0
    assert "time limit ended the tuning" in " ".join(result.notes)


def test_the_progress_bar_goes_to_standard_error(capsys):
    with job_of(selector(n_trials=1), X, y, outer_folds=0) as job:
        job.run(progress=True)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Tuning" in printed.err


def test_with_the_fitness_objective_all_features_get_the_selections_model():
    result = tuned(objective="fitness", space={"n_neighbors": [40, 3]})
    assert [fold.all_features_params for fold in result.folds] == [{"n_neighbors": 3}] * 2
    assert [fold.params["n_neighbors"] for fold in result.folds] == [3, 3]

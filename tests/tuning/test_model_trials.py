"""Under `auto`, a study searches once and spends its trials on the model."""

import pytest
from sklearn.base import clone

from fs_automl import FeatureSelector, TunedFeatureSelector
from fs_automl.tuning.defaults import with_default_estimator
from tests.jobs import outcome, planted, tuned

X, y = planted(150)
AUTO = {"algo": "auto", "estimator": "linear", "n_trials": None, "max_evaluations": None}


def test_the_trials_stop_when_none_gains_unless_their_number_is_given():
    fitted = TunedFeatureSelector(estimator="linear", random_state=0).fit(X, y)
    assert [list(trial.params) for trial in fitted.trials_] == [["estimator__C"]] * 5
    assert not any("time limit" in note for note in fitted.notes_)
    assert len(clone(fitted).set_params(n_trials=8).fit(X, y).trials_) == 8
    alone = FeatureSelector(estimator="linear", random_state=0).fit(X, y)
    assert fitted.selected_features_ == alone.selected_features_


def test_a_clear_gain_is_delivered_with_its_own_search_score():
    space = {"estimator__alpha": [1e5, 0.1]}
    fitted = TunedFeatureSelector(estimator="linear", space=space, random_state=0).fit(X, X.c0 + X.c1)
    assert fitted.best_params_ == {"estimator__alpha": 0.1}
    assert fitted.selected_features_ == ["c0", "c1"]
    assert fitted.search_score_ > 0.99


def test_a_range_for_the_search_tunes_the_search():
    options = {"space": {"trust": (0.2, 1)}, "n_trials": 2, "max_evaluations": 60, "random_state": 0}
    fitted = TunedFeatureSelector(**options).fit(X, y)
    assert len({trial.params["trust"] for trial in fitted.trials_}) == 2
    assert all(len(trial.searches) == 3 for trial in fitted.trials_)


def test_a_resumed_study_with_an_open_family_equals_an_unbroken_one(tmp_path):
    options = AUTO | {"estimator": "auto", "max_features": 2, "outer_folds": 0}
    tuned(X, y, storage=tmp_path / "study.log", **options | {"n_trials": 2})
    resumed = tuned(X, y, storage=tmp_path / "study.log", **options | {"n_trials": 6})
    assert outcome(resumed) == outcome(tuned(X, y, **options | {"n_trials": 6}))


@pytest.mark.parametrize(
    ("algo", "options", "expected"),
    [
        ("auto", {"max_features": 3}, "auto"),
        ("auto", {"estimator": None}, None),
        ("auto", {"n_neighbors": 3}, None),
        ("auto", {"space": {"weights": ["uniform"]}}, None),
        ("lrgoa", {}, None),
        (["auto", "lrgoa"], {}, None),
    ],
)
def test_only_auto_chooses_the_family_and_only_where_the_user_said_nothing(algo, options, expected):
    assert with_default_estimator(algo, options).get("estimator") == expected

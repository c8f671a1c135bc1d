import pickle
import random
from dataclasses import dataclass

import numpy as np
import pytest
from optuna.distributions import IntDistribution
from sklearn.base import clone
from sklearn.datasets import make_regression
from sklearn.metrics import make_scorer, matthews_corrcoef
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from fs_automl import FeatureSelector, TunedFeatureSelector
from fs_automl.algorithms import Algorithm, Range, get_algorithm, parameter
from tests.jobs import Counter, planted, selector

X, y = planted()


@parametrize_with_checks([selector(n_trials=2, validation_splits=1, max_evaluations=5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_takes_every_option_of_the_selector_with_the_same_default_or_none():
    ours = TunedFeatureSelector().get_params()
    differing = {name for name, value in FeatureSelector().get_params().items() if ours[name] != value}
    assert differing <= {"n_neighbors", "alpha", "population", "iterations"}
    assert all(ours[name] is None for name in differing)


@pytest.mark.parametrize("algo", ["hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"])
def test_the_first_trial_is_the_defaults_and_the_others_vary_everything(algo):
    fitted = selector(algo=algo, n_trials=4, validation_splits=1).fit(X, y)
    algorithm = get_algorithm(algo)
    plain = FeatureSelector()
    first = fitted.trials_[0].params
    expected = {name: getattr(algorithm, name) for name in algorithm.space(6)}
    assert first == expected | {"n_neighbors": 5, "alpha": plain.alpha}
    assert all(trial.params.keys() == first.keys() and trial.params != first for trial in fitted.trials_[1:])


def test_trials_share_one_budget_and_the_objective_is_what_scikit_learn_scores():
    fitted = selector(size_penalty=0.2).fit(X, y)
    splits = list(StratifiedKFold(3, shuffle=True, random_state=1).split(X, y))
    for trial in fitted.trials_:
        for (train, test), search, loss in zip(splits, trial.searches, trial.losses, strict=False):
            values = X.loc[:, search.support].to_numpy()
            model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(trial.params["n_neighbors"]))
            error = 1 - model.fit(values[train], y[train]).score(values[test], y[test])
            assert loss == pytest.approx(error + 0.2 * search.support.mean())
            assert search.n_evaluations == 20


def test_the_selection_is_that_of_a_plain_selector_with_the_best_parameters():
    fitted = selector(space={"n_neighbors": [60, 3]}).fit(X, y)
    params = dict(fitted.best_params_)
    own = {name: params.pop(name) for name in ("alpha", "n_neighbors")}
    plain = FeatureSelector(
        "lrgoa", algo_params=params, **own, max_evaluations=20, population=5, cv=3, random_state=0
    ).fit(X, y)
    assert fitted.best_trial_ > 0
    assert np.array_equal(plain.history_, fitted.history_)
    assert list(fitted.get_feature_names_out()) == plain.selected_features_


def test_pins_and_ranges_hold_in_every_trial():
    space = {
        "n_neighbors": IntDistribution(7, 9),
        "step_gain": (2, 3),
        "weights": ["distance", "uniform"],
        "la_rate": 0.3,
    }
    fitted = selector(alpha=0.9, algo_params={"tent_mu": 0.4}, space=space).fit(X, y)
    for params in (trial.params for trial in fitted.trials_):
        assert not {"alpha", "tent_mu"} & params.keys()
        assert params["n_neighbors"] in (7, 8, 9)
        assert 2 <= params["step_gain"] <= 3
        assert params["la_rate"] == 0.3
    assert fitted.trials_[1].params["step_gain"] % 1
    assert {trial.params["weights"] for trial in fitted.trials_} == {"distance", "uniform"}
    final = fitted.selector_
    assert (final.alpha, get_algorithm(final.algo, final.algo_params).tent_mu) == (0.9, 0.4)


def test_the_fitness_objective_holds_its_own_definition_fixed():
    fitted = selector(objective="fitness").fit(X, y)
    for trial in fitted.trials_:
        assert not {"alpha", "n_neighbors"} & trial.params.keys()
        assert trial.losses == [search.fitness for search in trial.searches]


@dataclass(frozen=True, kw_only=True)
class Stubborn(Algorithm):
    """Proposes only the last column."""

    mood: float = parameter(0.5, Range(0.0, 1.0))

    def search(self, run):
        while True:
            yield np.eye(run.dimensions)[-1:].copy()


def test_it_chooses_among_algorithms_after_trying_the_defaults_of_each():
    space = {"IZOA.weight_rate": (2, 3), "start_share": None}
    fitted = selector(algo=[Stubborn(), "izoa", "abba"], n_trials=14, space=space).fit(X, y)
    assert [trial.params["algo"] for trial in fitted.trials_[:3]] == ["Stubborn", "izoa", "abba"]
    for params in (trial.params for trial in fitted.trials_):
        assert {name.split(".")[0] for name in params if "." in name} == {params["algo"]}
    assert fitted.algo_ != "Stubborn"
    assert {"c0", "c1"} <= set(fitted.selected_features_)


@pytest.mark.parametrize("proxy", [None, False])
def test_an_estimators_own_parameters_are_tuned(proxy):
    tree = DecisionTreeClassifier(min_samples_leaf=40)
    space = {"estimator__min_samples_leaf": [40, 3]}
    fitted = selector(estimator=tree, space=space, proxy=proxy, n_trials=5, max_evaluations=10).fit(X, y)
    assert fitted.selector_.model(fitted.dataset(X, y)).estimator_.min_samples_leaf == 3
    assert tree.min_samples_leaf == 40
    assert "n_neighbors" not in fitted.best_params_
    assert any("searched with a compiled" in note for note in fitted.notes_) == (proxy is None)


@pytest.mark.parametrize(
    ("estimator", "regression", "name"),
    [("svm", False, "C"), ("svm", True, "regressor__C"), ("linear", False, "C"), ("linear", True, "alpha")],
)
def test_named_estimators_have_a_space(estimator, regression, name):
    data = make_regression(60, 4, n_informative=2, random_state=0) if regression else (X, y)
    fitted = selector(estimator=estimator, n_trials=3, max_evaluations=5).fit(*data)
    assert len({trial.params[f"estimator__{name}"] for trial in fitted.trials_}) == 3
    assert fitted.selector_.estimator_params[name] == fitted.best_params_[f"estimator__{name}"]


def test_effort_is_lowered_only_where_the_user_left_it_open_and_each_subset_costs_fits():
    def budget(**options):
        fitted = TunedFeatureSelector("izoa", n_trials=1, cv=2, random_state=0, **options).fit(
            X[["c0", "c1"]], y
        )
        return fitted.n_evaluations_, any("had only" in note for note in fitted.notes_)

    assert budget() == (2000, False)
    assert budget(estimator="linear") == (2000, False)
    assert budget(estimator="svm") == (500, True)
    assert budget(estimator="forest") == (80, True)
    assert budget(estimator="svm", population=6, iterations=7) == (42, False)


def test_a_scorer_that_is_not_compiled():
    fitted = selector(scoring=make_scorer(matthews_corrcoef), n_trials=3).fit(X, y)
    assert {"c0", "c1"} <= set(fitted.selected_features_)


def test_constraints_hold_in_every_search_and_costs_set_the_size_penalty():
    options = {
        "keep": ["c5"],
        "max_features": 3,
        "feature_groups": [["c0", "c1"]],
        "costs": {"c5": 5, "c0": 3},
    }
    fitted, free = (selector(**options, size_penalty=size, n_trials=5).fit(X, y) for size in (1, 0))
    for trial, unpenalised in zip(fitted.trials_, free.trials_, strict=True):
        masks = np.array([search.support for search in trial.searches])
        assert masks[:, 5].all()
        assert (masks.sum(axis=1) <= 3).all()
        assert (masks[:, 0] == masks[:, 1]).all()
        assert np.subtract(trial.losses, unpenalised.losses) == pytest.approx(masks @ [3 / 8, *[1 / 6] * 5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_trials": 0}, "n_trials"),
        ({"algo": ["abba", "izoa"], "n_trials": 1}, "n_trials"),
        ({"algo": ["abba", "ABBA"]}, "twice"),
        ({"algo": []}, "empty"),
        ({"algo_params": {"tent_nu": 1}}, "tent_nu"),
        ({"objective": "loss"}, "objective"),
        ({"validation_splits": 0}, "validation_splits"),
        ({"size_penalty": -1}, "size_penalty"),
        ({"time_limit": 0}, "time_limit"),
        ({"space": [1]}, "space must map"),
        ({"space": {"alpah": (0, 1)}}, "Did you mean 'alpha'"),
        ({"space": {"alpha": (0.5, 2)}}, "alpha must be"),
        ({"space": {"alpha": (1, 0.5)}}, "low <= high"),
        ({"space": {"alpha": (0.5, 0.7, 1)}}, "list of choices"),
        ({"space": {"n_neighbors": (1.0, 5.5)}}, "n_neighbors must be an integer"),
        ({"space": {"weights": []}}, "no choices"),
        ({"space": {"tent_mu": (0.5, 5)}}, "tent_mu"),
        ({"space": {"alpha": (0.5, 1)}, "alpha": 0.9}, "both a fixed value and a range"),
        ({"space": {"alpha": (0.5, 1)}, "objective": "fitness"}, "defines the fitness"),
        ({"space": {"n_neighbors": (1, 3)}, "estimator": "svm"}, "none of"),
        ({"keep": ["c0", "c1", "c2", "c3"], "max_features": 3}, "max_features"),
    ],
)
def test_bad_options_are_refused_before_any_search(options, message):
    counter = Counter()
    with pytest.raises(ValueError, match=message):
        selector(**options, callbacks=[counter]).fit(X, y)
    assert counter.searches == 0


def test_ctrl_c_reaches_the_caller_and_leaves_the_best_so_far():
    fitted = selector(callbacks=[Counter(KeyboardInterrupt, at=17)])
    with pytest.raises(KeyboardInterrupt):
        fitted.fit(X, y)
    assert len(fitted.trials_) == 5
    assert fitted.best_params_ == selector(n_trials=5).fit(X, y).best_params_
    assert fitted.get_support().any()


def test_grid_search_pickle_and_a_refit_on_other_data():
    pipeline = make_pipeline(selector(n_trials=2), KNeighborsClassifier())
    grid = GridSearchCV(pipeline, {"tunedfeatureselector__max_features": [1, 3]}, cv=2).fit(X, y)
    fitted = pickle.loads(pickle.dumps(grid.best_estimator_[0]))
    assert fitted.max_features == 3
    assert np.array_equal(fitted.transform(X), grid.best_estimator_[0].transform(X))
    other = X.iloc[:, ::-1]
    assert np.array_equal(fitted.fit(other, y).history_, clone(fitted).fit(other, y).history_)


def test_global_random_state_is_left_alone():
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002

    before = states()
    selector(n_trials=12, random_state=None).fit(X, y)
    assert states() == before

"""What every model family must do. A new family is one more line in `FAMILIES`."""

import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fs_automl import FeatureSelector, compare, tune
from fs_automl.models.family import Family
from fs_automl.models.guide import PathRequest
from fs_automl.ranges import Range


@dataclass(frozen=True)
class Toy(Family):
    """A family that the package knows nothing of."""

    name = "toy"

    def cost(self, n_rows, n_columns):
        return 1e-5 * n_rows

    def space(self, n_rows):
        return {"estimator__var_smoothing": Range(1e-9, 1.0, log=True)}


FAMILIES = {
    "knn": ("knn", "knn"),
    "linear": ("linear", "linear"),
    "boosting": ("boosting", "boosting"),
    "estimator": (DecisionTreeClassifier(max_depth=4), DecisionTreeRegressor(max_depth=4)),
    "toy": (Toy(GaussianNB()), None),
}
SCORES = {"two classes": "roc_auc", "three classes": "accuracy", "numbers": "r2"}
MASKS = np.array([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [1, 1, 1, 1, 1], [1, 0, 0, 0, 1]], bool)


def table(task, mixed=False, n_rows=180):
    """Only a and b matter."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))
    signal = (X.a + X.b + 0.2 * rng.normal(size=n_rows)).to_numpy()
    if mixed:
        X = X.assign(d=X.d.mask(X.e > 1), e=rng.choice(["x", "y", "z"], n_rows))
    edges = {"two classes": [0], "three classes": [-0.6, 0.6]}.get(task)
    return X, signal if edges is None else np.array(["p", "q", "r"])[np.digitize(signal, edges)]


@dataclass
class Case:
    estimator: object
    task: str

    def set_up(self, **options):
        selector = FeatureSelector(estimator=self.estimator, scoring=SCORES[self.task], cv=3, **options)
        data = selector.dataset(*table(self.task, mixed="scale" not in options))
        return selector.family(data), data, selector.score_for(data), data.splitter.splits(0)


@pytest.fixture(
    params=[
        pytest.param(Case(pair[task == "numbers"], task), id=f"{name}, {task}")
        for name, pair in FAMILIES.items()
        for task in SCORES
        if pair[task == "numbers"] is not None
    ]
)
def case(request):
    return request.param


def test_scores_are_those_of_the_fitted_model_on_each_split(case):
    family, data, score, splits = case.set_up(scale=None)
    validation = family.validation(data, score, splits, 0, None)
    for mask, found in zip(MASKS, validation.scores(MASKS), strict=True):
        expected = []
        for train, test in validation.pairs():
            encoder, model = family.fit(data.take(np.sort(train)).select(mask), score, 0)
            unseen = data.take(test).select(mask)
            scorer = get_scorer(score.scoring)
            expected.append(scorer(model, encoder.transform(unseen.table), unseen.target.labels))
        assert found == pytest.approx(np.mean(expected), abs=1e-3)


@pytest.mark.parametrize("name", ["knn", "linear", "boosting", "forest"])
def test_a_rare_class_is_scored_by_the_threshold_that_is_delivered(name):
    X, signal = table("numbers", n_rows=600)
    params = {"n_estimators": 10} if name == "forest" else None
    selector = FeatureSelector(estimator=name, estimator_params=params, scale=None, random_state=0)
    data = selector.dataset(X, signal + 1.5 * X.c > 2.5)
    train, test = map(np.sort, data.splitter.held_out(2, 0)[0])
    validation = selector.family(data).validation(data, selector.score_for(data), [(train, test)], 0, None)
    delivered = selector.held_out_score(data.take(train), data.take(test), MASKS[0])
    assert validation.scores(MASKS[:1])[0] == pytest.approx(delivered, abs=0.005)


def test_a_score_depends_on_neither_the_batch_nor_the_threads(case):
    family, data, score, splits = case.set_up()
    together = family.validation(data, score, splits, 0, 1).scores(MASKS)
    threads = None if family.refits(score) else 2
    validation = family.validation(data, score, splits, 0, threads)
    assert [validation.scores(mask[None])[0] for mask in MASKS] == pytest.approx(together, abs=1e-9)


def test_the_guide_prefers_the_causes_and_its_rows_add_up(case):
    family, data, score, splits = case.set_up()
    guide = family.guide(data, score, splits, 0, None)
    losses = guide.losses(MASKS)
    assert losses[0] < losses[3] < losses[1]
    assert guide.row_losses(MASKS).sum(axis=1).argsort()[-2:].tolist() == [3, 1]
    assert 0 < guide.rows <= len(data) + 1e-9


def test_a_path_respects_sizes_kept_columns_and_groups(case):
    family, data, score, splits = case.set_up()
    if not family.steering.has_path:
        pytest.skip("The family has no search of its own.")
    request = PathRequest(np.array([2, 3, 5]), np.array([0, 1, -1, 2, 2]), None, lambda: np.ones(5))
    masks = family.guide(data, score, splits, 0, None).path(request)
    assert masks[:, 2].all()
    assert (masks[:, 3] == masks[:, 4]).all()
    assert masks[masks.sum(axis=1) == 3][0].tolist() == [True, True, True, False, False]


def test_cost_grows_with_the_rows_and_sizes_a_sample(case):
    family = case.set_up()[0]
    costs = [family.cost(rows, 30) for rows in (100, 10_000, 1_000_000)]
    assert 0 < costs[0] < costs[1] < costs[2]
    assert family.rows_within(costs[1], 30) == pytest.approx(10_000, rel=0.01)


def test_each_end_of_a_range_can_be_set_and_fitted(case):
    family, data, score, _ = case.set_up()
    before = family.parameters()
    for name, values in family.space(len(data)).items():
        for value in values.low, values.high:
            changed = family.with_parameters({name: value})
            assert changed.parameters()[name] == value
            changed.fit(data, score, 0)
    assert family.parameters() == before


def test_a_family_and_its_model_survive_pickling(case):
    family, data, score, _ = case.set_up()
    first = family.fit(data, score, 0)
    second = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(family)).fit(data, score, 0)))
    predictions = [model.predict(encoder.transform(data.table)) for encoder, model in (first, second)]
    np.testing.assert_array_equal(*predictions)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("algo", ["auto", "lrgoa"])
def test_any_algorithm_finds_the_causes_within_the_constraints(name, algo):
    options = {"max_evaluations": 60, "population": 6, "cv": 2, "max_features": 3, "keep": "c"}
    selector = FeatureSelector(algo, estimator=FAMILIES[name][0], random_state=0, **options)
    assert selector.fit(*table("two classes", mixed=True)).selected_features_ == ["a", "b", "c"]


def test_a_family_from_outside_works_with_tune_and_compare():
    X, y = table("two classes")
    options = {"estimator": Toy(GaussianNB()), "max_evaluations": 24, "population": 6, "cv": 2}
    options |= {"n_jobs": 1, "track": False, "progress": False, "outer_folds": 2}
    result = tune(X, y, n_trials=3, **options)
    assert {"a", "b"} <= set(result.selected_features)
    assert result.test_score > 0.85
    assert isinstance(result.model.estimator_, GaussianNB)
    assert len({trial.params["estimator__var_smoothing"] for trial in result.trials}) == 3
    assert (compare(["lrgoa"], (X, y), runs=2, **options).table("test_score") > 0.8).all(axis=None)

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine

from fs_automl import FeatureSelector
from fs_automl.tracking.curves import fitness_curve, search_curves
from fs_automl.tuning.trials import Search


def test_a_long_curve_is_thinned_to_true_values():
    fitness = np.random.default_rng(0).random(100_000)
    best = np.minimum.accumulate(fitness)
    improved = np.flatnonzero(fitness == best)
    history = np.array([*zip(improved + 1, best[improved], strict=True), (100_000, best[-1])])
    steps, values = fitness_curve([Search(np.ones(1, bool), 0.0, best[-1], 100_000, history)])
    assert (len(steps), steps[0], steps[-1]) == (100, 1, 100_000)
    assert np.array_equal(values, best[steps.astype(int) - 1])


@pytest.mark.parametrize(
    "options", [{"algo": "auto"}, {"algo": "pso", "guide": True}, {"algo": "abba", "alpha": 0.5}]
)
def test_each_curve_ends_at_the_figure_that_it_is_named_after(options):
    selector = FeatureSelector(estimator="knn", max_evaluations=150, random_state=0, **options)
    search = Search.of(selector.fit(*load_wine(return_X_y=True)))
    ends = {key: values[-1] for key, (_, values) in search_curves(search).items()}
    assert ends == {
        "best_fitness": pytest.approx(selector.fitness_),
        "search_score_by_evaluations": selector.search_score_,
        "n_selected_by_evaluations": selector.support_.sum(),
    }
    stored_by_a_release = replace(search, convergence=None)
    assert fitness_curve([stored_by_a_release])[1][-1] == pytest.approx(selector.fitness_)

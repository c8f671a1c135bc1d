"""A whole fit, per evaluation, beside MAFESE, NiaPy and sklearn-genetic-opt on the same five splits."""

import time
from functools import partial

import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.speed.timing import geometric_mean, seconds, table
from fs_automl import FeatureSelector

FIVE = ["hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"]
SMALL = [(101, 16), (208, 60), (351, 34), (568, 30), (846, 18)]
LARGE = [(1797, 64), (5000, 40), (2600, 500), (72, 7000)]


class _Counted(KNeighborsClassifier):
    fits = 0

    def fit(self, X, y):
        _Counted.fits += 1
        return super().fit(X, y)


def _fitness(X, y, splits, mask):
    """What a user of MAFESE or NiaPy writes for cross-validation, as in NiaPy's tutorial."""
    if not mask.any():
        return 1.0
    return 0.99 * (1 - cross_val_score(_Counted(), X[:, mask], y, cv=splits).mean()) + 0.01 * mask.mean()


def _mafese(X, y, splits, population):
    from mafese import MhaSelector
    from mafese.utils.mealpy_util import FeatureSelectionProblem

    class CrossValidated(FeatureSelectionProblem):
        def obj_func(self, solution):
            return [_fitness(X, y, splits, self.decode_solution(solution)["my_var"] > 0)] * 3

    search = MhaSelector(optimizer_paras={"epoch": 2, "pop_size": population}, seed=0, verbose=False)
    search.fit(X, y, fs_problem=CrossValidated)


def _niapy(X, y, splits, population):
    from niapy.algorithms.basic import ParticleSwarmAlgorithm
    from niapy.problems import Problem
    from niapy.task import Task

    class Subsets(Problem):
        def _evaluate(self, position):
            return _fitness(X, y, splits, position > 0.5)

    ParticleSwarmAlgorithm(population, seed=0).run(Task(Subsets(X.shape[1], 0, 1), max_iters=2))


def _genetic(X, y, splits, population):
    from sklearn_genetic import GAFeatureSelectionCV

    folds = y * 0
    for number, (_, test) in enumerate(splits):
        folds[test] = number
    options = {"population_size": population, "generations": 1, "verbose": False, "random_state": 0}
    GAFeatureSelectionCV(_Counted(), cv=PredefinedSplit(folds), **options).fit(X, y)


def _peer_seconds(peer, X, y, splits):
    _Counted.fits = 0
    started = time.process_time()
    peer(X, y, splits, 10)
    return (time.process_time() - started) / (_Counted.fits / len(splits))


def beside_libraries():
    peers = {"MAFESE": _mafese, "NiaPy": _niapy, "genetic-opt": _genetic}
    for peer in peers.values():  # their imports
        _peer_seconds(peer, *table(60, 8))
    for shapes, evaluations in [(SMALL, 3000), (LARGE, 300)]:
        lines = {}
        for rows, columns in shapes:
            X, y, splits = table(rows, columns)
            theirs = {name: _peer_seconds(peer, X, y, splits) for name, peer in peers.items()}
            line = {f"{name} ms": time * 1e3 for name, time in theirs.items()}
            for algo in FIVE:
                selector = FeatureSelector(algo, cv=splits, max_evaluations=evaluations, random_state=0)
                line[algo] = min(theirs.values()) * evaluations / seconds(partial(selector.fit, X, y), 0)
            lines[f"{rows} x {columns}"] = line
        frame = pd.DataFrame(lines).T
        print(
            f"Times faster than the fastest peer, over {evaluations} evaluations",
            frame.round(1).to_string(),
            sep="\n",
        )
        print(f"Geometric mean {geometric_mean(frame[FIVE]):.0f}, least {frame[FIVE].min(axis=None):.0f}")

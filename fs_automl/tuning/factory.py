"""From a user's options and a trial's parameters to a selector."""

from collections.abc import Mapping

from fs_automl.checks import check_choice, check_integer, check_number
from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.family import ESTIMATOR
from fs_automl.options import Role, options_with
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.algorithms import Algorithms
from fs_automl.tuning.budget import SearchBudget
from fs_automl.tuning.space import Params


def untuned(options: Params) -> FeatureSelector:
    """The selector that a `TunedFeatureSelector`'s options describe, with defaults for what is left open."""
    selector = FeatureSelector()
    given = {name: options[name] for name in selector.get_params() if options[name] is not None}
    algorithms = Algorithms.of(options["algo"], options["algo_params"])
    first = {"algo": algorithms[algorithms.first], "algo_params": None}
    return selector.set_params(**given | first | {"scale": options["scale"]})


class SelectorFactory:
    """`options` are a `TunedFeatureSelector`'s. It keeps none of the data."""

    def __init__(self, options: Params, data: Dataset, seed: int) -> None:
        check_integer("validation_splits", options["validation_splits"], 1, 100)
        check_choice("objective", options["objective"], ("validation", "fitness"))
        check_number("size_penalty", options["size_penalty"], 0, 1e6)
        check_choice("proxy", options["proxy"], (None, True, False))
        if not isinstance(options["space"] or {}, Mapping):
            raise ValueError("space must map parameters' names to their ranges, such as {'alpha': (0.9, 1)}.")
        self.options = options
        self.seed = seed
        self.algorithms = Algorithms.of(options["algo"], options["algo_params"])
        self.validates = options["objective"] == "validation"
        # The score is settled on all rows, so that no fold chooses another.
        self.score = Score.of(options["scoring"], data.target)
        base = untuned(options).set_params(scoring=self.score.scoring)
        self.family = base.family(data)

        refits = self.family.refits(self.score)
        self.proxy = self.validates and refits and options["proxy"] is not False
        guided = all(self.protection("guide", name) for name in self.algorithms)
        self.budget = SearchBudget.of(options, self.family, data.n_columns, refits and not guided)
        self.defaults = base.get_params(deep=False) | {"population": self.budget.population}

    @property
    def margin(self) -> int:
        """Standard errors by which a trial must beat the defaults.

        The best of many often wins one by luck, which costs accuracy where the defaults are already good.
        """
        return 3 if self.validates and self.algorithms[self.algorithms.first].protected else 1

    @property
    def method(self) -> int:
        """The version of the method behind the trials. A stored study never mixes two."""
        return max(self.selector({"algo": algo}, 0).method(self.family) for algo in self.algorithms)

    def protection(self, name: str, algo: str) -> bool:
        return self.algorithms[algo].protected if self.options[name] is None else self.options[name]

    def model_params(self, params: Params) -> Params:
        """Those that also matter to a model on all features."""
        own = self.family.parameters()
        return {name: value for name, value in params.items() if name in own}

    def selector(self, params: Params, seed: int) -> FeatureSelector:
        algo = self.algorithms.chosen(params)
        keys = {name: self.algorithms.key(algo, name) for name in self.algorithms[algo].parameters()}
        tuned = {name: params[name] for name in options_with(Role.TUNABLE | Role.MODEL) if name in params}
        of_estimator = {
            name.removeprefix(ESTIMATOR): value
            for name, value in params.items()
            if name.startswith(ESTIMATOR)
        }
        return FeatureSelector(**self.defaults | tuned).set_params(
            algo=self.algorithms[algo],
            algo_params={name: params[key] for name, key in keys.items() if key in params},
            estimator_params=(self.options["estimator_params"] or {}) | of_estimator or None,
            max_evaluations=self.budget.evaluations,
            max_rows=self.budget.rows,
            time_limit=None,
            n_jobs=None,
            random_state=seed,
        )

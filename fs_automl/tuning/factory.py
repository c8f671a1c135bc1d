"""From a user's options and a trial's parameters to a selector."""

from collections.abc import Mapping
from copy import copy
from typing import Self

from fs_automl.checks import check_choice, check_integer, check_number
from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.family import ESTIMATOR
from fs_automl.models.registry import family_of, is_open
from fs_automl.options import Role, options_with
from fs_automl.ranges import Ranges
from fs_automl.selection.family_choice import candidates
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.algorithms import Algorithms
from fs_automl.tuning.budget import SearchBudget
from fs_automl.tuning.space import Params

MOST_TRIALS = 20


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
        self._model_options = base.model_options(data)
        # Until a part has chosen its family, the slowest candidate sizes the budget.
        families = (
            candidates(data, self._model_options).values() if is_open(base.estimator) else [base.family(data)]
        )
        self.family = max(families, key=lambda family: family.cost(len(data), data.n_columns))

        refits = self.family.refits(self.score)
        self.selects_first = self._selects_first()
        self.proxy = self.validates and refits and options["proxy"] is not False and not self.selects_first
        guided = all(self.protection("guide", name) for name in self.algorithms)
        self.budget = SearchBudget.of(options, self.family, data.n_columns, refits and not guided)
        self.defaults = base.get_params(deep=False) | {"population": self.budget.population}
        self.n_trials = MOST_TRIALS if options["n_trials"] is None else options["n_trials"]
        self.stops_early = self.selects_first and options["n_trials"] is None

    def _selects_first(self) -> bool:
        """Whether a part searches just once, and its trials then tune the model on the columns found.

        Nothing that the parameters of a protected search move holds up on unseen rows.
        """
        (algorithm, *others) = self.algorithms.values()
        names = self.options["space"] or ()
        only_model = all(
            name in options_with(Role.MODEL) or str(name).startswith(ESTIMATOR) for name in names
        )
        return algorithm.protected and not others and self.validates and only_model

    def after(self, searched: FeatureSelector | None) -> Self:
        """The factory for a part whose search is done, and has chosen the family if that was open."""
        if searched is None or not is_open(self.defaults["estimator"]):
            return self
        factory = copy(self)
        factory.family = family_of(searched.family_, self._model_options)
        factory.defaults = self.defaults | {"estimator": searched.family_}
        return factory

    def model_space(self, n_rows: int) -> tuple[Ranges, Params]:
        """The usual ranges of the model's parameters, and their defaults. An open choice has none."""
        if is_open(self.defaults["estimator"]):
            return {}, {}
        return self.family.space(n_rows), self.family.parameters()

    @property
    def margin(self) -> int:
        """Standard errors by which a trial must beat the defaults.

        The best of many often wins one by luck, which costs accuracy where the defaults are already good.
        """
        return 3 if self.validates and self.algorithms[self.algorithms.first].protected else 1

    def method(self, data: Dataset) -> int:
        """The version of the method behind the trials. A stored study never mixes two."""
        return max(self.selector({"algo": algo}, 0).method(data) for algo in self.algorithms)

    @property
    def follows_path(self) -> bool:
        """Whether every search is the family's own, which sizes its sample itself."""
        return self.selects_first and self.family.steering.has_path and self.options["guide"] is not False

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
            max_rows=self.options["max_rows"] if self.follows_path else self.budget.rows,
            time_limit=None,
            n_jobs=None,
            random_state=seed,
        )

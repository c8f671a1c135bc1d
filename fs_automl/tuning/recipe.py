"""From a user's options to the space that is tuned, and from a trial's parameters to its selector."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from fs_automl.algorithms import Algorithm, Range, algorithm_name, get_algorithm
from fs_automl.checks import check_choice, check_integer, check_number
from fs_automl.models.learners import is_plain_knn, make_learner
from fs_automl.selection.dataset import Dataset
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.effort import Effort, is_costly
from fs_automl.tuning.space import Params, Ranges, Space, nearest, read_range

ESTIMATOR = "estimator__"
PROTECTIONS = ("guide", "consensus")
_OF_MODEL = ("n_neighbors", "weights")
_OF_SELECTOR = (*_OF_MODEL, "alpha", "population", *PROTECTIONS)
_USUAL: dict[str, Range] = {"n_neighbors": Range(1, 25, log=True), "alpha": Range(0.85, 0.999)}
_OF_NAMED_ESTIMATORS: dict[str, Ranges] = {
    "svm": {"C": Range(0.1, 100.0, log=True), "regressor__C": Range(0.1, 100.0, log=True)},
    "linear": {"C": Range(0.1, 1000.0, log=True), "alpha": Range(0.001, 10.0, log=True)},
    "forest": {"min_samples_leaf": Range(1, 10, log=True)},
    "boosting": {"learning_rate": Range(0.03, 0.3, log=True), "min_samples_leaf": Range(3, 40, log=True)},
}
"""Each has the parameters of its classifier and of its regressor."""


def algorithms_of(algo: Any, algo_params: Mapping[str, Any] | None) -> dict[str, Algorithm]:
    """Instances by name, since a worker knows no names that were registered here."""
    given = list(algo) if isinstance(algo, (list, tuple)) else [algo]
    if not given:
        raise ValueError("algo is an empty list.")
    found = {algorithm_name(one): get_algorithm(one) for one in given}
    if len(found) < len(given):
        raise ValueError("algo has one algorithm twice. Give each variant its own name with `register`.")
    pins: dict[str, Params] = {name: {} for name in found}
    for key, value in (algo_params or {}).items():
        for name, parameter in _owners(key, found) or [(next(iter(found)), key)]:
            pins[name][parameter] = value
    return {name: algorithm.with_parameters(pins[name]) for name, algorithm in found.items()}


def untuned(options: Params) -> FeatureSelector:
    """The selector that a `TunedFeatureSelector`'s options describe, with defaults for what is left open."""
    shared = {name: options[name] for name in FeatureSelector().get_params()}
    left_open = [name for name in ("population", "iterations", *_USUAL) if shared[name] is None]
    return FeatureSelector(**{name: value for name, value in shared.items() if name not in left_open})


class Recipe:
    """`options` are a `TunedFeatureSelector`'s. Only the data's shape and its kind of target are used."""

    def __init__(self, options: Params, data: Dataset, seed: int) -> None:
        check_integer("validation_splits", options["validation_splits"], 1, 100)
        check_choice("objective", options["objective"], ("validation", "fitness"))
        check_number("size_penalty", options["size_penalty"], 0, 1e6)
        check_choice("proxy", options["proxy"], (None, True, False))
        if not isinstance(options["space"] or {}, Mapping):
            raise ValueError("space must map parameters' names to their ranges, such as {'alpha': (0.9, 1)}.")
        self.options = options
        self.seed = seed
        self.algorithms = algorithms_of(options["algo"], options["algo_params"])
        self.validates = options["objective"] == "validation"
        self._n_features = data.table.shape[1]
        self._target = data.target.take(data.y[:0].astype(int))
        self._defaults = untuned(options).get_params(deep=False)
        learner = self._learner(self._defaults)
        self.compiled = is_plain_knn(learner) and data.target.metric is not None
        self.proxy = self.validates and not self.compiled and options["proxy"] is not False
        refits = not self.compiled and not all(self.protection("guide", name) for name in self.algorithms)
        self.effort = Effort.of(options, self._n_features, refits, is_costly(learner))
        self._defaults["population"] = self.effort.population
        space = self.space(len(data))
        check_integer("n_trials", options["n_trials"], len(space.starts), 100_000)
        self._check(space, data)

    def space(self, n_rows: int) -> Space:
        ranges, defaults = self._model_space(n_rows)
        owners: dict[str, str] = {}
        for algo, algorithm in self.algorithms.items():
            defaults |= {self._key(algo, name): value for name, value in algorithm.parameters().items()}
            owners |= {self._key(algo, name): algo for name in algorithm.parameters()}
            ranges |= {self._key(algo, name): one for name, one in algorithm.space(self._n_features).items()}
        pinned = [key for name in self.options["algo_params"] or () for key in self._keys(name)]
        pinned += [name for name in _USUAL if self.options[name] is not None]
        usual = ranges | _USUAL
        ranges = {name: values for name, values in ranges.items() if name not in pinned}
        narrowed = []
        for name, given in (self.options["space"] or {}).items():
            for key in self._keys(name):
                self._check_tunable(key, list(defaults), pinned)
                ranges[key] = read_range(name, given, usual.get(key), defaults[key])
                narrowed.append(key)
        if len(self.algorithms) == 1:
            owners = {}
        else:
            ranges = {"algo": list(self.algorithms), **ranges}
        starts = []
        for algo in self.algorithms:
            start = defaults | {"algo": algo} | {name: self.protection(name, algo) for name in PROTECTIONS}
            start |= {key: nearest(ranges[key], start[key]) for key in narrowed}
            starts.append({name: start[name] for name in ranges if owners.get(name, algo) == algo})
        return Space(ranges, starts, owners)

    @property
    def pins(self) -> Params:
        """The algorithms' parameters that differ from their defaults."""
        return {
            self._key(algo, spec.name): getattr(algorithm, spec.name)
            for algo, algorithm in self.algorithms.items()
            for spec in fields(algorithm)
            if getattr(algorithm, spec.name) != spec.default
        }

    @property
    def margin(self) -> int:
        """Standard errors by which a trial must beat the defaults. The best of many often wins one by luck,
        which costs accuracy where the defaults are already good.
        """
        return 3 if self.validates and next(iter(self.algorithms.values())).protected else 1

    def algo(self, params: Params) -> str:
        return params.get("algo", next(iter(self.algorithms)))

    def protection(self, name: str, algo: str) -> bool:
        return self.algorithms[algo].protected if self.options[name] is None else self.options[name]

    def selector(self, params: Params, seed: int) -> FeatureSelector:
        algo = self.algo(params)
        algorithm = self.algorithms[algo]
        keys = {name: self._key(algo, name) for name in algorithm.parameters()}
        options = self._defaults | {name: params[name] for name in _OF_SELECTOR if name in params}
        if own := {
            name.removeprefix(ESTIMATOR): params[name] for name in params if name.startswith(ESTIMATOR)
        }:
            options["estimator"] = self._learner(options).set_params(**own)
        return FeatureSelector(**options).set_params(
            algo=algorithm,
            algo_params={name: params[key] for name, key in keys.items() if key in params},
            max_evaluations=self.effort.evaluations,
            max_rows=self.effort.rows,
            time_limit=None,
            n_jobs=None,
            random_state=seed,
        )

    def _learner(self, options: Params) -> Any:
        estimator = options["estimator"]
        k = options["n_neighbors"]
        weights = options["weights"]
        return make_learner(estimator, self._target, k, weights, self.seed)

    def _model_space(self, n_rows: int) -> tuple[Ranges, Params]:
        """Apart from the algorithms' parameters: the usual ranges, and defaults of all that can be tuned."""
        estimator = self.options["estimator"] or "knn" if _is_name(self.options["estimator"]) else ""
        own = self._learner(self._defaults).get_params()
        defaults = {name: self._defaults[name] for name in _OF_SELECTOR}
        defaults |= {ESTIMATOR + name: value for name, value in own.items()}
        named = _OF_NAMED_ESTIMATORS.get(estimator.lower(), {})
        ranges: Ranges = {ESTIMATOR + name: values for name, values in named.items() if name in own}
        if estimator.lower() == "knn":
            most = min(_USUAL["n_neighbors"].high, max(n_rows // 8, 5))
            ranges["n_neighbors"] = Range(1, most, log=True)
        for name in [ESTIMATOR + name for name in _OF_MODEL] if estimator.lower() == "knn" else _OF_MODEL:
            del defaults[name]
        # Fitness values can be compared only while the model and the weight that define them stay fixed.
        return (ranges | {"alpha": _USUAL["alpha"]} if self.validates else {}), defaults

    def _key(self, algo: str, parameter: str) -> str:
        """A parameter's name in the study."""
        plain = len(self.algorithms) == 1 and parameter not in (*_OF_SELECTOR, "algo")
        return parameter if plain else f"{algo}.{parameter}"

    def _keys(self, name: str) -> list[str]:
        return [self._key(*owner) for owner in _owners(name, self.algorithms)] or [name]

    def _check_tunable(self, key: str, known: list[str], pinned: list[str]) -> None:
        if key not in known:
            plain = ", ".join(name for name in known if not name.startswith(ESTIMATOR))
            hints = "".join(f" Did you mean {name!r}?" for name in get_close_matches(str(key), known, 1))
            raise ValueError(f"space has {key!r}, which is none of {plain} or {ESTIMATOR}<parameter>.{hints}")
        if key in pinned:
            raise ValueError(f"{key} has both a fixed value and a range in space. Give one of them.")
        if key == "alpha" and not self.validates:
            raise ValueError("alpha cannot be tuned with objective='fitness', since it defines the fitness.")

    def _check(self, space: Space, data: Dataset) -> None:
        """Try each choice, and each end of a range, that the user gave."""
        given = [key for name in self.options["space"] or () for key in self._keys(name)]
        for start in space.starts:
            for key in filter(start.__contains__, given):
                values = space.ranges[key]
                for value in values if isinstance(values, list) else (values.low, values.high):
                    self.selector(start | {key: value}, 0).dataset(
                        data.table, data.target.labels, data.groups
                    )


def of_model(name: str) -> bool:
    """Whether a parameter also matters to a model on all features."""
    return name in _OF_MODEL or name.startswith(ESTIMATOR)


def _is_name(estimator: Any) -> bool:
    return estimator is None or isinstance(estimator, str)


def _owners(key: str, algorithms: dict[str, Algorithm]) -> list[tuple[str, str]]:
    """The algorithms that have the parameter "name", or the one that "algo.name" means."""
    prefix, _, parameter = str(key).rpartition(".")
    with suppress(ValueError):
        prefix = prefix and algorithm_name(prefix)
    if not prefix and key in _OF_SELECTOR:
        return []
    named = [name for name in algorithms if prefix in ("", name)]
    return [(name, parameter) for name in named if parameter in algorithms[name].parameters()]

"""The algorithms that a study chooses among, and the names that their parameters have in it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from typing import Any

from fs_automl.algorithms import Algorithm, algorithm_name, get_algorithm
from fs_automl.options import Role, options_with
from fs_automl.tuning.space import Params

_OF_SELECTOR = options_with(Role.TUNABLE | Role.MODEL)


class Algorithms(dict[str, Algorithm]):
    """Instances by name, since a worker knows no names that were registered in the user's process."""

    @classmethod
    def of(cls, algo: Any, algo_params: Mapping[str, Any] | None) -> "Algorithms":
        given = list(algo) if isinstance(algo, (list, tuple)) else [algo]
        if not given:
            raise ValueError("algo is an empty list.")
        found = cls({algorithm_name(one): get_algorithm(one) for one in given})
        if len(found) < len(given):
            raise ValueError("algo has one algorithm twice. Give each variant its own name with `register`.")
        pins: dict[str, Params] = {name: {} for name in found}
        for key, value in (algo_params or {}).items():
            for name, parameter in found._owners(key) or [(found.first, key)]:
                pins[name][parameter] = value
        return cls({name: algorithm.with_parameters(pins[name]) for name, algorithm in found.items()})

    @property
    def first(self) -> str:
        return next(iter(self))

    @property
    def pins(self) -> Params:
        """The parameters that differ from their defaults."""
        return {
            self.key(algo, spec.name): getattr(algorithm, spec.name)
            for algo, algorithm in self.items()
            for spec in fields(algorithm)
            if getattr(algorithm, spec.name) != spec.default
        }

    def chosen(self, params: Params) -> str:
        """The name of a trial's algorithm."""
        return params.get("algo", self.first)

    def key(self, algo: str, parameter: str) -> str:
        """A parameter's name in the study."""
        plain = len(self) == 1 and parameter not in (*_OF_SELECTOR, "algo")
        return parameter if plain else f"{algo}.{parameter}"

    def keys_of(self, name: str) -> list[str]:
        """The study's parameters that a user means by this name."""
        return [self.key(*owner) for owner in self._owners(name)] or [name]

    def _owners(self, key: str) -> list[tuple[str, str]]:
        """The algorithms that have the parameter "name", or the one that "algo.name" means."""
        prefix, _, parameter = str(key).rpartition(".")
        with suppress(ValueError):
            prefix = prefix and algorithm_name(prefix)
        if not prefix and key in _OF_SELECTOR:
            return []
        named = [name for name in self if prefix in ("", name)]
        return [(name, parameter) for name in named if parameter in self[name].parameters()]

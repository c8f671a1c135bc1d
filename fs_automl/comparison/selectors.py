"""The selectors with which the competitors search one table."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

from fs_automl.comparison.case import WARM_UP
from fs_automl.comparison.competitors import Competitor
from fs_automl.comparison.measures import ALL_FEATURES, RANDOM
from fs_automl.data.dataset import Dataset
from fs_automl.options import Role, options_with
from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.identity import describe


@dataclass(frozen=True)
class Selectors:
    """Makes selectors from the shared `options` and a competitor's own.

    An option of the model may be a list. Each run then takes the value that does best with all features.
    """

    options: dict[str, Any]
    _chosen: dict[tuple[str, int], dict[str, Any]] = field(default_factory=dict, init=False)
    _warm: set[str] = field(default_factory=set, init=False)

    def candidates(self, competitor: Competitor) -> list[FeatureSelector]:
        """A selector for each model on offer, to check before any run."""
        options = self.options | competitor.options | competitor.budget
        return [
            FeatureSelector(competitor.algorithm, **options | model) for model in self._models(competitor)
        ]

    def for_run(self, competitor: Competitor, data: Dataset, seed: int) -> FeatureSelector:
        """The selector of the run with this seed, which searches `data`."""
        model = self._best_model(competitor, data, seed)
        options = self.options | competitor.options | competitor.budget | model
        if competitor.name == ALL_FEATURES:
            return _keeping_all(options, data, seed)
        return FeatureSelector(competitor.algorithm, random_state=seed, **options)

    def warm_up(self, competitor: Competitor, selector: FeatureSelector, data: Dataset) -> None:
        """Run a brief search once in each process, so that compiling stays off the clock."""
        options = selector.get_params(deep=False)
        model = [options[name] for name in options_with(Role.MODEL)]
        key = describe([competitor.name, competitor.options, model])
        if key not in self._warm and competitor.name != ALL_FEATURES:
            FeatureSelector(**options | WARM_UP).fit_dataset(data)
            self._warm.add(key)

    def _models(self, competitor: Competitor) -> list[dict[str, Any]]:
        options = self.options | competitor.options
        offers = {
            name: options[name]
            for name in options_with(Role.MODEL)
            if isinstance(options.get(name), (list, tuple, range)) and options[name]
        }
        return [dict(zip(offers, values, strict=True)) for values in product(*offers.values())]

    def _best_model(self, competitor: Competitor, data: Dataset, seed: int) -> dict[str, Any]:
        models = self._models(competitor)
        if len(models) == 1:
            return models[0]

        def score(model: dict[str, Any]) -> float:
            options = self.options | competitor.options | model
            return _keeping_all(options, data, seed).fit_dataset(data).search_score_

        # The choice does not depend on the algorithm, so the competitors of a run share it.
        key = (describe(competitor.options), seed)
        if key not in self._chosen:
            self._chosen[key] = max(models, key=score)
        return self._chosen[key]


def _keeping_all(options: dict[str, Any], data: Dataset, seed: int) -> FeatureSelector:
    everything: dict[str, Any] = {"min_features": data.n_columns, "max_features": None, "max_evaluations": 1}
    unprotected: dict[str, Any] = dict.fromkeys(options_with(Role.PROTECTION), False)
    return FeatureSelector(RANDOM, random_state=seed, **options | everything | unprotected)

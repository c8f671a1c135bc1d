"""The tests of a comparison: within each problem, and across problems."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.comparison.measures import ALL_FEATURES, MEASURES, RANDOM
from fs_automl.stats import significance
from fs_automl.stats.significance import Friedman, Significance

Pair = tuple[str, str]


@dataclass(frozen=True)
class Ranking:
    """How the algorithms rank over the problems by one measure."""

    friedman: Friedman
    mean_ranks: dict[str, float]
    """Best first."""
    pairs: dict[Pair, Significance]
    """Each algorithm against each one that ranks below it."""

    @property
    def too_few_problems(self) -> bool:
        return self.friedman.too_few_runs or all(test.too_few_runs for test in self.pairs.values())

    def cliques(self) -> list[list[str]]:
        """The longest stretches of the ranking within which no test tells two algorithms apart."""
        names = list(self.mean_ranks)
        cliques = []
        end = 0
        for start in range(len(names)):
            reached = end
            end = max(end, start + 1)
            while end < len(names) and all(
                self.pairs[name, names[end]].p_value >= significance.LEVEL for name in names[start:end]
            ):
                end += 1
            if end > reached and end - start > 1:
                cliques.append(names[start:end])
        return cliques


def rank(means: pd.DataFrame, higher_is_better: bool, *, one_scale: bool) -> Ranking:
    """Friedman's test of a problems x algorithms table, then Wilcoxon's of each pair, corrected by Holm."""
    overall = significance.friedman(means, higher_is_better=higher_is_better)
    ranks = dict(sorted(zip(means.columns, overall.mean_ranks, strict=True), key=lambda item: item[1]))
    pairs = list(combinations(ranks, 2))
    tests = []
    for ours, theirs in pairs:
        scores = means[[ours, theirs]].to_numpy().T
        if not one_scale:
            # Otherwise the problem with the largest values would outweigh the others.
            size = np.abs(scores).sum(axis=0)
            scores = scores / np.where(size, size, 1)
        tests.append(significance.signed_rank(scores[0], scores[1], higher_is_better=higher_is_better))
    # No pair counts as different unless Friedman's test found a difference at all.
    gated = [replace(test, p_value=max(test.p_value, overall.p_value)) for test in significance.holm(tests)]
    return Ranking(overall, ranks, dict(zip(pairs, gated, strict=True)))


def within_problems(runs: pd.DataFrame, measure: str, reference: str) -> Iterator[dict[str, Any]]:
    """A row for each test. Holm corrects each family of each problem."""
    for problem, rows in runs.groupby("problem", sort=False):
        by_name = dict(list(rows.groupby("algorithm", sort=False)))
        for family in _families(list(by_name), reference):
            tests = significance.holm([_test(by_name[a], by_name[b], measure) for a, b in family])
            for (ours, theirs), test in zip(family, tests, strict=True):
                names = {"measure": measure, "problem": problem, "algorithm": ours, "against": theirs}
                yield names | test.to_dict()


def all_pairs(runs: pd.DataFrame, measure: str, order: list[str]) -> dict[Pair, Significance]:
    """On one problem, each algorithm against each that follows it in `order`, as one family for Holm."""
    by_name = dict(list(runs.groupby("algorithm", sort=False)))
    pairs = list(combinations(order, 2))
    tests = significance.holm([_test(by_name[ours], by_name[theirs], measure) for ours, theirs in pairs])
    return dict(zip(pairs, tests, strict=True))


def _families(names: list[str], reference: str) -> Iterator[list[Pair]]:
    baselines = [name for name in (RANDOM, ALL_FEATURES) if name in names]
    others = [name for name in names if name not in baselines]
    if reference in others:
        yield [(reference, rival) for rival in others if rival != reference]
    for place, baseline in enumerate(baselines):
        yield [(name, baseline) for name in others + baselines[:place]]


def _test(ours: pd.DataFrame, theirs: pd.DataFrame, measure: str) -> Significance:
    higher = MEASURES[measure].higher_is_better
    if measure == "test_score":
        # Runs that share a split, as time-ordered ones must, are one observation of it.
        first, second = (rows.groupby("split")[measure].mean() for rows in (ours, theirs))
        return significance.corrected_t_test(first, second, ours["test_train_ratio"].mean())
    paired_by_split = "n_selected" in ours
    test = significance.signed_rank if paired_by_split else significance.rank_sum
    return test(ours[measure], theirs[measure], higher_is_better=higher)

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fs_automl.comparison.significance import rank, within_problems


def holm(p_values):
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected[np.argsort(order)]


def means(shifts, n=14, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.02, (n, len(shifts)))
    return pd.DataFrame(0.8 + noise + list(shifts.values()), columns=list(shifts))


def runs_of(table, measure, **columns):
    long = table.melt(var_name="algorithm", value_name=measure, ignore_index=False)
    return long.assign(problem="p", split=long.index, **columns)


def test_ranking_agrees_with_scipy():
    table = means({"a": 0, "b": 0.05, "c": 0.01, "d": 0.1})
    ranking = rank(table, True, one_scale=True)
    overall = stats.friedmanchisquare(*table.to_numpy().T).pvalue
    assert ranking.friedman.p_value == pytest.approx(overall)
    assert ranking.mean_ranks == pytest.approx(table.rank(axis=1, ascending=False).mean().to_dict())
    assert list(ranking.mean_ranks)[:2] == ["d", "b"]
    expected = holm([stats.wilcoxon(table[a], table[b]).pvalue for a, b in ranking.pairs])
    assert [test.p_value for test in ranking.pairs.values()] == pytest.approx(np.maximum(expected, overall))


@pytest.mark.parametrize("seed", range(8))
def test_cliques_are_the_longest_stretches_without_a_significant_pair(seed):
    ranking = rank(
        means({name: 0.012 * i for i, name in enumerate("abcdef")}, 16, seed), True, one_scale=True
    )
    names = list(ranking.mean_ranks)
    stretches = [names[start:end] for start, end in combinations(range(7), 2) if end - start > 1]
    alike = [s for s in stretches if all(ranking.pairs[pair].p_value >= 0.05 for pair in combinations(s, 2))]
    assert ranking.cliques() == [s for s in alike if not any(set(s) < set(other) for other in alike)]


def test_the_unit_of_one_function_does_not_change_the_tests_across_functions():
    table = means({"a": 0, "b": 0.01, "c": 0.03})
    rescaled = table.mul(10.0 ** np.arange(-70, 70, 10), axis=0)
    first, second = (rank(each, False, one_scale=False).pairs.values() for each in (table, rescaled))
    assert [test.p_value for test in first] == pytest.approx([test.p_value for test in second])


def test_identical_algorithms_do_not_differ_and_few_problems_are_named_so():
    ranking = rank(pd.DataFrame({"a": [0.0, 1, 2], "b": [0.0, 1, 2]}), False, one_scale=False)
    assert ranking.pairs["a", "b"].verdict == "no difference"
    assert ranking.too_few_problems
    assert not rank(means({"a": 0, "b": 0}), True, one_scale=True).too_few_problems


@pytest.mark.parametrize(("columns", "test"), [({"n_selected": 1}, stats.wilcoxon), ({}, stats.ranksums)])
def test_fitness_is_paired_by_split_on_tables_and_unpaired_on_functions(columns, test):
    table = means({"a": 0, "b": 0.01, "c": 0.03, "random": 0.02})
    rows = pd.DataFrame(within_problems(runs_of(table, "fitness", **columns), "fitness", "b"))
    families = [("b", "a"), ("b", "c")], [("a", "random"), ("b", "random"), ("c", "random")]
    assert list(zip(rows["algorithm"], rows["against"], strict=True)) == [*families[0], *families[1]]
    expected = [holm([test(table[a], table[b]).pvalue for a, b in family]) for family in families]
    assert rows["p_value"].tolist() == pytest.approx(np.concatenate(expected))
    assert rows["verdict"][1] == "better"


def test_runs_that_share_a_split_count_once_in_the_corrected_t_test():
    table = means({"a": 0.02, "all features": 0}, 5)
    runs = runs_of(table, "test_score", test_train_ratio=0.25)
    (row,) = within_problems(pd.concat([runs] * 4), "test_score", "a")
    gains = table["a"] - table["all features"]
    t = gains.mean() / np.sqrt((1 / 5 + 0.25) * gains.var())
    assert (row["n"], row["p_value"]) == (5, pytest.approx(2 * stats.t.sf(abs(t), 4)))

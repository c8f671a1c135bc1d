import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes, make_classification
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import fs_automl
from fs_automl import FeatureSelector
from fs_automl.algorithms import ALGORITHMS, Algorithm, Range, parameter
from fs_automl.api.common import dataset_of
from fs_automl.comparison.plan import ComparisonPlan
from fs_automl.comparison.resuming import open_stores
from fs_automl.comparison.store import FILE_NAME, Store
from fs_automl.comparison.table_case import Sample

QUICK = {"runs": 3, "population": 6, "iterations": 5, "n_jobs": 1, "track": False, "progress": False}


def compare(*arguments, **options):
    return fs_automl.compare(*arguments, **QUICK | options)


def table(seed=0):
    X, y = make_classification(90, 8, n_informative=3, random_state=seed)
    return pd.DataFrame(X, columns=list("abcdefgh")), y


def untimed(result):
    return result.runs.drop(columns=["seconds", "cpu_seconds"])


def sphere(x):
    return float(x @ x)


@dataclass(frozen=True, kw_only=True)
class Hopper(Algorithm):
    reach: float = parameter(5.0, Range(0.01, 5, log=True))

    def search(self, run):
        yield run.uniform(run.population)
        for _ in run.iterations():
            yield run.best + self.reach * run.rng.standard_normal((run.population, run.dimensions))


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    """They take most of the time, and have their own tests."""
    monkeypatch.setattr("fs_automl.tracking.comparison.files.plots_of", lambda comparison: ())


@pytest.fixture
def fits(monkeypatch):
    """Each selector that was fitted in this process, with the data that it was given."""
    seen = []
    fit = FeatureSelector.fit_dataset
    monkeypatch.setattr(
        FeatureSelector, "fit_dataset", lambda self, data: seen.append((self, data)) or fit(self, data)
    )
    return seen


def rows_of(data, X):
    """The first column's values are unique, so they tell the rows."""
    return np.flatnonzero(np.isin(X["a"], data.table.values[:, 0]))


def test_every_figure_agrees_with_scikit_learn_on_the_same_splits(fits):
    X, y = table()
    runs = compare(["lrgoa", "HS_SSA"], (X, y), runs=5).runs
    assert list(runs["algorithm"].unique()) == ["lrgoa", "hs-ssa", "random", "all features"]
    searches = [(selector, data) for selector, data in fits if selector.population == 6]  # no warm-ups
    splits = {}
    unseen = {}
    for run, (selector, data) in zip(runs.itertuples(), searches, strict=True):
        train = rows_of(data, X)
        columns = run.selected or list(X)
        test = unseen[run.run] = np.setdiff1d(np.arange(len(y)), train)
        model = make_pipeline(MinMaxScaler(), KNeighborsClassifier()).fit(X[columns].iloc[train], y[train])
        assert run.test_score == pytest.approx(model.score(X[columns].iloc[test], y[test]))
        scaled = model[0].transform(X[columns].iloc[train])
        own = cross_val_score(KNeighborsClassifier(), scaled, y[train], cv=selector.splits_).mean()
        assert run.search_score == pytest.approx(own)
        assert run.fitness == pytest.approx(0.99 * (1 - own) + 0.01 * len(columns) / 8)
        assert run.n_evaluations == (1 if run.algorithm == "all features" else 30)
        folds = [train[fold].tolist() for _, fold in selector.splits_]
        assert splits.setdefault(run.run, folds) == folds
    assert sorted(np.concatenate(list(unseen.values()))) == list(range(90))


def test_on_noise_the_search_flatters_itself_and_unseen_rows_do_not():
    X = np.random.default_rng(0).normal(size=(80, 200))
    y = np.arange(80) % 2
    result = compare("abba", (X, y), runs=10, population=20, iterations=25)
    assert result.overview.loc["abba", "search_score"] > 0.7
    assert result.overview.loc["abba", "test_score"] == pytest.approx(0.5, abs=0.1)
    assert "better" not in set(result.tests.query("measure == 'test_score'")["verdict"])
    assert "In fitness against random search: better for abba." in str(result)


def test_the_headline_on_one_problem_names_the_leader_and_how_sure_that_is():
    clear = compare(["pso", "gwo"], functions="f1", runs=8, iterations=60)
    fitness = clear.runs.groupby("algorithm")["fitness"].agg(list)
    p_value = 3 * stats.ranksums(fitness["gwo"], fitness["pso"]).pvalue
    assert clear.verdict()[0].startswith("First by fitness on f1: gwo, with ")
    assert clear.verdict()[0].endswith(f"significantly better than every other (p = {p_value:.2g} for pso).")
    twins = compare({"a": "gwo", "b": "gwo"}, functions="f1", runs=8, iterations=60).verdict()[0]
    assert twins.endswith(
        "Its lead over b may be chance (p = 1), and it is significantly better than random."
    )
    assert "too few runs to tell" in compare("gwo", functions="f1", runs=2).verdict()[0]


def test_reconstructions_and_approximations_are_named():
    verdict = compare(["iwccsca", "psca", "pso"], functions="f1", runs=1).verdict()
    assert verdict[-2:] == [
        "Reconstructed from incomplete papers: iwccsca.",
        "Approximated without their articles: psca.",
    ]


def test_cv_pairs_count_the_rows_that_have_no_label(fits):
    X, y = table()
    y = np.where(np.arange(90) < 10, np.nan, y)
    pairs = [(np.arange(0, 90, 2), np.arange(1, 90, 2)), (np.arange(1, 90, 2), np.arange(0, 90, 2))]
    compare("abba", (X, y), cv=iter(pairs), outer_folds=0, runs=1)
    selector, data = fits[-1]
    tested = [sorted(rows_of(data, X)[test]) for _, test in selector.splits_]
    assert tested == [list(range(11, 90, 2)), list(range(10, 90, 2))]


def test_tuning_on_validation_rows_charges_for_costs(fits):
    X, y = table()
    costs = {name: 2.0**power for power, name in enumerate(X)}
    data, options = dataset_of(X, y, {"costs": costs})
    sample = Sample(data, {"costs": options["costs"]})
    plan = ComparisonPlan.of(
        "abba", {"t": sample}, objective="validation", n_trials=1, alpha=0.01, iterations=2
    )
    abba = plan.competitors["abba"]
    loss = plan.cases["t"].tuning_loss(abba, 0)(abba.algorithm, 0)
    selector = fits[-1][0]
    assert 0 <= loss - 99 * selector.share_ <= 1
    assert not 0 <= loss - 99 * selector.support_.mean() <= 1


def test_curves_fall_to_the_final_fitness_at_the_budget():
    result = compare(["izoa"], table(), max_evaluations=77)
    curves = result.curves["data", "izoa"]
    assert (np.diff(curves[..., 1]) <= 0).all()
    assert curves[:, -1].tolist() == [[77, fitness] for fitness in result.runs["fitness"][:3]]


@pytest.mark.parametrize(
    "entry", [{"algo": "auto"}, {"algo": "pso", "guide": True}, {"algo": "pso", "consensus": True}]
)
def test_a_curve_ends_at_the_fitness_whatever_steered_the_search(entry):
    result = compare({"steered": entry}, table(), max_evaluations=60)
    ends = result.curves["data", "steered"][:, -1, 1]
    assert ends.tolist() == pytest.approx(result.runs["fitness"][:3].tolist())


def test_a_table_with_gaps_can_join_a_stored_comparison(tmp_path):
    X, y = table(1)
    compare("pso", {"one": table()}, runs=1, output=tmp_path)
    result = compare("pso", {"one": table(), "gaps": (X.mask(X > 2), y)}, runs=1, output=tmp_path)
    assert list(result.problems.index) == ["one", "gaps"]


def test_equal_iterations_are_unequal_evaluations_and_say_so():
    result = compare(["lrgoa"], table(), equal="iterations", outer_folds=0)
    assert result.table("n_evaluations").loc["data"].tolist() == [6 + 5 * 12, 6 + 5 * 6, 1]
    assert "test_score" not in result.runs
    assert "more evaluations" in str(result)
    assert "No rows were held out" in str(result)


@pytest.mark.parametrize("objective", ["fitness", "validation"])
def test_no_tuner_sees_the_rows_that_score_its_run(fits, objective):
    X, y = table()
    result = compare({"abba": {"algo_params": {"r0": 0.5}}}, (X, y), runs=1, n_trials=3, objective=objective)
    searched = rows_of(fits[-1][1], X)
    assert len(searched) == 72
    assert all(set(rows_of(data, X)) <= set(searched) for _, data in fits)
    assert len({selector.algo.f_max for selector, _ in fits if hasattr(selector.algo, "f_max")}) == 3
    assert "r0" not in set(result.tunings["parameter"])
    assert set(result.tunings["algorithm"]) == {"abba", "random"}


def test_a_users_algorithm_is_tuned_on_a_users_function():
    algos = {"tuned": {"algo": Hopper(), "n_trials": 8}, "default": Hopper()}
    result = compare(algos, functions=(sphere, [(-5, 5)] * 4), runs=8, iterations=30)
    assert result.tunings["value"].item() < 5
    assert result.tests.set_index(["algorithm", "against"]).loc[("tuned", "default"), "verdict"] == "better"


def test_functions_go_by_name_and_leave_out_the_algorithms_that_only_select():
    result = compare(functions=["F1", "f9-shifted"], dimensions=3)
    assert list(result.table("fitness")) == ["lrgoa", "iwccsca", "izoa", "random"]
    assert result.problems["dimensions"].to_dict() == {"f1": 3, "f9-shifted": 3}
    assert "fitness" not in result.overview  # a mean over functions of different scales says nothing


def test_workers_change_nothing_and_run_a_registered_algorithm(monkeypatch, dask_address):
    monkeypatch.setitem(ALGORITHMS, "mine", ALGORITHMS["pso"].with_parameters({"w": 0.3}))
    serial = untimed(compare(["mine", "abba"], table()))
    for spread in ({"n_jobs": 2}, {"scheduler": dask_address}):
        pd.testing.assert_frame_equal(untimed(compare(["mine", "abba"], table(), **spread)), serial)


def test_groups_and_time_order_hold_in_the_outer_splits(fits):
    X, y = table()
    patients = np.arange(90) // 5
    compare("random", (X.assign(patient=patients), y), groups="patient")
    assert all(set(np.bincount(patients[rows_of(data, X)])) <= {0, 5} for _, data in fits)
    fits.clear()
    result = compare("abba", (X, y), cv=TimeSeriesSplit(3), outer_folds=2, runs=6)
    assert all(rows_of(data, X).tolist() == list(range(len(data))) for _, data in fits)
    assert set(result.tests.query("measure == 'test_score'")["n"]) == {2}


def test_constraints_bind_the_searches_but_not_the_baseline():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    runs = compare("abba", (X, y), keep=["age"], max_features=2, scoring="neg_mean_squared_error").runs
    searches = runs[runs["algorithm"] != "all features"]
    assert all("age" in selected and len(selected) <= 2 for selected in searches["selected"])
    assert set(runs["n_selected"].drop(searches.index)) == {10}


def test_all_algorithms_search_one_sample_of_a_long_table(fits, monkeypatch):
    monkeypatch.setattr("fs_automl.selection.sampling.PROTECTED_ROWS", 40)
    result = compare(["auto", "abba"], table(), runs=1)
    tested = [np.concatenate([test for _, test in s.splits_]).tolist() for s, _ in fits if s.population == 6]
    assert len(tested[0]) == 40
    assert tested == [tested[0]] * 4
    assert "data: The search used a sample of 40 of the 72 rows" in str(result)


def test_k_is_chosen_with_all_features_and_shared(fits):
    compare("abba", table(), runs=1, n_neighbors=[1, 9])
    baseline = {s.n_neighbors: s.search_score_ for s, _ in fits if s.max_evaluations == 1}
    assert len(set(baseline.values())) == 2
    assert {s.n_neighbors for s, _ in fits if s.max_evaluations != 1} == {max(baseline, key=baseline.get)}


def test_a_folder_is_its_data_files_and_leaks_are_named(tmp_path):
    X, y = table()
    X.assign(copy=y, label=y).to_csv(tmp_path / "one.v2.csv.gz", index=False)
    X.assign(label=y).to_parquet(tmp_path / "two.parquet")
    (tmp_path / "README.md").write_text("no data")
    result = compare("abba", [tmp_path, "iris"])
    assert result.problems["features"].to_dict() == {"one.v2": 8, "two": 8, "iris": 4}
    assert "one.v2: Left out 'copy'" in str(result)


def test_ctrl_c_keeps_the_finished_runs_and_resuming_equals_an_unbroken_comparison(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options = {"functions": "f1", "n_trials": 2}
    unbroken = compare("pso", **options)
    assert not list(tmp_path.iterdir())
    add = Store.add

    def add_then_interrupt(store, records):
        add(store, records)
        if ("run", "f1", "pso", 1) in records:
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "add", add_then_interrupt)
    with pytest.raises(KeyboardInterrupt) as stop:
        compare("pso", **options)
    folder = Path(stop.value.__notes__[0].partition("output=")[2])
    kept = Store(folder).records["run", "f1", "pso", 1]
    resumed = compare("pso", output=folder, **options)
    assert resumed.runs["seconds"][1] == kept["seconds"]
    pd.testing.assert_frame_equal(untimed(resumed), untimed(unbroken))


def test_a_killed_comparison_resumes_in_another_process(tmp_path):
    script = f"""
import os, signal, sys
from fs_automl import compare
calls = 0
def sphere(x):
    global calls
    if (calls := calls + 1) == 80:
        os.kill(os.getpid(), signal.SIGKILL)
    return float(x @ x)
compare("pso", functions=(sphere, [(-1, 1)] * 2), output=sys.argv[1], **{QUICK})
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -9
    assert len(Store(tmp_path).finished) == 2
    resumed, unbroken = (
        compare("pso", functions=(sphere, [(-1, 1)] * 2), output=o) for o in (tmp_path, None)
    )
    pd.testing.assert_frame_equal(untimed(resumed), untimed(unbroken))


def test_runs_algorithms_and_problems_can_be_added(tmp_path):
    first = compare("abba", {"one": table()}, runs=2, output=tmp_path)
    wider = ["pso", "abba"], {"two": table(1), "one": table()}
    extended = compare(*wider, output=tmp_path, alpha=0.99)
    assert set(first.runs["seconds"]) < set(extended.runs["seconds"])
    pd.testing.assert_frame_equal(untimed(extended), untimed(compare(*wider)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"iterations": 6}, "max_evaluations was 30 and is now 36"),
        ({"random_state": 1}, "random_state was 0 and is now 1"),
        ({"cv": 3}, "cv was None and is now 3"),
        ({"keep": ["a"]}, "keep was None"),
        ({"data": table(1)}, "problem 'data' .* values of X was"),
        ({"algos": {"abba": {"algo_params": {"r0": 0.25}}}}, "algorithm 'abba' .* r0 was .* now 0.25"),
    ],
)
def test_resuming_with_other_settings_is_refused_by_name(tmp_path, change, message):
    first = {"algos": "abba", "data": table(), "runs": 1, "output": tmp_path}
    compare(**first)
    with pytest.raises(ValueError, match=message):
        compare(**first | change)
    compare(**first)


def test_a_later_release_keeps_the_stored_runs_and_says_so(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("fs_automl.comparison.plan.__version__", "0.0.1")
        first = compare("abba", table(), runs=1, output=tmp_path)
    assert not any("0.0.1" in note for note in first.notes)
    for _ in range(2):
        later = compare("abba", table(), runs=2, output=tmp_path)
        pd.testing.assert_frame_equal(later.runs.query("run == 0").reset_index(drop=True), first.runs)
        assert any(note.startswith("Version 0.0.1 made the first runs") for note in later.notes)


@pytest.mark.parametrize(
    "more", [{"runs": 2}, {"algos": ["auto", "pso"]}, {"data": {"data": table(), "more": table(1)}}]
)
def test_runs_of_an_older_method_open_but_are_never_mixed_with_new_ones(tmp_path, more):
    options = {"algos": "auto", "data": table(), "runs": 1, "output": tmp_path}
    first = compare(**options)
    store = Store(tmp_path)
    older = {"algo": "auto", "n_trials": 0, "a former parameter": 1}
    store.add({("algorithm", "auto"): older, ("method", "data", "auto"): {"version": 1}})
    with pytest.raises(ValueError, match=r"runs of auto .* another version of the method"):
        compare(**options | more)
    opened = compare(**options)
    pd.testing.assert_frame_equal(opened.runs, first.runs)
    assert opened.algorithms["auto"] == older
    assert "Another version of the method made the runs of auto" in str(opened)


def test_a_folder_serves_one_job_at_a_time(tmp_path):
    with open_stores(tmp_path, {"": ComparisonPlan.of("pso", functions="f1")}):  # noqa: SIM117
        with pytest.raises(ValueError, match="Another job is using"):
            compare("pso", functions="f2", output=tmp_path)


def test_a_changed_function_another_format_and_a_damaged_store_are_refused(tmp_path):
    compare("pso", functions={"mine": (sphere, [(0, 1)])}, output=tmp_path)
    with pytest.raises(ValueError, match="values was"):
        compare("pso", functions={"mine": (np.sum, [(0, 1)])}, output=tmp_path)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database, database:
        database.execute("""UPDATE records SET value = '{"version": 99}' WHERE key = '["format"]'""")
    with pytest.raises(ValueError, match="format 99"):
        compare("pso", functions="f1", output=tmp_path)
    (tmp_path / FILE_NAME).write_text("something else" * 100)
    with pytest.raises(ValueError, match="not a database"):
        compare("pso", functions="f1", output=tmp_path)


def test_a_failing_algorithm_is_named():
    class Broken(Algorithm):
        def search(self, run):
            yield run.uniform(1 // 0)

    with pytest.raises(ValueError, match="Broken failed on f1: ZeroDivisionError"):
        compare(Broken(), functions="f1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algos": "nope"}, "Unknown algorithm"),
        ({"algos": []}, "algos is empty"),
        ({"algos": ["abba", "ABBA"]}, "twice"),
        ({"algos": {"random": "abba"}}, "belongs to a baseline"),
        ({"algos": {"abba": {"alpha": 0.5}}}, "not 'alpha'"),
        ({"algos": {"abba": {"estimator": "nope"}}}, "iris: estimator must be"),
        ({"data": ["iris", "iris"]}, "named 'iris'"),
        ({"data": np.ones((9, 2))}, r"\(X, y\) tuple"),
        ({"data": {}}, "no data set"),
        ({"functions": "f1"}, "data is no option"),
        ({"data": None, "functions": "f1", "algos": "abba"}, "only selects features"),
        ({"data": None, "functions": "f1", "cv": 3}, "cv is no option"),
        ({"data": None, "functions": sphere}, "needs its box"),
        ({"runs": 0}, "runs must be"),
        ({"runs": 10**6}, "7,000,000 searches"),
        ({"time_limit": 5}, "unequal budgets"),
        ({"equal": "iterations", "n_trials": 2}, "equal='evaluations'"),
        ({"reference": "pso"}, "reference must be"),
        ({"max_feature": 2}, "not 'max_feature'"),
        ({"min_features": 5}, "iris: min_features"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_refused_before_any_search_or_file(fits, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"data": "iris", "output": tmp_path / "out"} | options)
    assert not fits
    assert not list(tmp_path.iterdir())

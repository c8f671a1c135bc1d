import inspect
import subprocess
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut, RepeatedKFold, RepeatedStratifiedKFold, TimeSeriesSplit

import fs_automl
from fs_automl import FeatureSelector
from fs_automl.cli import main, values
from fs_automl.cli.commands import command_line

SMALL = ["--algo=abba", "--max-evaluations=60", "--n-jobs=1", "--no-progress"]
STUDY = [*SMALL, "--n_trials=2", "--outer_folds=2", "--validation-splits=2"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as leaving:
            main(arguments)
        printed = capsys.readouterr()
        assert leaving.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def visits(tmp_path):
    rng = np.random.default_rng(0)
    n = 120
    frame = pd.DataFrame(rng.normal(size=(n, 5)).round(3), columns=["a", "b", "c", "d", "dose, mg"])
    frame.insert(0, "sick", np.where(frame.a > 0, "yes", "no"))
    frame["site"] = rng.choice(list("klmnopqrstuvwxyz"), n)
    frame["w"] = rng.integers(1, 4, n)
    frame["day"] = pd.date_range("2024", periods=n).strftime("%Y-%m-%d")[rng.permutation(n)]
    frame["row"] = np.arange(n)
    frame.loc[7, "sick"] = None
    frame.to_csv(tmp_path / "visits.csv", index=False)
    return frame


@pytest.fixture
def calls(monkeypatch):
    """Each call of the real `tune`: its table, its options and its result."""
    calls = []
    tune = fs_automl.tune

    def spy(X, y, **options):
        calls.append((X, options, tune(X, y, **options)))
        return calls[-1][-1]

    monkeypatch.setattr(fs_automl, "tune", spy)
    return calls


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "fs_automl", "tune", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--max-features" in done.stdout
    assert imported & {"click", "mlflow", "sklearn", "numba", "numpy", "pandas"} == {"click"}


@pytest.mark.parametrize(
    ("command", "takers", "only_in_python"),
    [
        ("tune", ["tune", "TunedFeatureSelector"], {"X", "y", "data_name"}),
        ("select", ["FeatureSelector"], set()),
        ("compare", ["compare", "FeatureSelector"], {"dialect", "algo", "algo_params"}),
        ("reproduce", ["reproduce"], set()),
    ],
)
def test_every_option_of_the_api_is_on_the_command_line(command, takers, only_in_python):
    of_api = {name for taker in takers for name in inspect.signature(getattr(fs_automl, taker)).parameters}
    offered = {option.name for option in command_line.commands[command].params}
    assert of_api - offered - {"options", "callbacks", "fit_params"} == only_in_python


def test_tune_gives_what_the_api_gives(run, visits, calls):
    printed = run(
        *("tune", "visits.csv", "--target=0", *STUDY, "--no-track", "--seed=3", "--alpha=0.95"),
        *("--groups=site", "--sample-weight=w", "--drop=day", '--keep="dose, mg"', "--max-features=4"),
        *(
            "--feature-groups=b,3",
            "--costs=d=5",
            "--costs=b=2",
            "--algo-params=eta=0.5",
            "--scoring=f1_macro",
        ),
        "--space=n_neighbors=3:7,weights=uniform|distance",
    )
    expected = fs_automl.tune(
        visits.drop(columns="sick"),
        visits.sick,
        **{"algo": "abba", "max_evaluations": 60, "n_trials": 2, "outer_folds": 2, "validation_splits": 2},
        **{"groups": "site", "sample_weight": "w", "drop": "day", "keep": "dose, mg", "max_features": 4},
        **{"feature_groups": [["b", "c"]], "costs": {"d": 5, "b": 2}, "algo_params": {"eta": 0.5}},
        space={"n_neighbors": (3, 7), "weights": ["uniform", "distance"]},
        **{"scoring": "f1_macro", "alpha": 0.95, "random_state": 3, "n_jobs": 1, "track": False},
    )
    assert calls[0][2].settings == expected.settings
    assert printed.out == expected.summary() + "\n"
    assert "Left out 'row': a row number" in printed.out
    assert "1 row(s) with no label" in printed.out


def test_order_by_tests_only_on_later_rows(run, visits, calls):
    run("tune", "visits.csv", "--target=sick", "--order-by=day", "--drop=row", *STUDY, "--track", "false")
    ((X, _, result),) = calls
    pairs = [*result.splits, *((fold.train, fold.test) for fold in result.folds)]
    days = X.day[visits.sick.notna()].to_numpy()
    assert all(days[train].max() < days[test].min() for train, test in pairs)


def test_a_study_resumes_from_the_storage_in_the_environment(run, monkeypatch, tmp_path):
    monkeypatch.setenv("FS_AUTOML_STORAGE", str(tmp_path / "study.log"))
    run("tune", "iris", *STUDY, "--no-track")
    assert "max_features" in run("tune", "iris", *STUDY, "--no-track", "--max-features=2", status=2).err


def test_a_runs_selection_is_applied_to_a_table_with_no_label(run, visits, calls):
    printed = run("tune", "visits.csv", "--target=sick", *STUDY, "--no-log-model")
    result = calls[0][2]
    assert result.run_url in printed.out
    visits.drop(columns="sick").iloc[:9, ::-1].to_csv("new.csv", index=False)
    run("select", "new.csv", "--run-id", result.run_id, "--keep=row", "-o", "out.parquet")
    expected = visits[["row", *reversed(result.selected_features)]][:9]
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected, check_dtype=False)


def test_a_result_that_the_store_did_not_take_is_logged_later(run, monkeypatch, tmp_path):
    def fail(*_, **__):
        raise OSError("The server is down")

    with monkeypatch.context() as patch:
        patch.setattr(mlflow.MlflowClient, "log_artifact", fail)
        printed = run("tune", "iris", *STUDY, "--no-log-model", status=2)
    assert "Selected" in printed.out
    run("log", printed.err.split()[-1])
    (parent,) = mlflow.MlflowClient().search_runs(["0"], "tags.`fs_automl.kind` = 'tune'")
    assert parent.info.status == "FINISHED"


def test_select_writes_the_selectors_columns_and_every_row(run, visits):
    printed = run("select", "visits.csv", "--target=sick", "--groups=site", *SMALL)
    known = visits.dropna()
    selector = FeatureSelector("abba", max_evaluations=60, random_state=0)
    selected = selector.fit(
        known.drop(columns=["sick", "site", "row"]), known.sick, known.site
    ).selected_features_
    assert "a" in selected
    expected = visits[[name for name in visits if name in ("sick", "site", *selected)]]
    pd.testing.assert_frame_equal(pd.read_csv("visits-selected.csv"), expected)
    assert "no estimate for new rows" in printed.out
    assert "exists" in run("select", "visits.csv", "--target=sick", status=2).err


@pytest.mark.parametrize("options", [["--cv=3x2"], ["--cv=time"], ["--estimator=linear", "--cv=2"]])
def test_select_on_a_regression_table(run, options):
    assert "own r2 is 0." in run("select", "diabetes", *SMALL, *options).out
    assert "bmi" in pd.read_csv("diabetes-selected.csv")


def test_compare_reads_each_file_with_the_same_options(run, visits, tmp_path):
    for name in ("one", "two"):
        visits.to_csv(f"{name}.csv", sep=":", index=False)
    options = ["--algos=abba,pso", "--target=sick", "--separator=:", "--runs=2", "--output=out", "--no-track"]
    printed = run("compare", "one.csv", "--data=two.csv", *options, *SMALL[1:])
    assert all(word in printed.out for word in ("abba", "pso", "random", "all features"))
    assert list((tmp_path / "out").rglob("*.html"))


@pytest.fixture
def expression(tmp_path):
    """The options for a matrix of genes by samples, in which g3 tells the status, and its sample sheet."""
    rng = np.random.default_rng(0)
    names = [f"S{number:02}" for number in range(60)]
    matrix = pd.DataFrame(rng.normal(size=(8, 60)).round(2), [f"g{number}" for number in range(8)], names)
    matrix.to_csv(tmp_path / "matrix.tsv", sep="\t", index_label=False)
    status = np.where(matrix.loc["g3"] > 0, "case", "control")
    sheet = pd.DataFrame({"id": names, "status": status, "age": rng.integers(20, 80, 60), "later": status})
    sheet.assign(patient=np.arange(60) // 2).sample(frac=1, random_state=0).to_csv("sheet.csv", index=False)
    return ["matrix.tsv", "--labels=sheet.csv", "--target=status", "--keep=age", "--groups=patient"]


def test_every_command_joins_a_sample_sheet_and_takes_the_columns_that_are_named(run, expression, calls):
    run("tune", *expression, *STUDY, "--no-track")
    ((X, _, result),) = calls
    assert list(X) == [*(f"g{number}" for number in range(8)), "age", "patient"]
    assert {"g3", "age"} <= set(result.selected_features)

    run("select", *expression, *SMALL)
    reduced = pd.read_csv("matrix-selected.csv", index_col="sample")
    assert list(reduced)[-3:] == ["status", "age", "patient"]
    assert reduced.index.tolist() == X.index.tolist()
    assert (reduced.g3 > 0).tolist() == (reduced.status == "case").tolist()
    assert "it is the input" in run("select", *expression, "-o", "sheet.csv", status=2).err

    assert "abba" in run("compare", *expression, "--runs=1", "--no-track", *SMALL).out


def test_a_selection_from_an_svmlight_file_applies_to_one_that_fills_fewer_columns(run, tmp_path, calls):
    values = np.random.default_rng(0).normal(size=(60, 2))
    rows = [f"{int(b > 0)} qid:{row // 3} 0:{a} 5:{b}\n" for row, (a, b) in enumerate(values)]
    (tmp_path / "train.svm").write_text("".join(rows))
    (tmp_path / "new.svm").write_text("1 1:3\n0 2:4\n")
    run("tune", "train.svm", "--groups=qid", "--max-features=1", *STUDY, "--no-log-model")
    run("select", "new.svm", "--run-id", calls[0][2].run_id)
    assert (tmp_path / "new-selected.csv").read_text() == "f5\n0\n0\n"


def test_algorithms_are_listed(run):
    assert all(name in run("algorithms").out for name in ("hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"))
    assert "hs-ssa" not in run("algorithms", "LRGOA").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tune --algo=lrgao", "Unknown algorithm 'lrgao'"),
        ("tune --n-trails=3", "--n-trials"),
        ("tune --n_trials=many", "'many' is not a valid integer"),
        ("tune --cv=weekly", "none of 5, 5x3"),
        ("tune --space=alpha", "name=value"),
        ("tune --costs=1=high", "'high'"),
        ("tune nowhere.csv", "no file at"),
        ("tune iris --data=wine", "given twice"),
        ("tune visits.csv", "Give the target"),
        ("tune visits.csv --target=sick --keep=a,b,c,d --max-features=3", "max_features"),
        ("tune visits.csv --target=sick --groups=sick", "which is the target"),
        ("tune visits.csv --target=sick --order-by=site", "a number or a date"),
        ("tune visits.csv --target=sick --order-by=day --cv=loo", "time order"),
        ("tune visits.csv --target=sick --sample-weight=site", "should hold numbers"),
        ("select", "Give the table"),
        ("select visits.csv --target=sick -o visits.csv", "it is the input"),
        ("select iris --algo=abba,pso", "one algorithm"),
        ("select iris --run-id=1 --max-features=2", "max_features has no effect"),
        ("compare --algos=abba,nope", "'nope'"),
        ("reproduce", "Give the paper"),
        ("reproduce nature", "'nature'"),
        ("algorithms nope", "'nope'"),
        ("log nowhere.result", "does not exist"),
    ],
)
@pytest.mark.usefixtures("visits")
def test_bad_input_is_one_line_and_opens_no_run(run, arguments, cause):
    printed = run(*arguments.split(), status=2)
    (line,) = printed.err.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert mlflow.MlflowClient().search_runs(["0"]) == []


def test_an_interrupt_passes_on_how_to_resume(run, monkeypatch):
    def interrupted(**_):
        interrupt = KeyboardInterrupt()
        interrupt.add_note("Give the same output to resume.")
        raise interrupt

    monkeypatch.setattr(fs_automl, "compare", interrupted)
    assert run("compare", status=130).err.strip() == "Interrupted. Give the same output to resume."


@pytest.mark.parametrize(
    ("text", "y", "reference"),
    [
        ("3x2", np.arange(30) % 3, RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)),
        ("3x2", np.arange(30) / 7, RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)),
        ("time", np.arange(30), TimeSeriesSplit()),
        ("time:3:2", np.arange(30), TimeSeriesSplit(3, gap=2)),
        ("loo", np.arange(30), LeaveOneOut()),
    ],
)
def test_each_kind_of_split_is_scikit_learns(text, y, reference):
    splitter = values.splitter(text)
    splitter.random_state = 0
    np.testing.assert_equal(list(splitter.split(y, y)), list(reference.split(y, y)))


def test_values_may_be_json():
    assert values.names('["a,b", 3]') == values.names('"a,b", 3') == ["a,b", "3"]
    assert values.name_groups('[["a", "b"], ["c"]]') == values.name_groups("a,b; c") == [["a", "b"], ["c"]]
    assert values.settings('{"a": 1, "b": true}') == values.settings("a=1,b=True") == {"a": 1, "b": True}

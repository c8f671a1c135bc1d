import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale

import fs_automl
from fs_automl import FeatureSelector
from fs_automl.comparison.papers.catalogue import PAPERS
from tests.comparison.papers.stand_ins import stand_in

QUICK = {"runs": 2, "iterations": 1, "n_jobs": 1, "track": False, "progress": False}


def reproduce(*arguments, **options):
    return fs_automl.reproduce(*arguments, **QUICK | options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A stand-in under a name that all five use, with a constant column and a copy of the label."""
    X, y = stand_in("ionosphere")
    folder = tmp_path_factory.mktemp("data")
    X.assign(x1=0, copy=y, kind=y).to_csv(folder / "Ionosphere.csv", index=False)
    return folder


@pytest.mark.parametrize("paper", PAPERS)
def test_each_paper_measures_all_its_claims_but_a_cut_settles_none(folder, paper):
    experiments = [name for name in PAPERS[paper].experiments if name != "classifiers"]
    functions = "f11" if "functions" in experiments else None
    result = reproduce(paper.upper(), folder, experiments=experiments, functions=functions)
    claims = [claim.text for claim in PAPERS[paper].claims if claim.experiment in experiments]
    assert result.claims["claim"].tolist() == claims
    assert set(result.claims.filter(like="verdict").stack()) == {"not settled"}
    published = result.comparisons["rivals", "published"]
    fair = result.comparisons["rivals", "fair"]
    assert published.problems.loc["ionosphere", "features"] == 34
    assert "test_score" not in published.runs
    assert set(fair.runs["n_evaluations"]) == {1, 30}
    like_for_like = result.verdicts.runs_of(
        "rivals", "equal", list(PAPERS[paper].experiments["rivals"].algos)
    )
    assert set(like_for_like["n_evaluations"]) == {60}
    label = paper if paper in ("abba", "lrgoa") else f"{paper} (equal)"
    assert result.accuracies["the fair way"].item() == fair.table("test_score")[label].item()
    if functions:
        assert list(result.comparisons["functions", "fair"].problems.index) == ["f11-shifted"]
    assert f"2 of {PAPERS[paper].experiments['rivals'].runs} runs" in result.verdict()[0]
    assert "Not in the folder" in str(result)
    assert "ionosphere: Left out 'copy'" in str(result)


@pytest.fixture
def fitted(monkeypatch):
    """Each selector that was fitted."""
    seen = []
    fit = FeatureSelector.fit_dataset
    monkeypatch.setattr(
        FeatureSelector, "fit_dataset", lambda self, data: seen.append(self) or fit(self, data)
    )
    return seen


def test_like_for_like_gives_hs_ssa_its_rivals_encoding(folder, fitted):
    result = reproduce("hs-ssa", folder, view="published", runs=1)
    searches = [selector for selector in fitted if selector.population == 30]
    labels = result.comparisons["rivals", "published"].runs["algorithm"]
    encodings = {
        label: getattr(s.algo, "encoding", "unit") for label, s in zip(labels, searches, strict=True)
    }
    assert {label for label, encoding in encodings.items() if encoding != "unit"} == {"hs-ssa"}
    assert "hs-ssa (equal)" in encodings


@pytest.mark.parametrize(("paper", "scaled"), [("lrgoa", False), ("izoa", True)])
def test_a_protocol_has_its_own_scaling_and_plain_folds(tmp_path, fitted, paper, scaled):
    """The defaults would rank the heavy tail, and keep the repeated rows together."""
    X, y = stand_in("wine")
    X = X + np.random.default_rng(0).random(X.shape)
    X["x0"] = np.exp(X["x0"])
    X.loc[y == 3] = X.loc[y == 3].iloc[[0]].to_numpy()
    X.join(y).to_csv(tmp_path / "wine.csv", index=False)
    result = reproduce(paper, tmp_path, experiments="rivals", view="published", runs=1)
    baseline = fitted[-1]
    assert [len(test) for _, test in baseline.splits_] == [18] * 8 + [17] * 2
    knn = KNeighborsClassifier(baseline.n_neighbors)
    expected = cross_val_score(knn, minmax_scale(X) if scaled else X, y, cv=baseline.splits_).mean()
    scores = result.comparisons["rivals", "published"].table("search_score")
    assert scores.loc["wine", "all features"] == pytest.approx(expected)


def test_the_classifiers_experiment_sets_the_knn_against_an_svm(tmp_path):
    pd.concat(stand_in("lung"), axis=1).to_csv(tmp_path / "lung.csv", index=False)
    result = reproduce("lrgoa", tmp_path, experiments="classifiers", view="fair", runs=1)
    assert result.comparisons["classifiers", "fair"].algorithms["svm"]["estimator"] == "svm"
    assert result.claims["the fair way"].str.startswith("wins").tolist() == [True, True]


def test_the_cut_and_our_choices_travel_with_every_table_and_run(tmp_path):
    result = reproduce("lrgoa", experiments="functions", view="fair", track=True, output=tmp_path)
    runs = mlflow.search_runs().set_index("tags.mlflow.runName")
    assert sorted(runs.index) == ["functions, fair", "goa", "gwo", "lrgoa", "random", "reproduce lrgoa"]
    assert set(runs["status"]) == {"FINISHED"}
    assert runs.loc["gwo", "tags.mlflow.parentRunId"] == runs.loc["functions, fair", "run_id"]
    assert runs.loc["reproduce lrgoa", "run_id"] == result.run_id
    assert runs.loc["reproduce lrgoa", "metrics.claims_not_settled.fair"] == 1
    description = runs.loc["functions, fair", "tags.mlflow.note.content"]
    assert f"{result.run_id}/artifacts/functions-fair/report.html" in description
    assert pd.read_csv(tmp_path / "functions-fair/tables/runs.csv").shape[0] == 8

    cut = "2 of 10 runs, 1 iterations in place of 400"
    assert runs["params.cut"].str.endswith(cut).all()
    tables = [file for kind in ("csv", "md", "tex", "html") for file in tmp_path.rglob(f"*.{kind}")]
    assert {"claims.md", "claims.csv", "fitness.tex", "report.html"} < {file.name for file in tables}
    for file in tables:
        assert cut in file.read_text(), file
        if file.suffix != ".csv" or file.name == "claims.csv":
            assert (
                "population 30; 10 runs. Reconstructed from incomplete papers: lrgoa" in file.read_text()
            ), file


def test_what_we_chose_for_izoa_is_marked_as_ours(folder):
    ours = reproduce("izoa", folder, experiments="rivals", view="published", runs=1).claims["ours"][0]
    assert ours.startswith("Our choices on data sets, not the paper's")
    assert all(choice in ours for choice in ("10 folds", "30 runs", "alpha 0.99", "a fixed golden interval"))


def test_another_table_or_label_under_a_sets_name_is_refused(tmp_path):
    pd.concat(stand_in("sonar"), axis=1).to_csv(tmp_path / "zoo.csv", index=False)
    with pytest.raises(ValueError, match=r"zoo.csv is not the papers' zoo: it has 208 rows and 60 features"):
        reproduce("hs-ssa", tmp_path)
    X, y = stand_in("hepatitis")
    pd.concat([y, X.assign(x18=X["x18"] % 2)], axis=1).to_csv(
        tmp_path / "hepatitis.data", header=False, index=False
    )
    options = {"datasets": "hepatitis", "experiments": "rivals", "view": "published"}
    with pytest.raises(ValueError, match=r"have \[123, 32\]. The column .* may be the label"):
        reproduce("lrgoa", tmp_path, **options)
    assert "differ from the copy behind our figures" in str(reproduce("lrgoa", tmp_path, target=0, **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"paper": "pso"}, "paper must be one of 'hs-ssa'"),
        ({"folder": None}, "needs a folder with at least one of its data sets.* fs-automl fetch hs-ssa"),
        ({"folder": "no/such/folder"}, "no folder at"),
        ({"datasets": "sonar"}, "needs a folder .*sonar.csv"),
        ({"datasets": "iris"}, "A data set of hs-ssa must be"),
        ({"experiments": "functions"}, "An experiment of hs-ssa must be one of 'rivals'"),
        ({"functions": "f1"}, "hs-ssa has no experiment on functions"),
        ({"view": "both"}, "view must be"),
    ],
)
def test_bad_input_is_refused(folder, options, message, tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    with pytest.raises(ValueError, match=message):
        reproduce(**{"paper": "hs-ssa", "folder": folder} | options)

import mlflow
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_classification

import fs_automl
from fs_automl.comparison.papers.catalogue import PAPERS

QUICK = {"runs": 2, "iterations": 1, "n_jobs": 1, "track": False, "progress": False}


def reproduce(*arguments, **options):
    return fs_automl.reproduce(*arguments, **QUICK | options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A stand-in under a name that all five use, with a constant column, a give-away and a rare class."""
    X, y = make_classification(60, 4, random_state=0)
    y[:2] = 2
    folder = tmp_path_factory.mktemp("data")
    pd.DataFrame(X).add_prefix("x").assign(flat=1, copy=y, kind=y).to_csv(
        folder / "Ionosphere.csv", index=False
    )
    return folder


@pytest.mark.parametrize("paper", PAPERS)
def test_each_paper_measures_all_its_claims_in_both_views(folder, paper):
    functions = "f11" if "functions" in PAPERS[paper].experiments else None
    result = reproduce(paper.upper(), folder, functions=functions)
    assert result.claims["claim"].tolist() == [claim.text for claim in PAPERS[paper].claims]
    assert result.claims.notna().all(axis=None)
    published = result.comparisons["rivals", "published"]
    fair = result.comparisons["rivals", "fair"]
    assert published.problems.loc["ionosphere", "features"] == 5
    assert "test_score" not in published.runs
    assert set(fair.runs["n_evaluations"]) == {1, 30}
    assert result.accuracies["the fair way"].item() == fair.table("test_score")[paper].item()
    if functions:
        assert list(result.comparisons["functions", "fair"].problems.index) == ["f11-shifted"]
    assert f"runs 2 in place of {PAPERS[paper].experiments['rivals'].runs}" in str(result)
    assert "Not in the folder" in str(result)
    assert "ionosphere: Left out 'copy'" in str(result)


def test_claims_of_significance_use_the_papers_test():
    result = reproduce(
        "iwccsca", experiments="functions", functions=["f1", "f8", "f9"], runs=5, iterations=20
    )
    for (_, view), comparison in result.comparisons.items():
        fitness = comparison.runs.groupby(["problem", "algorithm"])["fitness"].agg(list).unstack()
        p_values = [
            stats.ranksums(row["iwccsca"], row["sca"], "less").pvalue for _, row in fitness.iterrows()
        ]
        assert result.claims[f"the {view} way"][0] == f"{np.less(p_values, 0.05).sum()} of 3"


def test_a_tracked_reproduction_has_a_child_for_each_experiment(tmp_path):
    result = reproduce("lrgoa", experiments="functions", view="fair", track=True, output=tmp_path)
    runs = mlflow.search_runs().set_index("tags.mlflow.runName")
    assert sorted(runs.index) == ["functions, fair", "goa", "gwo", "lrgoa", "random", "reproduce lrgoa"]
    assert set(runs["status"]) == {"FINISHED"}
    assert runs.loc["gwo", "tags.mlflow.parentRunId"] == runs.loc["functions, fair", "run_id"]
    assert runs.loc["reproduce lrgoa", "run_id"] == result.run_id
    assert "Lowest Griewank value" in (tmp_path / "claims.md").read_text()
    assert pd.read_csv(tmp_path / "functions-fair/tables/runs.csv").shape[0] == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"paper": "pso"}, "paper must be one of 'hs-ssa'"),
        ({"folder": None}, "needs a folder with at least one of its data sets"),
        ({"folder": "no/such/folder"}, "no folder at"),
        ({"datasets": "sonar"}, "needs a folder .*sonar.csv"),
        ({"datasets": "iris"}, "A data set of hs-ssa must be"),
        ({"experiments": "functions"}, "An experiment of hs-ssa must be one of 'rivals'"),
        ({"functions": "f1"}, "hs-ssa has no experiment on functions"),
        ({"view": "both"}, "view must be"),
    ],
)
def test_bad_input_is_refused(folder, options, message):
    with pytest.raises(ValueError, match=message):
        reproduce(**{"paper": "hs-ssa", "folder": folder} | options)

"""Stored studies and comparisons go on where their trials mean the same, and are never mixed with others."""

import json

import pytest

from fs_automl import compare, reproduce, tune
from tests.stored import jobs


def recorded_in(folder):
    return json.loads((folder / "recorded.json").read_text())


@pytest.mark.parametrize("file", ["study.log", "study.db"])
def test_a_study_of_a_papers_algorithm_is_extended(release, file, copy_of):
    path = copy_of(release / "knn" / file)
    table, options = jobs.JOBS["knn"]
    options = options | jobs.TUNE | jobs.KNN_AS_RELEASED | {"n_trials": 6}
    resumed = tune(*table(), storage=f"sqlite:///{path}" if file == "study.db" else path, **options)
    jobs.assert_holds(jobs.trials_of(resumed.study)[:4], recorded_in(release / "knn")["result"]["study"])
    # If today's trials differ from the stored ones, the method has changed and needs a new version.
    unbroken = tune(*table(), **options)
    jobs.assert_holds(jobs.of_result(resumed), jobs.of_result(unbroken))


@pytest.mark.parametrize("name", ["papers", "functions"])
def test_a_comparison_keeps_its_runs_and_gains_more(release, name, copy_of):
    folder = copy_of(release / "comparisons" / name)
    recorded = recorded_in(release / "comparisons")[name]
    found = jobs.of_comparison(compare(output=folder, **jobs.COMPARISONS[name] | {"runs": 3}))
    jobs.assert_holds(found, recorded)
    assert len(found) == len(recorded) * 3 // 2
    assert (folder / "report.html").is_file()


def test_a_comparison_of_auto_opens(release, copy_of):
    folder = copy_of(release / "comparisons" / "auto")
    comparison = compare(output=folder, **jobs.COMPARISONS["auto"])
    jobs.assert_holds(jobs.of_comparison(comparison), recorded_in(release / "comparisons")["auto"])
    assert "auto" in comparison.summary()


def test_a_reproduction_opens(release, copy_of):
    reproduction = reproduce(output=copy_of(release / "comparisons" / "reproduction"), **jobs.REPRODUCE)
    found = [jobs.of_comparison(part) for part in reproduction.comparisons.values()]
    jobs.assert_holds(found, recorded_in(release / "comparisons")["reproduction"])
    assert len(reproduction.claims)

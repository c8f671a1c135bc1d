"""Stored studies and comparisons go on where their trials mean the same, and are never mixed with others."""

import json
from functools import cache

import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from fs_automl import compare, reproduce, tune
from tests.stored import jobs


def recorded_in(folder):
    return json.loads((folder / "recorded.json").read_text())


@cache
def extended(storage=None):
    table, options = jobs.JOBS["knn"]
    return tune(*table(), storage=storage, **options | jobs.TUNE | jobs.KNN_AS_RELEASED | {"n_trials": 6})


@pytest.mark.parametrize("file", ["study.log", "study.db"])
def test_a_study_of_a_papers_algorithm_is_extended(release, file, copy_of):
    path = copy_of(release / "knn" / file)
    resumed = extended(f"sqlite:///{path}" if file == "study.db" else path)
    assert not any("fs-automl@" in note for note in resumed.notes)
    jobs.assert_holds(jobs.trials_of(resumed.study)[:4], recorded_in(release / "knn")["result"]["study"])
    # If today's trials differ from the stored ones, the method has changed and needs a new version.
    jobs.assert_holds(jobs.of_result(resumed), jobs.of_result(extended()))


@pytest.mark.parametrize(("version", "job"), [("0.1.0", "regression"), ("0.2.0", "linear")])
def test_a_study_of_auto_is_kept_apart_from_new_trials(request, version, job, copy_of):
    release = request.path.parent / version
    path = copy_of(release / job / "study.log")
    table, options = jobs.JOBS[job]
    result = tune(*table(), storage=path, **options | jobs.TUNE | {"n_trials": 1})
    assert any("'fs-automl@2'" in note for note in result.notes)
    storage = JournalStorage(JournalFileBackend(str(path)))
    old, new = (optuna.load_study(study_name=name, storage=storage) for name in ("fs-automl", "fs-automl@2"))
    jobs.assert_holds(jobs.trials_of(old), recorded_in(release / job)["result"]["study"])
    assert jobs.trials_of(new) == jobs.trials_of(result.study)


def test_a_comparison_keeps_its_runs_and_gains_more(release, copy_of):
    folder = copy_of(release / "comparisons" / "functions")
    recorded = recorded_in(release / "comparisons")["functions"]
    found = jobs.of_comparison(compare(output=folder, **jobs.COMPARISONS["functions"] | {"runs": 3}))
    jobs.assert_holds(found, recorded)
    assert len(found) == len(recorded) * 3 // 2
    assert (folder / "report.html").is_file()


def test_a_comparison_of_the_papers_algorithms_is_extended(release, copy_of):
    folder = copy_of(release / "comparisons" / "papers")
    recorded = recorded_in(release / "comparisons")["papers"]
    found = jobs.of_comparison(compare(output=folder, **jobs.COMPARISONS["papers"] | {"runs": 3}))
    jobs.assert_holds(found, recorded)
    assert len(found) == len(recorded) * 3 // 2


def test_a_comparison_of_an_earlier_method_opens_and_is_not_extended(release, copy_of):
    folder = copy_of(release / "comparisons" / "auto")
    comparison = compare(output=folder, **jobs.COMPARISONS["auto"])
    jobs.assert_holds(jobs.of_comparison(comparison), recorded_in(release / "comparisons")["auto"])
    assert comparison.summary()
    with pytest.raises(ValueError, match="another version of the method"):
        compare(output=folder, **jobs.COMPARISONS["auto"] | {"runs": 3})


def test_a_reproduction_opens(release, copy_of):
    reproduction = reproduce(output=copy_of(release / "comparisons" / "reproduction"), **jobs.REPRODUCE)
    found = [jobs.of_comparison(part) for part in reproduction.comparisons.values()]
    jobs.assert_holds(found, recorded_in(release / "comparisons")["reproduction"])
    assert len(reproduction.claims)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fs_automl.algorithms import Range
from fs_automl.tuning.space import Space
from fs_automl.tuning.study import Record, Study, tune_parameters

SPACE = {"x": Range(-5.0, 5.0), "idle": Range(1, 9)}
DEFAULTS = {"x": 0.0, "idle": 1}


def bowl(params, split):
    return (params["x"] - 2) ** 2 + split


def test_it_starts_from_the_defaults_and_finds_what_matters():
    study = tune_parameters(bowl, SPACE, DEFAULTS, n_trials=40)
    assert study.records[0].params == DEFAULTS
    assert study.best_params["x"] == pytest.approx(2, abs=0.2)
    assert next(iter(study.importances())) == "x"
    assert study.optuna.best_params == study.best_params


def test_only_trials_that_trail_the_earlier_median_are_pruned():
    records = tune_parameters(bowl, SPACE, DEFAULTS, n_trials=20).records
    for record in records[5:]:
        earlier = [one.losses[0] for one in records[: record.number // 5 * 5] if one.state == "complete"]
        assert (record.state == "pruned") == (record.losses[0] > np.median(earlier))
    assert {(record.state, len(record.losses)) for record in records} == {("complete", 3), ("pruned", 1)}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(-4, 6), min_size=2, max_size=6))
def test_the_defaults_stand_unless_beaten_by_more_than_the_standard_error(gains):
    def loss(params, split):
        return 0.3 + split - (params["x"] != 0) * gains[split] / 57

    study = tune_parameters(loss, SPACE, DEFAULTS, n_trials=2, n_splits=len(gains))
    assert study.best_trial == (np.mean(gains) > np.std(gains, ddof=1) / np.sqrt(len(gains)) + 1e-9)
    if len(set(gains)) > 1 and study.best_trial:
        assert stats.ttest_1samp(gains, 0).statistic > 1


def test_a_longer_study_begins_as_a_shorter_one():
    short, long = (tune_parameters(bowl, SPACE, DEFAULTS, n_trials=n, seed=3).records for n in (13, 18))
    assert long[:13] == short
    assert short != tune_parameters(bowl, SPACE, DEFAULTS, n_trials=13, seed=4).records


def test_defaults_outside_the_ranges_and_choices_of_any_type():
    space = {"share": Range(0.1, 0.8, log=True), "layers": [(4,), (4, 4), None]}
    study = tune_parameters(
        lambda params, _: params["layers"] != (4, 4), space, {"share": None, "layers": "auto"}, n_trials=12
    )
    assert study.records[0].params == {"share": None, "layers": "auto"}
    assert study.best_params["layers"] == (4, 4)


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: np.nan])
def test_failing_trials_do_not_end_a_study_even_if_the_defaults_fail(fault):
    study = tune_parameters(lambda p, s: fault() if p["x"] <= 0 else bowl(p, s), SPACE, DEFAULTS, n_trials=15)
    assert [record.state == "failed" for record in study.records] == [
        r.params["x"] <= 0 for r in study.records
    ]
    assert len(study.optuna.trials) == 15
    assert study.best_params["x"] > 0


def test_a_study_whose_whole_first_batch_fails_ends_with_the_cause():
    with pytest.raises(ValueError, match="KeyError: 'y'"):
        tune_parameters(lambda params, _: params["y"], SPACE, DEFAULTS, n_trials=1000)


@pytest.mark.parametrize(("margin", "winner"), [(1, 1), (3, 0)])
def test_a_gain_of_two_standard_errors_against_the_margin(margin, winner):
    study = Study(Space(SPACE, [DEFAULTS]), 2, 2, 0, margin=margin)
    study.records = [Record(0, {}, "complete", [5, 5]), Record(1, {}, "complete", [4, 2])]
    assert study.best_trial == winner


def test_a_trial_that_falls_behind_after_an_easy_first_split_is_pruned():
    def loss(params, split):
        return params["x"] if split else 0.0

    study = tune_parameters(loss, {"x": Range(0.0, 1.0)}, {"x": 0.5}, n_trials=10, n_splits=7)
    median = np.median([record.params["x"] for record in study.records[:5]])
    later = study.records[5:]
    assert [len(record.losses) for record in later] == [3 if r.params["x"] > median else 7 for r in later]
    assert {record.state for record in later} == {"pruned", "complete"}

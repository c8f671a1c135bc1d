"""Sentences on how a tuning went, and on what it saved."""

from fs_automl.selection.selector import FeatureSelector
from fs_automl.tuning.study import Study
from fs_automl.tuning.workload import Workload


def notes_on_trials(studies: list[Study], interrupted: bool, stored: bool) -> list[str]:
    """The final study comes first."""
    final = studies[0]
    records = [record for study in studies for record in study.records]
    notes = []
    if interrupted:
        notes.append(
            f"Interrupted after {len(final.records)} of {final.n_trials} trials: this is the best so far."
            + (" Run it again to resume." if stored else " With `storage`, a study can resume.")
        )
    elif len(records) < (planned := sum(study.n_trials for study in studies)):
        notes.append(
            f"The time limit ended the tuning after {len(final.records)} of {final.n_trials} trials"
            + (f" ({len(records)} of {planned} with the outer folds')." if studies[1:] else ".")
        )
    if failed := [record for record in records if record.state == "failed"]:
        notes.append(f"{len(failed)} of {len(records)} trials failed. The first error: {failed[0].error}")
    return notes


def notes_on_savings(work: Workload, final: FeatureSelector) -> list[str]:
    factory = work.factory
    budget = factory.budget
    notes = []
    if final.stopped_by_ == "time_limit":
        notes.append(f"The final search was cut short, after {final.n_evaluations_:,} evaluations.")
    if factory.proxy:
        notes.append(
            "To save time, the trials searched with a compiled model, and "
            "your model and score judged what they found (proxy=False turns this off)."
        )
    if budget.lowered:
        notes.append(
            f"A search had only {budget.evaluations} evaluations, since each refits your model. "
            "Raise max_evaluations, or use algo='auto', which needs far fewer fits."
        )
    train, test = work.parts[0].validation[0]
    if len(train) > budget.trial_rows and not factory.selects_first:
        scored = f", and were scored on {len(test):,} other rows" if factory.validates else ""
        notes.append(f"The trials searched samples of {budget.trial_rows:,} rows (max_trial_rows){scored}.")
    return notes

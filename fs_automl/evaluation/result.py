"""What `tune` returns."""

from dataclasses import dataclass, replace
from typing import Self

import optuna
import pandas as pd

from fs_automl.data.dataset import Dataset
from fs_automl.evaluation import explanation, resizing, summary, verdict
from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.refitting import detached, joined_predictions, retest, selectors_of
from fs_automl.evaluation.variants import FoldScorer, Variants, effort_of
from fs_automl.selection.model import SelectedModel
from fs_automl.tuning.identity import data_digests, digest
from fs_automl.tuning.selector import TunedFeatureSelector


@dataclass(eq=False, repr=False, kw_only=True)
class TuneResult(Evidence):
    """A selection, its model, and the evidence for it.

    With `outer_folds=0` there are no folds: `test_score` and the like are None, and `tests` is empty. A
    result that an earlier release saved has None, or nothing, for what that release did not measure.

    Attributes
    ----------
    model : SelectedModel
        The model of the selected columns, fitted to all rows.
    predictions : DataFrame or None
        The outer folds' predictions, by each row's position in the user's table. The columns are `fold`,
        `y_true`, `y_pred`, any `weight`, and `proba_<class>` or else `decision_<class>`.
    feature_labels, feature_names : list
        The columns that took part, as the user labelled them and as text.
    left_out : list of tuple
        The label of each column that took no part, with the reason.
    likely_leaks : dict of str
        For each column that nearly copies the label, by its name, a phrase that says how.
    n_rows : int
        The number of rows that took part.
    task : {"classification", "regression"}
        The kind of target.
    classes : list or None
        The labels of the classes.
    positive_class : object or None
        Of two classes, the one that a score such as F1 is about.
    scoring : str
        The name of the score.
    family, family_reason : str or None
        The name of the model's family and, if that was left open, why it was chosen.
    digest : str
        A digest of all the data: names, values, labels, groups and weights.
    seed : int
        The seed of the whole job.
    settings : dict
        Every option that affects the result, as JSON scalars, with defaults filled in.
    algo : str
        The algorithm of the delivered selection.
    best_params : dict
        The parameters of the best trial.
    best_trial : int or None
        It is 0 where the defaults stand, and None if no trial finished in time.
    study, trials, importances : Study, list of Trial, dict
        The final study, its trials, and each tuned parameter's share in the variation of its objective.
    search : Search
        The final search, on all rows.
    splits : list of tuple
        Its folds, on which its score can be reproduced.
    folds : list of Fold
        The outer folds that were scored.
    notes, split_notes : list of str
        What was decided for the user, and how the rows were split.
    chosen_size : int or None
        The size that `at_size` was asked for.
    seconds : float
        How long the job took.
    interrupted : bool
        Whether Ctrl-C ended it.
    run_id, run_url, ui_command : str or None
        The MLflow run, its link, and the command that serves a local store's UI.
    data, selector : Dataset or None, TunedFeatureSelector or None
        A copy of the rows and columns that took part, and the options. `at_size` fits its models from them.
    """

    model: SelectedModel
    study: optuna.Study
    predictions: pd.DataFrame | None = None
    data: Dataset | None = None
    selector: TunedFeatureSelector | None = None

    @property
    def outcome(self) -> verdict.Outcome:
        """The verdict in a word or two, such as "better" or "no evidence"."""
        return verdict.outcome(self)

    @property
    def max_loss_outcome(self) -> verdict.MaxLossOutcome | None:
        """Whether the promise of `max_loss` "held", was "broken" or is "unproven"."""
        return verdict.max_loss_outcome(self)

    @property
    def verdict(self) -> str:
        """What the outer folds show about the selection, in a few sentences."""
        return verdict.verdict(self)

    @property
    def findings(self) -> list[str]:
        """What they show about the tuning, the search and the selection's stability."""
        return summary.findings(self)

    @property
    def explanation(self) -> pd.DataFrame:
        """For each column: whether it is in and why, its gain on unseen rows, and its substitutes."""
        return explanation.explanation(self)

    def summary(self) -> str:
        """The notes, the scores, the run's link, the verdict and the columns, as plain text."""
        return summary.text(self)

    def at_size(self, n_features: int) -> Self:
        """The result for one row of `size_curve`. Models are fitted, but nothing is searched or tuned.

        Parameters
        ----------
        n_features : int
            One of the curve's sizes. Its score is honest if the size was fixed beforehand. The best of many
            sizes has had some luck on the test rows, so expect a little less of it on new ones.

        Returns
        -------
        result : same type as self
            It has that row's columns and score, and its own model, predictions, verdict and explanation.
        """
        row = resizing.row_of(self, n_features)
        if self.data is None or self.selector is None:
            raise ValueError(
                "This result holds no rows to fit another model to, as those of earlier releases do not. "
                f"Run tune with max_features={n_features} instead."
            )
        data = self.data
        result = resizing.with_subsets_of(self, row, data)
        final, *selectors = selectors_of(result, self.selector, data)
        tested = [
            retest(selector, fold, data) for selector, fold in zip(selectors, result.folds, strict=True)
        ]
        folds = []
        if tested:
            variants = Variants.of(result, final, data, effort_of(selectors, result.folds, data))
            for selector, fold, test in zip(selectors, result.folds, tested, strict=True):
                scorer = FoldScorer(selector, resizing.with_scores_of(fold, row, test), test.decision_weights)
                folds.append(scorer.complete(variants, data))
        model = final.model(data, result.support)
        return replace(result, folds=folds, model=model, predictions=joined_predictions(tested))

    def with_data(self, data: Dataset, selector: TunedFeatureSelector) -> Self:
        """The same result with its rows again, and with the model and the predictions refitted from them.

        Parameters
        ----------
        data : Dataset
            The data of the run.
        selector : TunedFeatureSelector
            An unfitted selector with the options of the run.

        Returns
        -------
        result : same type as self
            Its figures are unchanged, and `at_size` works on it.
        """
        if digest(data_digests(data)) != self.digest:
            raise ValueError("This is not the data that the result was made from: its digest differs.")
        final, *selectors = selectors_of(self, selector, data)
        tested = [retest(each, fold, data) for each, fold in zip(selectors, self.folds, strict=True)]
        return replace(
            self,
            data=detached(data),
            selector=selector,
            model=final.model(data, self.support),
            predictions=joined_predictions(tested),
        )

    def __repr__(self) -> str:
        return self.summary()

"""Error-controlled selection, as a scikit-learn selector."""

from typing import Any, Self

import numpy as np

from fs_automl.checks import check_number, seed_of
from fs_automl.data.columns import Columns
from fs_automl.data.dataset import Dataset
from fs_automl.selection.base import SelectorBase
from fs_automl.selection.stability.discoveries import Discoveries

_MOST_NAMED = 5


class StabilitySelector(SelectorBase):
    """Select the columns that are real, with a stated share of false discoveries. It may select nothing.

    The linear family's search is repeated on subsamples. From each answer, a walk among subsets weighs the
    other explanations of the target. The share of the visited subsets that hold a column gives its q-value.

    Parameters
    ----------
    fdr : float, default=0.1
        The false discovery rate: the share of the selected columns that may be false, on average.
    keep : list of labels or positions, default=None
        Covariates, such as age or batch. They are in every model and are always selected, and another
        column must add to them.
    task : {"classification", "regression"}, default=None
        Needed only where `y` leaves it open.
    cv : int, default=None
        None looks for copies of rows, repeated subjects and drift. A number takes the rows as independent.
    n_jobs : int, default=None
        Threads for the subsamples. They do not change the result.
    random_state : int, Generator or RandomState, default=None
        Fixes the result.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        The columns whose q-value is at most `fdr`.
    selected_features_ : list
        Their labels.
    q_values_ : ndarray of shape (n_features,)
        The least `fdr` at which each column is selected. A covariate has 0.
    stability_ : ndarray of shape (n_features,)
        The share of the visited subsets that held each column.
    groups_ : list of lists
        Every discovery as a list of labels, surest first. Several labels are near-copies, of which one is
        real but the data cannot tell which. None of those is in `support_`.
    notes_ : list of str
        Sentences on such groups, and on what was decided for you.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 50))
    >>> StabilitySelector(fdr=0.1, random_state=0).fit(X, X[:, 3] + X[:, 7] > 0).selected_features_
    ['x3', 'x7']
    """

    # What `SelectorBase` asks of every selector, and this one leaves open.
    estimator = None
    scoring = None
    pos_label = None

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        keep: Any = None,
        task: str | None = None,
        cv: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.fdr = fdr
        self.keep = keep
        self.task = task
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def dataset(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        order_by: Any = None,
        **others: Any,
    ) -> Dataset:
        if others:
            raise ValueError(f"StabilitySelector fits no estimator, so it takes no {next(iter(others))!r}.")
        return super().dataset(X, y, groups, sample_weight, order_by)

    def check(self, data: Dataset) -> None:
        check_number("fdr", self.fdr, 0.001, 0.5)
        self._kept(data)
        if data.weights is not None:
            raise ValueError("fdr counts each row as one sample, so it takes no sample_weight.")

    def fit_dataset(self, data: Dataset) -> Self:
        kept = self._kept(data)
        found = Discoveries.of(data, kept, seed_of(self.random_state), self.n_jobs)
        self._select(data, found.support(self.fdr))
        self.q_values_ = found.q_values
        self.stability_ = found.stability
        labels = data.table.labels
        self.groups_ = [[labels[column] for column in group] for group in found.reported(self.fdr, kept)]
        self.notes_ = [*data.notes, *(_note_on(group) for group in self.groups_ if len(group) > 1)]
        return self

    def _kept(self, data: Dataset) -> np.ndarray:
        return np.isin(np.arange(data.n_columns), Columns(data.table.labels).positions("keep", self.keep))


def _note_on(group: list[Any]) -> str:
    more = f" and {len(group) - _MOST_NAMED:,} more" if len(group) > _MOST_NAMED else ""
    return (
        f"One of {', '.join(map(repr, group[:_MOST_NAMED]))}{more} is real, but the data cannot tell which, "
        "so none is selected. To use one, give it as keep."
    )

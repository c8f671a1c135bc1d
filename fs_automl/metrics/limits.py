"""The values that a score can take."""

import re
from functools import lru_cache
from math import inf

_LIMITS = {
    r"neg_|.*(_error|_loss|_deviance)\b.*greater_is_better=False": (-inf, 0.0),
    r".*greater_is_better=False": (-inf, inf),
    r"r2|d2_|explained_variance|balanced_accuracy.*adjusted=True": (-inf, 1.0),
    r"matthews|cohen_kappa|adjusted_rand": (-1.0, 1.0),
    r"(balanced_|top_k_)?accuracy|f1|fbeta|(average_)?precision|recall|jaccard|roc_auc": (0.0, 1.0),
    r"positive_likelihood_ratio": (0.0, inf),
}
"""By how a score's name begins. The first match counts."""


@lru_cache
def limits_of(name: str) -> tuple[float, float]:
    """The least and the greatest value of one of scikit-learn's scores. Any other has no known limits.

    Parameters
    ----------
    name : str
        A name that `scoring` takes, or the text of what `make_scorer` returns.

    Returns
    -------
    least, greatest : float
        Either may be infinite.
    """
    name = name.removeprefix("make_scorer(")
    return next((limits for start, limits in _LIMITS.items() if re.match(start, name)), (-inf, inf))


def within_limits(score: float, name: str) -> float:
    """A score without the rounding error that can take a sum of shares just past 1."""
    least, greatest = limits_of(name)
    return (
        greatest if greatest < score < greatest + 1e-9 else least if least - 1e-9 < score < least else score
    )

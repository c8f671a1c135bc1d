"""`estimator="auto"`: the family that does best on rows held out from the training rows."""

import numpy as np

from fs_automl.data.dataset import Dataset
from fs_automl.metrics.score import Score
from fs_automl.models.delivery import held_out_scores
from fs_automl.models.family import Family, ModelOptions
from fs_automl.models.registry import CANDIDATES, family_of
from fs_automl.selection.ranking import Ranking
from fs_automl.selection.sampling import sample_rows
from fs_automl.selection.screening import leading_columns
from fs_automl.selection.steady import held_out_splits, steady_scores

_MOST_ROWS = 10_000
_MOST_COLUMNS = 200


def candidates(data: Dataset, options: ModelOptions) -> dict[str, Family]:
    """The families that support this data and score. If none does, the last one's refusal is raised."""
    found = {}
    for name in CANDIDATES:
        family = family_of(name, options)
        try:
            family.check(data, options.score)
        except ValueError as error:
            refusal = error
        else:
            found[name] = family
    if not found:
        raise refusal
    return found


def choose_family(data: Dataset, options: ModelOptions, seed: int) -> tuple[str, str]:
    """The family's name, and a sentence on why it was chosen."""
    families = candidates(data, options)
    _, sample = sample_rows(data, options.score, _MOST_ROWS)
    pairs = held_out_splits(sample, options.score, seed)
    scores = steady_scores(options.score.for_named_model(data.target), sample, pairs)
    by_split = []
    for train_rows, test_rows in pairs:
        train = sample.take(train_rows)
        columns = leading_columns(Ranking(train, options.score, options.scale), _MOST_COLUMNS)
        train = train.select(columns)
        test = sample.take(test_rows).select(columns)
        by_split.append([held_out_scores(family, train, test, scores, seed) for family in families.values()])
    results = np.array(by_split)  # splits, families, scores
    losses = np.mean([one.loss(results[..., index], sample) for index, one in enumerate(scores)], axis=0)

    names = list(families)
    chosen = 0
    for rival in range(1, len(names)):
        gains = losses[:, chosen] - losses[:, rival]
        if gains.mean() > CANDIDATES[names[rival]] * gains.std() / np.sqrt(max(len(gains) - 1, 1)):
            chosen = rival
    return names[chosen], _reason(names, chosen, scores, results.mean(axis=0))


def _reason(names: list[str], chosen: int, scores: list[Score], means: np.ndarray) -> str:
    figures = "; ".join(
        f"{score.name} was "
        + ", ".join(f"{mean:.3g} for {name}" for name, mean in zip(names, column, strict=True))
        for score, column in zip(scores, means.T, strict=True)
    )
    leads = (means[chosen] >= means.max(axis=0)).all()
    why = "it did best" if leads else "no other clearly beat it"
    return (
        f"The model is {names[chosen]}, because {why} on held-out training rows, before selection: {figures}."
    )

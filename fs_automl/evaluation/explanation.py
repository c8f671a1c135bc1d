"""Why each column is in or out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.verdict import outcome
from fs_automl.evaluation.wording import amounts, listed
from fs_automl.metrics.limits import limits_of
from fs_automl.stats.intervals import LEVEL, pooled_error

_LEAST_SAVED_BY_A_COPY = 0.02
_MOST_NAMED = 3
_COLUMNS = [
    *("selected", "role", "reason", "gain", "gain_low", "gain_high"),
    *("saved_loss", "saved_loss_low", "saved_loss_high"),
    *("frequency", "frequency_with_substitutes", "substitutes"),
]


class _Gain(NamedTuple):
    """What a column adds to the score on unseen rows, or saves of the smooth loss, with its interval."""

    mean: float
    low: float
    high: float


def explanation(result: Evidence) -> pd.DataFrame:
    """A row for each column of the user's table: the features by rank, and then those left out."""
    if result.substitutes is None or result.required is None:  # An earlier release made the result.
        return pd.DataFrame(columns=_COLUMNS)
    gains, saved_losses = _measurements(result)
    support = result.support
    is_chance = outcome(result) == "no evidence"
    helps = (gains[:, 1] > 0) | (saved_losses[:, 1] > 0)
    near = result.substitutes.by_column()
    # A second copy halves a model's penalty, which can save a little loss though it tells nothing new.
    copies = [column for column, others in near.items() if support[list(others)].any()]
    helps[copies] = saved_losses[copies, 1] > _LEAST_SAVED_BY_A_COPY
    is_needed = support & helps & (not is_chance)
    frequency = result.frequency.to_numpy()
    with_substitutes = result.frequency_with_substitutes.to_numpy()
    q_values = result.feature_q_values

    rows: list[tuple[object, ...]] = []
    for column in result.profile.ranking.tolist():
        gain = _Gain(*gains[column].tolist())
        saved = _Gain(*saved_losses[column].tolist())
        measured = saved if np.isnan(gain.mean) else gain
        # Two similar columns that are both needed, as for their difference, cannot replace each other.
        similar = [other for other in near.get(column, ()) if not (is_needed[column] and support[other])]
        twins = listed(result.labels_at([other for other in similar if support[other]]), _MOST_NAMED)
        if not support[column]:
            role, reason = _why_out(result, measured, helps[column], twins)
        elif result.required[column]:
            role, reason = "required", "In, because keep asks for it."
        else:
            role, reason = _why_in(measured, helps[column], twins, is_chance)
        sentences = [reason, _loss(saved, gain), _effect(result, gain, support[column])]
        if result.folds and (support[column] or frequency[column]):
            sentences.append(_choices(len(result.folds), frequency[column], with_substitutes[column]))
        if support[column] and (
            spare := result.labels_at([other for other in similar if not support[other]])
        ):
            sentences.append(f"{listed(spare, _MOST_NAMED)} could stand in for it.")
        if q_values is not None:
            sentences.append(f"Its q-value is {q_values[column]:.2g}.")
        if leak := result.likely_leaks.get(result.feature_names[column]):
            sentences.append(f"It is a likely leak: it {leak}.")
        shares = frequency[column], with_substitutes[column]
        text = " ".join(filter(None, sentences))
        rows.append((support[column], role, text, *gain, *saved, *shares, result.labels_at(similar)))
    for _, why in result.left_out:
        rows.append((False, "left out", f"Left out before the search: {why}.", *[np.nan] * 6, 0.0, 0.0, []))

    labels = [*result.ranking, *(label for label, _ in result.left_out)]
    table = pd.DataFrame(rows, pd.Index(labels), _COLUMNS)
    if q_values is not None:
        table["q_value"] = [*q_values[result.profile.ranking], *[np.nan] * len(result.left_out)]
    return table


def _measurements(result: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's gain and saved loss, with the ends of their intervals, if every fold measured them."""
    gains, saved = np.full((2, len(result.feature_names), 3), np.nan)
    if not result.folds or any(fold.gains is None for fold in result.folds):
        return gains, saved
    fold_gains = np.array([fold.gains for fold in result.folds])
    # Scores that differ by rounding alone show no gain.
    fold_gains[np.abs(fold_gains) < 1e-10 * abs(result.scores["tuned"])] = 0
    for column in np.flatnonzero(np.isfinite(fold_gains).all(axis=0)):
        gains[column] = _with_interval(fold_gains[:, column], result.test_train_ratio)
    least, greatest = limits_of(result.scoring)
    gains[:, 1:] = gains[:, 1:].clip(least - greatest, greatest - least)

    # A column saves loss on unseen rows only if it outweighs the noise of its own fit. That is a strict test
    # already, so it gets no correction for overlapping folds. The many columns that are out share one level.
    losses = np.array([fold.saved_losses for fold in result.folds]).round(12)
    variances = np.array([fold.saved_loss_variances for fold in result.folds]).mean(axis=0)
    is_measured = np.isfinite(losses).all(axis=0)
    n_out = np.count_nonzero(is_measured & ~result.support)
    n_rows = sum(fold.n_test - 1 for fold in result.folds)
    for column in np.flatnonzero(is_measured):
        level = LEVEL if result.support[column] else LEVEL / n_out
        variance = float(variances[column])
        saved[column] = _with_interval(losses[:, column], 0, level, variance, n_rows if variance else 0)
    return gains, saved


def _with_interval(
    values: np.ndarray, test_train_ratio: float, level: float = LEVEL, within: float = 0, freedom: int = 0
) -> np.ndarray:
    error = pooled_error(values, test_train_ratio, within, freedom)
    margin = np.nan if error is None else error.margin(level)
    return values.mean() + np.array([0, -margin, margin])


def _why_in(gain: _Gain, helps: bool, twins: str, is_chance: bool) -> tuple[str, str]:
    if is_chance:
        return "unproven", "In, but the selection as a whole cannot be told from chance."
    if helps:
        return "needed", "In, and needed."
    if twins:
        return "replaceable", f"In, though it nearly copies the selected {twins}."
    if gain.high < 0:
        return "unproven", "In by the search's choice, but the folds do better without it."
    if np.isnan(gain.mean):
        return "unproven", "In by the search's choice. What dropping it does was not measured."
    return "unproven", "In by the search's choice, but the folds cannot show that it is needed."


def _why_out(result: Evidence, gain: _Gain, helps: bool, twins: str) -> tuple[str, str]:
    if helps:
        return "useful", f"Out{_limit(result)}, though it would help."
    if twins:
        return "redundant", f"Out, because it nearly copies the selected {twins}."
    if np.isnan(gain.mean):
        return "unmeasured", "Out, because the search preferred others. What adding it does was not measured."
    return "no gain", "Out, and the folds cannot show that it would help."


def _limit(result: Evidence) -> str:
    """What keeps a useful column out."""
    if result.chosen_size is not None:
        return " for the size that was chosen"
    if result.settings.get("max_features") == result.n_selected:
        return " for max_features"
    options = [name for name in ("max_loss", "costs", "fdr") if result.settings.get(name) is not None]
    return f" for {options[0]}" if options else " by the search's choice"


def _loss(saved: _Gain, gain: _Gain) -> str:
    """The smooth loss is mentioned where it is the evidence, or the only measure."""
    if not (saved.low > 0 or (np.isnan(gain.mean) and not np.isnan(saved.low))):
        return ""
    mean, low, high = (f"{100 * share:.2g}%" if abs(share) < 0.1 else f"{share:.0%}" for share in saved)
    return f"On unseen rows it removes {mean} of a constant guess's squared error ({low} to {high})."


def _effect(result: Evidence, gain: _Gain, is_selected: bool) -> str:
    if np.isnan(gain.mean):
        return ""
    mean, low, high = (0 - gain.mean, 0 - gain.high, 0 - gain.low) if is_selected else gain
    change = amounts(result.scoring, mean, signed=True)
    interval = "" if np.isnan(low) else f" (95% interval {amounts(result.scoring, low, high, signed=True)})"
    action = "Dropping" if is_selected else "Adding"
    return f"{action} it changes the score on unseen rows by {change}{interval}."


def _choices(n_folds: int, share: float, with_substitutes: float) -> str:
    sentence = f"{round(share * n_folds)} of {n_folds} folds chose it"
    if with_substitutes > share:
        sentence += f", and {round(with_substitutes * n_folds)} chose it or a substitute"
    return f"{sentence}."

"""Keeps a search among categories of many levels quick, by giving each a few features in place of many."""

import numpy as np

from fs_automl.models.linear.design import Design
from fs_automl.models.linear.objectives import PENALTY


def summarised(design: Design, responses: np.ndarray, weights: np.ndarray, most_levels: int) -> Design:
    """Replace the widest units by their own predictions of the responses (rows, responses).

    Each row is predicted from all others, so a unit that merely has many levels gains nothing. The narrowest
    units stay as they are, as long as they have no more than `most_levels` features in all.
    """
    order = np.argsort(design.widths, kind="stable")
    widths = design.widths[order]
    is_wide = np.cumsum(widths * (widths > 2)) > most_levels
    wide = set(order[is_wide & (widths > 2 * responses.shape[1])].tolist())
    if not wide or not responses.size:
        return design
    responses = responses - weights @ responses / weights.sum()
    parts = [design.features[design.span(unit)] for unit in range(len(widths))]
    for unit in wide:
        parts[unit] = _left_out_predictions(parts[unit], responses, weights)
    bounds = np.cumsum([design.bounds[0], *map(len, parts)])
    return Design(np.vstack([design.features[: bounds[0]], *parts]), bounds)


def _left_out_predictions(features: np.ndarray, responses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Standardised, of shape (responses, rows)."""
    inverse = np.linalg.inv((features * weights) @ features.T + PENALTY * np.eye(len(features)))
    slopes = inverse @ features
    leverages = weights * np.einsum("ij,ij->j", slopes, features)
    fitted = ((slopes * weights) @ responses).T @ features
    predictions = (fitted - leverages * responses.T) / (1 - leverages)
    predictions -= predictions.mean(axis=1, keepdims=True)
    spreads = predictions.std(axis=1, keepdims=True)
    return predictions / np.where(spreads > 1e-9 * responses.std(), spreads, np.inf)

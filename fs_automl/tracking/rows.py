"""Finds out whether a fitted model holds rows of the table that it was trained on."""

import io
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

# Where scikit-learn's estimators keep rows, or the sign that they do: neighbours, support vector machines,
# kernel methods, Gaussian processes, label propagation, exemplars and embeddings.
_ATTRIBUTES_WITH_ROWS = frozenset(
    {
        "n_samples_fit_",
        "support_vectors_",
        "X_fit_",
        "component_indices_",
        "X_train_",
        "label_distributions_",
        "cluster_centers_indices_",
        "core_sample_indices_",
        "embedding_",
    }
)
_MOST_NESTING = 2


def holds_rows(model: Any, n_rows: int) -> bool:
    """Whether any part of the model that would be stored with it keeps training rows.

    scikit-learn's estimators are known by their attributes. Apart from that, the shapes of arrays decide,
    which errs on the side of yes.

    Parameters
    ----------
    model : object
        A fitted model. Pipelines, ensembles and other wrappers are searched to any depth.
    n_rows : int
        The number of rows that it was fitted on.

    Returns
    -------
    bool
    """
    return any(_keeps_rows(part, n_rows) for part in _stored_parts(model))


def _stored_parts(model: Any) -> list[Any]:
    """Every object that would be stored with the model."""
    parts = []

    class Collector(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> None:
            if not isinstance(part, str | bytes | int | float | type | ModuleType):
                parts.append(part)

    Collector(io.BytesIO()).dump(model)
    return parts


def _keeps_rows(part: Any, n_rows: int) -> bool:
    if isinstance(part, np.ndarray):
        return part.ndim == 2 and n_rows in part.shape
    attributes = getattr(part, "__dict__", {})
    if _ATTRIBUTES_WITH_ROWS & attributes.keys() or type(part).__name__.endswith(("KDTree", "BallTree")):
        return True
    if type(part).__module__.startswith("sklearn."):
        return False
    # Another estimator may keep all of its rows in any container, or some of them in a table.
    n_inputs = attributes.get("n_features_in_")
    most_coefficients = max(np.size(attributes.get("classes_", 0)), n_inputs or 0)
    return any(
        shape[0] == n_rows or (shape[1:] == (n_inputs,) and shape[0] > most_coefficients)
        for shape in _shapes(attributes, _MOST_NESTING)
    )


def _shapes(value: Any, depth: int) -> Iterator[tuple[int, ...]]:
    """The shapes of the arrays, frames and lists in a value."""
    if isinstance(shape := getattr(value, "shape", None), tuple) and shape:
        yield shape
    elif isinstance(value, list | tuple | dict):
        if isinstance(value, list):
            yield (len(value),)
        if depth:
            for item in value.values() if isinstance(value, dict) else value:
                yield from _shapes(item, depth - 1)

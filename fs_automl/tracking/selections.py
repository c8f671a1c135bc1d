"""The selection as it is stored with a run, and applied to a new table."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fs_automl.tracking.exports import write_json

SELECTION_FORMAT = 1
_FILE = "selection/selection.json"


@dataclass(frozen=True)
class Selection:
    """The columns that a run selected.

    Attributes
    ----------
    selected_features : their names
    columns : the names of all the columns of the table that they came from
    """

    selected_features: list[str]
    columns: list[str]

    def sizes(self) -> dict[str, int]:
        return {"n_selected": len(self.selected_features), "n_features": len(self.columns)}

    def get_support(self) -> np.ndarray:
        return np.isin(self.columns, self.selected_features)

    def transform(self, X: Any) -> Any:
        """The selected columns: of a data frame by name, and of an array by position."""
        if hasattr(X, "columns"):
            # A frame made of an array numbers the columns that the array itself calls x0, x1, ...
            label_of = {f"x{label}": label for label in X.columns if isinstance(label, int)}
            label_of |= {str(label): label for label in X.columns}
            if missing := [name for name in self.selected_features if name not in label_of]:
                raise ValueError(f"The table lacks the selected columns {missing}.")
            return X[[label_of[name] for name in self.selected_features]]
        X = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X)
        if X.shape[1:] != (len(self.columns),):
            raise ValueError(f"The selection was made among {len(self.columns)} columns, but X is {X.shape}.")
        return X[:, self.get_support()]

    def write(self, artifacts: Path) -> None:
        write_json({"format": SELECTION_FORMAT, **vars(self)}, artifacts / _FILE)


def load_selection(run_id: str) -> Selection:
    """The selection of a run of `tune` or `autolog`, from the current tracking store.

    Examples
    --------
    >>> load_selection(result.run_id).transform(new_table)  # doctest: +SKIP
    """
    import mlflow

    from fs_automl.tracking import store

    with store.reaching():
        client = store.new_client()
        if not store.has_run(client, run_id):
            raise ValueError(
                f"The tracking store has no run {run_id!r}. Is MLFLOW_TRACKING_URI set as it was?"
            )
        if _FILE not in [file.path for file in client.list_artifacts(run_id, "selection")]:
            raise ValueError(f"Run {run_id} holds no selection.")
        stored = json.loads(mlflow.artifacts.load_text(f"runs:/{run_id}/{_FILE}"))
    if (found := stored.pop("format", None)) != SELECTION_FORMAT:
        raise ValueError(f"Run {run_id} has selection format {found}; this version reads {SELECTION_FORMAT}.")
    return Selection(**stored)

"""The selection as it is stored with a run, and applied to a new table."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.tracking.exports import write_json

SELECTION_FORMAT = 1
SIZE_CURVE_FILE = "selection/size_curve.csv"
_FILE = "selection/selection.json"


@dataclass(frozen=True)
class Selection:
    """The columns that a run selected.

    Attributes
    ----------
    selected_features : list of str
        Their names.
    columns : list of str
        The names of all the columns of the table that they came from.
    """

    selected_features: list[str]
    columns: list[str]

    def sizes(self) -> dict[str, int]:
        """The numbers of selected and of all columns, under their metrics' keys."""
        return {"n_selected": len(self.selected_features), "n_features": len(self.columns)}

    def get_support(self) -> np.ndarray:
        """A mask of all the columns."""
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
        """Write the selection's file into a folder of artifacts."""
        write_json({"format": SELECTION_FORMAT, **vars(self)}, artifacts / _FILE)


def load_selection(run_id: str, size: int | None = None) -> Selection:
    """The selection of a run of `tune` or `autolog`, from the current tracking store.

    Parameters
    ----------
    run_id : str
        The run's id.
    size : int, default=None
        Take this many columns, from the size curve of a run of `tune`, in place of the run's own selection.

    Returns
    -------
    selection : Selection
        The columns' names, and a `transform` that keeps those columns of a table.

    Examples
    --------
    >>> load_selection(result.run_id).transform(new_table)  # doctest: +SKIP
    """
    from fs_automl.tracking import store  # It loads MLflow, which an untracked result does without.

    if (content := store.read_artifact(run_id, _FILE)) is None:
        raise ValueError(f"Run {run_id} holds no selection.")
    stored = json.loads(content)
    if (found := stored.pop("format", None)) != SELECTION_FORMAT:
        raise ValueError(f"Run {run_id} has selection format {found}; this version reads {SELECTION_FORMAT}.")
    if size is not None:
        if (content := store.read_artifact(run_id, SIZE_CURVE_FILE)) is None:
            raise ValueError(f"Run {run_id} holds no size curve.")
        row = row_of_size(pd.read_csv(io.BytesIO(content)), size)
        stored["selected_features"] = json.loads(row["features"].iloc[0])
    return Selection(**stored)


def row_of_size(curve: pd.DataFrame, size: int) -> pd.DataFrame:
    """The one row of a size curve that has this many columns."""
    if size not in (sizes := curve["n_features"].tolist()):
        raise ValueError(
            f"The size curve has no row for {size!r}. Its sizes are {', '.join(map(str, sizes))}."
        )
    return curve[curve["n_features"] == size].head(1)

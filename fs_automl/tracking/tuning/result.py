"""A result as `tune` hands it over: it shows itself in a notebook, and can be saved and logged later."""

import os
import pickle
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import cloudpickle
import pandas as pd
from pandas.api.types import is_numeric_dtype

from fs_automl.checks import check_choice
from fs_automl.data.dataset import Dataset
from fs_automl.data.table import names_of
from fs_automl.evaluation.result import TuneResult
from fs_automl.tracking.exports import check_names, write_text
from fs_automl.tracking.selections import Selection

RESULT_FORMAT = 1
_HEADER = b"fs-automl result "


@dataclass(frozen=True)
class Source:
    """The user's table, before any column was left out."""

    name: str
    columns: list[str]
    dtypes: dict[str, Any] | None
    """Of the columns that took part. None for an array of numbers, whose columns have no names."""

    @classmethod
    def of(cls, name: str, data: Dataset) -> Self:
        columns = names_of(data.user_columns)
        if data.table.is_sparse:
            return cls(name, columns, None)
        X = pd.DataFrame(data.table.X, copy=False).set_axis(data.table.names, axis=1)
        dtypes = X.infer_objects().dtypes.to_dict()
        unnamed = not isinstance(data.table.container, pd.DataFrame)
        return cls(name, columns, None if unnamed and all(map(is_numeric_dtype, dtypes.values())) else dtypes)


@dataclass(frozen=True)
class Destination:
    """Where and how the user asked for the result to be logged."""

    run_name: str | None
    experiment: str | None
    log_model: bool | None
    register_as: str | None
    format: int = 2

    def __setstate__(self, state: dict[str, Any]) -> None:
        # In format 1, True was the default, so it does not show that the user asked for rows to be sent.
        if "format" not in state and state["log_model"]:
            state = state | {"log_model": None}
        vars(self).update(state, format=2)

    def __post_init__(self) -> None:
        """Refuse what MLflow would refuse only after the work."""
        check_choice("log_model", self.log_model, (None, True, False))
        check_names(run_name=self.run_name, experiment=self.experiment, register_as=self.register_as)
        if self.register_as and self.log_model is False:
            raise ValueError("register_as needs a logged model, so log_model cannot be False.")
        if self.register_as and {"/", ":"} & set(self.register_as):
            raise ValueError(f"register_as is {self.register_as!r}, but MLflow allows no / or : in a name.")


def default_run_name(settings: dict[str, Any], source: Source) -> str:
    """What a run is called if the user gives no name."""
    return f"{settings['algo']} on {source.name}"


@dataclass(eq=False, repr=False, kw_only=True)
class Result(TuneResult):
    """A `TuneResult`, and its record.

    Attributes
    ----------
    model_uri : the logged model, for `mlflow.pyfunc.load_model` and `mlflow models serve`
    saved_to : the file that holds this result, if logging it failed
    """

    source: Source
    destination: Destination
    model_uri: str | None = None
    model_version: int | None = None
    saved_to: Path | None = None
    unfinished_run_id: str | None = None

    @classmethod
    def of(cls, found: TuneResult, source: Source, destination: Destination) -> Self:
        values = {field.name: getattr(found, field.name) for field in fields(found)}
        if found.interrupted and destination.register_as:  # it would become the latest version
            destination = replace(destination, register_as=None)
            values["notes"] = [*found.notes, "The model is not registered, because the run was interrupted."]
        result = cls(**values, source=source, destination=destination)
        result.model.support_ = result.selection.get_support()  # so that it takes the user's whole array
        return result

    @property
    def selection(self) -> Selection:
        """The selected columns among all the original ones. Its `transform` reduces a new table."""
        return Selection(self.selected_features, self.source.columns)

    def forget_run(self) -> None:
        """Drop everything that points to an MLflow run."""
        self.run_id = None
        self.run_url = None
        self.ui_command = None
        self.model_uri = None
        self.model_version = None

    def report(self, path: str | Path) -> None:
        """Write the report: one HTML file that needs nothing else."""
        from fs_automl.tracking.tuning import images, report  # They load matplotlib, which few results need.

        write_text(report.page(self, self.source.name, images.images_of(self)), Path(path))

    def save(self, path: str | Path) -> None:
        """Write all that `log_result` needs. A KNN model holds its rows, so only the owner may read it."""
        content = b"%s%d\n%s" % (_HEADER, RESULT_FORMAT, cloudpickle.dumps(self))
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote. It is a pickle, so load only files that you trust."""
        with Path(path).open("rb") as file:
            header = file.readline(100).strip()
            if not header.startswith(_HEADER):
                raise ValueError(f"{path} is not a result that fs-automl saved.")
            if (found := header.removeprefix(_HEADER).decode()) != str(RESULT_FORMAT):
                raise ValueError(f"{path} has result format {found}, and this version reads {RESULT_FORMAT}.")
            return pickle.load(file)

    def _repr_html_(self) -> str:
        from fs_automl.tracking.tuning import images, report

        return report.notebook_view(self, images.images_of(self))

"""A result as `tune` hands it over: it shows itself in a notebook, and can be saved and logged later."""

import os
import pickle
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import cloudpickle

from fs_automl.autologging import without_autologging
from fs_automl.checks import check_choice
from fs_automl.evaluation.result import TuneResult
from fs_automl.tracking.exports import check_names, write_text
from fs_automl.tracking.selections import Selection
from fs_automl.tracking.tuning.arguments import Arguments

RESULT_FORMAT = 1
_HEADER = b"fs-automl result "


@dataclass(frozen=True)
class Source:
    """The name of the user's table, and those of its columns before any was left out."""

    name: str
    columns: list[str]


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
    model_uri : str or None
        The logged model, for `mlflow.pyfunc.load_model` and `mlflow models serve`.
    model_version : int or None
        Its version in the registry.
    source_run_id : str or None
        For a result of `at_size`, the run whose size curve it is from.
    saved_to : Path or None
        The file that holds this result, if some of it could not be logged.
    """

    source: Source
    destination: Destination
    arguments: Arguments | None = None
    model_uri: str | None = None
    model_version: int | None = None
    source_run_id: str | None = None
    saved_to: Path | None = None
    unfinished_run_id: str | None = None
    notes_on_logging: tuple[str, ...] = ()

    @classmethod
    def of(cls, found: TuneResult, source: Source, destination: Destination, arguments: Arguments) -> Self:
        """Add to what a job found where it came from, and where it is to go."""
        values = {field.name: getattr(found, field.name) for field in fields(found)}
        if found.interrupted and destination.register_as:
            # It would become the latest version. The user has still asked for the model to be sent.
            destination = replace(destination, log_model=True, register_as=None)
            values["notes"] = [*found.notes, "The model is not registered, because the run was interrupted."]
        return cls(**values, source=source, destination=destination, arguments=arguments)

    @property
    def selection(self) -> Selection:
        """The selected columns among all the original ones. Its `transform` reduces a new table."""
        return Selection(self.names_of(self.support), self.source.columns)

    def at_size(self, n_features: int) -> Self:
        """The result for one row of `size_curve`, as `TuneResult.at_size` describes it.

        It is not logged: `log_result` gives it a run of its own, and can register its model.
        """
        with without_autologging():
            result = super().at_size(n_features)
        result.forget_run()
        result.source_run_id = self.run_id or self.source_run_id
        result.destination = replace(self.destination, run_name=None, register_as=None)
        return result

    def add_note_on_logging(self, note: str) -> None:
        """Add a note that holds until the result is logged again."""
        self.notes = [*self.notes, note]
        self.notes_on_logging = (*self.notes_on_logging, note)

    def forget_failures(self) -> None:
        """Drop what says that some of the result is not logged."""
        self.notes = [note for note in self.notes if note not in self.notes_on_logging]
        self.notes_on_logging = ()
        self.saved_to = None
        self.unfinished_run_id = None

    def forget_run(self) -> None:
        """Drop everything that points to an MLflow run."""
        self.forget_failures()
        self.run_id = None
        self.run_url = None
        self.ui_command = None
        self.model_uri = None
        self.model_version = None

    def report(self, path: str | Path) -> None:
        """Write the report: one HTML file that needs nothing else.

        Parameters
        ----------
        path : str or Path
            The file to write.
        """
        from fs_automl.tracking.tuning import images, report  # They load matplotlib, which few results need.

        write_text(report.page(self, self.source.name, images.images_of(self)), Path(path))

    def save(self, path: str | Path, *, with_table: bool = True) -> None:
        """Write all that `log_result` needs to a file that only its owner may read.

        Parameters
        ----------
        path : str or Path
            The file to write.
        with_table : bool, default=True
            Keep the result's copy of the table, which `at_size` needs. Without it the file still has the
            labels, among the predictions, and any rows that the model holds.
        """
        saved = self if with_table else replace(self, data=None, selector=None)
        content = b"%s%d\n%s" % (_HEADER, RESULT_FORMAT, cloudpickle.dumps(saved))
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

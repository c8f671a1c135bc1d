"""Keeps finished trials in an Optuna journal file or database, so that a study can resume or grow."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from itertools import count
from os import PathLike
from typing import Any

import optuna
from optuna.storages import RDBStorage
from optuna.trial import TrialState
from sqlalchemy.exc import SQLAlchemyError

from fs_automl.redaction import without_passwords
from fs_automl.tuning.backends import RefusedError, can_lock, locked, open_backend
from fs_automl.tuning.identity import check_same, upgrade_between
from fs_automl.tuning.space import Space
from fs_automl.tuning.study import Record, frozen, quiet

FORMAT = 1
_KEY = "fs_automl"
_ADVICE = "Give another study_name or storage to start afresh."
_SECONDS_TO_WAIT = 2.0
"""The workers of a job that was just killed may still hold its lock for a moment."""


class Storage:
    """A stored study, which one job at a time holds until `close`.

    The final study has the given name, and each outer fold's is named after it. Only finished trials are
    written, each in one step, so a kill leaves nothing half done.

    Attributes
    ----------
    settings : dict or None
        The identity of the stored study, or None if it is new.
    error : str or None
        Why trials are no longer being stored.
    notes : list of str
        Sentences for the result's notes.
    """

    def __init__(self, address: str | PathLike[str], name: str) -> None:
        if not isinstance(address, (str, PathLike)) or not isinstance(name, str) or not name:
            raise ValueError("storage must be a file's path or a database's URL, and study_name a name.")
        self.error: str | None = None
        self.notes: list[str] = []
        self._address = str(address)
        self._stored: set[tuple[str, int, str]] = set()
        self._held = ExitStack()
        try:
            with self._errors():
                self._backend = open_backend(self._address)
                if isinstance(self._backend, RDBStorage):
                    self._held.callback(self._backend.engine.dispose)
                    self._held.callback(self._backend.remove_session)
                self._take(name)
        except BaseException:
            self.close()
            raise

    def claim(self, settings: dict[str, Any], defaulted: Collection[str] = ()) -> None:
        """Resume the study if its trials were run on the same data with the same settings, or refuse.

        If an earlier version of the method made them, they stay as they are, and the job goes on in a study
        beside them: "name@2", then "name@3".

        Parameters
        ----------
        settings : dict
            The job's identity: its described options and its data's digests.
        defaulted : collection of str, default=()
            The options that the user left at their defaults.
        """
        first_name = self._name
        for generation in count(2):
            with self._errors():
                if not (stored := self.settings) or not self._is_binding():
                    self._study("").set_user_attr(_KEY, {"format": FORMAT, **settings})
                    return
            upgrade = upgrade_between(stored, settings, defaulted)
            excused = {name: settings.get(name) for name in upgrade.changed}
            check_same(stored | excused, settings, f"The stored study {self._name!r}", _ADVICE, defaulted)
            if not upgrade.changed:
                return
            beside = f"{first_name}@{generation}"
            self.notes = [
                f"The stored study {self._name!r} was made by an earlier version ({upgrade.reason}). Its "
                f"trials are kept but not used, and this run's are in the study {beside!r}.{upgrade.way_back}"
            ]
            with self._errors():
                self._take(beside)

    def load(self, part: str, space: Space) -> dict[int, Record]:
        """The stored trials by number. Failed ones are left out, so that they get another chance."""
        with self._errors():
            trials = self._study(part).get_trials(deepcopy=False)
        records = [Record(**trial.user_attrs[_KEY]) for trial in trials if _KEY in trial.user_attrs]
        self._stored.update((part, record.number, record.state) for record in records)
        for record in records:
            record.params = space.from_optuna(record.params) if record.state != "failed" else {}
        return {record.number: record for record in records if record.state != "failed"}

    def save(self, part: str, space: Space, record: Record) -> None:
        """Store a finished trial. If the storage fails, the study goes on without it."""
        if self.error or (part, record.number, record.state) in self._stored:
            return
        stored = asdict(record) | {"params": space.to_optuna(record.params)}
        try:
            with self._errors():
                self._study(part).add_trial(frozen(record, space, {_KEY: stored}))
        except ConnectionError as error:
            self.error = str(error)

    def close(self) -> None:
        """Let other jobs have the study."""
        with suppress(OSError, SQLAlchemyError):  # A storage that has failed must not cost the result.
            self._held.close()

    def _take(self, name: str) -> None:
        """Lock the study of this name, and read its identity."""
        self._held.enter_context(locked(self._address, name, _SECONDS_TO_WAIT))
        self._name = name
        self._studies: dict[str, optuna.Study] = {}
        self.settings: dict[str, Any] | None = self._study("").user_attrs.get(_KEY)
        if self.settings is None and self._study("").trials:
            raise RefusedError(f"The study {name!r} was made by another program. {_ADVICE}")
        if self.settings and (found := self.settings.pop("format", None)) != FORMAT:
            raise RefusedError(
                f"The study {name!r} has format {found}, and this version reads {FORMAT}. {_ADVICE}"
            )

    def _is_binding(self) -> bool:
        """A job that ended without any result leaves its study free. Only a lock shows that it has ended."""
        return not can_lock(self._address) or any(
            self._backend.get_n_trials(self._backend.get_study_id_from_name(name), TrialState.COMPLETE)
            for name in optuna.get_all_study_names(self._backend)
            if f"{name}/".startswith(f"{self._name}/")
        )

    def _study(self, part: str) -> optuna.Study:
        if part not in self._studies:
            name = f"{self._name}/{part}" if part else self._name
            self._studies[part] = optuna.create_study(
                storage=self._backend, study_name=name, load_if_exists=True
            )
        return self._studies[part]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with quiet():
                yield
        except RefusedError:
            raise
        except Exception as error:
            reason = str(error.__cause__ or error).partition("\n")[0]
            # The original error is dropped, since its text or its frames may hold the password.
            raise ConnectionError(
                without_passwords(f"The storage {self._address} failed: {reason}")
            ) from None

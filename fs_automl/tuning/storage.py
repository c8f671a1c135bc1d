"""Keeps finished trials in an Optuna journal file or database, so that a study can resume or grow."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from fs_automl.redaction import without_passwords
from fs_automl.tuning.identity import check_same
from fs_automl.tuning.space import Space
from fs_automl.tuning.study import Record, frozen, quiet

FORMAT = 1
_KEY = "fs_automl"
_ADVICE = "Give another study_name or storage to start afresh."


class Storage:
    """The final study has the given name, and each outer fold's is named after it.

    Only finished trials are written, each in one step, so a kill leaves nothing half done.
    """

    def __init__(self, address: str | PathLike[str], name: str) -> None:
        if not isinstance(address, (str, PathLike)) or not isinstance(name, str) or not name:
            raise ValueError("storage must be a file's path or a database's URL, and study_name a name.")
        self.error: str | None = None
        """Why trials are no longer being stored."""
        self._address = str(address)
        self._name = name
        self._studies: dict[str, optuna.Study] = {}
        self._stored: set[tuple[str, int, str]] = set()
        with self._errors():
            self._storage = _open(self._address)
            self.settings: dict[str, Any] | None = self._study("").user_attrs.get(_KEY)
            if self.settings is None and self._study("").trials:
                raise ValueError(f"The study {name!r} was made by another program. {_ADVICE}")
        if self.settings and (found := self.settings.pop("format", None)) != FORMAT:
            raise ValueError(
                f"The study {name!r} has format {found}, and this version reads {FORMAT}. {_ADVICE}"
            )

    def claim(self, settings: dict[str, Any]) -> None:
        """Refuse a study whose trials were run on other data or settings."""
        with self._errors():
            if self.settings and self._has_results():
                check_same(self.settings, settings, f"The stored study {self._name!r}", _ADVICE)
            else:
                self._study("").set_user_attr(_KEY, {"format": FORMAT, **settings})

    def load(self, part: str, space: Space) -> dict[int, Record]:
        """Failed trials are left out, so that they get another chance."""
        with self._errors():
            trials = self._study(part).get_trials(deepcopy=False)
        records = [Record(**trial.user_attrs[_KEY]) for trial in trials if _KEY in trial.user_attrs]
        self._stored.update((part, record.number, record.state) for record in records)
        for record in records:
            record.params = space.from_optuna(record.params) if record.state != "failed" else {}
        return {record.number: record for record in records if record.state != "failed"}

    def save(self, part: str, space: Space, record: Record) -> None:
        """If the storage fails, the study goes on without it."""
        if self.error or (part, record.number, record.state) in self._stored:
            return
        stored = asdict(record) | {"params": space.to_optuna(record.params)}
        try:
            with self._errors():
                self._study(part).add_trial(frozen(record, space, {_KEY: stored}))
        except ConnectionError as error:
            self.error = str(error)

    def close(self) -> None:
        if isinstance(self._storage, RDBStorage):
            self._storage.remove_session()
            self._storage.engine.dispose()

    def _has_results(self) -> bool:
        return any(
            self._storage.get_n_trials(self._storage.get_study_id_from_name(name), TrialState.COMPLETE)
            for name in optuna.get_all_study_names(self._storage)
            if f"{name}/".startswith(f"{self._name}/")
        )

    def _study(self, part: str) -> optuna.Study:
        if part not in self._studies:
            name = f"{self._name}/{part}" if part else self._name
            self._studies[part] = optuna.create_study(
                storage=self._storage, study_name=name, load_if_exists=True
            )
        return self._studies[part]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with quiet():
                yield
        except Exception as error:
            if type(error) is ValueError and _ADVICE in str(error):
                raise
            reason = str(error.__cause__ or error).partition("\n")[0]
            # The original error is dropped, since its text or its frames may hold the password.
            raise ConnectionError(
                without_passwords(f"The storage {self._address} failed: {reason}")
            ) from None


def _open(address: str) -> BaseStorage:
    if "://" in address:
        return RDBStorage(address, engine_kwargs={"pool_pre_ping": True})
    path = Path(address).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    # The system frees this lock when a process is killed. Optuna's own would block the next run for 30 s.
    lock: Any = FileLock(f"{path}.guard")
    with lock, path.open("a+b") as file:
        file.seek(0)
        text = file.read()
        if not b'{"op_code"'.startswith(text[:10]):
            raise ValueError(f"{address} is not a study's journal. {_ADVICE}")
        file.truncate(text.rfind(b"\n") + 1)  # a crash may have left half a line
    return JournalStorage(JournalFileBackend(str(path), lock))

"""Finished runs on disk, each committed as it arrives."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from fs_automl.comparison.case import JSONDict

FORMAT = 1
FILE_NAME = "comparison.sqlite"

Key = tuple[Any, ...]
"""Such as ("run", problem, label, number), ("tuning", problem, label, study) or ("algorithm", label)."""
SETTINGS = ("settings",)


class Store:
    """A mapping of tuples to records, in one SQLite file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / FILE_NAME
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with self._transaction() as database:
                database.execute("CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value TEXT)")
                rows = database.execute("SELECT key, value FROM records").fetchall()
        except (OSError, sqlite3.Error) as error:
            raise ValueError(f"Cannot keep a comparison in {self._path}: {error}.") from error
        self.records: dict[Key, JSONDict] = {tuple(json.loads(key)): json.loads(value) for key, value in rows}
        found = self.records.get(("format",), {"version": FORMAT})["version"]
        if found != FORMAT:
            raise ValueError(f"{self._path} has format {found}, but this version reads {FORMAT}.")
        self.add({("format",): {"version": FORMAT}})

    @property
    def finished(self) -> list[Key]:
        """The problem and the algorithm of each run and each tuning."""
        return [key[1:3] for key in self.records if key[0] in ("run", "tuning")]

    @property
    def settings(self) -> JSONDict:
        """What all runs share."""
        return self.records[SETTINGS]

    @property
    def release(self) -> str:
        """The version of this package that made the first runs."""
        return self.settings["version"]

    def runs(self, keys: Iterable[Key] | None = None) -> pd.DataFrame:
        """A row for each of these runs, or by default for every one that has finished."""
        keys = [key for key in self.records if key[0] == "run"] if keys is None else keys
        return pd.DataFrame(
            {"problem": key[1], "algorithm": key[2], "run": key[3]} | self.records[key] for key in keys
        )

    def add(self, records: Mapping[Key, JSONDict]) -> None:
        """Commit these records, in place of any with the same keys."""
        rows = [(json.dumps(key), json.dumps(record)) for key, record in records.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", rows)
        self.records.update(records)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            yield database

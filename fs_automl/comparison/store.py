"""Finished runs on disk, each committed as it arrives."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from fs_automl.comparison.case import Record
from fs_automl.tuning.identity import check_same

FORMAT = 1
FILE_NAME = "comparison.sqlite"

Key = tuple[Any, ...]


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
        self.records: dict[Key, Record] = {tuple(json.loads(key)): json.loads(value) for key, value in rows}
        found = self.records.get(("format",), {"version": FORMAT})["version"]
        if found != FORMAT:
            raise ValueError(f"{self._path} has format {found}, but this version reads {FORMAT}.")
        self.add({("format",): {"version": FORMAT}})

    @property
    def finished(self) -> list[Key]:
        """The problem and the algorithm of each run and each tuning."""
        return [key[1:3] for key in self.records if key[0] in ("run", "tuning")]

    @property
    def release(self) -> str:
        """The version of this package that made the first runs."""
        return self.records["settings",]["version"]

    def agree_on(self, identities: Mapping[Key, Record]) -> None:
        """Refuse anything but what the stored runs were made with. What is new joins the comparison."""
        finished = self.finished
        if finished:  # a later release may go on
            identities = {**identities, ("settings",): identities["settings",] | {"version": self.release}}
        in_use = {("problem", problem) for problem, _ in finished} | {("algorithm", a) for _, a in finished}
        for key, given in identities.items():
            if key in in_use or (finished and key == ("settings",)):
                what = "The comparison" if len(key) == 1 else f"The {key[0]} {key[1]!r}"
                check_same(
                    self.records[key], given, f"{what} in {self.folder}", "Give another output folder."
                )
        self.add(identities)

    def add(self, records: Mapping[Key, Record]) -> None:
        rows = [(json.dumps(key), json.dumps(record)) for key, record in records.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", rows)
        self.records.update(records)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            yield database

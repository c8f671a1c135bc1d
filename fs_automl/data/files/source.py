"""What every reader returns, and the choice of its target."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from fs_automl.data.columns import Columns

LABEL_NAMES = ("class", "label", "labels", "target", "y", "gnd")


@dataclass
class Source:
    """`label` is the target that the format itself declares. `notes` say what the reader had to assume."""

    frame: pd.DataFrame
    label: str | None = None
    notes: list[str] = field(default_factory=list)
    reread: Callable[[list[str]], pd.DataFrame] | None = None

    def as_written(self, names: list[str]) -> pd.DataFrame:
        """Columns to write out again, with what typing them loses, such as the zeros of 007."""
        return (self.reread(names) if self.reread else self.frame[names]).reset_index(drop=True)

    def column(self, option: str, given: str | int) -> str:
        """From a name or a position, which may be negative or, from a command line, text."""
        names = self.frame.columns.tolist()
        if isinstance(given, str) and given not in names:
            alike = [name for name in names if name.casefold() == given.strip().casefold()]
            given = (
                alike[0] if len(alike) == 1 else int(given) if given.removeprefix("-").isdecimal() else given
            )
        if not isinstance(given, str) and -len(names) <= given < 0:
            given += len(names)
        return names[Columns(names).positions(option, given)[0]]

    def target(self, given: str | int | None) -> str:
        names = self.frame.columns.tolist()
        if given is not None:
            return self.column("target", given)
        if self.label is not None:
            return self.label
        if [name for name in names if name.lower() in LABEL_NAMES] == names[-1:]:
            self.notes.append(f"No target was given, so it is the last column, {names[-1]!r}.")
            return names[-1]
        shown = [repr(name) for name in names]
        shown = shown if len(shown) <= 20 else [*shown[:10], "...", *shown[-10:]]
        raise ValueError(
            "Give the target: the name of the column to predict, or its position (0 is the first, -1 the "
            f"last). The columns are {', '.join(shown)}."
        )

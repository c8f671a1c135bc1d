"""Labels in a second file, joined to the table by the samples' names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fs_automl.data.files.names import listed, repeated
from fs_automl.data.files.source import LABEL_NAMES, Source


class SampleSheet:
    """A table with a row for each sample, in any order.

    Parameters
    ----------
    source : Source
        The sheet as it was read.
    sample_column : str, int or None
        Its column of sample names. None is the one that agrees best with the table.
    drop_unmatched : bool
        Whether to leave out the table's samples that the sheet lacks, instead of refusing them.
    """

    def __init__(self, source: Source, sample_column: str | int | None, drop_unmatched: bool) -> None:
        self._source = source
        self._drop_unmatched = drop_unmatched
        if sample_column is None:
            candidates = source.frame.columns.tolist()
        else:
            candidates = [source.column("sample_column", sample_column)]
        self._names = source.texts(candidates)
        self._keys = {column: set(map(_key, names)) - {""} for column, names in self._names.items()}

    def __len__(self) -> int:
        return len(self._source.frame)

    @property
    def has_names(self) -> bool:
        """False for a bare list of labels."""
        return self._source.frame.shape[1] > 1

    def first_row(self) -> str:
        """A sentence for a message, which shows how the sheet writes its names."""
        return f"The sheet's first row has {listed([names[0] for names in self._names.values()])}."

    @property
    def columns(self) -> list[str]:
        """The columns that may hold the samples' names."""
        return list(self._names)

    def agreement(self, names: Sequence[str]) -> float:
        """From 0 to 1, how nearly these are the sheet's samples."""
        return max(self._agreements(names).values())

    def samples_among(self, names: Sequence[str]) -> set[str]:
        """Those of the names that the sheet has too, perhaps in another spelling."""
        agreements = self._agreements(names)
        keys = self._keys[max(agreements, key=agreements.__getitem__)]
        return {name for name in names if _key(name) in keys}

    def join(self, table: Source) -> Source:
        """Give the table this sheet, with the sheet's rows in the table's order."""
        if table.name_column is None or not self.has_names:
            return self._join_in_order(table)
        names = table.frame[table.name_column].tolist()
        if twice := repeated(names):
            raise ValueError(f"each of these sample names occurs more than once: {listed(twice)}.")
        column = self._sample_column(names, table.name_column)
        own_names = self._names[column]
        if twice := repeated(own_names):
            raise ValueError(f"the sample sheet has several rows for each of {listed(twice)}.")

        notes = [*table.notes, *(f"In the sample sheet: {note}" for note in self._source.notes)]
        row_of = {name: row for row, name in enumerate(own_names) if name}
        if respelled := _respellings(names, own_names):
            pairs = [f"{name} = {own}" for name, own in respelled.items()]
            notes.append(f"Matched names that differ in case, or as R rewrites them: {listed(pairs)}.")
            row_of |= {name: row_of[own] for name, own in respelled.items()}
        rows = [row_of[name] for name in names if name in row_of]
        unlabelled = [name for name in names if name not in row_of]
        unused = [own_names[row] for row in sorted(set(row_of.values()).difference(rows))]
        if unlabelled and not (self._drop_unmatched and rows):
            raise ValueError(_mismatch(unlabelled, unused, column))
        if unlabelled:
            notes.append(f"Left out the sample(s) that the sample sheet lacks: {listed(unlabelled)}.")
        if unused:
            notes.append(f"The sample sheet has sample(s) that the table lacks: {listed(unused)}.")

        sheet = self._source.frame.iloc[rows]
        others = [name for name in sheet if name != column]
        labels = others if len(others) == 1 else [name for name in others if name.lower() in LABEL_NAMES]
        sheet_source = replace(self._source, frame=sheet, label=labels[0] if len(labels) == 1 else None)
        frame = table.frame.loc[[name in row_of for name in names]] if unlabelled else table.frame
        return replace(table, frame=frame, notes=notes, sample_sheet=sheet_source)

    def _join_in_order(self, table: Source) -> Source:
        sheet = self._source.frame
        if self.has_names:
            raise ValueError(
                "its samples have no names to join the sample sheet by. Give the file that names them as "
                "row_names or column_names, or give labels as one column in the samples' order."
            )
        if len(sheet) != len(table.frame):
            raise ValueError(f"it has {len(table.frame):,} samples, but there are {len(sheet):,} labels.")
        note = "The labels come with no sample names, so they are taken in the order of their file."
        name = sheet.columns[0]
        if name in table.frame:
            sheet = sheet.set_axis([name := "label"], axis=1)
        return replace(table, notes=[*table.notes, note], sample_sheet=Source(sheet, name))

    def _agreements(self, names: Sequence[str]) -> dict[str, float]:
        keys = set(map(_key, names)) - {""}
        return {column: len(keys & own) / max(1, len(keys | own)) for column, own in self._keys.items()}

    def _sample_column(self, names: list[str], name_in_table: str) -> str:
        agreements = self._agreements(names)
        most = max(agreements.values())
        best = [column for column, agreement in agreements.items() if agreement == most]
        if name_in_table in best:
            return name_in_table
        if most > 0 and len({tuple(map(_key, self._names[column])) for column in best}) > 1:
            raise ValueError(f"each of {listed(best)} could name the sheet's samples. Give sample_column.")
        return max(best, key=lambda column: len(set(names).intersection(self._names[column])))


def _key(name: str) -> str:
    """A name without what retyping changes: case, punctuation, leading zeros and the X that R adds."""
    return re.sub(r"^x(?=\d)|(?<!\d)0+(?=\d)|[\W_]", "", name.casefold())


def _respellings(names: list[str], own_names: list[str]) -> dict[str, str]:
    """Pair the names that have no exact match but only one other spelling on each side."""
    spellings: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    exact = set(names).intersection(own_names)
    for side, side_names in enumerate((names, own_names)):
        for name in side_names:
            if name and name not in exact:
                spellings[_r_name(name).casefold()][side].append(name)
    return {left[0]: right[0] for left, right in spellings.values() if len(left) == len(right) == 1}


def _r_name(name: str) -> str:
    """A column's name as R's read.table makes it a valid identifier."""
    prefix = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
    return prefix + re.sub(r"[^\w.]", ".", name)


def _mismatch(unlabelled: list[str], unused: list[str], column: str) -> str:
    message = f"the sample sheet's column {column!r} lacks the sample(s) {listed(unlabelled)}."
    if unused:
        message += f" The table lacks its {listed(unused)}."
    alike = {_key(name): name for name in unused}
    if twin := next((name for name in unlabelled if _key(name) in alike), None):
        message += f" {twin!r} may be {alike[_key(twin)]!r}."
    return f"{message} Mend the names, or give unmatched='drop' to leave those samples out."

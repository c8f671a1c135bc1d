"""Subjects that have several rows: known by a column, by a part of the rows' names, or by the rows alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fs_automl.data.dependence.clusters import MAX_ROWS, joined, runs, tight_clusters
from fs_automl.data.dependence.evidence import (
    Array,
    Rows,
    intraclass_correlation,
    labels_go_together,
    leak_through,
    spread,
)
from fs_automl.data.identifiers import named_as_identifier, words_of
from fs_automl.data.table import Table

_FEWEST_NAMED = 6
_FEWEST_UNNAMED = 10
_MOST_ROWS_OF_A_LEVEL = 100
_MOST_TESTED = 8
_MOST_TOKENS = 8
_SCREENED = 5000
_FEWEST_MEASUREMENTS = 3
_SUBJECT_NAME = re.compile(
    "(subj|speaker|user|person|individual|animal|mouse|donor|author|writer|household|family|device|session"
    "|player|student|employee|driver|volunteer|respondent|patient|subject|participant|pid|nr)( name| code)?"
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


@dataclass(frozen=True, eq=False)
class Subjects:
    """One way to group the rows.

    Attributes
    ----------
    groups : ndarray of int
        Each row's group.
    source : str
        What shows the groups, as a phrase.
    column : str or None
        The column that holds them.
    is_named : bool
        Whether that column says by its name or its form that it identifies someone.
    is_number : bool
        Whether the groups are the ascending values of a number.
    is_part : bool
        Whether they come from a part of the column's text, which may be a mere category such as a region.
    has_fractions : bool
        Whether the column is a measurement, which is a subject's only if the other columns agree.
    """

    groups: Array
    source: str
    column: str | None = None
    is_named: bool = False
    is_number: bool = False
    is_part: bool = False
    has_fractions: bool = False


def subjects_in_columns(tables: Sequence[Table], rows: Rows) -> Subjects | None:
    """The column, or the part of one, whose rows give each other's labels away the most."""
    candidates = [
        found for table in tables for found in _candidates(table, rows) if _could_be_subjects(found, rows)
    ]
    alike = {found: intraclass_correlation(found.groups, rows.labels) for found in candidates}
    candidates = [
        found
        for found in candidates
        if found.is_named
        or (alike[found] > 0.3 and not (found.is_number and _is_smooth(found.groups, rows.labels)))
    ]
    # Of two groupings that are about as good, the coarser keeps the other's groups whole too.
    candidates.sort(key=lambda found: (not found.is_named, -round(alike[found], 1), found.groups.max()))
    return next((found for found in candidates[:_MOST_TESTED] if _leaks(found, rows)), None)


def subjects_in_rows(rows: Rows, equal: Array) -> Subjects | None:
    """Clusters or runs of nearly equal rows that give each other's labels away."""
    columns = np.flatnonzero(rows.is_measured)
    if len(columns) < _FEWEST_MEASUREMENTS:
        return None
    distinct = np.unique(equal, return_index=True)[1]
    if len(distinct) > MAX_ROWS and runs(rows.points(distinct[:_SCREENED], columns)) is None:
        return None
    points = rows.points(distinct, columns)
    groups = None
    for find in (runs, tight_clusters):
        if (numbers := find(points)) is None:
            continue
        found = Subjects(numbers[equal], "")
        if not _could_be_subjects(found, rows):
            continue
        leak = leak_through(found.groups, rows, columns)
        if leak.recognised > 0.7 and leak.by_neighbours > 0.4:
            both = found.groups if groups is None else joined(groups, found.groups)
            groups = both if _could_be_subjects(Subjects(both, ""), rows) else groups
    return None if groups is None else Subjects(groups, "their nearly equal measurements")


def _candidates(table: Table, rows: Rows) -> Iterator[Subjects]:
    sample = np.sort(table.values[spread(len(table), 3000)], axis=0)
    counts = 1 + (np.diff(sample, axis=0) > 0).sum(axis=0)
    for index in np.flatnonzero(counts >= _FEWEST_NAMED):
        name = table.names[index]
        levels = table.levels[index]
        is_named = named_as_identifier(name) or bool(_SUBJECT_NAME.fullmatch(words_of(name)))
        if table.kinds[index] == "date" or (counts[index] == len(sample) and not levels and not is_named):
            continue
        cells = table.values[:, index]
        codes = np.nan_to_num(cells, nan=-1).astype(int) if levels else pd.factorize(cells, sort=True)[0]
        has_fractions = bool((sample[:, index] % 1 > 0).any())
        yield Subjects(
            _gaps_apart(codes), repr(name), name, is_named, is_number=not levels, has_fractions=has_fractions
        )
        if levels and (is_named or len(levels) > len(table) / 2):
            yield from _parts_of_names(name, levels, codes, rows)


def _parts_of_names(name: str, levels: list[str], codes: Array, rows: Rows) -> Iterator[Subjects]:
    """Groups by each word or number of names such as S07_visit3, each pair of them, and each beginning."""
    tokens = [_TOKEN.findall(level) for level in levels[:_SCREENED]]
    length = int(np.median([len(words) for words in tokens]))
    if not 2 <= length <= _MOST_TOKENS:
        return
    is_screened = (codes >= 0) & (codes < _SCREENED)
    for stop in range(1, length + 1):
        if len({tuple(words[stop - 1 : stop]) for words in tokens}) == 1:
            continue
        for start in dict.fromkeys((0, stop - 1, max(stop - 2, 0))):
            parts = [" ".join(words[start:stop]) for words in tokens]
            if len(levels) > _SCREENED:  # Reading all the names is slow, so the first must show promise.
                groups = pd.factorize(np.array(parts, object))[0][codes[is_screened]]
                if intraclass_correlation(groups, rows.labels[is_screened]) < 0.05:
                    continue
                parts = [" ".join(_TOKEN.findall(level)[start:stop]) for level in levels]
            groups = np.append(pd.factorize(np.array(parts, object))[0], -1)[codes]
            yield Subjects(
                _gaps_apart(groups), f"the part {parts[0]!r} of {name!r}", name, is_named=True, is_part=True
            )


def _gaps_apart(codes: Array) -> Array:
    """A row with no value, coded -1, is a group of its own."""
    return pd.factorize(np.where(codes < 0, codes.max() + (codes < 0).cumsum(), codes), sort=True)[0]


def _could_be_subjects(found: Subjects, rows: Rows) -> bool:
    """There are enough groups to split by, and they are not just the classes by another name."""
    sizes = np.bincount(found.groups)
    repeated = sizes[sizes > 1]
    if len(repeated) < (_FEWEST_NAMED if found.is_named else _FEWEST_UNNAMED):
        return False
    if sizes.max() > len(rows) * (0.4 if found.is_named else 0.2):
        return False
    if found.column and not found.is_named and repeated.sum() < len(rows) / 2:
        return False
    if not rows.has_classes:
        return True
    pairs = pd.unique(rows.y * len(sizes) + found.groups)
    return bool(np.median(np.bincount(pairs // len(sizes))[rows.y]) >= 3)


def _leaks(found: Subjects, rows: Rows) -> bool:
    """A name lowers the bar: a category may well shift the label, and new rows will have its levels too."""
    if found.is_named and labels_go_together(found.groups, rows.labels, 0.3 if found.is_part else 0.05):
        return True
    others = np.array([index for index, name in enumerate(rows.names) if name != found.column], int)
    leak = leak_through(found.groups, rows, others)
    if found.is_named:
        return leak.recognised > 0.2 and leak.by_neighbours > 0.2
    if leak.recognised > 0.5 and max(leak.by_neighbours, leak.by_group) > 0.45:
        return True
    # A grade that sets a price has levels in order, or with many rows each.
    is_large = len(rows) > _MOST_ROWS_OF_A_LEVEL * (found.groups.max() + 1)
    if is_large or found.has_fractions or (not rows.has_classes and _is_smooth(found.groups, rows.labels)):
        return False
    return leak.by_group > 0.85 and labels_go_together(found.groups, rows.labels, 0.9)


def _is_smooth(groups: Array, labels: Array) -> bool:
    """Whether neighbouring values of a number have like labels, as those of a measurement have."""
    means = pd.DataFrame(labels).groupby(groups).mean().to_numpy()
    return bool((np.diff(means, axis=0) ** 2).mean() < means.var(axis=0).mean())

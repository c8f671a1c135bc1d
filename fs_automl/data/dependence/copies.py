"""Rows that are exact copies of each other, as oversampling or a careless join leaves them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fs_automl.data.dependence.evidence import Array, Rows, intraclass_correlation, spread

_FEWEST_COPIES = 5
_SHARE_OF_A_CLASS = 0.03
_EXCESS_OVER_CHANCE = 3
_MOST_LEVELS = 20
_COMPARED_CELLS = 60_000_000
_HASHED_CELLS = 1_000_000


def equal_rows(values: Any) -> Array:
    """A number for each row of a dense or sparse matrix, which equal rows share."""
    factors = np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64) * 2 + 1
    if sparse.issparse(values):
        values = sparse.csr_array(values)
        totals = np.append(np.uint64(0), (_mixed_bits(values.data) * factors[values.indices]).cumsum())
        return pd.factorize(np.diff(totals[values.indptr]))[0]
    blocks = np.array_split(values, 1 + values.size // _HASHED_CELLS)
    return pd.factorize(np.concatenate([_mixed_bits(block) @ factors for block in blocks]))[0]


def are_copies(groups: Array, rows: Rows) -> bool:
    """Whether the `equal_rows` are enough to matter, and more than chance makes.

    Columns with few values give equal rows by chance. New rows will have such twins too, so they are no leak.
    """
    is_repeated = np.bincount(groups)[groups] > 1
    if len(rows) - groups.max() - 1 < _FEWEST_COPIES or groups.max() < _MOST_LEVELS:
        return False
    classes = rows.y if rows.has_classes else np.zeros(len(rows), int)
    repeats = np.bincount(classes, is_repeated)
    if not (repeats >= np.maximum(_SHARE_OF_A_CLASS * np.bincount(classes), _FEWEST_COPIES)).any():
        return False
    if not _share_their_labels(groups, rows):
        return False

    probes = spread(len(rows), max(_COMPARED_CELLS // rows.values.size, 50))
    fields = _fields(rows.values)
    differences = np.zeros((len(probes), len(rows)), np.int16)
    for field in fields:
        differences += field[probes, None] != field
    is_equal = groups[probes, None] == groups
    differences[~is_equal & (differences == 0)] = 3  # They differ in columns that `rows` leaves out.
    differences[np.arange(len(probes)), probes] = len(fields) + 3
    by_chance = _pairs_by_chance(differences, probes, fields)
    return bool(np.count_nonzero(differences == 0) > _EXCESS_OVER_CHANCE * by_chance)


def _share_their_labels(groups: Array, rows: Rows) -> bool:
    if rows.has_classes:
        return intraclass_correlation(groups, rows.labels) > 0.5
    repeats = pd.DataFrame({"group": groups, "y": rows.y}).duplicated().sum()
    return bool(repeats > 0.7 * (len(rows) - groups.max() - 1))


def _pairs_by_chance(differences: Array, probes: Array, fields: list[Array]) -> float:
    """The number of equal pairs that the pairs with one and with two differences lead one to expect.

    With independent columns, pairs that differ in column i alone number n0 * r_i, for the odds r_i of
    differing there, and those that differ in i and j number n0 * r_i * r_j. That gives n0.
    """
    first, second = np.nonzero(differences == 1)
    ones = np.array([np.count_nonzero(field[probes[first]] != field[second]) for field in fields], float)
    twos = int(np.count_nonzero(differences == 2))
    if len(fields) == 1:
        return np.inf
    return float(ones.sum() ** 2 - (ones**2).sum()) / (2 * max(twos, 1))


def _fields(values: Array) -> list[Array]:
    """Each column's cells as codes. The 0/1 columns of one category count as one, and so does a repeat."""
    fields: list[Array] = []
    filled = np.ones(len(values), bool)
    for column in values.T:
        is_set = column != 0
        codes = pd.factorize(column, use_na_sentinel=False)[0].astype(np.int32)
        if codes.max() == 1 and fields and not (filled & is_set).any():
            fields[-1] = np.where(is_set, fields[-1].max() + 1, fields[-1])
            filled |= is_set
        else:
            fields.append(codes)
            filled = is_set
    # Measurements that never meet have the same codes too, and are no repeats of each other.
    keys = (field.tobytes() if field.max() < _MOST_LEVELS else index for index, field in enumerate(fields))
    return list(dict(zip(keys, fields, strict=True)).values())


def _mixed_bits(values: Array) -> Array:
    """Each cell's bits, with the high ones folded down so that round numbers hash well. Zero stays zero."""
    numbers = values.astype(float) + 0.0  # This turns -0 into 0.
    bits = np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)
    return bits ^ (bits >> np.uint64(32))

"""Columns that score well without being any use on new rows, because they hold the answer."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from fs_automl.data.cells import parse
from fs_automl.data.identifiers import MIN_ROWS, identifiers
from fs_automl.data.table import Table
from fs_automl.data.target import Target

_COPY = "a copy of the label"
_FEWEST_OF_A_SIDE = 5
_FEWEST_FOR_A_NEAR_COPY = 50
_SPARSE_CANDIDATES = 50
_CLOSEST = 5
_SAMPLED_CELLS = 5_000_000
_SCREENED_CELLS = 1_000_000
_TESTED_ROWS = 20_000


def leaks(table: Table, y: pd.Series) -> dict[str, str]:
    """The names of identifiers and of copies of the label, each with the reason to leave it out."""
    if len(table) < MIN_ROWS:
        return {}
    labels = _label_ranks(y)
    table = _candidates(table, labels)
    reasons = identifiers(table, labels)
    rows = _rows_of_each_label(labels, 200)
    sample = table.take(rows).values
    varies = (sample != sample[0]).any(axis=0)
    for index in np.flatnonzero(varies & _may_copy(sample, labels[rows], _is_continuous(labels))):
        if _copies(table.select([index]).values[:, 0], labels):
            reasons[table.names[index]] = _COPY
    for index in np.flatnonzero(_filled_after_the_outcome(table, labels, 0.9)):
        reasons.setdefault(table.names[index], f"{_COPY}, as its gaps give that away")
    for index in np.flatnonzero(_zero_for_one_class(table, labels)):
        reasons.setdefault(table.names[index], f"{_COPY}, as its zeros give that away")
    return reasons


def likely_leaks(table: Table, target: Target) -> dict[str, str]:
    """The names of columns that nearly copy the label, each with a phrase that says how.

    They stay in the table, since a measurement may be that good.
    """
    if len(table) < _FEWEST_FOR_A_NEAR_COPY:
        return {}
    labels = _label_ranks(pd.Series(target.y))
    table = _candidates(table, labels)
    found = {
        table.names[index]: "is filled in for one class only"
        for index in np.flatnonzero(_filled_after_the_outcome(table, labels, 0.3))
    }
    tested = np.sort(np.random.default_rng(0).permutation(len(table))[:_TESTED_ROWS])
    rows = _rows_of_each_label(labels, min(400, _SCREENED_CELLS // table.shape[1]))
    is_text = np.array(table.kinds) == "text"
    for index in np.union1d(_closest(table.take(rows).values, labels[rows]), np.flatnonzero(is_text)):
        values = table.take(tested).select([index]).values[:, 0]
        if target.classes is not None:
            share = _share_explained(values, labels[tested], is_text[index])
            phrase = f"alone gives the label in {np.floor(1000 * share) / 10:g}% of the rows"
        else:
            share = 0 if is_text[index] else _share_in_order(values, labels[tested])
            phrase = "alone gives the target almost exactly"
        if share:
            found[table.names[index]] = phrase
    return found


def _label_ranks(y: pd.Series) -> np.ndarray:
    values = parse(y, "number")[0]
    return pd.factorize(y.astype(str) if np.isnan(values).any() else values, sort=True)[0]


def _rows_of_each_label(labels: np.ndarray, count: int) -> np.ndarray:
    """A sample of at least 40 rows in which the labels take turns, so that a rare one is well seen."""
    order = np.random.default_rng(0).permutation(len(labels))
    turns = pd.Series(order).groupby(labels[order]).cumcount().to_numpy()
    return order[np.argsort(turns, kind="stable")[: max(count, 40)]]


def _candidates(table: Table, labels: np.ndarray) -> Table:
    """Of a sparse table, only the fullest columns and those whose filled cells follow the label."""
    if not table.is_sparse:
        return table
    filled = sparse.csc_array(table.cells != 0, dtype=np.float32)
    counts = filled.sum(axis=0)
    following = np.abs(filled.T @ (labels - labels.mean())) / np.sqrt(counts + 1)
    most = int(np.clip(_SAMPLED_CELLS // len(table), 5, _SPARSE_CANDIDATES))
    return table.select(np.union1d(np.argsort(-counts)[:most], np.argsort(-following)[:most]))


def _filled_after_the_outcome(table: Table, labels: np.ndarray, coverage: float) -> np.ndarray:
    """Which columns are filled in for one class alone and for this share of it, or empty for just one."""
    found = np.zeros(table.shape[1], bool)
    for index in np.flatnonzero(np.isnan(table.values.sum(axis=0))):
        is_gap = np.isnan(table.values[:, index])
        found[index] = _marks_one_class(~is_gap, labels, coverage) or _marks_one_class(is_gap, labels, 1)
    return found


def _zero_for_one_class(table: Table, labels: np.ndarray) -> np.ndarray:
    """Which columns are zero in exactly one of two classes, as a fee that follows from the outcome is."""
    found = np.zeros(table.shape[1], bool)
    if labels.max() == 1:
        rows = _rows_of_each_label(labels, 200)
        agrees = (table.values[rows] == 0) == labels[rows, None]
        for index in np.flatnonzero(agrees.all(axis=0) | ~agrees.any(axis=0)):
            found[index] = table.kinds[index] == "number" and _marks_one_class(
                table.values[:, index] == 0, labels, 1
            )
    return found


def _marks_one_class(marked: np.ndarray, labels: np.ndarray, coverage: float) -> bool:
    """Whether the marked rows are all of one class and this share of it, which chance would hardly bring."""
    inside = labels[marked]
    if min(len(inside), len(labels) - len(inside)) < _FEWEST_OF_A_SIDE or np.ptp(inside):
        return False
    size = np.count_nonzero(labels == inside[0])
    steps = np.arange(len(inside))
    log_chance = np.log((size - steps) / (len(labels) - steps)).sum()
    return bool(len(inside) >= coverage * size and log_chance < np.log(1e-7))


def _closest(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The few columns that follow the label best by their ranks, and those that do by their gaps."""
    closest = []
    steps = np.diff(labels[order := np.argsort(labels, kind="stable")]) == 0
    is_gap = np.isnan(values)
    for cells in (np.where(is_gap, 0, values), is_gap.astype(np.float32)):
        # Rows that are next to each other by label are far closer than others, in a column that copies it.
        by_label = np.abs(np.diff(cells[order], axis=0))
        near = (by_label[steps] if steps.mean() > 0.5 else by_label).mean(axis=0)
        usual = np.abs(cells - cells.mean(axis=0)).mean(axis=0)
        ratios = np.divide(near, usual, out=np.full(len(usual), np.inf), where=usual > 0)
        best = np.argsort(ratios, kind="stable")[:_CLOSEST]
        closest.append(best[ratios[best] < 1])
    return np.concatenate(closest)


def _share_explained(values: np.ndarray, labels: np.ndarray, is_text: bool) -> float:
    """The share of the labels that one column gives, or 0 unless that is nearly all of each class."""
    if is_text:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        if codes.max() > len(codes) / 20:
            return 0
        counts = sparse.coo_array((np.ones(len(codes)), (codes, labels))).toarray()
        guesses = counts.argmax(axis=1)[codes]
    else:
        ranks = pd.Series(values).rank(method="dense").fillna(0).to_numpy()[:, None]
        tree = DecisionTreeClassifier(max_leaf_nodes=max(labels.max() + 1, 2), random_state=0)
        guesses = tree.fit(ranks, labels).predict(ranks)
    errors = np.count_nonzero(guesses != labels)
    is_near = errors <= min(0.03 * len(labels), 0.2 * (len(labels) - np.bincount(labels).max()))
    return 1 - errors / len(labels) if is_near and np.ptp(labels) else 0


def _share_in_order(values: np.ndarray, labels: np.ndarray) -> float:
    """The share of rows that have nearly the same rank by column and by label, or 0 unless nearly all do."""
    of_values, of_labels = (pd.Series(column).rank(pct=True).to_numpy() for column in (values, labels))
    share = max((np.abs(ranks - of_labels) < 0.03).mean() for ranks in (of_values, 1 - of_values))
    return share if share > 0.95 and np.bincount(labels).max() < 0.9 * len(labels) else 0


def _is_continuous(labels: np.ndarray) -> bool:
    return labels.max() >= len(labels) / 2


def _may_copy(sample: np.ndarray, labels: np.ndarray, continuous: bool) -> np.ndarray:
    order = np.argsort(labels)
    steps = np.diff(sample[order], axis=0)
    varies_within_a_label = (abs(steps[np.diff(labels[order]) == 0]) > 0).any(axis=0)
    return ~varies_within_a_label & ~(continuous & (steps > 0).any(axis=0) & (steps < 0).any(axis=0))


def _copies(values: np.ndarray, labels: np.ndarray) -> bool:
    """One value for each label and one label for each value, where a gap may be a value or just a gap."""
    present = ~np.isnan(values)
    codes = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
    if present.mean() > 0.5 and not present.all() and _one_to_one(codes[present], labels[present]):
        return True
    return _one_to_one(codes, labels)


def _one_to_one(codes: np.ndarray, labels: np.ndarray) -> bool:
    pairs = np.unique(labels * (codes.max() + 1) + codes)
    if not 1 < len(pairs) == len(np.unique(codes)) == len(np.unique(labels)):
        return False
    # Any two columns without repeats pair off, so there a copy must also follow the label's order.
    steps = np.diff(pairs % (codes.max() + 1))
    return len(pairs) <= len(labels) / 2 or bool((steps > 0).all() or (steps < 0).all())

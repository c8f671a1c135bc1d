"""Labels that drift in time, so that a row's neighbours in time give its label away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fs_automl.data.dependence.evidence import Array, Rows, labels_go_together, spread
from fs_automl.data.identifiers import words_of
from fs_automl.data.table import Table

_FEWEST_TIMES = 10
_MOST_TESTED = 5
_GENERATION = 20 * 365 * 86_400
_BIRTH = re.compile(r"birth|\b(dob|born|bday)\b")
_OF_A_THING = re.compile(r"\b(hir|sign|join|regist|enrol|buil|found|since|expir|manufact|open)")
_MOMENT = re.compile(r"(.* )?(date|timestamp|datetime|epoch)")
_COUNTER = re.compile("(t|ts|time|second|minute|hour|day|week|month|quarter|year|period|step)( [a-z]+)?")


@dataclass(frozen=True, eq=False)
class Clock:
    """One way to put the rows in time order.

    Attributes
    ----------
    times : ndarray of shape (n_rows,)
        Later rows have greater numbers.
    source : str
        What gives the order, as a phrase.
    trend_counts : bool
        False for a date such as that of a hiring, where a smooth trend is just the effect of an age.
    """

    times: Array
    source: str
    trend_counts: bool = True


def drifting_clock(tables: Sequence[Table], rows: Rows, groups: Array | None) -> Clock | None:
    """The first column of times along which the labels drift, or else the order of the file if they do so."""
    clocks = [clock for table in tables for clock in _clocks(table)]
    for clock in sorted(clocks, key=lambda clock: not _is_sorted(clock.times))[:_MOST_TESTED]:
        if _drifts(clock, rows, groups):
            return clock
    if groups is None and _is_a_series(rows):
        return Clock(np.arange(len(rows)), "the order of the rows")
    return None


def _clocks(table: Table) -> Iterator[Clock]:
    starts_in_order = np.diff(table.values[:30], axis=0).min(axis=0) > 0
    for index, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True)):
        words = words_of(name)
        is_moment = kind == "date" or bool(_MOMENT.fullmatch(words))
        is_counter = bool(_COUNTER.fullmatch(words))
        times = table.values[:, index]
        if kind == "text" or _BIRTH.search(words) or not (is_moment or is_counter or starts_in_order[index]):
            continue
        distinct = np.unique(times[~np.isnan(times)])
        if len(distinct) < _FEWEST_TIMES or np.isnan(times).mean() > 0.2:
            continue
        times = np.nan_to_num(times, nan=distinct[0])  # A row with no time is only ever trained on.
        steps = np.diff(distinct)
        is_regular = len(distinct) > 60 and np.isclose(steps, np.median(steps)).mean() > 0.95
        if is_moment:
            is_age = _OF_A_THING.search(words) or (kind == "date" and np.ptp(distinct) > _GENERATION)
            yield Clock(times, repr(name), not is_age or is_regular or _is_sorted(times))
        elif not is_counter:
            # An even grid could be a measurement's too, but not one of the size of a Unix time.
            is_unix_time = distinct[0] > 1e8 and np.ptp(distinct) < distinct[0]
            if _is_sorted(times) and (is_unix_time or (is_regular and steps[0] != 1)):
                yield Clock(times, repr(name), is_unix_time)
        elif _is_sorted(times, afresh="year" in words) or (
            is_regular and np.ptp(np.unique(times, return_counts=True)[1]) == 0
        ):
            # A number called "time" may be a duration, which has no such order. A "day" that starts afresh
            # counts within a month or a treatment.
            yield Clock(times, repr(name))


def _is_sorted(times: Array, afresh: bool = True) -> bool:
    """Ascending or descending on the whole. With `afresh`, that may start again for each subject."""
    steps = np.diff(times)
    if not afresh and np.abs(steps).sum() > 1.5 * np.ptp(times):
        return False
    return bool(abs(np.sign(steps).sum()) > 0.8 * np.count_nonzero(steps))


def _drifts(clock: Clock, rows: Rows, groups: Array | None) -> bool:
    places = pd.Series(clock.times).rank(method="min").to_numpy(int) - 1
    trend = np.polynomial.legendre.legvander(2 * places / len(rows) - 1, 0 if clock.trend_counts else 6)
    labels = _residuals(rows.labels, trend)
    others = np.array([index for index, name in enumerate(rows.names) if repr(name) != clock.source], int)
    unexplained = _residuals(labels, np.hstack([trend, rows.points(np.arange(len(rows)), others[:50])]))
    for series, least in ((labels, 0.05), (unexplained, 0.1)):
        if groups is None:
            views = [(places, series)]
        else:
            # One subject's rows are near in time and alike in label, which is no drift.
            firsts = np.unique(groups, return_index=True)[1]
            within = series - pd.DataFrame(series).groupby(groups).transform("mean").to_numpy()
            views = [(places[firsts], series[firsts]), (places, within)]
        for at, values in views:
            widths = {len(rows) // 6, max(len(rows) // 40, 4), 4}
            if any(labels_go_together(at // width, values, least) for width in widths):
                return True
    return False


def _is_a_series(rows: Rows) -> bool:
    """Whether the labels wander down the file. Many files are merely sorted, so the bar is high."""
    labels = rows.labels
    if _serial_correlation(labels) < 0.7:
        return False
    steps = np.diff(rows.y)
    if rows.has_classes and np.count_nonzero(steps) < 5 * (rows.y.max() + 1):
        return False
    # A file that is sorted by a category stays level and then jumps, where a series moves all the time.
    moves = np.abs(np.diff(labels, axis=0))
    if not rows.has_classes and (_is_sorted(rows.y) or moves.mean() ** 2 < 0.4 * (moves**2).mean()):
        return False
    measured = np.flatnonzero(rows.is_measured)
    if not len(measured) or any(_is_sorted(column) for column in rows.values.T[~rows.is_text]):
        return False
    points = rows.points(np.arange(len(rows)), measured[:50])
    if rows.has_classes:
        # Batches of one class are no leak unless the measurements within a batch are alike too.
        return _serial_correlation(_residuals(points, np.column_stack([labels, np.ones(len(rows))]))) > 0.5
    return _serial_correlation(_residuals(labels, np.column_stack([points, np.ones(len(rows))]))) > 0.5


def _serial_correlation(values: Array) -> float:
    variance = values.var(axis=0).sum()
    return float(1 - (np.diff(values, axis=0) ** 2).mean(axis=0).sum() / (2 * variance)) if variance else 0.0


def _residuals(values: Array, predictors: Array) -> Array:
    sample = spread(len(values), 5000)
    return values - predictors @ np.linalg.lstsq(predictors[sample], values[sample], rcond=1e-6)[0]

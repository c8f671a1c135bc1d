"""Generated tables of five kinds, each with fresh rows that the job never sees.

In all of them `b` and `d` are the causes, `b2` nearly copies `b`, and the other letters are noise. Each
function takes a random generator and the strength of the causes, which is 0 for pure noise.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

FRESH_ROWS = 10_000


class Sample(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    fresh_X: pd.DataFrame
    fresh_y: np.ndarray


def columns(rng, n_rows, centres=0.0, spread=1.0):
    X = pd.DataFrame(centres + spread * rng.normal(size=(n_rows, 7)), columns=list("abcdefg"))
    return X.assign(b2=X.b + 0.1 * rng.normal(size=n_rows))


def divided(X, y, rows, first_fresh):
    return Sample(X.iloc[rows].reset_index(drop=True), y[rows], X.iloc[first_fresh:], y[first_fresh:])


def labelled(rng, n_rows, strength):
    X = columns(rng, n_rows)
    return X, (strength * (X.b + X.d) + rng.normal(size=n_rows) > 0).to_numpy(int)


def independent(rng, strength):
    return divided(*labelled(rng, 300 + FRESH_ROWS, strength), np.arange(300), 300)


def copied(rng, strength):
    """450 rows drawn with replacement from 150."""
    return divided(*labelled(rng, 150 + FRESH_ROWS, strength), rng.integers(150, size=450), 150)


def grouped(rng, strength):
    """60 patients with 6 visits and one label each. The fresh rows are of new patients."""
    n_patients = 60 + FRESH_ROWS // 6
    centres = rng.normal(size=(n_patients, 7))
    labels = strength * (centres[:, 1] + centres[:, 3]) + rng.normal(size=n_patients) > 0
    patients = np.repeat(np.arange(n_patients), 6)
    X = columns(rng, len(patients), centres[patients], 0.3).assign(patient_id=patients)
    return divided(X, labels[patients].astype(int), rng.permutation(360), 360)


def drifting(rng, strength):
    """360 days of a target that adds a random walk. The fresh rows are the next 40 days."""
    X = columns(rng, 400).assign(date=pd.date_range("2022-01-01", periods=400))
    y = strength * (X.b + X.d) + 0.3 * rng.normal(size=400).cumsum() + 0.5 * rng.normal(size=400)
    return divided(X, y.to_numpy(), np.arange(360), 360)


def rare(rng, strength):
    """800 rows with about 24 positives."""
    X = columns(rng, 800 + FRESH_ROWS)
    risk = strength * (X.b + X.d) + rng.normal(size=len(X))
    return divided(X, (risk > risk.quantile(0.97)).to_numpy(int), np.arange(800), 800)


KINDS = {kind.__name__: kind for kind in (independent, copied, grouped, drifting, rare)}

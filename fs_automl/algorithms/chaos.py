"""Chaotic maps. All give values in [0, 1]."""

import numpy as np

from fs_automl.algorithms.contract import Floats
from fs_automl.compiling import compiled


def tent_sequences(count: int, length: int, peak: float, rng: np.random.Generator) -> Floats:
    """One orbit in each row. The noise of up to 1/count keeps an orbit off the map's fixed points."""
    orbits = rng.random((count, length))
    _tent(orbits, float(peak))
    return orbits


@compiled
def _tent(draws: Floats, peak: float) -> None:
    for orbit in range(len(draws)):
        y = draws[orbit, 0]
        for step in range(1, draws.shape[1]):
            y = min(y / peak, (1 - y) / (1 - peak)) + draws[orbit, step] / len(draws)
            draws[orbit, step] = y = y - (y >= 1)


def henon_sequences(count: int, length: int, rng: np.random.Generator) -> Floats:
    """One orbit in each row, on the classical attractor. Other constants can diverge or cycle."""
    orbits = np.empty((count, length))
    _henon(orbits, rng.uniform(0, 0.1, (count, 2)))
    return orbits


@compiled
def _henon(orbits: Floats, starts: Floats) -> None:
    transient = 100
    extent = 1.3
    for orbit in range(len(orbits)):
        h = starts[orbit, 0]
        g = starts[orbit, 1]
        for step in range(-transient, orbits.shape[1]):
            h, g = 1 + g - 1.4 * h * h, 0.3 * h
            orbits[orbit, max(step, 0)] = (h + extent) / (2 * extent)


def logistic_step(z: Floats, rng: np.random.Generator) -> Floats:
    """Advance the logistic map, restarting any value that would stay on a fixed point."""
    z = 4 * z * (1 - z)
    stuck = (z == 0.75) | (np.abs(z - 0.5) > 0.5 - 1e-12)
    if stuck.any():
        z[stuck] = rng.uniform(0.01, 0.99, stuck.sum())
    return z


def singer_step(u: float, rng: np.random.Generator) -> float:
    u = 1.07 * (7.86 * u - 23.31 * u**2 + 28.75 * u**3 - 13.302875 * u**4)
    return u if 0 < u < 1 else rng.random()

"""Chaotic maps. All give values in [0, 1]."""

import numpy as np

from fs_automl.algorithms.contract import Floats


def tent_sequences(count: int, length: int, peak: float, rng: np.random.Generator) -> Floats:
    """One orbit in each row. The noise of up to 1/count keeps an orbit off the map's fixed points."""
    orbits = rng.random((length, count))
    orbits[1:] /= count
    for previous, current in zip(orbits, orbits[1:], strict=False):
        current += np.minimum(previous / peak, (1 - previous) / (1 - peak))
        current %= 1
    return np.ascontiguousarray(orbits.T)


def henon_sequences(count: int, length: int, rng: np.random.Generator) -> Floats:
    """One orbit in each row, on the classical attractor. Other constants can diverge or cycle."""
    transient, extent = 100, 1.3
    h, g = rng.uniform(0, 0.1, (2, count))
    orbits = np.empty((count, transient + length))
    for step in range(transient + length):
        h, g = 1 + g - 1.4 * h * h, 0.3 * h
        orbits[:, step] = h
    return (orbits[:, transient:] + extent) / (2 * extent)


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

"""Transfer functions, which turn a real number into a probability.

An S-shaped function gives the probability that a bit is on. A V-shaped one takes a velocity, and gives the
probability that a bit is inverted.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Transfer = Callable[[NDArray[np.float64]], NDArray[np.float64]]


def _sigmoid(x: NDArray[np.float64], slope: float) -> NDArray[np.float64]:
    """By way of tanh, which cannot overflow and is several times faster than SciPy's `expit`."""
    result = np.tanh(x * (slope / 2))
    result += 1
    result *= 0.5
    return result


S_SHAPED: dict[str, Transfer] = {
    "s1": partial(_sigmoid, slope=2),
    "s2": partial(_sigmoid, slope=1),
    "s3": partial(_sigmoid, slope=1 / 2),
    "s4": partial(_sigmoid, slope=1 / 3),
}
V_SHAPED: dict[str, Transfer] = {
    "v1": lambda x: np.abs(erf(np.sqrt(np.pi) / 2 * x)),
    "v2": lambda x: np.abs(np.tanh(x)),
    "v3": lambda x: np.abs(x) / np.hypot(1, x),
    "v4": lambda x: np.abs(2 / np.pi * np.arctan(np.pi / 2 * x)),
}

MAX_VELOCITY = 6.0
"""The bound on a bit's velocity. Beyond it a transfer function is flat, and the bit could never recover."""


def steep_sigmoid(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """An S-shaped function for values around 0 and 1."""
    return _sigmoid(x - 0.5, 10)

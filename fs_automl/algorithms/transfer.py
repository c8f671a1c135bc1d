"""Transfer functions, which turn a real number into a probability.

An S-shaped function gives the probability that a bit is on. A V-shaped one takes a velocity, and gives the
probability that a bit is inverted.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, expit

Transfer = Callable[[NDArray[np.float64]], NDArray[np.float64]]

S_SHAPED: dict[str, Transfer] = {
    "s1": lambda x: expit(2 * x),
    "s2": expit,
    "s3": lambda x: expit(x / 2),
    "s4": lambda x: expit(x / 3),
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
    return expit(10 * (x - 0.5))

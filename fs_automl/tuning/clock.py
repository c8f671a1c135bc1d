"""How a time limit is shared among the stages of a job."""

import time
from dataclasses import dataclass
from math import inf

_TRIALS_END = 0.3
_MODEL_TRIALS_END = 0.6
_LAST_START = 0.85
_SEARCHING_SHARE = 0.5
"""Of the time that is left after the trials. The rest is for fitting and scoring models."""


@dataclass(frozen=True)
class TimeLimit:
    """Moments are in `time.time()`, which all workers share. Without a limit they are infinite."""

    started: float
    seconds: float | None

    def trials_end(self, selects_first: bool) -> float:
        return self._moment(_MODEL_TRIALS_END if selects_first else _TRIALS_END)

    @property
    def last_start(self) -> float:
        """After this, no task of an outer fold begins."""
        return self._moment(_LAST_START)

    def for_search(self, share: float) -> float | None:
        """The seconds for a search outside the trials, which has this share of the workers' time."""
        if not self.seconds:
            return None
        left = max(self.last_start - time.time(), 0.1 * self.seconds)
        return _SEARCHING_SHARE * left * min(1, share)

    def _moment(self, share: float) -> float:
        return self.started + share * self.seconds if self.seconds else inf


def is_past(deadline: float) -> bool:
    return time.time() > deadline


def from_now(seconds: float | None) -> float:
    return time.time() + (seconds or inf)

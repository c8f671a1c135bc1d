"""A study's trials and their searches, as users see them."""

import base64
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from fs_automl.tuning.study import Record


@dataclass(frozen=True, eq=False)
class Search:
    """What one search found. Its score and fitness are the search's own, and so are optimistic."""

    support: np.ndarray
    search_score: float
    fitness: float
    n_evaluations: int
    history: np.ndarray
    """Rows of (evaluations, best fitness), which `search.driver.best_after` reads."""
    convergence: np.ndarray | None = None
    """Rows of (evaluations, fitness, search score, size), which end at the selection. A trial keeps none."""

    @classmethod
    def of(cls, selector: Any) -> Self:
        return cls(
            selector.support_,
            selector.search_score_,
            selector.fitness_,
            selector.n_evaluations_,
            selector.history_,
            selector.convergence_,
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any], n_features: int) -> Self:
        bits = np.frombuffer(base64.b64decode(stored["support"]), np.uint8)
        support = np.unpackbits(bits, count=n_features).astype(bool)
        return replace(cls(**stored), support=support, history=np.array(stored["history"]))

    def to_json(self) -> dict[str, Any]:
        support = base64.b64encode(np.packbits(self.support).tobytes()).decode()
        fields = {name: value for name, value in vars(self).items() if name != "convergence"}
        return fields | {"support": support, "history": self.history.tolist()}


@dataclass(frozen=True, eq=False)
class Trial:
    """A trial of the final study."""

    number: int
    params: dict[str, Any]
    state: Literal["complete", "pruned", "failed"]
    losses: list[float]
    """The objective on each validation split that it ran. Lower is better."""
    searches: list[Search]
    """One for each of those splits, or none if the trial tuned the model of a finished selection."""
    error: str | None = None

    @classmethod
    def of(cls, record: Record, n_features: int) -> Self:
        searches = [Search.from_json(stored, n_features) for stored in record.details if stored]
        assert record.state != "running"
        return cls(record.number, record.params, record.state, record.losses, searches, record.error)

    @property
    def value(self) -> float | None:
        """The mean objective. A pruned trial's covers fewer splits, and a failed one has none."""
        return None if self.state == "failed" else float(np.mean(self.losses))

"""What a comparison measures of each run, and the baselines that it always has."""

from dataclasses import dataclass

RANDOM = "random"
ALL_FEATURES = "all features"


@dataclass(frozen=True)
class Measure:
    title: str
    higher_is_better: bool
    digits: int = 4
    """Significant ones, in a table that people read."""
    tested: bool = False


MEASURES = {
    "test_score": Measure("Score on unseen rows", True, tested=True),
    "search_score": Measure("The search's own score", True, tested=True),
    "fitness": Measure("Fitness", False, tested=True),
    "n_selected": Measure("Features selected", False),
    "reduction": Measure("Share of features dropped", True, 3),
    "n_evaluations": Measure("Evaluations", False, 7),
    "seconds": Measure("Seconds", False, 3),
    "cpu_seconds": Measure("CPU seconds", False, 3),
}

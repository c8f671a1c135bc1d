"""What a comparison measures of each run, and the baselines that it always has."""

from dataclasses import dataclass

RANDOM = "random"
ALL_FEATURES = "all features"


@dataclass(frozen=True)
class MeasureSpec:
    """How one column of the runs is shown, and whether it is tested for significance."""

    title: str
    higher_is_better: bool
    digits: int = 4
    """The significant digits to show."""
    tested: bool = False


MEASURES = {
    "test_score": MeasureSpec("Score on unseen rows", True, tested=True),
    "search_score": MeasureSpec("The search's own score", True, tested=True),
    "fitness": MeasureSpec("Fitness", False, tested=True),
    "n_selected": MeasureSpec("Features selected", False),
    "reduction": MeasureSpec("Share of features dropped", True, 3),
    "n_evaluations": MeasureSpec("Evaluations", False, 7),
    "seconds": MeasureSpec("Seconds", False, 3),
    "cpu_seconds": MeasureSpec("CPU seconds", False, 3),
}

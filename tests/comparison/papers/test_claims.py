import pandas as pd
import pytest

from fs_automl.comparison.papers.claims import Best, Finding, Mean, RanksFirst, ReachesZero, Significant
from fs_automl.comparison.result import Comparison

# Two runs on each of three problems: a win, a tie and a loss for "ours" in score, and the reverse in fitness.
SCORES = {
    "ours": [(0.9, 1.0), (0.7, 0.7), (0.5, 0.7)],
    "rival": [(0.6, 0.6), (0.6, 0.8), (0.7, 0.7)],
    "weak": [(0.1, 0.1)] * 3,
}


@pytest.fixture(scope="module")
def comparison():
    runs = pd.DataFrame(
        {"problem": problem, "algorithm": name, "search_score": score, "fitness": score - 0.1}
        for name, problems in SCORES.items()
        for problem, scores in enumerate(problems)
        for score in scores
    )
    return Comparison(runs, {}, pd.DataFrame(), pd.DataFrame(index=range(3)), {}, {}, "ours")


@pytest.mark.parametrize(
    ("claim", "measured", "holds"),
    [
        (Best("", "ours", ("rival", "weak"), on=(4, 6)), "2 of 3, 1 of them tied", True),
        (Best("", "ours", ("rival", "weak"), on=(5, 6)), "2 of 3, 1 of them tied", False),
        (Best("", "ours", ("rival",), on=(4, 6), strict=True), "1 of 3, and 1 tied", False),
        (Best("", "ours", ("weak",), on=(1, 6), measure="fitness"), "0 of 3", False),
        (Best("", "rival", ("ours",), on=(2, 3), statistic="std"), "2 of 3", True),
        (Mean("", "ours", value=0.755), "0.750", True),
        (Mean("", "ours", value=0.77), "0.750", False),
        (Mean("", "ours", ("rival", "weak"), value=0.08), "+0.083", True),
        (Mean("", "ours", ("rival",), value=-0.02, measure="fitness"), "+0.083", False),
        (Mean("", "ours", ("ours",), value=0, tolerance=0), "+0.000", False),
        (ReachesZero("", "weak", on=(3, 3)), "3 of 3", True),
        (ReachesZero("", "ours", on=(1, 3)), "0 of 3", False),
        (RanksFirst("", "ours", ("weak",)), "mean ranks ours 1.0, weak 2.0", True),
        (RanksFirst("", "ours", ("rival",)), "mean ranks ours 1.5, rival 1.5", False),
        (Significant("", "ours", ("weak",), on=(1, 3)), "", None),
    ],
)
def test_claims_are_measured_in_the_right_direction(comparison, claim, measured, holds):
    assert claim.check(comparison) == Finding(measured, holds)

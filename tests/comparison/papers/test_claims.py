"""The papers' claims, judged on made-up runs whose outcome is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fs_automl.algorithms import get_algorithm
from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.claims import Beats, Count, Fastest, Significant
from fs_automl.comparison.papers.protocol import UNEVEN_COST
from fs_automl.comparison.papers.verdicts import Verdicts
from fs_automl.search.driver import Budget
from tests.algorithms.harness import search

UNIMODAL = ["f1", "f2", "f3", "f4", "f5", "f7"]


def claim_of(paper, start):
    return next(claim for claim in PAPERS[paper].claims if claim.text.startswith(start))


def level_runs(paper, experiment="rivals"):
    """A full protocol in which all algorithms are alike. Each measure varies a little from run to run."""
    protocol = PAPERS[paper].experiments[experiment]
    levels = [protocol.problems, protocol.algos, range(protocol.runs)]
    runs = pd.MultiIndex.from_product(levels, names=["problem", "algorithm", "run"]).to_frame(index=False)
    noise = (runs["run"] - runs["run"].mean()) / 1e4
    measures = {"accuracy": 0.8, "fitness": 0.2, "reduction": 0.5, "cpu_seconds": 1}
    runs = runs.assign(**{measure: level + noise for measure, level in measures.items()})
    return runs.assign(experiment=experiment, view="published", iterations=protocol.iterations)


def rows_of(runs, algorithm, problems):
    return (runs["algorithm"] == algorithm) & runs["problem"].isin(problems)


def outcome(paper, claim, wins, ties=()):
    """Runs in which the claim's subject wins and ties on these problems, and loses on the rest."""
    runs = level_runs(paper, claim.experiment)
    lost = set(runs["problem"]) - {*wins, *ties}
    for problems, won in ((wins, True), (lost, False)):
        rows = rows_of(runs, claim.subject, problems)
        values = runs.loc[rows, claim.measure]
        if getattr(claim, "statistic", "") == "std":
            runs.loc[rows, claim.measure] = values * (0.09 if won else 2)
        else:
            higher = won == (claim.measure in ("accuracy", "reduction"))
            runs.loc[rows, claim.measure] = values + (0.05 if higher else -0.05)
    return runs


def judged(paper, claim, runs, standard="published"):
    return Verdicts(paper, runs).finding(claim, standard)


def printed_runs():
    runs = level_runs("hs-ssa").drop(columns=["accuracy", "reduction"])
    return runs.merge(PAPERS["hs-ssa"].printed)


def test_the_printed_tables_of_hs_ssa_bear_out_its_claims():
    claims = [claim for claim in PAPERS["hs-ssa"].claims if not isinstance(claim, Significant)]
    findings = [judged("hs-ssa", claim, printed_runs()) for claim in claims]
    assert [finding.verdict for finding in findings] == ["holds"] * 7
    assert [finding.figure for finding in findings[:3]] == ["0.939", "0.927", "0.904"]
    assert [finding.figure for finding in findings[4:]] == ["14/0/0", "6/1/7", "13/0/0"]


# Where a paper names sets, its worst case for us: every loss that it leaves unnamed is among our sets.
ABBA = set(PAPERS["abba"].experiments["rivals"].datasets)
IZOA = set(PAPERS["izoa"].experiments["rivals"].datasets)
NAMED = [
    ("abba", "abba-1 is more", ABBA - {"leukemia", "breastcancer", "penglungew", "tic-tac-toe"}),
    ("abba", "More accurate than bba", ABBA),
    ("abba", "More accurate than abba-1", ABBA),
    ("abba", "Best accuracy", ABBA - {"spectew", "breastew", "glass"} - {"sonar", "vehicle"}),
    ("abba", "Lower SD", ABBA),
    ("abba", "About a tenth", {"exactly", "vehicle"}),
    ("abba", "Lowest SD", {"ionosphere", "glass", "penglungew", "sonar"}),
    ("abba", "A tenth", {"ionosphere", "glass", "penglungew", "sonar"}),
    ("lrgoa", "Best accuracy", {"flare", "hepatitis", "ionosphere", "vote", "wine", "zoo"}),
    ("lrgoa", "Best fitness", {"bands", "ionosphere", "lung", "wine", "zoo"}),
    ("lrgoa", "Smallest subset", {"ionosphere", "vote", "wine", "zoo"}),
    ("lrgoa", "Lowest Griewank", {"f11"}),
    ("iwccsca", "Best accuracy", {"clean1", "colon", "ionosphere", "leukemia", "libras"}),
    ("izoa", "Best accuracy", IZOA),
    ("izoa", "Best fitness", IZOA - {"wdbc", "wine"}),
]


@pytest.mark.parametrize(("paper", "start", "wins"), NAMED, ids=[" ".join(case[:2]) for case in NAMED])
def test_the_results_that_a_paper_names_hold_and_one_win_fewer_fails(paper, start, wins):
    claim = claim_of(paper, start)
    assert judged(paper, claim, outcome(paper, claim, wins)).verdict == "holds"
    assert judged(paper, claim, outcome(paper, claim, sorted(wins)[1:])).verdict == "fails"


@pytest.mark.parametrize("paper", PAPERS)
def test_no_count_fails_on_the_papers_own_result_even_if_all_the_sets_that_we_lack_were_wins(paper):
    for claim in PAPERS[paper].claims:
        if type(claim) in (Beats, Significant) and not claim.wins_on:
            protocol = PAPERS[paper].experiments[claim.experiment]
            candidates = [name for name in protocol.problems if name not in claim.losses_on]
            runs = outcome(paper, claim, candidates[: claim.on[0] - protocol.n_absent])
            verdict = judged(paper, claim, runs).verdict
            all_known = not protocol.n_absent and len(protocol.problems) == claim.on[1]
            assert verdict == "holds" if all_known else verdict != "fails", claim.text


def test_wins_on_other_sets_do_not_make_up_for_the_named_ones():
    claim = claim_of("lrgoa", "Best fitness")
    finding = judged("lrgoa", claim, outcome("lrgoa", claim, ["bands", "lung", "zoo", "flare", "vote"]))
    assert (finding.verdict, finding.figure, finding.bar) == ("fails", "3/0/2", "5 of 5 named")


@pytest.mark.parametrize(
    ("paper", "start", "wins", "ties", "verdict", "figure"),
    [
        ("hs-ssa", "Best accuracy", 10, 3, "fails", "10/3/1"),
        ("hs-ssa", "Best accuracy", 13, 1, "fails", "13/1/0"),
        ("hs-ssa", "Smallest subset", 4, 3, "holds", "4/3/7"),
        ("iwccsca", "Best fitness", 4, 1, "not settled", "4/1/5"),
        ("iwccsca", "Best fitness", 3, 1, "fails", "3/1/6"),
        ("lrgoa", "Lowest SD", 4, 0, "holds", "4/0/4"),
        ("lrgoa", "Lowest SD", 3, 0, "not settled", "3/0/5"),
        ("lrgoa", "Lowest SD", 2, 0, "fails", "2/0/6"),
    ],
)
def test_ties_are_shown_and_count_as_the_paper_counts_them(paper, start, wins, ties, verdict, figure):
    claim = claim_of(paper, start)
    names = PAPERS[paper].experiments["rivals"].datasets
    finding = judged(paper, claim, outcome(paper, claim, names[:wins], names[wins : wins + ties]))
    assert (finding.verdict, finding.figure) == (verdict, figure)
    assert finding.detail.startswith(f"wins {wins}, ties {ties}, losses ")


@pytest.mark.parametrize(
    ("zeros", "rivals_zeros", "verdict", "figure"),
    [
        (UNIMODAL[:4], [], "holds", "4/0/2"),
        (["f1", "f9", "f10", "f11"], [], "fails", "1/0/5"),
        (UNIMODAL[:4], ["f1", "f3"], "fails", "2/2/2"),
    ],
)
def test_only_unimodal_zeros_that_no_rival_reaches_count(zeros, rivals_zeros, verdict, figure):
    runs = level_runs("izoa", "functions").assign(fitness=1e-250)
    runs.loc[rows_of(runs, "izoa", zeros) | rows_of(runs, "woa", rivals_zeros), "fitness"] = 0
    finding = judged("izoa", claim_of("izoa", "Alone at exactly 0"), runs)
    assert (finding.verdict, finding.figure) == (verdict, figure)


def test_a_spread_too_small_to_square_is_still_larger_than_none():
    runs = level_runs("izoa", "functions")
    runs["fitness"] *= np.where(runs["algorithm"] == "izoa", 0, 1e-250)
    assert judged("izoa", claim_of("izoa", "Lowest SD"), runs).figure == "12/0/0"


def test_the_optimum_is_each_functions_own():
    runs = level_runs("izoa", "functions")
    runs.loc[rows_of(runs, "izoa", [*UNIMODAL, "f8"]), "fitness"] = 0
    claim = claim_of("izoa", "At the optimum")
    assert judged("izoa", claim, runs).figure == "6/0/6"
    runs.loc[rows_of(runs, "izoa", ["f8"]), "fitness"] = -12569.4
    assert judged("izoa", claim, runs).verdict == "holds"


@pytest.mark.parametrize(
    ("start", "change", "verdict"),
    [
        ("Accuracy +4.47%", {"accuracy": 0.8447}, "holds"),
        ("Accuracy +4.47%", {"accuracy": 0.8 * 1.0447}, "holds"),
        ("Accuracy +4.47%", {"accuracy": 0.81}, "fails"),
        ("Fitness -2.5%", {"fitness": 0.2 * 0.975}, "holds"),
        ("Fitness -2.5%", {"fitness": 0.225}, "fails"),
        ("Accuracy 100%", {"accuracy": 1}, "holds"),
        ("Accuracy 100%", {"accuracy": 0.999}, "fails"),
    ],
)
def test_izoas_printed_gains_hold_in_points_or_as_shares(start, change, verdict):
    runs = level_runs("izoa")
    runs.loc[runs["algorithm"] == "izoa", list(change)] = list(change.values())
    assert judged("izoa", claim_of("izoa", start), runs).verdict == verdict


def test_a_mean_rank_must_be_strictly_first():
    claim = claim_of("iwccsca", "cc-sca")
    assert judged("iwccsca", claim, level_runs("iwccsca", "functions")).verdict == "fails"
    assert judged("iwccsca", claim, outcome("iwccsca", claim, ["f8", "f9", *UNIMODAL])).verdict == "holds"


def test_significance_is_scipys_one_sided_rank_sum():
    runs = level_runs("hs-ssa")
    runs["accuracy"] = np.random.default_rng(0).normal(0.4 * (runs["algorithm"] == "hs-ssa")).round(1)
    samples = runs.groupby(["problem", "algorithm"])["accuracy"].agg(list).unstack()
    wins = sum(
        stats.ranksums(row["hs-ssa"], row["gwo"], "greater").pvalue < 0.05 for _, row in samples.iterrows()
    )
    assert 0 < wins < 14
    claim = claim_of("hs-ssa", "Significantly more accurate than gwo")
    assert judged("hs-ssa", claim, runs).figure.startswith(f"{wins}/")


def test_a_subset_is_judged_against_its_own_printed_mean():
    runs = printed_runs().query("problem == 'tic-tac-toe'")
    finding = judged("hs-ssa", claim_of("hs-ssa", "Mean accuracy"), runs)
    assert (finding.verdict, finding.detail) == ("holds", "0.849; printed 0.849 for tic-tac-toe")
    assert judged("hs-ssa", claim_of("hs-ssa", "Best accuracy"), runs).reason == "1 of 14 data sets"


@pytest.mark.parametrize(
    ("shorten", "cut"),
    [
        (lambda runs: runs[runs["run"] < 3], "3 of 20 runs"),
        (lambda runs: runs.assign(iterations=5), "5 iterations in place of 200"),
    ],
)
def test_a_cut_protocol_settles_nothing(shorten, cut):
    verdicts = Verdicts("hs-ssa", shorten(printed_runs()))
    assert set(verdicts.table()["published verdict"]) == {"not settled"}
    assert verdicts.cuts() == f"rivals: {cut}"
    assert verdicts.lead("published") == ""


def test_a_claim_is_settled_once_its_own_sets_have_all_their_runs():
    claim = claim_of("lrgoa", "Best fitness")
    runs = outcome("lrgoa", claim, claim.wins_on)
    unfinished = runs["run"] > 0
    assert judged("lrgoa", claim, runs[~(unfinished & (runs["problem"] == "vote"))]).verdict == "holds"
    assert (
        judged("lrgoa", claim, runs[~(unfinished & (runs["problem"] == "zoo"))]).reason
        == "4 of 5 data sets (without zoo)"
    )


def test_our_programs_times_settle_no_claim_about_time():
    claim = next(claim for claim in PAPERS["iwccsca"].claims if isinstance(claim, Fastest))
    finding = judged("iwccsca", claim, outcome("iwccsca", claim, ["colon"]))
    assert (finding.verdict, finding.figure) == ("not settled", "1/0/9")


def test_like_for_like_is_judged_on_the_equalised_runs_alone():
    claim = claim_of("hs-ssa", "Best accuracy")
    runs = printed_runs()
    assert judged("hs-ssa", claim, runs, "equal").reason == "not run"
    again = runs[runs["algorithm"].isin(UNEVEN_COST)]
    again = again.assign(accuracy=again["accuracy"] - 0.2, algorithm=again["algorithm"] + " (equal)")
    verdicts = Verdicts("hs-ssa", pd.concat([runs, again]))
    assert [verdicts.finding(claim, name).figure for name in ("published", "equal")] == ["14/0/0", "0/0/14"]
    assert "above gwo, " in verdicts.lead("published")
    assert "0.7393, beside 0.9271 for gwo" in verdicts.lead("equal")


def test_every_algorithm_of_uneven_cost_is_equalised():
    experiments = [each for paper in PAPERS.values() for each in paper.experiments.values()]
    names = {entry["algo"] for experiment in experiments for entry in experiment.algos.values()}
    spent = {
        name: search(get_algorithm(name), width=4, budget=Budget(10, 20))[0].n_evaluations for name in names
    }
    assert {name for name, evaluations in spent.items() if evaluations != 210} == set(UNEVEN_COST)


def test_claims_name_only_what_their_experiment_has():
    for paper in PAPERS.values():
        for claim in paper.claims:
            protocol = paper.experiments[claim.experiment]
            assert {claim.subject, *claim.rivals} <= set(protocol.algos)
            if isinstance(claim, Count):
                assert {*claim.wins_on, *claim.losses_on} <= set(protocol.problems)

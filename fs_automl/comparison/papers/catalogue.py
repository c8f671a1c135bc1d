"""The five papers: their experiments, their claims, and what we had to choose."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fs_automl.algorithms import algorithm_name
from fs_automl.checks import check_choice
from fs_automl.comparison.papers.claims import (
    Attains,
    Beats,
    Claim,
    Fastest,
    Gain,
    PrintedMean,
    RanksFirst,
    ReachesMinimum,
    Significant,
)
from fs_automl.comparison.papers.protocol import Experiment, OneSplit, classifiers, named, varied


@dataclass(frozen=True, kw_only=True)
class Paper:
    """A paper, as far as it can be run again.

    Parameters
    ----------
    options : dict
        The selector's options on data sets. They state the splits and the scaling, whatever the defaults are.
    experiments : dict of str to Experiment
    claims : tuple of Claim
    notes : tuple of str
        The rivals and problems that we could not run.
    printed : DataFrame, default=None
        The printed `accuracy` and `reduction` of each `algorithm` on each `problem`, where they survive.
    """

    options: dict[str, Any]
    experiments: dict[str, Experiment]
    claims: tuple[Claim, ...]
    notes: tuple[str, ...] = ()
    printed: pd.DataFrame | None = None


_ONE_SPLIT = OneSplit(1, test_size=0.2)
_CLASSICAL = tuple(f"f{number}" for number in range(1, 14))
_UNSCALED = "no scaling"
_NEW_SPLITS = "stratified splits, drawn anew for each run"


def _hs_ssa() -> Paper:
    # Tables 3 and 4 of Yu and Dong (2024).
    table = pd.read_csv(Path(__file__).with_name("hs_ssa_printed.csv"))
    printed = pd.DataFrame(
        {
            "problem": table["dataset"].str.lower(),
            "algorithm": table["algorithm"].str.lower(),
            "accuracy": table["accuracy"],
            "reduction": table["reduction_percent"] / 100,
        }
    )
    accuracy = printed.pivot(index="problem", columns="algorithm", values="accuracy").to_dict()
    significant_on = {"ssa": 14, "ssarm-sca": 13, "dssa": 8, "pso": 11, "hho": 14, "gwo": 8}
    own = "hs-ssa"
    rivals = tuple(significant_on)
    experiment = Experiment(
        algos=named(own, *rivals) | {"pso": {"algo": "pso", "algo_params": {"w": 1.0}}},
        runs=20,
        iterations=200,
        datasets=tuple(accuracy[own]),
        our_choices=(
            _UNSCALED,
            _NEW_SPLITS,
            "the sigmoid encoding of hs-ssa",
            "the odds of its ranked start",
        ),
    )
    return Paper(
        options={"cv": _ONE_SPLIT, "scale": None},
        experiments={"rivals": experiment},
        claims=(
            PrintedMean("Mean accuracy as printed (0.939 over all 14)", own, printed=accuracy[own]),
            PrintedMean("The same for gwo (0.927)", "gwo", printed=accuracy["gwo"], two_sided=True),
            PrintedMean("The same for ssa (0.904)", "ssa", printed=accuracy["ssa"], two_sided=True),
            Attains(
                "Accuracy 1.0 on Exactly, with 6 of 13 features",
                own,
                on=(1, 1),
                wins_on=("exactly",),
                values={"accuracy": 1, "reduction": 7 / 13},
            ),
            Beats("Best accuracy on 14 of 14", own, rivals, on=(14, 14), ties="lose"),
            Beats("Smallest subset, or tied, on 7", own, rivals, on=(7, 14), measure="reduction", ties="win"),
            Beats(
                "Fewer features than ssa, dssa, ssarm-sca and pso on all but one",
                own,
                ("ssa", "dssa", "ssarm-sca", "pso"),
                on=(13, 14),
                losses_on=("tic-tac-toe",),
                measure="reduction",
                ties="lose",
            ),
            *(
                Significant(f"Significantly more accurate than {rival} on {n}", own, (rival,), on=(n, 14))
                for rival, n in significant_on.items()
            ),
        ),
        printed=printed,
    )


def _abba() -> Paper:
    own = "abba"
    rivals = ("pso-4-2", "mbo", "sboa", "hbbepso", "bepo-v4")
    experiment = Experiment(
        algos=named(own, "abba-1", "bba", *rivals),
        runs=25,
        iterations=100,
        datasets=(
            *("breastcancer", "breastew", "exactly", "glass", "ionosphere", "leukemia"),
            *("penglungew", "sonar", "spectew", "tic-tac-toe", "vehicle"),
        ),
        n_absent=11,
        our_choices=(
            "k = 5",
            "population 30",
            "100 iterations",
            _UNSCALED,
            _NEW_SPLITS,
            "the bats' constants",
        ),
    )
    everywhere: dict[str, Any] = {"on": (22, 22), "ties": "lose"}
    steadier: dict[str, Any] = {"measure": "fitness", "statistic": "std", "ties": "lose"}
    steadiest_on = ("ionosphere", "glass", "penglungew", "sonar")
    return Paper(
        options={"cv": 5, "scale": None},
        experiments={"rivals": experiment},
        claims=(
            Beats(
                "abba-1 is more accurate than bba on 18 of 22, by 0.08 to 4.2 points",
                "abba-1",
                ("bba",),
                on=(18, 22),
                losses_on=("leukemia", "breastcancer", "penglungew", "tic-tac-toe"),
                ties="lose",
            ),
            Beats("More accurate than bba on all, by 0.31 to 9.0 points", own, ("bba",), **everywhere),
            Beats("More accurate than abba-1 on all, by 0.22 to 4.8 points", own, ("abba-1",), **everywhere),
            Beats(
                "Best accuracy on 17 of 22",
                own,
                rivals,
                on=(17, 22),
                losses_on=("spectew", "breastew", "glass"),
                ties="lose",
            ),
            Beats("Lower SD of fitness than bba on all", own, ("bba",), on=(22, 22), **steadier),
            Beats(
                "About a tenth of bba's SD (we ask for a fifth)",
                own,
                ("bba",),
                on=(2, 2),
                wins_on=("exactly", "vehicle"),
                factor=5,
                **steadier,
            ),
            Beats("Lowest SD on 7 of 22", own, rivals, on=(7, 22), wins_on=steadiest_on, **steadier),
            Beats(
                "A tenth of the next SD on 4",
                own,
                rivals,
                on=(4, 22),
                wins_on=steadiest_on,
                factor=10,
                **steadier,
            ),
            Gain("bba drops more features", "bba", (own,), measure="reduction"),
            Beats(
                "Not the largest subset on 21 of 22",
                own,
                rivals,
                on=(21, 22),
                measure="reduction",
                against="worst",
            ),
        ),
        notes=(
            "The list of its 22 data sets is lost. We have the 11 that its text names.",
            "Its sixth rival, MBAFS, is left out: neither of its two rules is known.",
        ),
    )


def _lrgoa() -> Paper:
    own = "lrgoa"
    rivals = ("bgwo", "bgoa")
    experiment = Experiment(
        algos=named(own, *rivals),
        runs=10,
        iterations=100,
        datasets=("bands", "flare", "hepatitis", "ionosphere", "lung", "vote", "wine", "zoo"),
        n_absent=2,
        our_choices=(_UNSCALED, _NEW_SPLITS, "the variants of Bands, Flare and Lung"),
    )
    return Paper(
        options={"cv": 10, "scale": None},
        experiments={
            "rivals": experiment,
            "classifiers": _with_classifiers(experiment, own),
            "functions": Experiment(
                algos=named(own, "gwo", "goa"),
                runs=10,
                iterations=400,
                functions=("f11",),
                our_choices=("30 dimensions", "population 30", "10 runs"),
            ),
        },
        claims=(
            Beats(
                "Best accuracy on 6 of 10",
                own,
                rivals,
                on=(6, 10),
                wins_on=("flare", "hepatitis", "ionosphere", "vote", "wine", "zoo"),
            ),
            Beats(
                "Best fitness on 5 of 10",
                own,
                rivals,
                on=(5, 10),
                wins_on=("bands", "ionosphere", "lung", "wine", "zoo"),
                measure="fitness",
            ),
            Beats(
                "Smallest subset on 6 of 10",
                own,
                rivals,
                on=(6, 10),
                wins_on=("ionosphere", "vote", "wine", "zoo"),
                measure="reduction",
            ),
            Beats("Lowest SD of accuracy on 5 of 10", own, rivals, on=(5, 10), statistic="std"),
            Fastest("Fastest on some sets, but not on all", own, rivals, on=(1, 10)),
            *_knn_beats_svm(more_accurate=6, smaller=7),
            Beats(
                "Lowest Griewank value",
                own,
                ("gwo", "goa"),
                on=(1, 1),
                measure="fitness",
                experiment="functions",
            ),
        ),
        notes=(
            "The list of its 10 data sets is lost. We have the 8 that its text names.",
            "Its third rival, IGOA, is left out: none of its three formulas is known.",
        ),
    )


def _iwccsca() -> Paper:
    own = "iwccsca"
    rivals = ("pso", "woa", "goa", "scade", "bgwopso")
    sine_cosines = ("sca", "psca", "lssca")
    exponents = [{"curve_k": k} for k in (2, 3.5, 4)]
    weights = [{"w_max": high, "w_min": low} for high, low in ((0.7, 0.2), (1, 0.7), (1, 1))]
    on_data = Experiment(
        algos=named(own, *rivals),
        runs=20,
        iterations=100,
        datasets=(
            *("arrhythmia", "breastcancer", "breastew", "clean1", "colon"),
            *("german", "heartew", "ionosphere", "leukemia", "libras"),
        ),
        our_choices=(
            *("80/20", _NEW_SPLITS, "population 30", "100 iterations", "20 runs", "k = 5", "alpha 0.99"),
            *(_UNSCALED, "the variants of Colon, German and Leukemia"),
        ),
    )
    on_functions = Experiment(
        algos=named(own, *sine_cosines, "c-sca", "i-sca", "cc-sca"),
        runs=20,
        iterations=400,
        functions=_CLASSICAL,
        our_choices=("F1 to F13 for its 8 functions", "30 dimensions", "population 30"),
    )
    of_functions: dict[str, Any] = {"measure": "fitness", "experiment": "functions"}
    return Paper(
        options={"cv": _ONE_SPLIT, "scale": None},
        experiments={
            "rivals": on_data,
            "classifiers": _with_classifiers(on_data, own),
            "functions": on_functions,
            "parameters": replace(
                on_functions,
                algos=varied(own, *exponents, *weights),
                our_choices=(*on_functions.our_choices, "the inertia weights"),
            ),
        },
        claims=(
            Beats("Best fitness on 5 of 10", own, rivals, on=(5, 10), measure="fitness"),
            Beats(
                "Best accuracy on 5 of 10",
                own,
                rivals,
                on=(5, 10),
                wins_on=("clean1", "colon", "ionosphere", "leukemia", "libras"),
            ),
            Beats("Smallest subset on 6 of 10", own, rivals, on=(6, 10), measure="reduction"),
            Fastest("Fastest on 5 of 10", own, rivals, on=(5, 10)),
            *_knn_beats_svm(more_accurate=6, smaller=5),
            *(
                Significant(
                    f"Significantly better than {rival} on all functions",
                    own,
                    (rival,),
                    on=(8, 8),
                    **of_functions,
                )
                for rival in sine_cosines
            ),
            Beats("Best mean on all functions", own, sine_cosines, on=(8, 8), **of_functions),
            Beats(
                "Lowest SD on all functions", own, sine_cosines, on=(8, 8), statistic="std", **of_functions
            ),
            RanksFirst("cc-sca is the strongest ablation", "cc-sca", ("c-sca", "i-sca"), **of_functions),
            RanksFirst(
                "An exponent of 3 is slightly the best",
                own,
                tuple(varied(own, *exponents))[1:],
                measure="fitness",
                experiment="parameters",
            ),
        ),
    )


def _izoa() -> Paper:
    own = "izoa"
    rivals = ("zoa", "pso", "ga", "woa", "dbo")
    unimodal = ("f1", "f2", "f3", "f4", "f5", "f7")
    readings = ("a fixed golden interval", "the Hénon constants")
    of_functions: dict[str, Any] = {"measure": "fitness", "experiment": "functions"}
    return Paper(
        options={"cv": 10, "scale": "minmax", "n_neighbors": [1, 3, 5, 7, 9, 11, 13, 15]},
        experiments={
            "rivals": Experiment(
                algos=named(own, *rivals),
                runs=30,
                iterations=100,
                datasets=(
                    *("australian", "breastcancer", "dnatest", "ionosphere", "lymphography", "spambase"),
                    *("vote", "wallew", "wdbc", "wine", "zoo"),
                ),
                n_absent=1,
                our_choices=(
                    *("10 folds", _NEW_SPLITS, "30 runs", "alpha 0.99", "odd k up to 15"),
                    *("the encoding of izoa and zoa", "a fitness that does not reward errors", *readings),
                ),
            ),
            "functions": Experiment(
                algos=named(own, *rivals),
                runs=30,
                iterations=500,
                functions=(*unimodal, *_CLASSICAL[7:]),
                # The classical set has seven unimodal functions, and the paper may have left out another.
                n_absent=1,
                our_choices=("F1 to F13 without F6 for its 12 functions", *readings),
            ),
        },
        claims=(
            Beats("Best accuracy on 12 of 12", own, rivals, on=(12, 12), ties="lose"),
            Attains("Accuracy 100% on 4", own, on=(4, 12), values={"accuracy": 1}),
            Beats(
                "Best fitness on 10 of 12",
                own,
                rivals,
                on=(10, 12),
                losses_on=("wdbc", "wine"),
                measure="fitness",
            ),
            Gain("Accuracy +4.47% against zoa", own, ("zoa",), size=0.0447),
            Gain("Fitness -2.5% against zoa", own, ("zoa",), size=0.025, measure="fitness"),
            ReachesMinimum(
                "Alone at exactly 0 on 4 unimodal functions",
                own,
                rivals,
                on=(4, 6),
                among=unimodal,
                **of_functions,
            ),
            ReachesMinimum(
                "At the optimum on most of 12 functions (we allow 1e-4)",
                own,
                on=(7, 12),
                tolerance=1e-4,
                **of_functions,
            ),
            Beats("Lowest SD on all 12 functions", own, rivals, on=(12, 12), statistic="std", **of_functions),
        ),
        notes=("We found no public copy of Air, one of its 12 data sets.",),
    )


def _with_classifiers(experiment: Experiment, algo: str) -> Experiment:
    return replace(
        experiment, algos=classifiers(algo), our_choices=(*experiment.our_choices, "the SVM's settings")
    )


def _knn_beats_svm(more_accurate: int, smaller: int) -> list[Beats]:
    claims = (("is more accurate", "accuracy", more_accurate), ("keeps fewer features", "reduction", smaller))
    return [
        Beats(
            f"KNN {words} than SVM on {n} of 10",
            "knn",
            ("svm",),
            on=(n, 10),
            measure=measure,
            ties="lose",
            experiment="classifiers",
        )
        for words, measure, n in claims
    ]


PAPERS = {"hs-ssa": _hs_ssa(), "abba": _abba(), "lrgoa": _lrgoa(), "iwccsca": _iwccsca(), "izoa": _izoa()}


def paper_name(name: str) -> str:
    """The spelling under which `PAPERS` has a paper, which goes by its algorithm's name."""
    with suppress(ValueError):
        name = algorithm_name(name)
    check_choice("paper", name, tuple(PAPERS))
    return name

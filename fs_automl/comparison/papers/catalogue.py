"""The five papers."""

from contextlib import suppress

from fs_automl.algorithms import algorithm_name
from fs_automl.checks import check_choice
from fs_automl.comparison.papers.claims import HEADLINE, Best, Mean, RanksFirst, ReachesZero, Significant
from fs_automl.comparison.papers.protocol import Experiment, OneSplit, Paper, classifiers, named, varied

_ONE_SPLIT = OneSplit(1, test_size=0.2)
_CLASSICAL = tuple(f"f{number}" for number in range(1, 14))
_UNSCALED = "No scaling is known from the paper, so there is none."


def _hs_ssa() -> Paper:
    significant_on = {"ssa": 14, "ssarm-sca": 13, "dssa": 8, "pso": 11, "hho": 14, "gwo": 8}
    ours = "hs-ssa"
    rivals = tuple(significant_on)
    accuracies = {
        "breastew": 0.971,
        "congressew": 0.986,
        "exactly": 1.0,
        "heartew": 0.894,
        "horse": 0.872,
        "ionosphere": 0.974,
        "krvskpew": 0.986,
        "lymphography": 0.948,
        "penglungew": 0.997,
        "sonar": 0.982,
        "spectew": 0.921,
        "tic-tac-toe": 0.849,
        "vehicle": 0.776,
        "zoo": 0.995,
    }
    algos = named(ours, *rivals) | {"pso": {"algo": "pso", "algo_params": {"w": 1.0}}}
    return Paper(
        datasets=tuple(accuracies),
        options={"cv": _ONE_SPLIT, "scale": None},
        experiments={"rivals": Experiment(algos=algos, runs=20, iterations=200)},
        claims=(
            Mean("Mean accuracy 0.939", ours, value=0.939),
            Best("Best accuracy on 14 of 14", ours, rivals, on=(14, 14)),
            Best("Smallest subset on 7 of 14", ours, rivals, on=(7, 14), measure="reduction"),
            *(
                Significant(
                    f"Significantly more accurate than {rival} on {n} of 14", ours, (rival,), on=(n, 14)
                )
                for rival, n in significant_on.items()
            ),
        ),
        notes=(_UNSCALED, "ssarm-sca and dssa are approximations."),
        accuracies=accuracies,
    )


def _abba() -> Paper:
    ours = "abba"
    rivals = ("pso-4-2", "mbo", "sboa")
    return Paper(
        datasets=(
            "breastcancer",
            "breastew",
            "exactly",
            "glass",
            "ionosphere",
            "leukemia",
            "penglungew",
            "sonar",
            "spectew",
            "tic-tac-toe",
            "vehicle",
        ),
        options={"cv": 5, "scale": None},
        experiments={
            "rivals": Experiment(algos=named(ours, "abba-1", "bba", *rivals), runs=25, iterations=100)
        },
        claims=(
            Best("abba-1 more accurate than bba on 18 of 22", "abba-1", ("bba",), on=(18, 22), strict=True),
            Best("More accurate than bba on 22 of 22", ours, ("bba",), on=(22, 22), strict=True),
            Best("More accurate than abba-1 on 22 of 22", ours, ("abba-1",), on=(22, 22), strict=True),
            Best("Best accuracy on 17 of 22", ours, rivals, on=(17, 22)),
            Best(
                "Steadier fitness than bba on 22 of 22",
                ours,
                ("bba",),
                on=(22, 22),
                measure="fitness",
                statistic="std",
            ),
            Mean("Drops fewer features than bba", "bba", (ours,), value=0, tolerance=0, measure="reduction"),
        ),
        notes=(
            _UNSCALED,
            "Its list of 22 data sets is lost: these are the 11 that its text names.",
            "The rivals MBAFS, HBBEPSO and BEPO_V4 are not specified well enough to run.",
        ),
    )


def _lrgoa() -> Paper:
    ours = "lrgoa"
    rivals = ("bgwo", "bgoa")
    return Paper(
        datasets=("bands", "flare", "hepatitis", "ionosphere", "lung", "vote", "wine", "zoo"),
        options={"cv": 10, "scale": None},
        experiments={
            "rivals": Experiment(algos=named(ours, *rivals), runs=10, iterations=100),
            "classifiers": Experiment(algos=classifiers(ours), runs=10, iterations=100),
            "functions": Experiment(
                algos=named(ours, "gwo", "goa"), runs=10, iterations=400, functions=("f11",)
            ),
        },
        claims=(
            Best("Best accuracy on 6 of 10", ours, rivals, on=(6, 10)),
            Best("Best fitness on 5 of 10", ours, rivals, on=(5, 10), measure="fitness"),
            Best("Smallest subset on 6 of 10", ours, rivals, on=(6, 10), measure="reduction"),
            *_knn_beats_svm(more_accurate=6, smaller=7),
            Best("Lowest Griewank value", ours, ("gwo", "goa"), on=(1, 1), experiment="functions"),
        ),
        notes=(
            _UNSCALED,
            "Its list of 10 data sets is lost: these are the 8 that its text names.",
            "The rival IGOA is not specified well enough to run.",
        ),
    )


def _iwccsca() -> Paper:
    ours = "iwccsca"
    rivals = ("pso", "woa", "goa", "scade", "bgwopso")
    exponents = ({"curve_k": k} for k in (2, 3.5, 4))
    weights = ({"w_max": high, "w_min": low} for high, low in ((0.7, 0.2), (1, 0.7), (1, 1)))
    return Paper(
        datasets=(
            "arrhythmia",
            "breastcancer",
            "breastew",
            "clean1",
            "colon",
            "german",
            "heartew",
            "ionosphere",
            "leukemia",
            "libras",
        ),
        options={"cv": _ONE_SPLIT, "scale": None},
        experiments={
            "rivals": Experiment(algos=named(ours, *rivals), runs=20, iterations=100),
            "classifiers": Experiment(algos=classifiers(ours), runs=20, iterations=100),
            "functions": Experiment(
                algos=named(ours, "sca", "c-sca", "i-sca", "cc-sca"),
                runs=20,
                iterations=400,
                functions=_CLASSICAL,
            ),
            "parameters": Experiment(
                algos=varied(ours, *exponents, *weights), runs=20, iterations=400, functions=_CLASSICAL
            ),
        },
        claims=(
            Best("Best fitness on 5 of 10", ours, rivals, on=(5, 10), measure="fitness"),
            Best("Best accuracy on 5 of 10", ours, rivals, on=(5, 10)),
            Best("Smallest subset on 6 of 10", ours, rivals, on=(6, 10), measure="reduction"),
            Best("Fastest on 5 of 10", ours, rivals, on=(5, 10), measure="cpu_seconds"),
            *_knn_beats_svm(more_accurate=6, smaller=5),
            Significant(
                "Significantly better than sca on every function",
                ours,
                ("sca",),
                on=(8, 8),
                experiment="functions",
            ),
            RanksFirst(
                "cc-sca is the strongest ablation", "cc-sca", ("c-sca", "i-sca"), experiment="functions"
            ),
        ),
        notes=(
            _UNSCALED,
            "Its 8 functions, the weights that it tried, its split and its budget are lost: these are ours.",
            "The rivals PSCA and LSSCA are not specified well enough to run.",
        ),
    )


def _izoa() -> Paper:
    ours = "izoa"
    rivals = ("zoa", "pso", "ga", "woa", "dbo")
    functions = tuple(name for name in _CLASSICAL if name != "f6")
    return Paper(
        datasets=(
            "air",
            "australian",
            "breastcancer",
            "dnatest",
            "ionosphere",
            "lymphography",
            "spambase",
            "vote",
            "wallew",
            "wdbc",
            "wine",
            "zoo",
        ),
        options={"cv": 10, "n_neighbors": [1, 3, 5, 7, 9, 11, 13, 15]},
        experiments={
            "rivals": Experiment(algos=named(ours, *rivals), runs=30, iterations=100),
            "functions": Experiment(algos=named(ours, *rivals), runs=30, iterations=500, functions=functions),
        },
        claims=(
            Best("Best accuracy on 12 of 12", ours, rivals, on=(12, 12)),
            Best("Best fitness on 10 of 12", ours, rivals, on=(10, 12), measure="fitness"),
            Mean("Accuracy +0.045 over zoa", ours, ("zoa",), value=0.0447),
            Mean("Fitness -0.025 against zoa", ours, ("zoa",), value=-0.025, measure="fitness"),
            ReachesZero("Reaches 0 on 4 of 12 functions", ours, on=(4, 12), experiment="functions"),
            Best(
                "Steadiest on 12 of 12 functions",
                ours,
                rivals,
                on=(12, 12),
                statistic="std",
                experiment="functions",
            ),
        ),
        notes=("Its list of 12 functions is lost, and it gives no number of folds or runs: these are ours.",),
    )


def _knn_beats_svm(more_accurate: int, smaller: int) -> list[Best]:
    claims = (("more accurate", HEADLINE, more_accurate), ("keeps fewer features", "reduction", smaller))
    return [
        Best(
            f"KNN {words} than SVM on {n} of 10",
            "knn",
            ("svm",),
            on=(n, 10),
            measure=measure,
            strict=True,
            experiment="classifiers",
        )
        for words, measure, n in claims
    ]


PAPERS = {"hs-ssa": _hs_ssa(), "abba": _abba(), "lrgoa": _lrgoa(), "iwccsca": _iwccsca(), "izoa": _izoa()}


def paper_name(name: str) -> str:
    """A paper goes by its algorithm's name."""
    with suppress(ValueError):
        name = algorithm_name(name)
    check_choice("paper", name, tuple(PAPERS))
    return name

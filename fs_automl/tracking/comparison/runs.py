"""A comparison in MLflow: a parent with the files, and a child with the same keys for each algorithm."""

from fs_automl.studies.comparison.result import Comparison, Report
from fs_automl.studies.papers.reproduction import Reproduction
from fs_automl.tracking.comparison.sheets import as_markdown
from fs_automl.tracking.runs import Run, safe_key

_PER_PROBLEM = ("test_score", "search_score", "fitness", "n_selected")


def log_report(run: Run, result: Report) -> None:
    run.log(tags={"mlflow.note.content": "\n\n".join(map(as_markdown, result.verdict() + result.notes))})
    if isinstance(result, Comparison):
        _log_comparison(run, result)
    elif isinstance(result, Reproduction):
        _log_reproduction(run, result)


def _log_comparison(run: Run, comparison: Comparison) -> None:
    overview, keys = comparison.overview, _keys(list(comparison.problems.index))
    run.log(params=comparison.settings | {"algos": list(comparison.algorithms), "problems": list(keys)})
    for name, problem in comparison.problems.iterrows():
        if "rows" in problem:
            run.log_data(name, problem["digest"], problem["rows"], problem["features"])
    results, bands = comparison.results, comparison.convergence
    for name, means in overview[::-1].iterrows():  # the UI lists the newest first
        own = results[results["algorithm"] == name].set_index("problem")
        by_problem = own[[measure for measure in _PER_PROBLEM if measure in own]].stack()
        curves = bands[bands["algorithm"] == name].groupby("problem")
        run.child(
            name,
            "algorithm",
            params=comparison.settings | comparison.algorithms.get(name, {"algo": name}),
            metrics=means.to_dict()
            | {f"{measure}.{keys[problem]}": value for (problem, measure), value in by_problem.items()},
            curves={f"convergence.{keys[problem]}": (b["evaluations"], b["median"]) for problem, b in curves},
        )


def _log_reproduction(run: Run, reproduction: Reproduction) -> None:
    claims = reproduction.claims
    run.log(
        params={"paper": reproduction.paper},
        metrics={"claims": len(claims)}
        | {
            f"claims_held.{name.split()[0]}": (claims[name] == "holds").sum()
            for name in claims.filter(like="verdict")
        },
    )
    for (experiment, view), comparison in reproduction.comparisons.items():
        log_report(run.child(f"{experiment}, {view}", "compare"), comparison)


def _keys(problems: list[str]) -> dict[str, str]:
    """Each problem's part of a metric's key. They are numbered if MLflow's alphabet makes two alike."""
    keys = [safe_key(problem)[:100] for problem in problems]
    if len({key.lower() for key in keys}) < len(keys):
        keys = [f"{number}-{key}" for number, key in enumerate(keys, 1)]
    return dict(zip(problems, keys, strict=True))

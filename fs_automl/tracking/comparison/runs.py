"""A comparison in MLflow: a parent with the files, and a child with the same keys for each algorithm."""

from typing import Any

from fs_automl.comparison.papers.claims import FAILS, HOLDS, NOT_SETTLED
from fs_automl.comparison.papers.reproduction import Reproduction, folder_name
from fs_automl.comparison.result import Comparison, Report
from fs_automl.tracking.exports import as_markdown
from fs_automl.tracking.runs import Run, safe_key
from fs_automl.tracking.store import page_link
from fs_automl.tracking.views import headline

_PER_PROBLEM = ("test_score", "search_score", "fitness", "n_selected")
_LONGEST_LINK = 3000  # A run's description holds 8,000 characters.
_CLAIM_METRICS = {HOLDS: "claims_held", FAILS: "claims_failed", NOT_SETTLED: "claims_not_settled"}


def log_report(run: Run, result: Report) -> None:
    """Log a result to the run that holds its files."""
    links = [run.report_link()]
    if isinstance(result, Comparison):
        links += _log_comparison(run, result)
    elif isinstance(result, Reproduction):
        _log_reproduction(run, result)
    _describe(run, result, links)


def _describe(run: Run, result: Report, links: list[str]) -> None:
    sentences = map(as_markdown, [*result.verdict(), *result.notes])
    run.log(tags={"mlflow.note.content": "\n\n".join([" · ".join(links), *sentences])})


def _log_comparison(run: Run, comparison: Comparison) -> list[str]:
    """Log a child for each algorithm. Returns the link that compares them, unless it is too long."""
    overview = comparison.overview
    keys = _keys(list(comparison.problems.index))
    settings = comparison.settings | ({"cut": comparison.cut} if comparison.cut else {})
    run.log(params=settings | {"algos": list(comparison.algorithms), "problems": list(keys)})
    for name, problem in comparison.problems.iterrows():
        if "rows" in problem:
            run.log_data(name, problem["digest"], problem["rows"], problem["features"])
    results = comparison.results
    bands = comparison.convergence
    children = []
    # The best is logged last, since the UI lists the newest run first.
    for name, means in overview[::-1].iterrows():
        own = results[results["algorithm"] == name].set_index("problem")
        by_problem = own[[measure for measure in _PER_PROBLEM if measure in own]].stack()
        curves = bands[bands["algorithm"] == name].groupby("problem")
        child = run.child(
            name,
            "algorithm",
            params=_params(settings, comparison.algorithms.get(name, {"algo": name})),
            metrics=headline(means.get("test_score"), means.get("n_selected"))
            | means.to_dict()
            | {f"{measure}.{keys[problem]}": value for (problem, measure), value in by_problem.items()},
            curves={f"convergence.{keys[problem]}": (b["evaluations"], b["median"]) for problem, b in curves},
        )
        children.append(child.id)
    page = page_link("compare-runs", runs=children[::-1], experiments=[run.experiment_id])
    return [f"[Compare the algorithms side by side]({page})"] if len(page) < _LONGEST_LINK else []


def _log_reproduction(run: Run, reproduction: Reproduction) -> None:
    claims = reproduction.claims
    metrics = {"claims": len(claims)}
    for standard in reproduction.verdicts.standards:
        for verdict, key in _CLAIM_METRICS.items():
            metrics[f"{key}.{standard}"] = (claims[f"{standard} verdict"] == verdict).sum()
    params = {"paper": reproduction.paper, "cut": reproduction.cut or "none"}
    run.log(params=params | {"our_choices": " ".join(reproduction.caveats)}, metrics=metrics)
    for part, comparison in reproduction.comparisons.items():
        child = run.child(", ".join(part), "compare")
        links = _log_comparison(child, comparison)
        # The parent holds the files of all its comparisons.
        report = page_link(
            f"experiments/{run.experiment_id}/runs/{run.id}/artifacts/{folder_name(part)}/report.html"
        )
        _describe(child, comparison, [f"[Open the report]({report})", *links])


def _params(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """An algorithm's own parameters go under one key, or the UI would give each a nearly empty column."""
    params = shared | {"algo": None, "n_trials": 0}
    rest = {name: value for name, value in own.items() if name not in params}
    return {name: own.get(name, value) for name, value in params.items()} | {"algo_params": rest}


def _keys(problems: list[str]) -> dict[str, str]:
    """Each problem's part of a metric's key. They are numbered if MLflow's alphabet makes two alike."""
    keys = [safe_key(problem)[:100] for problem in problems]
    if len({key.lower() for key in keys}) < len(keys):
        keys = [f"{number}-{key}" for number, key in enumerate(keys, 1)]
    return dict(zip(problems, keys, strict=True))

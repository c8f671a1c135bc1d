"""A comparison in MLflow: a parent with the files, and a child with the same keys for each algorithm."""

import json
from typing import Any
from urllib.parse import urlencode

from fs_automl.comparison.papers.reproduction import Reproduction
from fs_automl.comparison.result import Comparison, Report
from fs_automl.tracking.exports import as_markdown
from fs_automl.tracking.runs import Run, safe_key

_PER_PROBLEM = ("test_score", "search_score", "fitness", "n_selected")


def log_report(run: Run, result: Report) -> None:
    paragraphs = [as_markdown(sentence) for sentence in result.verdict()]
    if isinstance(result, Comparison):
        query = {
            "runs": json.dumps(_log_comparison(run, result)),
            "experiments": json.dumps([run.experiment_id]),
        }
        if len(link := f"[Compare the algorithms side by side](#/compare-runs?{urlencode(query)})") < 3000:
            paragraphs.insert(0, link)
    elif isinstance(result, Reproduction):
        _log_reproduction(run, result)
    run.log(tags={"mlflow.note.content": "\n\n".join([*paragraphs, *map(as_markdown, result.notes)])})


def _log_comparison(run: Run, comparison: Comparison) -> list[str]:
    """Returns the children's ids, best first."""
    overview = comparison.overview
    keys = _keys(list(comparison.problems.index))
    run.log(params=comparison.settings | {"algos": list(comparison.algorithms), "problems": list(keys)})
    for name, problem in comparison.problems.iterrows():
        if "rows" in problem:
            run.log_data(name, problem["digest"], problem["rows"], problem["features"])
    results = comparison.results
    bands = comparison.convergence
    children = []
    for name, means in overview[::-1].iterrows():  # the UI lists the newest first
        own = results[results["algorithm"] == name].set_index("problem")
        by_problem = own[[measure for measure in _PER_PROBLEM if measure in own]].stack()
        curves = bands[bands["algorithm"] == name].groupby("problem")
        child = run.child(
            name,
            "algorithm",
            params=_params(comparison.settings, comparison.algorithms.get(name, {"algo": name})),
            metrics=means.to_dict()
            | {f"{measure}.{keys[problem]}": value for (problem, measure), value in by_problem.items()},
            curves={f"convergence.{keys[problem]}": (b["evaluations"], b["median"]) for problem, b in curves},
        )
        children.append(child.id)
    return children[::-1]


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

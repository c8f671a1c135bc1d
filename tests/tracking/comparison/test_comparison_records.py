import re
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread
from sklearn.datasets import load_iris, load_wine

from fs_automl import compare
from fs_automl.tracking.comparison.plots import critical_difference, plots_of
from fs_automl.tracking.comparison.sheets import Sheet, sheets_of
from fs_automl.tracking.figures import png

QUICK = {"runs": 3, "population": 6, "iterations": 4, "n_jobs": 1, "progress": False}
ODD = "=<b>a|b</b> $\\x$ *50%* _&_ [c](d)"


@pytest.fixture(scope="module")
def odd():
    data = {"a+b": load_iris(return_X_y=True), "a=b": load_wine(return_X_y=True)}
    return {"algos": {ODD: "abba", "_pso": "pso"}, "data": data, **QUICK}


@pytest.fixture(scope="module")
def result(odd):
    return compare(**odd, track=False)


def test_a_parent_has_the_files_and_each_algorithm_a_child_with_the_same_keys(odd, tmp_path):
    result = compare(**odd, output=tmp_path)
    client = mlflow.MlflowClient()
    runs = {run.info.run_name: run for run in client.search_runs(["0"])}
    assert set(runs) == {"compare", ODD, "_pso", "random", "all features"}
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    child = runs["_pso"]
    assert child.data.tags["mlflow.parentRunId"] == result.run_id
    assert child.data.metrics.keys() == runs[ODD].data.metrics.keys() == runs["random"].data.metrics.keys()
    assert child.info.run_id in runs["compare"].data.tags["mlflow.note.content"]  # the link to compare them
    links = re.findall(r"\]\((#/.*?)\)", runs["compare"].data.tags["mlflow.note.content"])
    assert f"/runs/{result.run_id}/artifacts/report.html?" in links[0]
    assert [link.endswith("workflowType=machine_learning") for link in links] == [True, True]
    assert child.data.metrics[min(child.data.metrics)] == child.data.metrics["test_score"]
    assert all(
        run.data.params.keys() == child.data.params.keys() for run in (runs[ODD], runs["all features"])
    )
    own = result.runs[result.runs["algorithm"] == "_pso"]
    assert child.data.metrics["test_score"] == pytest.approx(own["test_score"].mean())
    assert child.data.metrics["fitness.2-a_b"] == pytest.approx(own["fitness"][3:].mean())
    last = max(client.get_metric_history(child.info.run_id, "convergence.2-a_b"), key=lambda m: m.step)
    assert (last.step, last.value) == (24, pytest.approx(own["fitness"][3:].median()))

    logged = Path(client.download_artifacts(result.run_id, ""))
    files = {file.relative_to(tmp_path) for file in tmp_path.rglob("[!.]*.*")} - {Path("comparison.sqlite")}
    assert files == {file.relative_to(logged) for file in logged.rglob("*.*")}
    for name in ("convergence", "boxes_score", "boxes_fitness", "critical_difference_test_score"):
        assert imread(tmp_path / "plots" / f"{name}.png").std() > 0.05
    assert list(pd.read_csv(tmp_path / "tables/fitness.csv"))[1] == f"'{ODD}"
    report = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;a|b" in report
    assert "<b>a|b" not in report + result._repr_html_()


def test_a_failed_comparison_leaves_no_run_open():
    with pytest.raises(ValueError, match="pso failed on"):
        compare("pso", functions=(lambda x: float("nan"), [(0, 1)]), **QUICK)
    assert mlflow.search_runs()["status"].tolist() == ["FAILED"]


def test_markdown_shows_names_as_they_are_and_the_best_in_bold(result):
    parser = MarkdownIt("commonmark").enable("table")
    _, *cells = (
        t.children for t in parser.parse(sheets_of(result)["fitness"].markdown()) if t.type == "inline"
    )
    assert [(part.type, part.content) for part in cells[1]] == [("text", ODD)]
    bold = [any(part.type == "strong_open" for part in cell) for cell in cells[-4:]]
    means = result.table("fitness").loc["a=b"]
    assert bold == (means == means.min()).tolist()


def test_latex_shows_names_as_they_are():
    sheet = Sheet("t", ["a_b", "50%"], [["[1]\n\\input{x}", "$&#~^<|>"]], {(0, 1)})
    assert sheet.latex().splitlines()[3:6:2] == [
        r"a\_b & 50\% \\",
        r"{[}1] \textbackslash{}input\{x\} & "
        r"\textbf{\$\&\#\textasciitilde{}\textasciicircum{}\textless{}\textbar{}\textgreater{}} \\",
    ]


def test_plots_show_the_runs(result):
    figure = dict(plots_of(result))["convergence"]
    assert [text.get_text() for text in figure.legends[0].texts][1:] == ["_pso", "random"]
    medians = result.table("fitness", "median").loc["a=b"][:3]
    assert [line.get_ydata()[-1] for line in figure.axes[1].lines] == pytest.approx(medians.tolist())
    ranking = result.rankings["fitness"]
    lines = critical_difference(ranking, "Fitness").axes[0].lines
    assert [line.get_xdata()[0] for line in lines[:4]] == list(ranking.mean_ranks.values())


@pytest.mark.filterwarnings("error")
def test_plots_survive_zeros_negative_values_and_one_run():
    functions = {"flat": (lambda x: 0.0, [(0, 1)]), "sphere": "f1", "negative": "f8"}
    result = compare("izoa", functions=functions, track=False, **QUICK | {"runs": 1, "iterations": 600})
    assert result.table("fitness").loc["sphere", "izoa"] == 0
    plots = dict(plots_of(result))
    assert [axes.get_yscale() for axes in plots["convergence"].axes] == ["linear", "log", "linear"]
    assert all(png(figure).startswith(b"\x89PNG") for figure in plots.values())

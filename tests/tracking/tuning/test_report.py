import html
import re
from dataclasses import replace

import mlflow
import numpy as np
import pandas as pd
import pytest

from fs_automl import log_result
from fs_automl.tracking.tuning import images, tables


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)).split())


def test_the_report_gives_the_answer_then_the_splits_then_the_quality(result):
    log_result(result)
    page = mlflow.artifacts.load_text(f"runs:/{result.run_id}/report.html")
    reasons = result.explanation["reason"]
    parts = [result.verdict, "How few columns", reasons.iloc[0], result.split_notes[0], "The model on unseen"]
    places = [text_of(page).index(part) for part in parts]
    assert places == sorted(places)
    assert all(reason in text_of(page) for reason in reasons)
    assert all(f'alt="quality/{name}.png"' in page for name in ("roc", "calibration", "confusion"))

    def table(path):
        return pd.read_csv(mlflow.artifacts.download_artifacts(f"runs:/{result.run_id}/{path}"))

    assert table("quality/predictions.csv")["y_pred"].tolist() == result.predictions["y_pred"].tolist()
    assert table("selection/explanation.csv")["reason"].tolist() == reasons.tolist()
    history = mlflow.MlflowClient().get_metric_history(result.run_id, "test_score_by_size")
    assert [point.value for point in history] == result.size_curve["test_score"].tolist()


def test_a_notebook_shows_the_same_as_the_report(quick_result, tmp_path):
    quick_result.report(tmp_path / "report.html")
    assert text_of(quick_result._repr_html_()) in text_of((tmp_path / "report.html").read_text())


def test_a_decision_value_is_turned_towards_the_positive_class(result):
    def area(shown):
        return images.PLOTS["quality/roc.png"](shown).legends[0].texts[0].get_text()

    predictions = result.predictions.assign(decision_well=-result.predictions["proba_sick"])
    result.positive_class = "sick"
    deciding = replace(result, predictions=predictions.drop(columns=["proba_sick", "proba_well"]))
    assert area(deciding) == area(result)
    assert images.PLOTS["quality/calibration.png"](deciding) is None


def test_defaults_that_stand_are_one_curve(result):
    def curves_with_defaults(factor):
        for fold in result.folds:
            tuned = fold.searches["tuned"]
            fold.searches["defaults"] = replace(tuned, history=tuned.history * factor)
        return list(tables.searches(result))

    assert curves_with_defaults(1) == ["tuned selection", "random search"]
    assert "default parameters" in curves_with_defaults(2)


@pytest.mark.filterwarnings("error::RuntimeWarning")  # A part that is not logged gives one.
def test_an_empty_selection_with_q_values_and_no_folds_is_reported(result):
    nothing = replace(result.search, support=np.zeros(4, bool))
    empty = replace(result, search=nothing, folds=[], predictions=None, feature_q_values=np.full(4, 0.75))
    run_id = log_result(empty, log_model=False).run_id
    shown = text_of(mlflow.artifacts.load_text(f"runs:/{run_id}/report.html"))
    assert "No column is selected" in shown
    assert "q-value is 0.75" in shown
    assert not re.search(r"\bnan\b", shown.partition("All settings")[0])
    assert mlflow.get_run(run_id).data.metrics["n_selected"] == 0

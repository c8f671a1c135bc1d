"""The papers' page against the results that are kept beside the benchmarks."""

import pytest
from sklearn.datasets import load_wine

from benchmarks.papers import pages, stored
from fs_automl import reproduce
from fs_automl.comparison.papers.catalogue import PAPERS


def test_the_pages_are_what_the_command_writes():
    for path, text in pages.rewritten().items():
        assert path.read_text("utf-8") == text, "Run: python -m benchmarks.papers page"


def test_hs_ssas_kept_mean_is_within_a_hundredth_of_the_printed_one():
    verdicts = stored.load("hs-ssa")
    runs = verdicts.runs_of("rivals", "published", ["hs-ssa"])
    assert len(runs) == 14 * 20
    assert runs["accuracy"].mean() == pytest.approx(0.939, abs=0.01)


def test_kept_runs_are_what_reproduce_gives_today(tmp_path, monkeypatch):
    """Wine ships with scikit-learn, row for row as the papers have it."""
    kept = {name: stored.load(name).runs for name in PAPERS}
    for name, runs in kept.items():
        runs.head(0).to_csv(tmp_path / f"{name}.csv.xz", index=False)
    (tmp_path / "data").mkdir()
    load_wine(as_frame=True).frame.to_csv(tmp_path / "data" / "wine.csv", index=False)
    options = {"experiments": "rivals", "runs": 1, "n_jobs": 1, "track": False, "progress": False}
    monkeypatch.setattr("fs_automl.tracking.comparison.files.write_files", lambda *_: None)
    reproduce("lrgoa", tmp_path / "data", output=tmp_path / "lrgoa", **options)
    monkeypatch.setattr(stored, "FOLDER", tmp_path)
    stored.keep(tmp_path)
    today = stored.load("lrgoa").runs.merge(
        kept["lrgoa"], on=["experiment", "view", "problem", "algorithm", "run"]
    )
    assert len(today) == 11
    for measure in ("iterations", "accuracy", "fitness", "n_evaluations"):
        assert today[f"{measure}_x"].tolist() == pytest.approx(today[f"{measure}_y"].tolist())

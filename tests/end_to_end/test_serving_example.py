import runpy
from pathlib import Path


def test_a_mixed_table_and_lightgbm_give_a_served_probability(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "serve_lightgbm.py"))
    assert {"plan", "complaints"} <= set(example["result"].selected_features)
    assert example["probabilities"]["left"].item() > 0.8

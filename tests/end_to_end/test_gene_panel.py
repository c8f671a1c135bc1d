import runpy
from pathlib import Path

import mlflow


def test_the_example_tracks_a_panel_of_the_planted_genes(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    example = Path(__file__).parents[2] / "examples" / "gene_panel.py"
    result = runpy.run_path(str(example), run_name="__main__")["result"]
    assert set(result.selected_features) == {"age", "GENE7", "GENE42"}
    assert mlflow.get_run(result.run_id).data.metrics["n_selected"] == 3

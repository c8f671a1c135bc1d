import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def printed_by(capsys, monkeypatch, tmp_path):
    def run(name):
        monkeypatch.chdir(tmp_path)
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_select_in_a_pipeline(printed_by):
    score, selected = printed_by("select_in_a_pipeline.py").splitlines()
    assert float(score.split()[-1]) > 0.88
    assert 1 <= len(selected.split(",")) <= 5


def test_tune_a_messy_table(printed_by):
    printed = printed_by("tune_a_messy_table.py")
    assert "Selected, best first: complaints, plan" in printed
    assert "'customer_id': a row number" in printed
    assert "'account_closed': a copy of the label" in printed
    assert re.search(r"Predicted: \[('(left|stayed)' ?){3}\]", printed)

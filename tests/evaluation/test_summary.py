from dataclasses import replace

from tests.evaluation.jobs import causes, run


def test_the_summary_is_short_and_ends_with_the_answer(explained):
    text = replace(explained, run_url="http://127.0.0.1:5000/#/run").summary()
    *_, link, verdict, selected = text.split("\n\n")
    assert link.endswith("http://127.0.0.1:5000/#/run")
    assert verdict.split() == explained.verdict.split()
    assert selected == "Selected, best first: " + ", ".join(explained.ranking[: explained.n_selected])
    assert "The model family is linear" in text
    assert len(text.splitlines()) <= 24


def test_the_findings_label_the_searchs_score(explained):
    assert f"The search's own score is {explained.search_score:.3f}" in " ".join(explained.findings)


def test_a_name_cannot_write_to_the_terminal():
    X, y = causes(100)
    result = run(X.rename(columns={"b": "two\nlines\x1b[2J"}), y, outer_folds=0, min_features=5)
    assert "'two\\nlines\\x1b[2J'" in result.summary()
    assert "\x1b" not in result.summary()

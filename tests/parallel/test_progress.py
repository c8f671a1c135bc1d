import sys

import pytest

from fs_automl.parallel.progress import progress_bar


def count_to(total, shown=True, **options):
    with progress_bar(shown, desc="Counting", total=total, mininterval=0, miniters=1, **options) as bar:
        for _ in range(total):
            bar.update()


@pytest.mark.parametrize("leave", [True, False])
def test_a_log_file_gets_a_whole_line_and_no_fragments(capsys, leave):
    count_to(100, leave=leave)
    logged = capsys.readouterr().err
    assert logged.startswith("Counting")
    assert (logged.count("\n"), logged.count("\r")) == (1, 0)


def test_a_long_job_goes_on_reporting_to_the_log(capsys, monkeypatch):
    monkeypatch.setattr("fs_automl.parallel.progress._SECONDS_BETWEEN_LINES", 0)
    count_to(3)
    assert "3/3" in capsys.readouterr().err.splitlines()[-1]


def test_a_terminal_gets_a_bar_unless_it_is_hidden(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    count_to(3, shown=False)
    assert capsys.readouterr().err == ""
    count_to(3)
    assert capsys.readouterr().err.count("\r") >= 3

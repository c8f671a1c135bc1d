import signal
import subprocess
import sys
import traceback

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

from fs_automl.tuning import storage as storage_module
from tests.jobs import Counter, outcome, planted, selector, tuned

X, y = planted()


@pytest.fixture(scope="module")
def unbroken():
    counter = Counter()
    return outcome(tuned(n_trials=13, callbacks=[counter])), counter.searches


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "new folder" / "study.log"


def test_a_killed_study_resumes_and_equals_an_unbroken_one(journal, unbroken):
    program = f"""
import os, signal
from tests.jobs import Counter, tuned
class Killer(Counter):
    def __call__(self, state):
        super().__call__(state)
        if self.searches == 58:
            os.kill(os.getpid(), signal.SIGKILL)
tuned(n_trials=13, storage={str(journal)!r}, callbacks=[Killer()])
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    with journal.open("a") as file:
        file.write('{"op_code":4,"half a li')
    counter = Counter()
    assert outcome(tuned(n_trials=13, storage=journal, callbacks=[counter])) == unbroken[0]
    assert counter.searches <= unbroken[1] - 45


@pytest.mark.parametrize("kind", ["journal", "postgres_url"])
def test_a_finished_study_extends_without_repeating_a_trial(kind, request, unbroken):
    address = request.getfixturevalue(kind)
    first = Counter()
    second = Counter()
    tuned(n_trials=7, storage=address, callbacks=[first])
    result = tuned(n_trials=13, storage=address, callbacks=[second], random_state=None)
    assert outcome(result) == unbroken[0]
    assert first.searches + second.searches <= unbroken[1] + 7  # the searches after tuning run twice
    assert "s3cret" not in repr([result.settings, result.notes, result.study.user_attrs])
    opened = (
        optuna.storages.JournalStorage(JournalFileBackend(str(address))) if kind == "journal" else address
    )
    stored = optuna.load_study(study_name="fs-automl", storage=opened)
    assert [(t.params, t.value) for t in stored.trials] == [(t.params, t.value) for t in result.study.trials]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"X": X.where(X.iloc[50, 2] != X, 0.0)}, "values of X"),
        ({"X": X.add_prefix("new ")}, "column names"),
        ({"y": 1 - y}, "values of y"),
        ({"groups": np.arange(90) // 3}, "groups"),
        ({"sample_weight": np.arange(90)}, "sample_weight"),
        ({"algo": "izoa"}, "algo was 'lrgoa' and is now 'izoa'"),
        ({"algo_params": {"tent_mu": 0.4}}, "algo_params"),
        ({"max_evaluations": 21}, "max_evaluations was 20 and is now 21"),
        ({"random_state": 1}, "seed was 0 and is now 1"),
        ({"outer_folds": 3}, "outer_folds"),
        ({"space": {"alpha": (0.5, 1)}}, "space"),
    ],
)
def test_other_data_or_settings_are_refused_by_name(journal, change, name):
    same = {"X": X, "y": y, "n_trials": 1, "outer_folds": 0, "storage": journal}
    tuned(**same)
    before = journal.read_bytes().count(b"intermediate_values")
    with pytest.raises(ValueError, match=f"settings: {name}[^;]*$"):
        tuned(**same | change)
    assert journal.read_bytes().count(b"intermediate_values") == before
    assert tuned(**same | change, study_name="another").best_trial == 0


def test_another_format_is_refused(journal, monkeypatch):
    selector(n_trials=1, storage=journal).fit(X, y)
    monkeypatch.setattr(storage_module, "FORMAT", 2)
    with pytest.raises(ValueError, match="has format 1, and this version reads 2"):
        selector(n_trials=1, storage=journal).fit(X, y)


def test_a_file_that_is_no_journal_is_left_as_it_is(tmp_path):
    (path := tmp_path / "data.csv").write_text("a,b")
    with pytest.raises(ValueError, match="not a study's journal"):
        selector(storage=path).fit(X, y)
    assert path.read_text() == "a,b"


def test_a_refused_login_does_not_show_the_password(postgres_url):
    address = postgres_url.replace("s3cret-pw", "wr0ng-pw")
    with pytest.raises(ConnectionError, match="authentication failed") as caught:
        selector(storage=address).fit(X, y)
    assert "wr0ng-pw" not in "".join(traceback.format_exception(caught.value))


def test_a_study_outlives_its_storage(journal):
    class Spoiler(Counter):
        def __call__(self, state):
            if journal.is_file():
                journal.unlink()
                journal.mkdir()

    fitted = selector(storage=journal, callbacks=[Spoiler()]).fit(X, y)
    assert fitted.best_params_ == selector().fit(X, y).best_params_
    assert any("were not stored" in note for note in fitted.notes_)

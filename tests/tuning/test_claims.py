"""Which job may use a stored study, and which database."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import mlflow
import pytest

from fs_automl.tuning.space import Space
from fs_automl.tuning.storage import Storage
from fs_automl.tuning.study import Record

SPACE = Space({"x": [1, 2]}, [{"x": 1}])
RELEASED = {"algo": "lrgoa", "scale": "minmax", "estimator": None, "population": 30, "values of X": "a"}
DEFAULTED = {"algo", "scale", "estimator", "population", "new"}


@pytest.fixture(params=["journal", "sqlite", "postgres"])
def address(request, tmp_path, monkeypatch):
    monkeypatch.setattr("fs_automl.tuning.storage._SECONDS_TO_WAIT", 0.2)
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/studies.db" if request.param == "sqlite" else tmp_path / "study.log"


def run(address, settings, defaulted=DEFAULTED):
    """Add one trial. Gives the number of trials that were there already, and the notes."""
    with closing(Storage(address, "s")) as storage:
        storage.claim(settings, defaulted)
        known = len(storage.load("", SPACE))
        storage.save("", SPACE, Record(known, {"x": 1}, "complete", [0.5]))
        return known, storage.notes


def test_a_study_is_refused_to_a_second_job_until_the_first_ends(address):
    with closing(Storage(address, "s")) as first:
        first.claim(RELEASED)
        with pytest.raises(ValueError, match="Another job is using the study 's'") as caught:
            run(address, RELEASED | {"values of X": "b"})
        assert "s3cret" not in str(caught.value)
        Storage(address, "another").close()
    # The first job left no result, so its settings bind nobody.
    assert run(address, RELEASED | {"values of X": "b"}) == (0, [])


def test_of_jobs_that_start_together_on_a_new_storage_one_gets_the_study(address):
    def attempt(table):
        try:
            return run(address, RELEASED | {"values of X": table}) and table
        except ValueError:
            return None

    with ThreadPoolExecutor(3) as threads:
        (winner,) = filter(None, threads.map(attempt, "abc"))
    assert run(address, RELEASED | {"values of X": winner}) == (1, [])


def test_a_killed_job_frees_its_study(postgres_url):
    program = f"""
from fs_automl.tuning.backends import locked
with locked({postgres_url!r}, "s", 1):
    input("locked\\n")
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as job:
        assert job.stdout.readline() == b"locked\n"
        job.kill()
    assert run(postgres_url, RELEASED) == (0, [])


@pytest.mark.parametrize("change", [{"method": 1}, {"new": "auto"}, {"method": 1, "estimator": "knn"}])
def test_a_released_study_resumes_where_its_trials_mean_the_same(tmp_path, change):
    run(tmp_path / "log", RELEASED)
    assert run(tmp_path / "log", RELEASED | change) == (1, [])


def test_each_new_method_goes_on_beside_the_old(tmp_path):
    path = tmp_path / "log"
    run(path, RELEASED)
    for method in (2, 3):
        for expected in (0, 1):
            known, (note,) = run(path, RELEASED | {"method": method, "population": 10 * method})
            assert known == expected
            assert f"method was {method - 1} and is now {method}" in note
            assert f"'s@{method}'" in note
    assert run(path, RELEASED) == (1, [])


def test_a_new_default_goes_on_beside_the_old_and_says_the_way_back(tmp_path):
    run(tmp_path / "log", RELEASED)
    known, (note,) = run(tmp_path / "log", RELEASED | {"method": 1, "scale": "auto", "estimator": "auto"})
    assert known == 0
    assert note.endswith("give scale='minmax', estimator='knn'.")
    assert run(tmp_path / "log", RELEASED | {"method": 1, "estimator": "knn"}, ()) == (1, [])


@pytest.mark.parametrize(
    ("stored", "given", "defaulted", "cause"),
    [
        ({}, {"method": 2, "values of X": "b"}, DEFAULTED, "values of X"),
        ({}, {"method": 2, "algo": "auto"}, DEFAULTED, "algo"),
        ({}, {"method": 2, "population": 10}, (), "population"),
        ({}, {"scale": None}, (), "scale"),
        ({"scale": None}, {"scale": "auto"}, DEFAULTED, "scale"),
        ({"method": 1}, {"method": 1, "scale": "auto"}, DEFAULTED, "scale"),
        ({"method": 3}, {"method": 2}, DEFAULTED, "method"),
    ],
)
def test_what_the_user_changed_is_refused(tmp_path, stored, given, defaulted, cause):
    run(tmp_path / "log", RELEASED | stored)
    with pytest.raises(ValueError, match=f"settings: {cause} was [^;]*$"):
        run(tmp_path / "log", RELEASED | given, defaulted)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("address", ["sqlite:///mlflow.db", "mlflow.db", "sqlite:///./runs.db"])
def test_a_database_that_mlflow_has_yet_to_create_is_refused(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mlflow.set_tracking_uri(f"sqlite:///{tmp_path}/runs.db")
    with pytest.raises(ValueError, match="MLflow's database"):
        Storage(address, "s")
    assert files_in(tmp_path) == {}


def test_an_existing_database_of_mlflows_is_left_as_it_is(empty_store, tmp_path):
    (tmp_path / "other.db").write_bytes(empty_store.read_bytes())
    before = files_in(tmp_path)
    with pytest.raises(ValueError, match="MLflow's database"):
        Storage(f"sqlite:///{tmp_path}/other.db", "s")
    assert files_in(tmp_path) == before


def test_the_tracking_store_on_a_server_is_refused(postgres_url, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", postgres_url.replace("+psycopg2", ""))
    with pytest.raises(ValueError, match=r"tester:\*\*\*@.*MLflow's database"):
        Storage(postgres_url, "s")


def test_another_programs_migrations_are_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE alembic_version (version_num TEXT)")
    with pytest.raises(ValueError, match="another program's database"):
        Storage(f"sqlite:///{tmp_path}/shop.db", "s")

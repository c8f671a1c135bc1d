import os
import signal
import subprocess
import sys
import time
from functools import partial
from importlib.util import find_spec

import joblib
import numpy as np
import pytest

from fs_automl.parallel.workers import Failure, Workers
from tests.services import free_port, require


@pytest.fixture(params=["here", "processes", "dask"])
def place(request):
    if request.param == "dask":
        return {"scheduler": request.getfixturevalue("dask_address")}
    return {"n_jobs": 1 if request.param == "here" else 2}


def test_results_keep_their_order_and_an_error_spoils_only_its_task(place):
    tasks = [partial(lambda n, shared: shared[n] / n, n) for n in range(6)]
    with Workers(**place, shared=[60] * 6) as workers:
        first, *rest = workers.map(tasks)
        unordered = list(workers.map(tasks[1:], ordered=False))
    assert isinstance(first, Failure)
    assert "ZeroDivisionError" in str(first)
    assert rest == [60, 30, 20, 15, 12] == sorted(unordered, reverse=True)


def test_a_tasks_own_loops_stay_in_its_worker(place):
    with Workers(**place) as workers:
        assert list(workers.map([lambda _: joblib.effective_n_jobs(None)])) == [1]


def test_plans_get_their_own_results(place):
    totals = {}

    def plan(start):
        total = start
        for _ in range(3):
            total = sum((yield [partial(lambda x, step: x + step, total)] * 2))
        totals[start] = total

    with Workers(**place, shared=1) as workers:
        workers.run(map(plan, range(4)))
    assert totals == {start: 8 * start + 14 for start in range(4)}


def test_shared_data_reaches_each_worker_once(place, tmp_path):
    log = tmp_path / "arrivals"
    log.touch()

    class Shared:
        def __init__(self):
            self.values = np.arange(300_000.0)

        def __setstate__(self, state):
            vars(self).update(state)
            with log.open("a") as file:
                file.write(f"{os.getpid()}\n")

    with Workers(**place, shared=Shared()) as workers:
        results = [r for _ in range(3) for r in workers.map([lambda s: (os.getpid(), s.values.sum())] * 8)]
    assert {total for _, total in results} == {np.arange(300_000.0).sum()}
    for process in {process for process, _ in results} - {os.getpid()}:
        assert log.read_text().split().count(str(process)) == 1
    assert (results[0][0] == os.getpid()) == (place == {"n_jobs": 1})


def test_a_worker_that_holds_a_large_table_is_not_replaced():
    def hold(shared):
        shared.setdefault("table", np.ones(45_000_000))
        time.sleep(1.1)  # loky looks at most once a second
        return os.getpid()

    with Workers(2, shared={}) as workers:
        list(workers.map([lambda _: time.sleep(0.1)] * 4))
        holders = set(workers.map([hold] * 2))
        assert holders <= set(workers.map([lambda _: time.sleep(0.2) or os.getpid()] * 6))
        list(workers.map([lambda shared: time.sleep(0.1) or shared.clear()] * 4))


def test_a_task_that_always_kills_its_worker_fails_alone(tmp_path, monkeypatch):
    # The new processes must also pass over the copy of this package that a loaded MLflow model brings.
    (tmp_path / "fs_automl").mkdir()
    (tmp_path / "fs_automl" / "__init__.py").write_text("raise ImportError('the wrong copy')")
    monkeypatch.syspath_prepend(tmp_path)

    def task(n, shared):
        return os.kill(os.getpid(), signal.SIGKILL) if n == 1 else n

    with Workers(2) as workers:
        results = list(workers.map(partial(task, n) for n in range(4)))
    assert "died each time" in str(results.pop(1))
    assert results == [0, 2, 3]


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_bad_number_of_jobs_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        Workers(n_jobs)


def test_started_plans_work_while_the_coordinator_does_something_else(tmp_path):
    results = []

    def plan():
        results.extend((yield [lambda path: path.touch() or "done"]))

    with Workers(2, shared=tmp_path / "ran") as workers:
        workers.start([plan()])
        assert any((tmp_path / "ran").exists() or time.sleep(0.1) for _ in range(1200))
        workers.run()
    assert results == ["done"]


def test_a_lost_scheduler_is_a_connection_error(monkeypatch):
    require(find_spec("distributed"), "Dask")
    monkeypatch.setattr("fs_automl.parallel.cluster._CONNECT_SECONDS", 2)
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    private = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    scheduler, worker = (
        subprocess.Popen([sys.executable, "-m", "dask", *role, *private])
        for role in (["scheduler", f"--port={port}"], ["worker", address, "--nthreads=1", "--no-nanny"])
    )

    def lose_it():
        with Workers(scheduler=address) as workers:
            for _ in workers.map([lambda _: time.sleep(0.01)] * 200):
                scheduler.kill()

    try:
        from distributed import Client

        Client(address, timeout=120, set_as_default=False).close()  # waits for it to start
        with pytest.raises(ConnectionError, match="was lost"):
            lose_it()
    finally:
        for process in (scheduler, worker):
            process.kill()
            process.wait()

"""Each case needs an interpreter of its own, since earlier tests leave threads and workers in this one."""

import subprocess
import sys

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# Only a fork inherits the mark.
PROLOGUE = """
import os, signal, sys, threading, time
from sklearn.ensemble import HistGradientBoostingClassifier
from fs_automl.parallel.workers import Workers
from tests.jobs import *
sys.mark = True
def forked(shared=None):
    with Workers(2, shared=shared) as workers:
        return all(workers.map([lambda _: hasattr(sys, "mark")] * 2))
"""


def run(program):
    subprocess.run([sys.executable, "-c", PROLOGUE + program], check=True, timeout=300)


def test_forks_give_the_same_result_after_openmp_has_run_and_leave_nothing_behind():
    run("""
import psutil
HistGradientBoostingClassifier().fit(*planted(3000))
for options in ({}, {"estimator": HistGradientBoostingClassifier(max_iter=2), "n_trials": 1, "cv": 2}):
    assert outcome(tuned(n_jobs=2, **options)) == outcome(tuned(**options))
    assert psutil.Process().children() == []
assert forked(selector())
""")


def test_other_threads_foreign_code_and_autologging_rule_out_forking():
    run("""
from fs_automl.parallel.forking import may_fork
assert may_fork({"sklearn"})
done = threading.Event()
(thread := threading.Thread(target=done.wait)).start()
assert not may_fork({"sklearn"})
done.set()
thread.join()
import mlflow.sklearn
assert not may_fork({"sklearn"})
del sys.modules["mlflow.sklearn"]
assert forked()
assert not forked(selector(callbacks=[lambda state: None]))
""")


def test_the_tasks_of_a_killed_fork_run_again():
    run("""
def task(_):
    return os.kill(os.getpid(), signal.SIGKILL) if hasattr(sys, "mark") else 1
with Workers(2) as workers:
    assert list(workers.map([task] * 5)) == [1] * 5
""")


def test_workers_end_when_their_coordinator_is_killed():
    program = """
with Workers(2) as workers:
    results = workers.map([lambda _: time.sleep(600)] * 2)
    print(flush=True)
    next(results)
"""
    with psutil.Popen([sys.executable, "-c", PROLOGUE + program], stdout=subprocess.PIPE) as coordinator:
        coordinator.stdout.readline()
        assert len(coordinator.children()) == 2
        coordinator.kill()
        assert coordinator.stdout.read() == b""  # the end comes once no worker holds the pipe

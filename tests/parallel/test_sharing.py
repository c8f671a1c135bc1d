import os
import signal
import subprocess
import sys
import tempfile

import numpy as np
import pytest

from fs_automl.parallel import sharing
from fs_automl.parallel.workers import Workers

resource = pytest.importorskip("resource")

JOB = """
import sys, numpy as np
from fs_automl.parallel import sharing
from fs_automl.parallel.workers import Workers
sharing._OPEN_FILES = sys.argv[1]
with Workers(2, shared=np.ones(500_000), prepare=len) as workers:
    print(*workers.map([np.sum] * 2), flush=True)
    input()
"""


@pytest.mark.parametrize(
    ("open_files", "kill", "number"),
    [
        (sharing._OPEN_FILES, "killpg", signal.SIGKILL),
        (sharing._OPEN_FILES, "kill", signal.SIGTERM),
        ("as on systems without /proc", "kill", signal.SIGKILL),
    ],
)
def test_no_copy_of_the_data_outlives_a_killed_job(tmp_path, open_files, kill, number):
    with subprocess.Popen(
        [sys.executable, "-c", JOB, open_files],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
    ) as job:
        assert job.stdout.readline() == b"500000.0 500000.0\n"
        getattr(os, kill)(job.pid, number)
        job.stdout.read()  # This returns once all of the job's processes have ended.
    assert list(tmp_path.iterdir()) == []


def test_a_later_job_does_not_get_an_earlier_ones_data():
    for value in (1.0, 2.0):
        with sharing.share(np.full(200_000, value)) as file:
            assert sharing.load(file).mean() == value


@pytest.mark.parametrize("shared", [np.ones(500_000), "text" * 500_000], ids=["array", "text"])
def test_no_room_for_the_copy_names_the_place_and_the_remedy(shared, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        with (
            pytest.raises(OSError, match=f"{tmp_path}: File too large.*TMPDIR.*n_jobs=1"),
            Workers(2, shared=shared),
        ):
            pass
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == []

import shutil
from pathlib import Path

import pytest

from fs_automl import moved

moved.install()
pytest.register_assert_rewrite("tests.stored.jobs")

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    """The folder of a release's specimens. Nothing may be written there."""
    return request.param


@pytest.fixture
def copy_of(tmp_path):
    """A function that copies a specimen to where it may be changed."""

    def copy(path):
        return Path((shutil.copytree if path.is_dir() else shutil.copy)(path, tmp_path / path.name))

    return copy

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_PROJECT = ("MLproject", "conda.yaml", "pyproject.toml", "README.md", "LICENSE", ".gitignore")


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository of the project as it stands. It keeps the compiled kernels, as ignored files."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "fs_automl", folder / "fs_automl")
    for name in _PROJECT:
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True)
    return folder


@pytest.fixture
def shell(tmp_path):
    """Runs a command as from a shell in which this environment is active."""

    def shell(*command, cwd=tmp_path, succeeds=True, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=800)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done

    return shell

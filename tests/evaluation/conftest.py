import pytest

from tests.evaluation.jobs import causes, noise, run


@pytest.fixture(scope="session")
def table():
    """b and d are the causes, b2 nearly copies b, and the other letters are noise."""
    X, y = causes(400)
    return X.assign(b2=X.b + 0.05 * noise(400, 1, seed=1)[0].a, flat=1.0, secret="hush-hush"), y


@pytest.fixture(scope="session")
def explained(table):
    return run(*table, drop=["secret"])

import signal
from signal import SIGINT, SIGTERM

import pytest

from fs_automl.tracking.signals import stopping_gracefully


def job(log, first, *later):
    with stopping_gracefully(), stopping_gracefully():
        try:
            signal.raise_signal(first)
        except KeyboardInterrupt:
            for number in later:
                signal.raise_signal(number)
            log.append("kept")


@pytest.fixture
def log():
    yield []
    assert signal.getsignal(SIGTERM) is signal.SIG_DFL
    assert signal.getsignal(SIGINT) is signal.default_int_handler


def test_the_sigterm_that_follows_ctrl_c_does_not_cut_the_cleaning_up_short(log):
    job(log, SIGINT, SIGTERM)
    assert log == ["kept"]


def test_sigterm_alone_keeps_the_work_and_then_exits(log):
    with pytest.raises(SystemExit, match="143"):
        job(log, SIGTERM)
    assert log == ["kept"]


@pytest.mark.parametrize(
    ("signals", "error"), [((SIGINT, SIGTERM, SIGTERM), SystemExit), ((SIGINT, SIGINT), KeyboardInterrupt)]
)
def test_insisting_stops_at_once(log, signals, error):
    with pytest.raises(error):
        job(log, *signals)
    assert log == []


def test_the_programs_own_handler_stays(log):
    signal.signal(SIGTERM, lambda *_: log.append("theirs"))
    try:
        job(log, SIGTERM)
    finally:
        signal.signal(SIGTERM, signal.SIG_DFL)
    assert log == ["theirs"]

"""Lets a job that is told to stop keep what it has found."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stopping_gracefully() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, and exit once the block has cleaned up.

    Schedulers and containers stop a job by SIGTERM, which by default skips all cleaning up. `mlflow run`
    also sends it just after Ctrl-C, while the best result so far is being logged, so that one is ignored.
    Another SIGTERM exits at once. Handlers that the program has set itself are left alone.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        if received.count(signal.SIGTERM) > 1:
            raise SystemExit(128 + signal.SIGTERM)
        if number == signal.SIGINT or len(received) == 1:
            raise KeyboardInterrupt

    previous = {signal.SIGTERM: signal.signal(signal.SIGTERM, stop)}
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        previous[signal.SIGINT] = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received[:1] == [signal.SIGTERM]:
            raise SystemExit(128 + signal.SIGTERM)

"""Pauses MLflow's autologging, without importing MLflow."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_LOCK = threading.Lock()
_PAUSE = ExitStack()
_depth = 0


@contextmanager
def without_autologging() -> Iterator[None]:
    """Keep autologging, if the user has turned it on, from making a run of each fit within a search.

    MLflow's own switch turns autologging back on when any caller leaves, so the callers are counted here.
    """
    global _depth
    with _LOCK:
        if _depth == 0 and (autologging := sys.modules.get("mlflow.utils.autologging_utils")):
            _PAUSE.enter_context(autologging.disable_autologging())
        _depth += 1
    try:
        yield
    finally:
        with _LOCK:
            _depth -= 1
            if _depth == 0:
                _PAUSE.close()

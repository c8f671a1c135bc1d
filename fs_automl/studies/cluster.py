"""The connection to a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import joblib

from fs_automl.redaction import without_passwords

try:
    from distributed import Client, KilledWorker, WorkerPlugin
except ImportError as error:
    raise ValueError("scheduler needs Dask: install this package with its `dask` extra.") from error

CRASHES = (KilledWorker,)
_CONNECT_SECONDS = 10
_HELD: dict[str, Any] = {}
"""In a worker: the shared object of each job."""


class _Sharing(WorkerPlugin):
    """Unlike scattered data, a plugin reaches workers that join or restart later, and is never evicted."""

    def __init__(self, key: str, shared: Any) -> None:
        self._key, self._shared = key, shared

    def setup(self, worker: Any) -> None:
        _HELD[self._key] = self._shared

    def teardown(self, worker: Any) -> None:
        _HELD.pop(self._key, None)


@contextmanager
def connect(address: str, key: str, shared: Any) -> Iterator[Client]:
    """A client, all of whose workers hold `shared` under `key`."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(without_passwords(f"No Dask scheduler answers at {address}: {error}")) from None
    try:
        client.register_plugin(_Sharing(key, shared), name=key)
        yield client
    except CancelledError:
        raise ConnectionError(without_passwords(f"The Dask scheduler at {address} was lost.")) from None
    finally:
        with suppress(OSError, ValueError):  # the cluster may be gone
            client.unregister_worker_plugin(key)
        client.close()


def load(key: str) -> Any:
    return _HELD[key]


@contextmanager
def backend(client: Client) -> Iterator[None]:
    with joblib.parallel_config(backend="dask", client=client) as config:
        # Whenever the cluster is down to one worker, joblib would otherwise run the tasks in this process.
        config["backend"].effective_n_jobs = lambda n_jobs: 2
        yield

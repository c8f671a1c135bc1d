"""The connection to a Dask cluster."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from fs_automl.redaction import without_passwords

try:
    from distributed import Client, KilledWorker, WorkerPlugin
    from distributed.client import ClosedClientError
except ImportError as error:
    raise ValueError("scheduler needs Dask: install this package with its `dask` extra.") from error

_CONNECT_SECONDS = 10
_HELD: dict[str, Any] = {}
"""A worker keeps each job's shared object here, under the job's key."""


class _Sharing(WorkerPlugin):
    """Unlike scattered data, a plugin reaches workers that join or restart later, and is never evicted."""

    def __init__(self, key: str, shared: Any) -> None:
        self._key = key
        self._shared = shared

    def setup(self, worker: Any) -> None:
        _HELD[self._key] = self._shared

    def teardown(self, worker: Any) -> None:
        _HELD.pop(self._key, None)


class Cluster:
    """A `Pool`, all of whose workers hold the shared object under `key`."""

    crash = KilledWorker

    def __init__(self, client: Client, key: str) -> None:
        self.count = max(1, sum(client.nthreads().values()))
        self.fetch = partial(_load, key)
        self._client = client

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        """Dask's own executor would wait for ever if the scheduler were lost while it fetched a result."""
        outcome: Future[Any] = Future()

        def settle(task: Any) -> None:
            try:
                outcome.set_result(task.result())
            except BaseException as error:
                outcome.set_exception(CancelledError() if isinstance(error, OSError) else error)

        self._client.submit(call, pure=False).add_done_callback(settle)
        return outcome


@contextmanager
def connect(address: str, shared: Any) -> Iterator[Cluster]:
    """Connect to a scheduler and send `shared` to its workers. Leaving cancels any unfinished tasks."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(without_passwords(f"No Dask scheduler answers at {address}: {error}")) from None
    key = uuid.uuid4().hex
    try:
        client.register_plugin(_Sharing(key, shared), name=key)
        yield Cluster(client, key)
    except (CancelledError, ClosedClientError):
        raise ConnectionError(without_passwords(f"The Dask scheduler at {address} was lost.")) from None
    finally:
        with suppress(OSError, ValueError):  # The cluster may be gone.
            client.unregister_worker_plugin(key)
        client.close()


def _load(key: str) -> Any:
    return _HELD[key]

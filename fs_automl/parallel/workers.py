"""Spreads tasks over local processes, or over a Dask cluster."""

import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib import import_module
from typing import Any, Protocol, Self

import joblib
from threadpoolctl import ThreadpoolController

from fs_automl.checks import check_integer
from fs_automl.parallel import processes

Task = Callable[[Any], Any]
"""A function of the shared object. Bind its other arguments with `functools.partial`."""
Plan = Generator[Sequence[Task], Iterator[Any], None]
"""A generator for work whose next tasks depend on the results of the last ones.

It calls `results = yield tasks`, and must read all of `results` before it yields again."""


class Failure(ValueError):
    """Stands in for the result of a task that raised an error, or that keeps killing its worker."""


class Pool(Protocol):
    """Worker processes, on this machine or on a cluster."""

    count: int
    crash: Any
    """The exception that a task raises if its worker died. Other unfinished tasks may raise it too."""
    fetch: Any
    """A function by which a worker gets the shared object."""

    def submit(self, call: Callable[[], Any]) -> Future[Any]: ...


class Workers:
    """A context manager. Entering starts the processes without waiting for them, and leaving ends all tasks.

    `n_jobs` counts local processes as in scikit-learn. `scheduler` is the address of a Dask cluster to use
    instead. `shared` goes to each worker once, which keeps whatever its tasks memoise on it. `prepare` is a
    task that runs here first, so that local processes need not each compile or load the same code.
    """

    def __init__(
        self, n_jobs: int | None = None, scheduler: str | None = None, shared: Any = None, prepare: Task = id
    ) -> None:
        check_integer("n_jobs", n_jobs, -4096, 4096, optional=True)
        if n_jobs == 0:
            raise ValueError("n_jobs must not be 0: give a number of processes, or -1 for all cores.")
        self.count = joblib.effective_n_jobs(n_jobs)
        self._scheduler = scheduler
        self._shared = shared
        self._prepare = prepare
        self._pool: Pool | None = None
        self._stack = ExitStack()
        self._turns: deque[tuple[Plan, Iterator[Any]]] = deque()

    def __enter__(self) -> Self:
        if self._scheduler:
            from fs_automl.parallel import cluster

            pool = self._stack.enter_context(cluster.connect(self._scheduler, self._shared))
            self._pool = pool
            self.count = pool.count
        elif self.count > 1:
            prepare = partial(_attempt, self._prepare, self._shared)
            self._pool = self._stack.enter_context(processes.start(self.count, self._shared, prepare))
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def stop(self) -> None:
        """End the tasks that are still running or waiting."""
        self._stack.close()

    def map(self, tasks: Iterable[Task], *, ordered: bool = True) -> Iterator[Any]:
        """Start the tasks now, and give their results as they finish. A task's error is a `Failure`."""
        if self._pool is None:
            return (_attempt(task, self._shared) for task in list(tasks))
        return _results(self._pool, _submit(self._pool, tasks), ordered)

    def start(self, plans: Iterable[Plan]) -> None:
        """Send out each plan's first tasks. `run` does the rest."""
        for plan in plans:
            self._step(plan, None)

    def run(self, plans: Iterable[Plan] = ()) -> None:
        """Take turns among the plans. While one reads its results, the workers run the others' tasks."""
        self.start(plans)
        while self._turns:
            self._step(*self._turns.popleft())

    def _step(self, plan: Plan, results: Any) -> None:
        with suppress(StopIteration):
            self._turns.append((plan, self.map(plan.send(results))))


def _submit(pool: Pool, tasks: Iterable[Task]) -> dict[Future[Any], Task]:
    return {pool.submit(partial(_work, task, pool.fetch)): task for task in tasks}


def _results(pool: Pool, pending: dict[Future[Any], Task], ordered: bool) -> Iterator[Any]:
    """After a worker dies, the first unfinished task runs alone. If it is the cause, only it fails."""
    while pending:
        with suppress(pool.crash):
            for future in list(pending) if ordered else as_completed(pending):
                result = future.result()
                del pending[future]
                yield result
        if pending:
            first, *rest = pending.values()
            yield _alone(pool, first)
            pending = _submit(pool, rest)


def _alone(pool: Pool, task: Task) -> Any:
    for _ in range(2):
        (future,) = _submit(pool, [task])
        with suppress(pool.crash):
            return future.result()
    return Failure("The worker process died each time it ran this task. Has it run out of memory?")


def _work(task: Task, fetch: Callable[[], Any]) -> Any:
    # joblib would otherwise spread a task's own loops, such as a KNN's predictions, over more workers.
    with joblib.parallel_config(backend="sequential", n_jobs=1):
        return _attempt(task, fetch())


def _attempt(task: Task, shared: Any) -> Any:
    try:
        # With more threads, sums and ties could come out differently from one machine to the next.
        with _thread_pools().limit(limits=1):
            return task(shared)
    except Exception as error:
        failure = Failure(str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return failure


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("sklearn.neighbors")  # The controller sees only the libraries that are loaded.
    return ThreadpoolController()

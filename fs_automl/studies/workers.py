"""Spreads tasks with joblib: over local processes, or over a Dask cluster."""

import traceback
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib import import_module
from typing import Any, Self
from weakref import WeakSet

import joblib
from threadpoolctl import ThreadpoolController

from fs_automl.checks import check_integer
from fs_automl.studies import processes

Task = Callable[[Any], Any]
"""Takes the shared object. Bind its other arguments with `functools.partial`."""
Plan = Generator[Sequence[Task], Iterator[Any], None]
"""`results = yield tasks`, for work whose next tasks depend on the last ones' results. It reads them all."""


class Failure(ValueError):
    """Stands in for the result of a task that raised an error, or that keeps killing its worker."""


class Workers:
    """A context manager. Entering starts the processes without waiting for them.

    `n_jobs` counts local processes as in scikit-learn. `scheduler` is the address of a Dask cluster to use
    instead. `shared` goes to each worker once, which keeps whatever its tasks memoise on it.
    """

    def __init__(self, n_jobs: int | None = None, scheduler: str | None = None, shared: Any = None) -> None:
        check_integer("n_jobs", n_jobs, -4096, 4096, optional=True)
        if n_jobs == 0:
            raise ValueError("n_jobs must not be 0: give a number of processes, or -1 for all cores.")
        self.count = joblib.effective_n_jobs(n_jobs)
        self.local = not scheduler
        self._scheduler, self._shared = scheduler, shared
        self._fetch: Callable[[], Any] | None = None
        """How a worker gets the shared object. None while tasks run in this process."""
        self._backend = partial(processes.backend, self.count)
        self._crashes: tuple[type[Exception], ...] = processes.CRASHES
        self._calls: WeakSet[Any] = WeakSet()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._scheduler:
                from fs_automl.studies import cluster

                key, self._crashes = uuid.uuid4().hex, cluster.CRASHES
                client = stack.enter_context(cluster.connect(self._scheduler, key, self._shared))
                self.count = max(1, sum(client.nthreads().values()))
                self._backend, self._fetch = partial(cluster.backend, client), partial(cluster.load, key)
            elif self.count > 1:
                self._fetch = partial(processes.load, stack.enter_context(processes.sharing(self._shared)))
            stack.callback(self.cancel)
            self._starting = self._submit({0: id})
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        try:
            with suppress(*self._crashes):
                if error[0] is None:
                    list(self._starting)  # left unread, it would end the reusable processes
        finally:
            self._stack.__exit__(*error)

    def map(self, tasks: Iterable[Task], *, ordered: bool = True) -> Iterator[Any]:
        """Start the tasks now, and give their results as they finish. A task's error is a `Failure`."""
        pending = dict(enumerate(tasks))
        return self._retrying(pending, self._submit(pending, ordered), ordered)

    def run(self, plans: Iterable[Plan]) -> None:
        """Take turns among the plans. While one plan thinks, the workers have the others' tasks."""
        turns: deque[tuple[Plan, Any]] = deque((plan, None) for plan in plans)
        while turns:
            plan, results = turns.popleft()
            try:
                tasks = plan.send(results)
            except StopIteration:
                continue
            turns.append((plan, self.map(tasks)))

    def _submit(self, tasks: dict[int, Task], ordered: bool = True) -> Iterator[tuple[int, Any]]:
        numbered = list(tasks.items())
        if self._fetch is None or not tasks:
            return ((number, _attempt(task, self._shared)) for number, task in numbered)
        with self._backend(), suppress(*self._crashes):
            stream = "generator" if ordered else "generator_unordered"
            parallel = joblib.Parallel(return_as=stream, pre_dispatch="all", batch_size=1, max_nbytes=None)
            call = parallel(joblib.delayed(_work)(number, task, self._fetch) for number, task in numbered)
            self._calls.add(call)
            return call
        return iter(())

    def _retrying(self, pending: dict[int, Task], results: Iterator[Any], ordered: bool) -> Iterator[Any]:
        """After a worker dies, the next task runs alone, so that one which kills it harms no other."""
        while pending:
            with suppress(*self._crashes):
                for number, result in results:
                    del pending[number]
                    if not pending:
                        list(results)  # the reader may stop at the last result, and joblib must see the end
                    yield result
            if pending:
                yield self._alone(pending.pop(min(pending)))
                results = self._submit(pending, ordered)

    def _alone(self, task: Task) -> Any:
        for _ in range(2):
            with suppress(*self._crashes):
                for _, result in list(self._submit({0: task})):
                    return result
        return Failure("The worker process died each time it ran this task. Has it run out of memory?")

    def cancel(self) -> None:
        """End the tasks that are still running or waiting."""
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the results that go unread
            for call in list(self._calls):
                call.close()


def _work(number: int, task: Task, fetch: Callable[[], Any]) -> tuple[int, Any]:
    # On Dask, joblib would spread a task's own loops, such as a KNN's predictions, over the cluster again.
    with joblib.parallel_config(backend="sequential", n_jobs=1):
        return number, _attempt(task, fetch())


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
    import_module("sklearn.neighbors")  # loads the libraries whose threads are to be limited
    return ThreadpoolController()

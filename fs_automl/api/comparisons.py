"""What `compare` and `reproduce` share: finding data sets, and keeping and recording the work."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from fs_automl.api.common import check_names
from fs_automl.autologging import without_autologging
from fs_automl.collecting import without_garbage_collection
from fs_automl.comparison.plan import Plan
from fs_automl.comparison.result import Comparison, Report
from fs_automl.comparison.running import run_plan
from fs_automl.comparison.store import Store
from fs_automl.data.files.loading import SUFFIXES
from fs_automl.parallel.workers import Workers
from fs_automl.tracking.exports import write_bytes

Location = str | PathLike[str]
Result = TypeVar("Result", bound=Report)


@dataclass(frozen=True)
class Job:
    """How and where plans are run."""

    kind: str
    run_name: str
    experiment: str | None
    output: Location | None
    n_jobs: int | None
    scheduler: str | None
    track: bool
    progress: bool

    def run(self, plans: Mapping[str, Plan], assemble: Callable[[list[Comparison]], Result]) -> Result:
        """Each plan is kept in the subfolder that is its key."""
        check_names(experiment=self.experiment, run_name=self.run_name)
        Workers(self.n_jobs)  # refuses a bad number before a run is opened
        with self._stores(plans) as stores, self._open_run() as run, without_autologging():
            comparisons = [
                run_plan(plan, stores[part], self.n_jobs, self.scheduler, self.progress, part or "Searching")
                for part, plan in plans.items()
            ]
            result = assemble(comparisons)
            if self.output or run:
                self._record(result, run)
        return result

    @contextmanager
    def _stores(self, plans: Mapping[str, Plan]) -> Iterator[dict[str, Store]]:
        """With no `output` they are temporary, but outlive an interruption."""
        folder = Path(self.output or tempfile.mkdtemp(prefix="fs-automl-")).expanduser().absolute()
        stores: dict[str, Store] = {}
        wanted = bool(self.output)
        agreed = False
        try:
            for part, plan in plans.items():
                stores[part] = Store(folder / part)
                stores[part].agree_on(plan.identities())
            agreed = True
            yield stores
        except BaseException as error:
            if agreed and any(store.finished for store in stores.values()):
                wanted = True
                error.add_note(f"The finished runs are kept. To go on, repeat this with output={folder}")
            raise
        finally:
            if not wanted:
                shutil.rmtree(folder)

    def _open_run(self) -> AbstractContextManager[Any]:
        if not self.track:
            return nullcontext()
        with without_garbage_collection():
            from fs_automl.tracking.runs import open_run

        return open_run(self.kind, self.run_name, experiment=self.experiment)

    def _record(self, result: Report, run: Any) -> None:
        from fs_automl.tracking.comparison.files import write_files

        with tempfile.TemporaryDirectory() if run is None else run.artifacts() as made:
            write_files(result, Path(made))
            if self.output:
                result.output = Path(self.output).expanduser()
                for file in filter(Path.is_file, Path(made).rglob("*")):
                    write_bytes(file.read_bytes(), result.output / file.relative_to(made))
        if run:
            from fs_automl.tracking.comparison.runs import log_report

            log_report(run, result)
            result.run_id = run.id
            result.run_url = run.url
            result.ui_command = run.ui_command


def data_files(folder: Location) -> list[Path]:
    """In alphabetical order, without those of subfolders."""
    path = Path(folder).expanduser()
    if not path.is_dir():
        raise ValueError(f"There is no folder at {path.absolute()}.")
    visible = (file for file in path.iterdir() if not file.name.startswith((".", "~$")))
    return sorted(file for file in visible if file.suffix.lower() in SUFFIXES)


def dataset_name(source: Location | int) -> str:
    """A file's name without the endings that tell its format."""
    path = Path(str(source))
    while path.suffix.lower() in SUFFIXES:
        path = path.with_suffix("")
    return path.name

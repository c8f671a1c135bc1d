"""What `compare` and `reproduce` share: running their plans, and recording the result."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from fs_automl.autologging import without_autologging
from fs_automl.collecting import without_garbage_collection
from fs_automl.comparison.plan import ComparisonPlan
from fs_automl.comparison.result import Comparison, Report
from fs_automl.comparison.resuming import Location, open_stores
from fs_automl.comparison.running import run_plan
from fs_automl.parallel.workers import Workers
from fs_automl.tracking.exports import check_names, write_bytes

Result = TypeVar("Result", bound=Report)


@dataclass(frozen=True)
class ComparisonJob:
    """How and where plans are run. `kind` tags the MLflow run, and the rest are parameters of `compare`."""

    kind: str
    run_name: str
    experiment: str | None
    output: Location | None
    n_jobs: int | None
    scheduler: str | None
    track: bool
    progress: bool

    def run(
        self, plans: Mapping[str, ComparisonPlan], assemble: Callable[[list[Comparison]], Result]
    ) -> Result:
        """Run the plans, each in the subfolder that is its key, and record what `assemble` makes of them."""
        check_names(experiment=self.experiment, run_name=self.run_name)
        Workers(self.n_jobs)  # This refuses a bad number before a run is opened.
        with open_stores(self.output, plans) as stores, self._open_run() as run, without_autologging():
            comparisons = [
                run_plan(plan, stores[part], self.n_jobs, self.scheduler, self.progress, part or "Searching")
                for part, plan in plans.items()
            ]
            result = assemble(comparisons)
            if self.output or run:
                self._write_files(result, run)
            if run:
                _log(result, run)
        return result

    def _open_run(self) -> AbstractContextManager[Any]:
        if not self.track:
            return nullcontext()
        with without_garbage_collection():
            from fs_automl.tracking.runs import open_run

        return open_run(self.kind, self.run_name, experiment=self.experiment)

    def _write_files(self, result: Report, run: Any) -> None:
        from fs_automl.tracking.comparison.files import write_files

        with tempfile.TemporaryDirectory() if run is None else run.artifacts() as made:
            write_files(result, Path(made))
            if self.output:
                result.output = Path(self.output).expanduser()
                for file in filter(Path.is_file, Path(made).rglob("*")):
                    write_bytes(file.read_bytes(), result.output / file.relative_to(made))


def _log(result: Report, run: Any) -> None:
    from fs_automl.tracking.comparison.runs import log_report

    log_report(run, result)
    result.run_id = run.id
    result.run_url = run.url
    result.ui_command = run.ui_command

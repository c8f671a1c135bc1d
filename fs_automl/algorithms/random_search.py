"""Random search: the floor that any optimiser has to beat."""

from dataclasses import dataclass

from fs_automl.algorithms.contract import Algorithm, Run, Search


@dataclass(frozen=True, kw_only=True)
class RandomSearch(Algorithm):
    """Independent uniform draws."""

    def search(self, run: Run) -> Search:
        yield run.uniform(run.population)
        for _ in run.iterations():
            yield run.uniform(run.population)

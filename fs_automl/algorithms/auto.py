"""Our own search: learn each feature's chance of belonging, starting from a ranking."""

from dataclasses import dataclass

import numpy as np

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter


@dataclass(frozen=True, kw_only=True)
class Auto(Algorithm):
    """Samples masks from per-feature chances, and moves the chances toward the best masks."""

    source = "This project"
    encoding = "bits"
    continuous = False
    ranker = "trees"
    protected = True

    rate: float = parameter(0.15, Range(0.03, 0.4, log=True), valid=(0, 1))

    def search(self, run: Run) -> Search:
        place = np.argsort(run.ranking)
        sizes = np.unique(np.geomspace(1, run.dimensions, run.population).round())
        fitness = yield (place < sizes[:, None]).astype(float)
        chances = 1 / (1 + (place / sizes[fitness.argmin()]) ** 2) * 0.8
        for _ in run.iterations():
            masks = (run.rng.random((run.population, run.dimensions)) < chances).astype(float)
            fitness = yield masks
            chances += self.rate * (masks[np.argsort(fitness)[: run.population // 4]].mean(axis=0) - chances)
            chances = chances.clip(0.5 / run.dimensions, 0.98)

"""LSSCA: the sine cosine algorithm with a logistic amplitude and differential mutation. An approximation."""

from dataclasses import dataclass
from math import exp

from fs_automl.algorithms.contract import Range, Run, Search, parameter
from fs_automl.algorithms.iwccsca import SineCosineFamily, sine_cosine_step
from fs_automl.algorithms.operators import greedy

_BASES = ("origin", "agent")


@dataclass(frozen=True, kw_only=True)
class LogisticSineCosine(SineCosineFamily):
    """Sine cosine swings that fade along a logistic curve, each followed by a differential mutation.

    Parameters
    ----------
    steepness : float, default=10
        With s the share of the budget spent, the amplitude is `a / (1 + exp(steepness (s - 0.5)))`.
    mutation_base : {"origin", "agent"}, default="origin"
        The point to which the mutation's two differences are added. The operator that goes by this name
        adds them to nothing, and so pulls toward the origin.
    """

    source = "Xu, Jiao and Long (2020), doi:10.11896/jsjkx.181102197, approximated from its abstract"
    reconstructed = True

    steepness: float = parameter(10.0, Range(4, 30, log=True), valid=(0, 1000))
    mutation_base: str = parameter("origin", list(_BASES), valid=_BASES)

    def search(self, run: Run) -> Search:
        rng = run.rng
        positions = run.uniform(run.population)
        yield positions
        for _ in run.iterations():
            positions += sine_cosine_step(run, positions, self.amplitude(run.progress))
            fitness = yield positions
            others = positions[rng.integers(run.population, size=run.population)]
            to_best, to_other = rng.random((2, run.population, 1))
            mutants = to_best * (run.best - positions) + to_other * (others - positions)
            if self.mutation_base == "agent":
                mutants += positions
            yield from greedy(positions, fitness, mutants)

    def amplitude(self, progress: float) -> float:
        return self.a / (1 + exp(self.steepness * (progress - 0.5)))

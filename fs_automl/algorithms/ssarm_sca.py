"""SSARM-SCA: a salp swarm with replacement and sine cosine moves, approximated from its name and settings."""

from dataclasses import dataclass

from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter
from fs_automl.algorithms.iwccsca import sine_cosine_step
from fs_automl.algorithms.ssa import advance


@dataclass(frozen=True, kw_only=True)
class ReplacingSalpSwarm(Algorithm):
    """Each agent moves as a salp or by a sine cosine swing. Early on, the worst are replaced at random."""

    source = "Zivkovic et al. (2022), approximated from the settings in Yu and Dong (2024)"
    reconstructed = True

    a: float = parameter(2.0, Range(0.5, 4))
    replaced_share: float = parameter(0.2, Range(0.05, 0.5), valid=(0, 1))
    replacing_phase: float = parameter(0.1, Range(0.02, 0.5), valid=(0, 1))

    def search(self, run: Run) -> Search:
        chain = run.uniform(run.population)
        spent = 0.0
        yield chain
        kept = run.population - int(self.replaced_share * run.population)
        for _ in run.iterations():
            as_salp = run.rng.random(run.population) < 0.5
            chain[~as_salp] += sine_cosine_step(run, chain[~as_salp], self.a * (1 - run.progress))
            advance(run, chain, as_salp)
            fitness = yield chain
            if spent < self.replacing_phase:
                newcomers = run.uniform(run.population - kept)
                yield newcomers
                chain[fitness.argsort(kind="stable")[kept:]] = newcomers
            spent = run.progress
